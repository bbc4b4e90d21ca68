package world_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testbake"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func baked(t *testing.T, triangles ...[][3]graph.Vec) *graph.Level {
	return testenv.Must(testbake.Level(bake.Defaults(1), graph.UpY, slices.Concat(triangles...)))(t)
}

func geometry(name string, triangles [][3]graph.Vec) msg.PatchChange {
	return testbake.Patch(name, graph.UpY, triangles)
}

func (s *stage) build(owner string, seq uint64, changes ...msg.PatchChange) {
	s.Helper()
	u := &msg.Update{Op: msg.OpPatches, Owner: owner, Session: s.sessions[owner], Seq: seq, Tick: s.last.Tick, Patches: changes}
	if reply := s.submit(u); reply != nil {
		s.Fatalf("the patches are answered at once: %+v", reply)
	}
}

// bakeAll runs jobs until none is asked for, and then makes a tick.
func (s *stage) bakeAll() []world.Reply {
	for jobs := s.world.AskBakes(); len(jobs) > 0; jobs = s.world.AskBakes() {
		for _, job := range jobs {
			testenv.Check(s.T, s.world.TakeBake(job, job.RunHere()))
		}
	}
	return s.tick()
}

func leadsToTerrace(t *testing.T, l *graph.Level) bool {
	return l.Component(testlevel.Snap(t, l, 20, 0, 15).Cell) == l.Component(testlevel.Snap(t, l, 50, 3, 15).Cell)
}

func TestPatchedGroundIsThatOfAFreshBake(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	s := newStageOn(t, baked(t, testbake.Yard()), "world: test\n", world.Options{Prompt: true})
	placed := map[string][][3]graph.Vec{}
	for seq := range uint64(8) {
		name, x, z := fmt.Sprint("p", rng.IntN(4)), 4+60*rng.Float64(), 2+22*rng.Float64()
		placed[name] = [][][3]graph.Vec{nil, testbake.Block(x, x+5, z, z+5, 2.5), testlevel.Floor(testlevel.Ramp(x, x+12, z, z+4, 0, 4))}[rng.IntN(3)]
		change := geometry(name, placed[name])
		change.Remove = placed[name] == nil
		s.build("a", seq+1, change)
		if replies := s.tick(); len(replies) != 1 || replies[0].Refused != nil {
			t.Fatalf("the replies are %+v", replies)
		}
		fresh, live := baked(t, testbake.Yard(), placed["p0"], placed["p1"], placed["p2"], placed["p3"]), s.last.Level
		// A small island that lies across a border stays in a running world.
		if extra := live.GroundArea() - fresh.GroundArea(); extra < -0.01 || extra > 8 || extra < 0.01 && live.NumComponents() != fresh.NumComponents() {
			t.Fatalf("change %d: the area is %g in %d parts, and a fresh bake has %g in %d", seq, live.GroundArea(), live.NumComponents(), fresh.GroundArea(), fresh.NumComponents())
		}
		for range 200 {
			want := testlevel.RandomSpot(fresh, rng).Pos
			if got, ok := live.Snap(want, live.DefaultReach()); !ok || got.Pos.Dist(want) > 0.02 {
				t.Fatalf("change %d: a fresh bake has ground at %v, and the nearest is %v", seq, want, got.Pos)
			}
		}
	}
}

func TestGatesAndAgentsDoNotWaitForABake(t *testing.T) {
	s := newStageOn(t, baked(t, testbake.Yard()), worldFile, world.Options{})
	s.build("a", 1, geometry("ramp", testbake.Ramp()))
	jobs := s.world.AskBakes()
	s.send(s.gates("b", 1, msg.GateChange{Name: "door", Shut: true}))
	s.send(s.update("b", msg.OpUpsert, 2, soldier(1, 33)))
	if replies := s.tick(); len(jobs) != 1 || len(replies) > 0 || s.last.Table.Count(snapshot.Patch) > 0 || !s.world.Baking() {
		t.Fatalf("before the bake there are %d jobs and the replies %+v", len(jobs), replies)
	}

	for _, bad := range [][]bakejob.Result{nil, slices.Repeat([]bakejob.Result{{Source: []byte("noise")}}, len(jobs[0].Tiles))} {
		if s.world.TakeBake(jobs[0], bad) == nil || !jobs[0].Wanted() {
			t.Fatalf("the results %+v were taken", bad)
		}
	}
	results := jobs[0].RunHere()
	testenv.Check(t, s.world.TakeBake(jobs[0], results))
	testenv.Check(t, s.world.TakeBake(jobs[0], results))
	if replies := s.tick(); len(replies) != 1 || !leadsToTerrace(t, s.last.Level) {
		t.Fatalf("after the bake the replies are %+v", replies)
	}

	s.takeOver()
	testenv.Equal(t, len(s.world.AskBakes()), 0)
	s.build("a", 2, msg.PatchChange{Name: "ramp", Remove: true})
	testenv.Equal(t, len(s.world.AskBakes()), 0)
	if s.tick(); s.last.Table.Count(snapshot.BakedTile) > 0 || leadsToTerrace(t, s.last.Level) {
		t.Error("the ramp's ground has stayed")
	}
}

func TestAPatchThatCannotBeBakedIsRefusedAloneAndSoIsItsRetry(t *testing.T) {
	s := newStageOn(t, baked(t, testbake.Yard()), worldFile, world.Options{})
	s.build("a", 1, geometry("hut", testbake.Block(5, 9, 5, 9, 3)))
	s.bakeAll()
	was := *s.last.Table.Get(snapshot.Key{Kind: snapshot.Patch, Name: "hut"})
	far := geometry("hut", testbake.Ramp())
	far.At[0] = 200
	for range 2 {
		s.build("a", 2, geometry("ramp", testbake.Ramp()), far)
		s.world.Begin(s.now) // which begins the batch
		s.finish()
	}
	job := s.world.AskBakes()[0]
	results := job.RunHere()
	results[len(results)-1] = bakejob.Result{Refused: "it has too many floors"}
	testenv.Check(t, s.world.TakeBake(job, results))
	replies := s.bakeAll()
	testenv.Equal(t, len(replies), 2)
	for _, reply := range replies {
		if len(reply.Refused) != 1 || !slices.Equal(reply.Refused[0].Rows, []byte{1, 0, 0, 0}) {
			t.Errorf("the reply is %+v", reply)
		}
	}
	if *s.last.Table.Get(was.Key) != was || !leadsToTerrace(t, s.last.Level) {
		t.Error("the hut has changed, or the ramp is not there")
	}
}

func TestATileIsBakedAgainWhenOneOfItsPatchesExpires(t *testing.T) {
	s := newStageOn(t, baked(t, testbake.Yard()), worldFile, world.Options{})
	s.build("a", 1, geometry("ramp", testbake.Ramp()))
	s.bakeAll()
	want := s.last.Level.GroundArea()
	hut := geometry("hut", testbake.Block(5, 9, 5, 9, 3))
	hut.TTLMS = 500
	s.build("a", 2, hut)
	s.bakeAll()
	with := s.last.Level.GroundArea()
	s.now = s.now.Add(time.Second)
	s.tick()
	if s.bakeAll(); with > want-10 || s.last.Level.GroundArea() != want {
		t.Errorf("the area went from %g to %g and then %g", want, with, s.last.Level.GroundArea())
	}
}

func TestGeometryIsBakedIntoANewLevel(t *testing.T) {
	s := newStageOn(t, baked(t, testbake.Yard()), worldFile, world.Options{})
	s.build("a", 1, geometry("ramp", testbake.Ramp()))
	s.bakeAll()
	s.level = testlevel.Build(t, 4, testlevel.Rect(0, 60, 0, 30, 0))
	if s.world.Reload(s.parse(worldFile), world.Edit) == nil {
		t.Fatal("a level that is not baked was taken")
	}

	pillar, hut := testbake.Block(20, 24, 20, 24, 3), testbake.Block(5, 9, 5, 9, 3)
	s.level = baked(t, testbake.Yard(), pillar)
	testenv.Check(t, s.world.Reload(s.parse(worldFile), world.Edit))
	s.build("a", 2, geometry("hut", hut))
	stale := s.world.AskBakes()
	for range 5 {
		s.tick()
	}
	if s.last.Config.Level != s.level || stale[0].Wanted() || !leadsToTerrace(t, s.last.Level) {
		t.Fatal("the ramp is not on the new level, or a job for the old one is still wanted")
	}
	testenv.Equal(t, len(s.bakeAll()), 1)
	if got, want := s.last.Level.GroundArea(), baked(t, testbake.Yard(), pillar, hut, testbake.Ramp()).GroundArea(); math.Abs(got-want) > 0.01 {
		t.Errorf("the area is %g, and a fresh bake has %g", got, want)
	}
}

func TestRestoringBakesTheTilesThatOwnedPatchesHaveLeft(t *testing.T) {
	s := newStageOn(t, baked(t, testbake.Yard()), worldFile, world.Options{})
	s.build("a", 1, geometry("ramp", testbake.Ramp()))
	s.bakeAll()
	want := s.last.Level.GroundArea()
	hut := geometry("hut", testbake.Block(5, 9, 5, 9, 3))
	hut.Owned = true
	s.build("a", 2, hut)
	s.bakeAll()
	var table snapshot.Table
	for _, e := range s.last.Table.Diff(table) {
		if saved := *e; !e.Owned {
			saved.Patch = nil
			table = table.With(&saved)
		}
	}
	restored := testenv.Must(world.Restore(&world.SavedState{Head: s.last.Head, Table: table}, s.last.Config, 1))(t)
	testenv.Equal(t, restored.Level.GroundArea(), want)
}

func TestLinksFollowGeometry(t *testing.T) {
	level := baked(t, testlevel.Floor(testlevel.Rect(0, 20, 0, 10, 0), testlevel.Rect(22, 34, 0, 10, 0)))
	s := newStageOn(t, bake.Carry(level, testenv.Must(links.Generate(level, links.Defaults(level)))(t)), "world: test\n", world.Options{Prompt: true})
	count := func(kind graph.LinkKind) int {
		return len(slices.DeleteFunc(slices.Clone(s.last.Level.Arcs()), func(a graph.Arc) bool { return a.Kind != kind }))
	}
	leaps := count(graph.Leap)
	// The screen hangs in the gap, and changes no ground.
	s.build("a", 1, geometry("screen", testlevel.Wall(21, -5, 21, 15, -1, 9)))
	if s.tick(); leaps == 0 || count(graph.Leap) > 0 || s.last.Table.BakedBytes() > 0 {
		t.Errorf("of %d leaps, %d go through the screen; %d bytes of ground are new", leaps, count(graph.Leap), s.last.Table.BakedBytes())
	}
	s.build("a", 2, msg.PatchChange{Name: "screen", Remove: true}, geometry("wall", testbake.Block(8, 8.4, -2, 12, 6)))
	if s.tick(); count(graph.Leap) != leaps {
		t.Errorf("there are %d leaps, want the %d over the gap and none through the wall", count(graph.Leap), leaps)
	}
	s.build("a", 3, geometry("wall", testbake.Block(6, 12, 3, 7, 1.2)))
	if s.tick(); count(graph.Climb) == 0 {
		t.Error("no link climbs onto the stage")
	}
}
