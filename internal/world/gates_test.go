package world_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func barrel(name string, x float64, lease msg.Lease) msg.ObstacleChange {
	return msg.ObstacleChange{Name: name, Min: &msg.Point{x, 0, 1}, Max: &msg.Point{x + 2, 2, 3}, Lease: lease}
}

// deck is 10 m of the corridor's width, from x on.
func deck(name string, x float64) msg.PatchChange {
	return msg.PatchChange{Name: name, Vertices: []float64{0, 0, 0, 10, 0, 0, 10, 0, 4, 0, 0, 4}, Polygons: [][]uint32{{0, 1, 2, 3}}, At: msg.Point{x, 0, 0}}
}

func (s *stage) obstaclesBy(owner string, seq uint64, changes ...msg.ObstacleChange) *msg.Update {
	return &msg.Update{Op: msg.OpObstacles, Owner: owner, Session: s.sessions[owner], Seq: seq, Tick: s.last.Tick, Obstacles: changes}
}

func (s *stage) patches(seq uint64, changes ...msg.PatchChange) *msg.Update {
	return &msg.Update{Op: msg.OpPatches, Owner: "a", Seq: seq, Tick: s.last.Tick, Patches: changes}
}

func (s *stage) expectObstacles(want ...string) {
	s.Helper()
	var got []string
	for _, o := range s.last.PublicObstacles("") {
		got = append(got, fmt.Sprint(o.Name, "@", o.Min[0]))
	}
	testenv.Equal(s.T, got, want)
}

func warned(ack msg.Ack) (rows []string) {
	for _, w := range ack.Warnings {
		rows = append(rows, fmt.Sprint(w.Row, " ", w.Code))
	}
	return rows
}

func TestARetryNeitherRenewsNorRevivesAnObstacle(t *testing.T) {
	s := newStage(t, world.Options{})
	add := s.obstaclesBy("a", 1, barrel("door", 30, msg.Lease{TTLMS: 1000}))
	s.send(add)
	s.now = s.now.Add(900 * time.Millisecond)
	s.send(add)
	s.expectObstacles("door@30")
	s.takeOver()
	s.now = s.now.Add(100 * time.Millisecond)
	s.tick()
	s.send(add)
	s.expectObstacles()
	s.expectDoor(12, false)
}

func TestAnOwnedObstacleIsItsOwnersAndLeavesWithIt(t *testing.T) {
	s, owned := newStage(t, world.Options{}), msg.Lease{Owned: true}
	s.send(s.obstaclesBy("a", 1, barrel("one", 30, owned), barrel("two", 40, owned), barrel("stays", 50, msg.Lease{})))
	late := s.obstaclesBy("b", 1, barrel("one", 31, owned))
	s.send(late, msg.CodeNotOwner)
	s.send(s.obstaclesBy("b", 2, barrel("two", 41, msg.Lease{Owned: true, Claim: true})))
	s.send(s.update("a", msg.OpBye, 0))
	s.send(late, msg.CodeConflict)
	s.send(s.obstaclesBy("a", 2, barrel("one", 30, owned)), msg.CodeUnknownOwner)
	s.expectObstacles("stays@50", "two@41")
	s.takeOver()
	s.now = s.now.Add(ownerTimeout + time.Second)
	s.tick()
	s.expectObstacles("stays@50")
}

func TestAgentsInAnObstacleAreReported(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 31), soldier(2, 33)))
	aloft := msg.ObstacleChange{Name: "aloft", Min: &msg.Point{5, 30, 0}, Max: &msg.Point{6, 33, 4}}
	ack := s.send(s.obstaclesBy("a", 2, barrel("clear", 60, msg.Lease{}), barrel("on", 30, msg.Lease{}), aloft, msg.ObstacleChange{Name: "none", Remove: true}))
	testenv.Equal(t, warned(ack), []string{"1 inside", "2 off_mesh", "3 unknown_name"})
	testenv.Equal(t, ack.Inside, []msg.AgentID{1})
	testenv.Equal(t, warned(s.send(s.update("a", msg.OpPut, 3, soldier(1, 29), soldier(2, 61)))), []string{"1 inside"})
}

func TestObstaclesAddedAndRemovedByTheHundredThousandLeaveNothing(t *testing.T) {
	for _, names := range []int{1, 100_000} {
		s := newStage(t, world.Options{})
		var first *msg.Update
		for batch := range 50 {
			var changes []msg.ObstacleChange
			for i := range 2000 {
				name := fmt.Sprint("box", (2000*batch+i)%names)
				changes = append(changes, barrel(name, 500, msg.Lease{}), msg.ObstacleChange{Name: name, Remove: true})
			}
			u := s.obstaclesBy("a", uint64(batch+1), changes...)
			if s.send(u); batch == 0 {
				first = u
			}
		}
		s.tick()
		kept := 0
		for range s.last.Table.All(snapshot.Obstacle) {
			kept++
		}
		if kept > 1<<16 || s.last.Level != s.level {
			t.Errorf("%d tombstones are kept, or the ground has changed", kept)
		}
		first.Obstacles = first.Obstacles[:1]
		if names > 1 {
			s.send(first, msg.CodeStale)
		} else {
			s.send(first)
		}
		s.send(s.obstaclesBy("a", 99, barrel("next", 30, msg.Lease{})))
		s.expectObstacles("next@30")
		testenv.Equal(t, s.last.Level.Inside(graph.Vec{X: 31, Z: 2}), true)
	}
}

func TestBadPatchesAreRefusedWithTheCause(t *testing.T) {
	s, seq := newStage(t, world.Options{}), uint64(1)
	s.send(s.patches(seq, deck("deck", 100)))
	table := s.last.Table
	for cause, spoil := range map[string]func(*msg.PatchChange){
		"not three for each": func(p *msg.PatchChange) { p.Vertices = p.Vertices[1:] },
		"must be numbers":    func(p *msg.PatchChange) { p.Vertices[4] = math.NaN() },
		"no vertex 4":        func(p *msg.PatchChange) { p.Polygons[0][1] = 4 },
		"three or more":      func(p *msg.PatchChange) { p.Polygons[0] = nil },
		"no area called":     func(p *msg.PatchChange) { p.Areas = []string{"lava"} },
		"each triangle":      func(p *msg.PatchChange) { p.Detail = [][]uint32{{0, 1}} },
		"no link kind":       func(p *msg.PatchChange) { p.Links = []msg.PatchLink{{Kind: "rope"}} },
		"outside its bounds": func(p *msg.PatchChange) { p.Min, p.Max = &msg.Point{}, &msg.Point{5, 0, 4} },
		"give min and max":   func(p *msg.PatchChange) { p.Vertices, p.Polygons = nil, nil },
	} {
		bad := deck("deck", 90)
		spoil(&bad)
		seq++
		ack := s.send(s.patches(seq, bad), msg.CodeInvalid)
		testenv.ErrorHas(t, &msg.Error{Message: ack.Errors[0].Message}, cause)
	}
	if s.last.Table != table {
		t.Error("the table has changed")
	}
}

func TestAPatchIsTurnedAndThenMoved(t *testing.T) {
	s := newStage(t, world.Options{})
	pier, hole := deck("pier", 54), msg.PatchChange{Name: "hole", Min: &msg.Point{0, 0, 50}, Max: &msg.Point{4, 0, 54}}
	pier.Yaw, pier.At[2] = 90, 4 // x 50 to 54, z 4 to 14
	testenv.Equal(t, warned(s.send(s.patches(1, pier, deck("island", 200), hole))), []string{"1 off_mesh", "2 off_mesh"})
	end := testlevel.Snap(t, s.last.Level, 51, 0, 13).Pos
	testenv.Equal(t, end, graph.Vec{X: 51, Z: 13})
}

func TestAReloadKeepsPatchesOrIsRefused(t *testing.T) {
	s := newStage(t, world.Options{})
	named := deck("deck", 100)
	named.Areas = s.level.Areas()[:1]
	s.send(s.patches(1, named))
	s.level = testlevel.BuildMesh(t, 2, &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 100, 0, 4, 0)}, Areas: []string{"sand"}})
	testenv.ErrorHas(t, s.world.Reload(s.parse(worldFile), world.Edit), `patch "deck"`, "no area called")

	s.level = testlevel.Build(t, 4, testlevel.Rect(0, 100, 0, 4, 0))
	testenv.Check(t, s.world.Reload(s.parse(worldFile), world.Edit))
	for range 4 {
		s.tick()
	}
	testenv.Equal(t, s.last.Level.Hash(), s.level.Hash())
	testlevel.Snap(t, s.last.Level, 109, 0, 2)
}
