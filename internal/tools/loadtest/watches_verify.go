package loadtest

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// verifyWatches checks what the events have said against a slow look at a world that stands still.
// Within a watch's margin, in and out are both right.
func (r *run) verifyWatches(ctx context.Context, held *heldWorld) error {
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	w := &r.watches
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	before, err := r.sampleWatches(ctx, w.tick) // a fading value changes even now
	if err != nil {
		return err
	}
	sleep.For(ctx, msg.DefaultLingerMS*time.Millisecond)
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	after, err := r.sampleWatches(ctx, w.tick)
	if err != nil {
		return err
	}
	sightings, err := oracle.NewSightings(r.World, held.status.Gates, held.agents, held.obstacles)
	if err != nil {
		return err
	}
	byID := make(map[msg.AgentID]*msg.Agent, len(held.agents))
	for i := range held.agents {
		byID[held.agents[i].ID] = &held.agents[i]
	}
	for _, watch := range w.all {
		if watch.Formula != "" {
			err = w.compareValue(&watch, before[watch.ID], after[watch.ID])
		} else {
			err = w.compareAgents(&watch, r.seenBy(&watch, sightings, byID))
		}
		if err != nil {
			return fmt.Errorf("watch %d: %w", watch.ID, err)
		}
	}
	return w.outOfTurn
}

// catchUp reads events up to a tick that is made after the call.
func (r *run) catchUp(ctx context.Context) error {
	status, err := r.cluster.Status(ctx)
	const underWay = 2 // ticks that may have been begun
	for err == nil && r.watches.tick <= status.Tick+underWay {
		var news msg.Events
		if news, err = r.cluster.PollEvents(ctx); err != nil {
			return fmt.Errorf("the watches did not catch up with tick %d: %w", status.Tick, err)
		}
		r.watches.read(&news)
		sleep.For(ctx, overloadPause)
	}
	return err
}

func (w *watches) compareValue(watch *msg.Watch, before, after msg.SampleAnswer) error {
	inside, low := len(w.inside[watch.ID]) > 0, watch.Above-float64(msg.DefaultMarginShare*math.Abs(watch.Above))
	switch {
	case after.Error != nil && inside:
		return fmt.Errorf("it has not left, but its formula cannot be read: %w", after.Error)
	case after.Error != nil:
	case inside && max(before.Value, after.Value) <= low, !inside && min(before.Value, after.Value) > watch.Above:
		return fmt.Errorf("%s is %g and the watch is for above %g, but by its events entered is %v", watch.Formula, after.Value, watch.Above, inside)
	}
	return nil
}

// seenBy returns the distances of those who may be in a watch.
func (r *run) seenBy(watch *msg.Watch, sightings *oracle.Sightings, byID map[msg.AgentID]*msg.Agent) map[msg.AgentID]float64 {
	var me msg.Agent
	if watch.Agent != nil {
		me = *byID[*watch.Agent] // verify has found all of the run's agents
	} else {
		me.At, me.Faction = *watch.At, watch.Faction
	}
	faction, _ := r.World.Faction(me.Faction)
	return sightings.From(me.At, (1+msg.DefaultMarginShare)*watch.Radius+rounding, func(a *msg.Agent) bool {
		other, _ := r.World.Faction(a.Faction)
		return (watch.Agent == nil || a.ID != me.ID) && (watch.Who == "" || slices.Contains(r.World.Factions[faction].Enemies, other))
	})
}

// rounding is how near a bound an agent may be on either side of it.
const rounding = 0.001

func (w *watches) compareAgents(watch *msg.Watch, seen map[msg.AgentID]float64) error {
	inside := w.inside[watch.ID]
	for _, id := range inside {
		if _, ok := seen[id]; !ok {
			return fmt.Errorf("agent %d is out of range or sight, but has not left", id)
		}
	}
	if fault := w.faults[watch.ID]; fault == msg.CodeLimit || fault == msg.CodeOverloaded {
		return nil // it has said that some are left out
	}
	for id, distance := range seen {
		if distance <= watch.Radius-rounding && !slices.Contains(inside, id) {
			return fmt.Errorf("agent %d is in sight at %.3f, but has not entered", id, distance)
		}
	}
	return nil
}
