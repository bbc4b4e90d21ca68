package client_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var _ client.Pather = (*client.Client)(nil)

const chaseWorld = `
world: chase
factions: {red: {enemies: [blue]}, blue: {}}
profiles: {turret: {threat: {range: 8, spread: radial}}}
routes: {careful: {avoid: "9 * threat(enemies)"}}
gates: {door: {min: [20, 0, 0], max: [22, 3, 24]}}
`

// A chase is a yard 40 by 30, a ledge beyond a gap that one leap crosses, and a follower.
type chase struct {
	*client.Follower
	t       *testing.T
	engine  *engine.Engine
	now     time.Time
	batches int
	down    bool
}

func newChase(t *testing.T) *chase {
	level := testlevel.BuildMesh(t, 2, &graph.Mesh{
		Polygons: []graph.Polygon{testlevel.Rect(0, 40, 0, 30, 0), testlevel.Rect(43, 50, 0, 30, 0)},
		Links:    []graph.Link{{From: testlevel.At(40, 0, 15), To: testlevel.At(43, 0, 15), Kind: graph.Leap, TwoWay: true}},
	})
	c := &chase{t: t, now: time.Unix(1e9, 0)}
	now := func() time.Time { return c.now }
	var err error
	if c.engine, err = engine.New([]byte(chaseWorld), level, engine.Options{Now: now}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.engine.Close() })
	c.Follower = client.NewFollower(chasePather{c}, client.FollowOptions{Now: now})
	c.Follow(1, msg.PathQuery{Asker: msg.Asker{Faction: "red"}, Route: "careful"})
	return c
}

type chasePather struct{ *chase }

func (p chasePather) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	if p.batches++; p.down {
		return nil, msg.CodeUnavailable
	}
	return p.engine.Path(ctx, queries)
}

// refresh lets a check fall due, and fails the test unless so many paths are then replaced.
func (c *chase) refresh(when string, want int) {
	c.t.Helper()
	c.now = c.now.Add(300 * time.Millisecond)
	if replaced, err := c.Refresh(c.t.Context()); err != nil || replaced != want {
		c.t.Fatalf("%s, %d paths were replaced (%v); want %d", when, replaced, err, want)
	}
}

func (c *chase) setDoor(shut bool) {
	if _, err := c.engine.SetGates(c.t.Context(), []msg.GateChange{{Name: "door", Shut: shut}}); err != nil {
		c.t.Fatal(err)
	}
}

func TestFollowerAsksAgainOnlyForAReason(t *testing.T) {
	c := newChase(t)
	at, target := msg.Point{2, 0, 10}, msg.Point{38, 0, 10}
	c.refresh("before the NPC has a place", 0)
	if step := c.Step(1, at, target); step.To != at || step.Status != "" {
		t.Errorf("with no path the step is %+v", step)
	}
	c.refresh("at first", 1)
	c.refresh("with nothing changed", 0)
	c.Step(1, msg.Point{5, 0, 10}, msg.Point{38, 0, 11})
	c.refresh("after the target has shuffled", 0)
	c.Step(1, at, msg.Point{38, 0, 15})
	c.refresh("after the target has moved", 1)
	c.Step(1, msg.Point{2, 0, 15}, msg.Point{38, 0, 15})
	c.refresh("after the NPC has strayed", 1)

	for _, z := range []float64{29, 15} {
		if _, err := c.engine.Put(t.Context(), []msg.Agent{{ID: 7, At: msg.Point{10, 0, z}, Faction: "blue", Profile: "turret"}}); err != nil {
			t.Fatal(err)
		}
		c.refresh("with a turret far away, and then on the path", map[float64]int{29: 0, 15: 1}[z])
	}
	before, _ := c.Path(1)
	c.setDoor(true)
	c.refresh("after a gate has shut", 1)
	if after, _ := c.Path(1); after.Length <= before.Length || after.Status != msg.PathComplete {
		t.Errorf("the path round the gate is %+v", after)
	}
	c.refresh("with nothing more changed", 0)

	c.Forget(1)
	if step := c.Step(1, at, target); !errors.Is(step.Error, msg.CodeUnknownAgent) {
		t.Errorf("a forgotten NPC's step is %+v", step)
	}
}

func TestFollowerIsDoneOnlyAtItsPresentTarget(t *testing.T) {
	at := msg.Point{2, 0, 10}
	for name, next := range map[string]struct{ at, target msg.Point }{
		"a far target":  {at, msg.Point{38, 0, 10}},
		"a near target": {at, msg.Point{2.8, 0, 10}},
		"pushed away":   {msg.Point{9, 0, 10}, at},
	} {
		c := newChase(t)
		c.Step(1, at, at)
		c.refresh("at first", 1)
		if !c.Step(1, at, at).Done {
			t.Errorf("%s: an NPC on its target is not done", name)
		}
		if c.Step(1, next.at, next.target).Done {
			t.Errorf("%s: the NPC is done before it has moved", name)
		}
		c.refresh(name, 1)
		if !c.Step(1, next.target, next.target).Done {
			t.Errorf("%s: the NPC has arrived and is not done", name)
		}
	}

	c, target := newChase(t), msg.Point{6, 0, 10}
	c.Follow(1, msg.PathQuery{Within: 5})
	c.Step(1, at, target)
	c.refresh("within range", 1)
	if target[0] += 0.5; !c.Step(1, at, target).Done {
		t.Error("a target that shuffles within range is not reached")
	}
	if c.Follow(1, msg.PathQuery{}); c.Step(1, at, target).Done {
		t.Error("the NPC is done by the query that was replaced")
	}
}

func TestFollowerSeesAGateAtTheNextRefresh(t *testing.T) {
	for status, links := range map[msg.PathStatus][]string{msg.PathComplete: nil, msg.PathPartial: {"none"}} {
		c := newChase(t)
		c.Follow(1, msg.PathQuery{Links: links})
		c.Step(1, msg.Point{2, 0, 10}, msg.Point{48, 0, 10})
		c.refresh("at first", 1)
		c.setDoor(true)
		replaced, err := c.Refresh(t.Context())
		if path, _ := c.Path(1); err != nil || replaced != 1 || path.Status != status || path.Points[1][2] < 24 {
			t.Errorf("%d %s paths were replaced (%v), and the NPC goes by %v", replaced, status, err, path.Points)
		}
	}
}

func TestFollowerStopsAtABarredLinkUnlessItHasJumped(t *testing.T) {
	for x, jumps := range map[float64]bool{40: false, 41: true} {
		c, target := newChase(t), msg.Point{48, 0, 15}
		c.Step(1, msg.Point{30, 0, 15}, target)
		c.refresh("at first", 1)
		c.Step(1, msg.Point{40, 0, 15}, target)
		c.Step(1, msg.Point{x, 0, 15}, target)
		shutter := msg.GateChange{Name: "shutter", Shut: true, Min: &msg.Point{42, 0, 0}, Max: &msg.Point{42, 3, 30}}
		if _, err := c.engine.SetGates(t.Context(), []msg.GateChange{shutter}); err != nil {
			t.Fatal(err)
		}
		if _, err := c.Refresh(t.Context()); err != nil {
			t.Fatal(err)
		}
		if step := c.Step(1, msg.Point{x, 0, 15}, target); (step.Link != nil) != jumps {
			t.Errorf("at x = %g the step is %+v", x, step)
		}
	}
}

func TestFollowerDefaultsSuitTheLevelsUnit(t *testing.T) {
	level := testlevel.BuildMesh(t, 200, &graph.Mesh{Metre: 100, Polygons: []graph.Polygon{testlevel.Rect(0, 4000, 0, 3000, 0)}})
	e, err := engine.New([]byte(chaseWorld), level, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	f, target := client.NewFollower(e, client.FollowOptions{}), msg.Point{3000, 0, 1000}
	f.Follow(1, msg.PathQuery{})
	for i, at := range []msg.Point{{200, 0, 1000}, {200, 0, 1030}} {
		f.Step(1, at, target)
		if replaced, err := f.Refresh(t.Context()); err != nil || replaced != 1-i {
			t.Errorf("at %v, %d paths were replaced (%v)", at, replaced, err)
		}
	}
	if !f.Step(1, msg.Point{2990, 0, 1000}, target).Done {
		t.Error("an NPC 10 cm from its target is not done")
	}
}

func TestFollowerBatchesAndOutlivesAnOutage(t *testing.T) {
	c := newChase(t)
	for npc := range msg.AgentID(50) {
		c.Follow(npc, msg.PathQuery{})
		c.Step(npc, msg.Point{1, 0, float64(npc) / 2}, msg.Point{39, 0, 5})
	}
	c.refresh("at first", 50)
	c.setDoor(true)
	c.down = true
	c.now = c.now.Add(time.Second)
	if _, err := c.Refresh(t.Context()); !errors.Is(err, msg.CodeUnavailable) {
		t.Errorf("in an outage the error is %v", err)
	}
	if step := c.Step(3, msg.Point{1, 0, 1.5}, msg.Point{39, 0, 5}); step.To != (msg.Point{39, 0, 5}) {
		t.Errorf("in an outage the step is %+v", step)
	}
	c.down, c.batches = false, 0
	if c.refresh("after the outage", 50); c.batches != 2 {
		t.Errorf("checking and replacing took %d batches", c.batches)
	}

	c.Follow(3, msg.PathQuery{Route: "carful"})
	c.refresh("for a mistyped route", 0)
	for npc := range msg.AgentID(50) {
		if npc != 3 {
			c.Forget(npc)
		}
	}
	c.batches = 0
	if _, err := c.Refresh(t.Context()); err != nil || c.batches > 0 {
		t.Errorf("a refused query is asked again at once (%v)", err)
	}
	if step := c.Step(3, msg.Point{1, 0, 1.5}, msg.Point{39, 0, 5}); !errors.Is(step.Error, msg.CodeUnknownName) {
		t.Errorf("the step is %+v", step)
	}
}

func TestFollowerCatchesAMovingTarget(t *testing.T) {
	c := newChase(t)
	c.setDoor(true)
	at, target := msg.Point{2, 0, 2}, msg.Point{48, 0, 2}
	jumps, turned := 0, false
	var jumping *msg.PathLink
	for range 1000 {
		c.now = c.now.Add(100 * time.Millisecond)
		target[2] = min(target[2]+0.1, 28)
		if at[0] > 41 && !turned {
			// The target appears behind the NPC while it is in the air.
			target, turned = msg.Point{30, 0, 2}, true
		}
		step := c.Step(1, at, target)
		if step.Link != nil && (jumping == nil || jumping.Back != step.Link.Back) {
			jumps++
		}
		jumping = step.Link
		gap := math.Hypot(step.To[0]-at[0], step.To[2]-at[2])
		if step.Done && math.Hypot(target[0]-at[0], target[2]-at[2]) < 1.5 {
			if jumps != 2 {
				t.Errorf("the NPC jumped %d times, want there and back", jumps)
			}
			return
		}
		for i := range at {
			at[i] += (step.To[i] - at[i]) * min(1, 0.4/max(gap, 1e-9))
		}
		if at[0] > 20.3 && at[0] < 21.7 && at[2] < 23.7 || at[0] > 40.3 && at[0] < 42.7 && jumping == nil {
			t.Fatalf("the NPC has walked to %v", at)
		}
		if _, err := c.Refresh(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	t.Errorf("the NPC is at %v and its target at %v", at, target)
}
