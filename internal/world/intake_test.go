package world_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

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

// A long run of moves is snapped as it comes in, which may be between any two steps of a change of ground or a reload.
func TestMovesTakenInEarlyAddUpAmongOtherChanges(t *testing.T) {
	s := newStageOn(t, testlevel.Build(t, 1, testlevel.Rect(0, 64, 0, 48, 0)), fadingFile, world.Options{})
	rng, crowd, seq := rand.New(rand.NewPCG(1, 1)), make([]msg.Agent, 200), uint64(0)
	for i := range crowd {
		crowd[i] = soldier(msg.AgentID(i), 1)
	}
	for range 10 * testenv.Seeds(8) {
		s.now = s.now.Add(100 * time.Millisecond)
		for range rng.IntN(3) {
			for i := range crowd {
				crowd[i].At = msg.Point{float64(rng.IntN(48))/4 - 1, 0, float64(rng.IntN(48)) / 4}
			}
			seq++
			s.submit(s.update("a", msg.OpPut, seq, crowd...))
		}
		switch x, z := float64(rng.IntN(3)*rng.IntN(30)), float64(rng.IntN(12)); rng.IntN(10) {
		case 0, 1:
			seq++
			s.submit(s.obstacles(seq, msg.ObstacleChange{Name: "crate", Min: &msg.Point{x, -1, z}, Max: &msg.Point{x + 2.5, 2, z + 2.5}}))
		case 2:
			s.beginReload(fadingFile+[]string{"", "  calm: invert(danger)\n"}[rng.IntN(2)], world.Edit)
		}
		if rng.IntN(3) == 0 {
			s.starve()
		} else {
			s.tick()
		}
		checkNamedMaps(t, s.last)
	}
	for range 4 {
		s.tick()
	}
	testenv.Equal(t, len(s.world.Unanswered()), 0)
	for _, got := range s.last.PublicAgents() {
		testenv.Equal(t, got, crowd[got.ID])
	}
}

// checkNamedMaps evaluates each over the whole level.
func checkNamedMaps(t *testing.T, s *snapshot.Snapshot) {
	t.Helper()
	var r compose.Reader
	values, factions := make([]float64, s.Level.NumNodes()), len(s.Config.Factions)
	for i, m := range s.Maps {
		r.Bind(s, s.Config.Maps[i/factions].Formula, i%factions, nil)
		r.LevelMaxima()
		r.Range(values, 0)
		for n, want := range values {
			if !s.Level.NodeOpen(graph.NodeID(n)) {
				want = 0
			}
			if m.Bits.At(n) != snapshot.MapBits(want) {
				t.Fatalf("tick %d: map %d is %v at node %d, want %v", s.Tick, i, m.Value(graph.NodeID(n)), n, want)
			}
		}
	}
}
