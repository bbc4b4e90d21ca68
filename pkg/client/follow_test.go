package client_test

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testlevel"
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
