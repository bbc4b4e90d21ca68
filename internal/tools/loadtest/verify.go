package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var errMoving = errors.New("the world is changing")

// verify checks that the world holds this run's agents and crates just as they were last
// sent, and that its layers equal a sum from scratch over all its agents. Only
// what failed is sent again first: an acknowledged update must be there.
func (r *run) verify(ctx context.Context) error {
	if err := r.place(ctx); err != nil {
		return fmt.Errorf("sending the failed updates again: %w", err)
	}
	if len(r.unremoved) > 0 {
		if _, err := r.cluster.Remove(ctx, r.unremoved); err != nil {
			return fmt.Errorf("sending the failed removals again: %w", err)
		}
	}
	if err := r.placeCrates(ctx, false); err != nil {
		return fmt.Errorf("sending the failed changes of crates again: %w", err)
	}
	if err := r.releaseMovers(ctx); err != nil {
		return fmt.Errorf("releasing the movers: %w", err)
	}
	held, err := r.stillWorld(ctx)
	if err != nil {
		return err
	}
	status := held.status
	all, err := r.compare(held.agents)
	if err := cmp.Or(err, r.crates.compare(held.obstacles)); err != nil {
		return err
	}
	if status.Patches > 0 {
		return errors.New("the world has patches, whose meshes a client cannot read, so its layers cannot be summed from scratch; remove them to verify")
	}
	want, err := oracle.Checksum(r.World, status.Gates, all, held.obstacles...)
	if err != nil {
		return err
	}
	if status.Checksum != want {
		return fmt.Errorf("the layers of tick %d have checksum %s, but a sum from scratch over its %d agents has %s",
			status.Tick, status.Checksum, len(all), want)
	}
	if r.Watches > 0 {
		return r.verifyWatches(ctx, &held)
	}
	return nil
}

// A heldWorld is what a world holds at one time.
type heldWorld struct {
	status    msg.Status
	agents    []msg.Agent
	obstacles []msg.Obstacle
}

// stillWorld reads the world. That takes a moment in which nothing moves, which it waits for.
func (r *run) stillWorld(ctx context.Context) (heldWorld, error) {
	deadline := time.Now().Add(r.StillWait)
	for {
		held, err := r.readWorld(ctx)
		if !errors.Is(err, errMoving) {
			return held, err
		}
		if time.Now().After(deadline) || !sleep.For(ctx, retryPause) {
			return held, fmt.Errorf("the world's other agents and obstacles did not stand still within %v; "+
				"let the generators end together, or wait longer", r.StillWait)
		}
	}
}

// readWorld reads the agents and obstacles between two statuses of different ticks. It
// returns errMoving if those differ.
func (r *run) readWorld(ctx context.Context) (held heldWorld, err error) {
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	if held.status, err = r.cluster.Status(ctx); err != nil {
		return held, err
	}
	first := &held.status
	unchanged := func() error {
		now, err := r.cluster.Status(ctx)
		if err == nil && (now.Checksum != first.Checksum || now.Agents != first.Agents || now.Obstacles != first.Obstacles) {
			return errMoving
		}
		return err
	}
	// Reading every agent is dear, so first see whether it is worth it.
	sleep.For(ctx, time.Duration(2*float64(time.Second)/r.World.TickRate))
	if err := errors.Join(unchanged(), r.visible.await(ctx, first.Tick)); err != nil {
		return held, err
	}
	if held.agents, err = r.cluster.Agents(ctx); err != nil {
		return held, err
	}
	if held.obstacles, err = r.cluster.Obstacles(ctx, ""); err != nil {
		return held, err
	}
	return held, unchanged()
}

// compare checks the world's agents against the population. It returns the population as it
// was sent, with the world's other agents.
func (r *run) compare(held []msg.Agent) ([]msg.Agent, error) {
	all := r.population.AppendAgents(nil)
	missing := make(map[msg.AgentID]int, len(all))
	for i := range all {
		missing[all[i].ID] = i
	}
	for _, got := range held {
		i, sent := missing[got.ID]
		switch {
		case got.ID-r.FirstID >= r.population.nextID-r.FirstID:
			all = append(all, got)
		case !sent:
			return nil, fmt.Errorf("agent %d was removed, but is still in the world", got.ID)
		case !sameAgent(all[i], got):
			return nil, fmt.Errorf("agent %d was last sent or read as %s, but the world has %s", got.ID, describe(all[i]), describe(got))
		}
		delete(missing, got.ID)
	}
	if len(missing) > 0 {
		return nil, fmt.Errorf("%d of the agents sent are not in the world", len(missing))
	}
	return all, nil
}

// sameAgent compares to the precision that a world keeps.
func sameAgent(sent, got msg.Agent) bool {
	turn := math.Remainder(sent.Facing-got.Facing, 360)
	return geom.Fix(graph.UpY.In(sent.At)) == geom.Fix(graph.UpY.In(got.At)) &&
		math.Abs(turn) < 0.01 && sent.Faction == got.Faction && sent.Profile == got.Profile && got.Strength == nil
}

func describe(a msg.Agent) string {
	return fmt.Sprintf("a %s %s at %.3f facing %.2f", a.Faction, a.Profile, a.At, a.Facing)
}
