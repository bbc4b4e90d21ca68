package world_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The named map is highest where there is no influence, as at a node that is not open.
const livingFile = `
world: test
factions: {blue: {}, red: {}}
profiles:
  soldier: {threat: {range: 5}, visited: {range: 2}}
  jumper: {threat: {range: 7, links: true}}
  sniper: {threat: {range: 4, anchor: exact, spread: sight, cone: 200}}
  scout: {threat: {range: 6, spread: sight_or_walk, exclude: [water]}}
  bomb: {threat: {range: 4, spread: radial}, visited: {range: 60, spread: radial}}
kinds:
  visited: {half_life: 5s}
maps:
  calm: normalize(1 / (1 + visited(all)))
gates:
  door: {min: [18, 0, 0], max: [18.4, 3, 20], shut: true}
`

// randomLevel has links that cost next to nothing, and so carry influence far past its range.
func randomLevel(t *testing.T, seed uint64, rng *rand.Rand, edit func(*graph.Mesh)) *graph.Level {
	mesh := testlevel.Random(seed)
	plain := testenv.Must(graph.Build(mesh, graph.Options{Spacing: 2}))(t)
	for range 4 {
		mesh.Links = append(mesh.Links, graph.Link{
			From: testlevel.RandomSpot(plain, rng).Pos, To: testlevel.RandomSpot(plain, rng).Pos, Kind: graph.Custom, TwoWay: true, Cost: 0.5,
		})
	}
	edit(mesh)
	return testenv.Must(graph.Build(mesh, graph.Options{Spacing: 2}))(t)
}

func (s *stage) obstacles(seq uint64, changes ...msg.ObstacleChange) *msg.Update {
	return &msg.Update{Op: msg.OpObstacles, Owner: "a", Seq: seq, Tick: s.last.Tick, Obstacles: changes}
}

func crate(name string, x, width float64) msg.ObstacleChange {
	return msg.ObstacleChange{Name: name, Min: &msg.Point{x, 0, -1}, Max: &msg.Point{x + width, 3, 5}}
}

func randomObstacle(level *graph.Level, rng *rand.Rand) msg.ObstacleChange {
	name, solid := fmt.Sprint("o", rng.IntN(10)), testlevel.RandomSolid(level, rng)
	if rng.IntN(3) == 0 {
		return msg.ObstacleChange{Name: name, Remove: true}
	}
	return msg.ObstacleChange{
		Name: name, Min: new(msg.Point(level.Up().Out(solid.Box.Min))), Max: new(msg.Point(level.Up().Out(solid.Box.Max))), Yaw: solid.Yaw, Round: solid.Round,
		Blocks: []msg.Blocks{graph.BlocksWalk: msg.BlocksWalk, graph.BlocksSight: msg.BlocksSight, graph.BlocksAll: msg.BlocksAll}[solid.Blocks],
	}
}

// randomPatch may lie past the edge of the level, and bring agents that are there onto the mesh.
func randomPatch(rng *rand.Rand) msg.PatchChange {
	name := fmt.Sprint("p", rng.IntN(3))
	if rng.IntN(3) == 0 {
		return msg.PatchChange{Name: name, Remove: true}
	}
	w, d := 1+12*rng.Float64(), 1+12*rng.Float64()
	return msg.PatchChange{
		Name: name, At: msg.Point{60*rng.Float64() - 15, 0, 60*rng.Float64() - 15},
		Vertices: []float64{0, 0, 0, w, 0, 0, w, 0, d, 0, 0, d}, Polygons: [][]uint32{{0, 1, 2, 3}},
	}
}

// checkGround checks what the checksum of a tick leaves out.
func (s *stage) checkGround(seed uint64) {
	s.Helper()
	level, highest := s.last.Level, 0.0
	for record := range s.last.Agents.All() {
		if _, node := level.Locate(record.Vec(), s.last.Config.Reach, graph.NoCell); node != record.Node {
			s.Fatalf("seed %d: agent %d is at node %d, want %d", seed, record.ID, record.Node, node)
		}
	}
	for name, col := range s.last.Columns() {
		if !snapshot.IsAgentColumn(name) && !snapshot.IsMoverColumn(name) && len(*col) != (level.NumNodes()+1023)/1024 {
			s.Fatalf("seed %d: %s has %d chunks for %d nodes", seed, name, len(*col), level.NumNodes())
		}
	}
	for n := range graph.NodeID(level.NumNodes()) {
		calm := s.last.Map(0, 0).Value(n)
		if highest = max(highest, calm); (calm > 0) != level.NodeOpen(n) {
			s.Fatalf("seed %d: the named map has %v at node %d, open: %v", seed, calm, n, level.NodeOpen(n))
		}
		for i := range s.last.Layers {
			if sum := s.last.Layers[i].Sums.At(int(n)); sum != 0 && !level.NodeOpen(n) {
				s.Fatalf("seed %d: %s has %d at node %d, which is not open", seed, snapshot.LayerName(s.last.Config, i), sum, n)
			}
		}
	}
	if highest != 1 {
		s.Fatalf("seed %d: a normalized map reaches %v", seed, highest)
	}
}

// Every tick is checked against a sum from scratch, whichever maps and carvings have come by then.
func TestLayersFollowARandomlyChangingGround(t *testing.T) {
	for seed := range testenv.Seeds(3) {
		rng := rand.New(rand.NewPCG(seed, 7))
		levels := []*graph.Level{
			randomLevel(t, seed, rand.New(rand.NewPCG(seed, 1)), func(*graph.Mesh) {}),
			randomLevel(t, seed, rand.New(rand.NewPCG(seed, 1)), func(m *graph.Mesh) { m.Polygons = append(m.Polygons, testlevel.Rect(-20, -1, 0, 9, 0)) }),
		}
		var aside []func()
		s := newStageOn(t, levels[0], livingFile, world.Options{Aside: func(work func()) { aside = append(aside, work) }})
		s.cacheBytes = []int64{1, 100_000, 1 << 30}[seed%3]
		s.takeOver()
		catchUp := func() {
			for ; len(aside) > 0; aside = aside[1:] {
				aside[0]()
			}
		}
		sent, seq := map[msg.AgentID]msg.Agent{}, uint64(0)
		submit := func(u *msg.Update) {
			seq++
			if u.Seq = seq; s.submit(u) != nil {
				t.Fatalf("seed %d: an update was not taken", seed)
			}
		}
		settle := func() {
			for i := 0; len(s.world.Unanswered()) > 0 || s.world.Coming() != nil; i++ {
				if catchUp(); i == 12 {
					t.Fatalf("seed %d: updates still wait for %s", seed, s.world.WaitsFor())
				}
				s.tick()
			}
			got := s.last.PublicAgents()
			for _, a := range got {
				if a.At != sent[a.ID].At || len(got) != len(sent) {
					t.Fatalf("seed %d: got %+v among %d agents, want %+v among %d", seed, a, len(got), sent[a.ID], len(sent))
				}
			}
		}
		for range 150 {
			s.now = s.now.Add(20 * time.Millisecond)
			var moved []msg.Agent
			for id := range msg.AgentID(40) {
				a, known := sent[id]
				switch roll := rng.IntN(40); {
				case roll == 0 && known:
					submit(s.update("a", msg.OpRemove, 0, a))
					delete(sent, id)
					continue
				case roll == 1 || !known:
					a = msg.Agent{ID: id, Faction: []string{"red", "blue"}[id%2], Profile: []string{"soldier", "jumper", "sniper", "scout", "bomb"}[rng.IntN(5)]}
					a.At = msg.Point{float64(rng.IntN(216))/4 - 6, float64(rng.IntN(5) / 4 * 4), float64(rng.IntN(216))/4 - 6}
				case roll < 20:
					a.At[0], a.At[2] = a.At[0]+float64(rng.IntN(9)-4)/4, a.At[2]+float64(rng.IntN(9)-4)/4
				default:
					continue
				}
				sent[id], moved = a, append(moved, a)
			}
			submit(s.update("a", msg.OpPut, 0, moved...))
			switch roll := rng.IntN(40); {
			case roll < 22:
				submit(s.obstacles(0, randomObstacle(s.last.Level, rng), randomObstacle(s.last.Level, rng)))
			case roll < 27:
				submit(&msg.Update{Op: msg.OpPatches, Owner: "a", Tick: s.last.Tick, Patches: []msg.PatchChange{randomPatch(rng)}})
			case roll < 30:
				submit(s.gates("a", 0, msg.GateChange{Name: "door", Shut: rng.IntN(2) == 0}))
			case roll < 32:
				s.level = levels[rng.IntN(2)]
				s.beginReload(livingFile+[]string{"", "  hatch: {min: [5, 0, 5], max: [7, 3, 7], shut: true}\n"}[rng.IntN(2)], world.Edit)
			case roll < 33:
				settle()
				s.takeOver()
			}
			if rng.IntN(2) == 0 {
				catchUp()
			}
			switch rng.IntN(4) {
			case 0:
				s.starve()
			case 1:
				if shard := s.cache.Take(mapcache.Urgent, 1+rng.IntN(60)); shard != nil {
					s.feed(shard)
				}
				s.starve()
			default:
				s.tick()
			}
			s.checkGround(seed)
		}
		settle()
	}
}

func TestOnlyRowsNearAChangeWaitForIt(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 31), soldier(2, 33), soldier(3, 90), soldier(4, 80)))
	s.submit(s.obstacles(2, crate("crate", 35, 1)))
	s.starve()
	s.submit(s.update("a", msg.OpPut, 3, soldier(1, 80)))
	s.submit(s.update("a", msg.OpPut, 4, soldier(3, 33)))
	s.submit(s.update("a", msg.OpPut, 5, soldier(4, 90)))
	if replies := s.starve(); len(replies) != 1 {
		t.Fatalf("%d replies; of three moves whose maps are at hand, one leaves the region and one enters it", len(replies))
	}
	s.expect("1@31", "2@33", "3@90", "4@90")
	s.tick()
	s.tick()
	s.expect("1@80", "2@33", "3@33", "4@90")
}

// Maps come one tick late, so a transition is always under way.
func TestAnObstacleThatNeverStopsStarvesNobody(t *testing.T) {
	s := newStage(t, world.Options{})
	brief := soldier(2, 33)
	brief.TTL = 500 * time.Millisecond
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 30), brief))
	for i := range uint64(20) {
		s.now = s.now.Add(100 * time.Millisecond)
		s.submit(s.obstacles(2+2*i, crate("cart", 35+float64(i)/10, 1)))
		s.submit(s.update("a", msg.OpPut, 3+2*i, soldier(1, float64(28+2*(i%4)))))
		if s.starve(); len(s.world.Unanswered()) > 2 {
			t.Fatalf("after %d moves %d updates wait", i, len(s.world.Unanswered()))
		}
		for s.cache.Missing(mapcache.Urgent) > 0 {
			s.supply(mapcache.Urgent)
		}
	}
	s.tick()
	s.expect("1@34")
}

func TestStaleMapsDoNotPileUp(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 30), soldier(2, 32), soldier(3, 34), soldier(4, 38)))
	for i := range uint64(1000) {
		s.send(s.obstacles(2+i, crate("cart", 35+float64(i)/1000, 1)))
	}
	if s.cache.Bytes() > s.cache.Limit()/16 {
		t.Errorf("four agents' maps take %d bytes", s.cache.Bytes())
	}
}

func TestALargeEditIsCarvedAsideAndTakesEffectInOneTick(t *testing.T) {
	var aside []func()
	s := newStage(t, world.Options{Aside: func(work func()) { aside = append(aside, work) }})
	var crates []msg.ObstacleChange
	for i := range 90 {
		crates = append(crates, crate(fmt.Sprint("c", i), float64(i), 0.2))
	}
	s.submit(s.obstacles(1, crates...))
	s.submit(s.update("a", msg.OpPut, 2, soldier(1, 30.5)))
	if replies := s.tick(); len(replies) != 1 || len(aside) != 1 || s.last.Level != s.level {
		t.Fatalf("%d replies, and %d tasks aside", len(replies), len(aside))
	}
	aside[0]()
	if replies := s.tick(); len(replies) != 1 || len(s.last.PublicObstacles("")) != len(crates) {
		t.Fatalf("%d replies, and %d obstacles", len(replies), len(s.last.PublicObstacles("")))
	}
}

func (s *stage) visited(x float64) float64 {
	_, node := s.last.Level.Locate(testlevel.At(x, 0, 1), s.last.Config.Reach, graph.NoCell)
	return s.last.Layer(0, 1).Value(node, s.last.TimeMS)
}

func TestFadingLayersRememberThroughChangesOfGround(t *testing.T) {
	file := edited("threat: {range: 6}", "visited: {range: 6, curve: flat}") + "kinds: {visited: {half_life: 1s}}\n"
	s := newStageOn(t, testlevel.Build(t, 2, testlevel.Rect(0, 100, 0, 4, 0)), file, world.Options{})
	expect := func(when string, x, want float64) {
		t.Helper()
		if got := s.visited(x); got != want {
			t.Errorf("%s, the layer has %v at %v; want %v", when, got, x, want)
		}
	}
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 11)))
	s.send(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	s.now = s.now.Add(time.Second)
	s.send(s.update("a", msg.OpRemove, 3, soldier(1, 0)))
	expect("with the door shut", 11.9, 1)
	expect("with the door shut", 13.1, 0.5)

	s.send(s.gates("a", 4, msg.GateChange{Name: "door"}))
	expect("with the door open again", 13.1, 0.5)
	s.send(s.obstacles(5, crate("far", 60.5, 1)))
	expect("on the ids that the door's nodes had", 61.6, 0)
	s.send(s.obstacles(6, crate("wide", 0, 30)))
	s.send(s.obstacles(7, msg.ObstacleChange{Name: "wide", Remove: true}))
	expect("after a solid has covered it all", 9, 1)

	s.level = testlevel.Build(t, 2, testlevel.Rect(-40, 100, 0, 4, 0))
	s.reload(file, world.Edit)
	expect("on a longer level", 9, 1)
	expect("on a longer level", -30, 0)
}

func TestLayersOfAnotherKernelAreSummedAfreshOnAFreshGround(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 34), soldier(2, 35.2)))
	s.send(s.obstacles(2, crate("crate", 35.5, 1)))
	want, stored := s.last.Checksum(), snapshot.Blank(s.last.Config, s.level)
	stored.Head, stored.Agents, stored.Table = s.last.Head, s.last.Agents, s.last.Table
	stored.Kernel--
	s.last = stored
	s.takeOver()
	s.tick()
	testenv.Equal(t, s.last.Checksum(), want)
}
