package world_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const fadingFile = `
world: test
factions: {blue: {enemies: [red]}, red: {}}
kinds: {threat: {half_life: 1s}}
profiles:
  soldier: {threat: {range: 3}}
maps:
  danger: 1 + normalize(threat(enemies))
`

func emptyWorld(cfg *config.Config, cache *mapcache.Cache) *world.World {
	empty, now := snapshot.New(cfg), time.Unix(1_800_000_000, 0)
	w := world.Resume(empty, empty.Head, cache, now, world.Options{Workers: 4})
	w.Begin(now)
	w.Finish(now)
	return w
}

func heapBytes() int64 {
	runtime.GC()
	runtime.GC() // which empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestASmallWorldIsSmallOnALargeLevel(t *testing.T) {
	s := newStageOn(t, testlevel.Build(t, 1, testlevel.Rect(0, 120, 0, 120, 0)), fadingFile, world.Options{})
	var crowd []msg.Agent
	for id := range 30 {
		crowd = append(crowd, soldier(msg.AgentID(id), float64(id)/2))
	}
	update := s.update("a", msg.OpPut, 1, crowd...)
	s.send(update)
	update.Tick = 0

	worlds, before := make([]*world.World, 20), heapBytes()
	for i := range worlds {
		w := emptyWorld(s.last.Config, s.cache)
		w.Submit(update, "", s.now)
		w.Begin(s.now)
		testenv.Equal(t, w.Finish(s.now).Snapshot.Checksum(), s.last.Checksum())
		worlds[i] = w
	}
	if each, oneLayer := (heapBytes()-before)/int64(len(worlds)), int64(8*s.level.NumNodes()); each > oneLayer/3 {
		t.Errorf("a world of 30 agents holds %d bytes, where one whole layer is %d", each, oneLayer)
	}
	runtime.KeepAlive(worlds)
}

func TestLayersAreGivenBackWhenInfluenceHasFaded(t *testing.T) {
	for _, takeOver := range []bool{false, true} {
		s := newStageOn(t, testlevel.Build(t, 1, testlevel.Rect(0, 40, 0, 40, 0)), fadingFile, world.Options{})
		s.send(s.update("a", msg.OpPut, 1, soldier(1, 5)))
		node := s.last.Agents.Record(0).Node
		s.send(s.update("a", msg.OpRemove, 2, soldier(1, 5)))
		if takeOver {
			s.takeOver()
		}
		s.now = s.now.Add(22 * time.Second)
		if s.tick(); s.last.Layer(0, 1).Value(node, s.last.TimeMS) == 0 {
			t.Error("the layer forgot while it had something left")
		}
		s.now = s.now.Add(3 * time.Second)
		s.tick()
		l := s.last.Layer(0, 1)
		if slices.ContainsFunc(slices.Concat(l.Sums, l.Peaks, l.PeakTimes), func(c *column.Chunk) bool { return c != column.Zeros }) {
			t.Error("the layer still has a chunk")
		}
	}
}

// The rows of a large update are written on several cores, and must come to what they would one by one.
func TestLargeUpdatesEqualTheirRowsInTurn(t *testing.T) {
	const agents = 13_000
	s := newStageOn(t, testlevel.Build(t, 2, testlevel.Rect(0, 100, 0, 60, 0)), worldFile, world.Options{Workers: 3})
	rng, want := rand.New(rand.NewPCG(1, 1)), map[msg.AgentID]msg.Agent{}
	for seq := range uint64(6) {
		rows := make([]msg.Agent, agents)
		for i := range rows {
			rows[i] = soldier(msg.AgentID(i), 0)
			rows[i].At = msg.Point{float64(20 + rng.IntN(80)), 0, float64(rng.IntN(60))}
		}
		if seq >= 4 {
			rng.Shuffle(agents, func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		}
		for range seq % 2 * 100 { // the same agent twice, once with more than a move
			odd := &rows[1+rng.IntN(agents-2)]
			odd.ID, odd.Faction = rows[rng.IntN(agents)].ID, []string{"red", "blue"}[rng.IntN(2)]
		}
		for _, row := range rows {
			want[row.ID] = row
		}
		s.unchecked = seq < 5
		s.send(s.update("a", msg.OpUpsert, seq+1, rows...))
		for _, got := range s.last.PublicAgents() {
			if got != want[got.ID] {
				t.Fatalf("update %d leaves %+v, want %+v", seq+1, got, want[got.ID])
			}
		}
	}
}
