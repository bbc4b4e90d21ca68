package loadtest

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	crateMetres = 1.5 // each side
	// maxCrateBatchesInFlight is a second's worth. What falls due past it is skipped.
	maxCrateBatchesInFlight = queryFrameRate
)

// crates are the obstacles that a run keeps standing, and changes at a steady rate.
type crates struct {
	level  *graph.Level
	ground *wander.Ground
	rng    *rand.Rand
	prefix string // of their names, which keeps generators apart

	last     []msg.ObstacleChange // by crate: what was last sent
	due      int                  // changes that have fallen due
	made     int
	inFlight atomic.Int32

	mu     sync.Mutex
	unsure map[string]bool // the crates of which some change failed
}

func newCrates(o *Options) *crates {
	c := &crates{level: o.World.Level, rng: rand.New(rand.NewPCG(o.Seed, 3)), prefix: fmt.Sprintf("load-%d-", o.FirstID), unsure: map[string]bool{}}
	if o.Crates > 0 {
		c.ground = wander.Everywhere(c.level)
	}
	for i := range o.Crates {
		c.last = append(c.last, c.somewhere(fmt.Sprint(c.prefix, i)))
	}
	return c
}

// somewhere returns a crate that stands at a random place, turned a random way.
func (c *crates) somewhere(name string) msg.ObstacleChange {
	at, half, up := c.ground.Pick(c.rng).Pos, crateMetres*c.level.Metre()/2, c.level.Up()
	return msg.ObstacleChange{
		Name: name, Yaw: math.Round(90 * c.rng.Float64()), Lease: msg.Lease{Owned: true},
		Min: new(msg.Point(up.Out(at.Sub(graph.Vec{X: half, Z: half})))), Max: new(msg.Point(up.Out(at.Add(graph.Vec{X: half, Y: 2 * half, Z: half})))),
	}
}

// next returns n changes. They go in threes: one crate is removed, the next is moved, and the first is added elsewhere.
func (c *crates) next(n int) []msg.ObstacleChange {
	changes := make([]msg.ObstacleChange, n)
	for i := range changes {
		crate := &c.last[(c.made/3*2+c.made%3%2)%len(c.last)]
		if c.made%3 == 0 {
			*crate = msg.ObstacleChange{Name: crate.Name, Remove: true}
		} else {
			*crate = c.somewhere(crate.Name)
		}
		changes[i] = *crate
		c.made++
	}
	return changes
}

// changeCrates sends the changes that have fallen due, and in the background times them until a query sees them.
func (s *schedule) changeCrates(ctx context.Context, due time.Time) {
	c := s.crates
	n := int(s.ObstacleRate*float64(s.queryFrame)/queryFrameRate) - c.due
	if c.due += n; n == 0 {
		return
	}
	if c.inFlight.Load() >= maxCrateBatchesInFlight || time.Since(due) > maxQueryDelay {
		s.recorder.skipped(&s.recorder.counts.SkippedObstacles, due, n)
		return
	}
	changes := c.next(n)
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	wait := s.cluster.StartSetObstacles(ctx, changes)
	c.inFlight.Add(1)
	s.pending.Go(func() {
		defer cancel()
		ack, err := wait()
		c.inFlight.Add(-1)
		if err != nil || ack.Refused > 0 {
			c.doubt(changes)
		}
		if err == nil {
			err = s.visible.await(ctx, ack.Tick)
		}
		s.recorder.changedObstacles(due, n, ack, err)
	})
}

func (c *crates) doubt(changes []msg.ObstacleChange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range changes {
		c.unsure[change.Name] = true
	}
}

// placeCrates sends the last change of every crate, or only of those whose state is in doubt.
func (r *run) placeCrates(ctx context.Context, all bool) error {
	var changes []msg.ObstacleChange
	for _, change := range r.crates.last {
		if all || r.crates.unsure[change.Name] {
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	return msg.FirstError(r.cluster.SetObstacles(ctx, changes))
}

// compare checks that a world's obstacles have the crates as they were last sent.
func (c *crates) compare(held []msg.Obstacle) error {
	byName := make(map[string]msg.Obstacle, len(held))
	for _, o := range held {
		byName[o.Name] = o
	}
	for _, sent := range c.last {
		switch got, present := byName[sent.Name]; {
		case sent.Remove && present:
			return fmt.Errorf("obstacle %s was removed, but is still in the world", sent.Name)
		case sent.Remove:
		case !present:
			return fmt.Errorf("obstacle %s was sent, but is not in the world", sent.Name)
		case got.Min != *sent.Min || got.Max != *sent.Max || got.Yaw != sent.Yaw:
			return fmt.Errorf("obstacle %s was last sent at %.3f, but the world has it at %.3f", sent.Name, *sent.Min, got.Min)
		}
	}
	return nil
}
