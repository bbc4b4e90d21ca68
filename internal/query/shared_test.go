package query_test

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// askAll asks one query of each kind, as agent 1.
func askAll(t *testing.T, a *query.Answerer, w *pathWorld) []any {
	s, to := w.Snapshot(), msg.Point{38, 0, 20}
	sample := msg.SampleQuery{Asker: agent(1), Formula: "normalize(threat(enemies)) + threat(me) + interest(9)"}
	paths := a.Path(t.Context(), s, w.now, []msg.PathQuery{
		{Asker: agent(1), To: to}, {Asker: agent(1), To: to, Route: "own"}, {Asker: agent(1), To: to, Avoid: "5 * threat(blue)"},
	})
	for i := range paths {
		if paths[i].Micros = 0; paths[i].Status != msg.PathComplete {
			t.Errorf("path %d is %+v", i, paths[i])
		}
	}
	return []any{
		paths,
		a.Sample(t.Context(), s, w.now, []msg.SampleQuery{sample}),
		a.Explain(t.Context(), s, w.now, []msg.ExplainQuery{{SampleQuery: sample}}),
		a.Best(t.Context(), s, w.now, []msg.BestQuery{{Asker: agent(1), Formula: sample.Formula, Radius: 8, Count: 3}}),
	}
}

func TestWorldsShareALevelAndAnswerAsTheyDoAlone(t *testing.T) {
	level := testlevel.Build(t, 1, testlevel.Rect(0, 40, 0, 40, 0))
	shared, background := query.NewShared(level), query.NewBackground()
	defer background.Close()

	// Each world has its own route, agents and, but for the first two, gate.
	const open, count = 2, 8
	worlds, answerers := make([]*pathWorld, count), make([]*query.Answerer, count)
	terrains := make([]any, count)
	for i := range worlds {
		w, x := newPathWorld(t, level, fmt.Sprintf("  own: {avoid: %d * threat(enemies)}\n", 3+i)), float64(i)
		w.put(1, "red", "pin", msg.Point{8 + x, 0, 20})
		w.put(2, "blue", "turret", msg.Point{16, 0, 17 + x})
		if i >= open {
			w.gate("door", true, 20+x, 21+x, 10, 30)
		}
		worlds[i] = w
		answerers[i] = query.New(query.Options{Shared: func(*graph.Level) *query.Shared { return shared }, Background: background})
		terrains[i] = answerers[i].Terrain(w.Snapshot())
	}

	var asking sync.WaitGroup
	for i, w := range worlds {
		asking.Go(func() {
			want := askAll(t, query.New(query.Options{}), w)
			for range 5 {
				answerers[i].Advance(w.Snapshot())
				if got := askAll(t, answerers[i], w); !reflect.DeepEqual(got, want) {
					t.Errorf("world %d answers %+v, but alone %+v", i, got, want)
				}
			}
		})
	}
	asking.Wait()

	if terrains[0] != terrains[1] {
		t.Error("two worlds with no gate shut have a terrain each")
	}
	for i, w := range worlds {
		if answerers[i].Terrain(w.Snapshot()) != terrains[i] {
			t.Errorf("the other worlds evicted the terrain of world %d", i)
		}
	}
}
