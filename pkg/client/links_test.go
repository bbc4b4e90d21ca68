package client_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const canalFile = "world: canal\ntick_rate: 100\n"

// canal returns two banks with a leap between them every 2 m.
func canal(t *testing.T, length float64) *graph.Level {
	l := testlevel.Build(t, 4, testlevel.Rect(0, 10, 0, length, 0), testlevel.Rect(12, 22, 0, length, 0))
	return must(links.Generate(l, links.Defaults(l)))
}

func allLinks(t *testing.T, world client.API, tick msg.Tick) msg.LinksAnswer {
	return testenv.Must(client.ListLinks(t.Context(), world, msg.LinksQuery{Fresh: msg.Fresh{MinTick: tick}, All: true}))(t)
}

// follow applies a poll's changes to a list of links.
func follow(t *testing.T, known []msg.Link, changes client.LinkChanges) []msg.Link {
	t.Helper()
	for _, link := range changes.Went {
		i := slices.Index(known, link)
		if i < 0 {
			t.Fatalf("%v went, and was not there", link)
		}
		known = slices.Delete(known, i, i+1)
	}
	return slices.SortedFunc(slices.Values(append(known, changes.Came...)), msg.Link.Compare)
}

func TestWatchersFollowLinksInAClusterAndAnEngine(t *testing.T) {
	level := canal(t, 1100)
	cluster := must(standalone.Start(t.Context(), standalone.Options{World: must(config.Parse("canal.yaml", []byte(canalFile), level))}))
	defer cluster.Close()
	worlds := []client.API{join(t, client.Options{URL: cluster.NATS().URL, World: "canal"}), must(engine.New([]byte(canalFile), level, engine.Options{}))}
	var watchers [2]client.LinkWatcher
	known := [2][]msg.Link{allLinks(t, worlds[0], 0).Came, allLinks(t, worlds[1], 0).Came}
	testenv.Equal(t, len(known[0]), 550) // more than a page

	rng, came, went := rand.New(rand.NewPCG(1, 4)), 0, 0
	for step := range 16 {
		name, low := string(rune('a'+rng.IntN(4))), msg.Point{2 + 10*rng.Float64(), 0, 30 * rng.Float64()}
		high := msg.Point{low[0] + 2, 1, low[2] + 9}
		var versions [2]string
		for i, world := range worlds {
			ack, err := world.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: name, Min: &low, Max: &high}})
			if step%2 == 0 {
				testenv.Check(t, msg.FirstError(ack, err))
				ack, err = world.SetPatches(t.Context(), []msg.PatchChange{{Name: name, Min: &msg.Point{low[0], 0, high[2]}, Max: &msg.Point{high[0], 0, high[2] + 9}}})
			}
			testenv.Check(t, msg.FirstError(ack, err))
			watchers[i].Query.MinTick = ack.Tick
			changes := testenv.Must(watchers[i].Poll(t.Context(), world))(t)
			known[i], came, went = follow(t, known[i], changes), came+len(changes.Came), went+len(changes.Went)
			all := allLinks(t, world, ack.Tick)
			testenv.Equal(t, known[i], all.Came)
			versions[i] = all.Version
		}
		testenv.Equal(t, known[0], known[1])
		testenv.Equal(t, versions[0], versions[1])
	}
	if came == 0 || went == 0 {
		t.Errorf("%d links came and %d went", came, went)
	}
}

// A meddler does something before each call for links.
type meddler struct {
	*engine.Engine
	before func(q msg.LinksQuery) error
}

func (m *meddler) Links(ctx context.Context, queries []msg.LinksQuery) ([]msg.LinksAnswer, error) {
	if err := m.before(queries[0]); err != nil {
		return nil, err
	}
	return m.Engine.Links(ctx, queries)
}

func TestAWatcherMissesNothingBetweenPages(t *testing.T) {
	e := must(engine.New([]byte(canalFile), canal(t, 1100), engine.Options{}))
	watcher := client.LinkWatcher{Query: msg.LinksQuery{All: true}}
	_, err := watcher.Poll(t.Context(), &meddler{e, func(q msg.LinksQuery) error {
		if q.After != nil {
			return msg.CodeUnavailable
		}
		return nil
	}})
	testenv.Equal(t, errors.Is(err, msg.CodeUnavailable), true)

	// A wall removes a link of the first page once that has been read.
	changes := must(watcher.Poll(t.Context(), &meddler{e, func(q msg.LinksQuery) error {
		if q.After == nil {
			return nil
		}
		return msg.FirstError(e.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: "wall", Min: &msg.Point{9, 0, 0}, Max: &msg.Point{13, 2, 2}}}))
	}}))
	known := follow(t, nil, changes)
	testenv.Equal(t, len(known), 550)
	known = follow(t, known, must(watcher.Poll(t.Context(), e)))
	testenv.Equal(t, known, allLinks(t, e, 0).Came)
	testenv.Equal(t, len(known), 549)

	plain := client.LinkWatcher{}
	testenv.Equal(t, len(must(plain.Poll(t.Context(), e)).Went), 1)
	must(e.Replace(t.Context(), []byte(canalFile), canal(t, 20)))
	changes = must(watcher.Poll(t.Context(), e))
	testenv.Equal(t, follow(t, known, changes), allLinks(t, e, 0).Came)
	changes = must(plain.Poll(t.Context(), e))
	if !changes.NewLevel || len(changes.Came) != 0 || len(changes.Went) != 1 {
		t.Errorf("on a new level the changes are %+v", changes)
	}
}
