// Package game is a small game loop on the demo's town. It knows Kehai only as
// a client.API, so the same loop runs against a cluster and in-process.
//
// A squad of red soldiers crosses the market, where a blue patrol paces up and
// down. At the far side, each finds a place of its own out of the patrol's reach.
package game

import (
	"context"
	"fmt"
	"io"
	"math"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	squadSize = 4
	firstID   = 9_000_000 // clear of the demo's own agents
	stride    = 2.0       // metres a frame
	maxFrames = 300
)

var goal = msg.Point{140, 0, 120}

// Run plays until the squad has arrived, and reports to out.
func Run(ctx context.Context, world client.API, out io.Writer) error {
	agents := []msg.Agent{{ID: firstID, At: msg.Point{106, 0, 110}, Faction: "blue", Profile: "soldier"}}
	for i := range squadSize {
		agents = append(agents, msg.Agent{ID: msg.AgentID(firstID + 1 + i), At: msg.Point{72, 0, 117 + 2*float64(i)}, Faction: "red", Profile: "soldier"})
	}
	patrol, squad := &agents[0], agents[1:]

	paths := &freshPaths{world: world}
	follower := client.NewFollower(paths, client.FollowOptions{})
	for i := range squad {
		follower.Follow(squad[i].ID, msg.PathQuery{Asker: msg.Asker{Agent: &squad[i].ID}, Avoid: "4 * threat(enemies)", Links: []string{"none"}})
	}

	for frame := range maxFrames {
		patrol.At[2] = 110 + math.Abs(float64(frame%40-20))

		// One call a frame says where everybody is. A game that must not wait
		// for the tick uses (*client.Client).StartUpsert, and leaves MinTick out.
		ack, err := world.Upsert(ctx, agents)
		if err != nil {
			return err
		}
		if ack.Refused > 0 {
			return fmt.Errorf("agent %d was refused: %s", agents[ack.Errors[0].Row].ID, ack.Errors[0].Message)
		}
		paths.fresh = msg.Fresh{MinTick: ack.Tick}

		if _, err := follower.Refresh(ctx); err != nil {
			return err
		}
		arrived, err := advance(follower, squad)
		if err != nil {
			return err
		}
		if arrived {
			fmt.Fprintf(out, "the squad crossed in %d frames\n", frame)
			return takeCover(ctx, world, paths.fresh, squad, out)
		}
	}
	return fmt.Errorf("the squad did not arrive in %d frames", maxFrames)
}

// freshPaths has a Follower's queries wait for the tick that holds the latest frame.
type freshPaths struct {
	world client.API
	fresh msg.Fresh
}

func (p *freshPaths) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	for i := range queries {
		queries[i].Fresh = p.fresh
	}
	return p.world.Path(ctx, queries)
}

// advance moves each soldier a stride towards its next waypoint.
func advance(follower *client.Follower, squad []msg.Agent) (arrived bool, err error) {
	arrived = true
	for i := range squad {
		at := &squad[i].At
		step := follower.Step(squad[i].ID, *at, goal)
		if step.Error != nil {
			return false, step.Error
		}
		arrived = arrived && step.Done && step.Status == msg.PathComplete
		gap := math.Hypot(math.Hypot(step.To[0]-at[0], step.To[2]-at[2]), step.To[1]-at[1])
		for axis := range at {
			at[axis] += (step.To[axis] - at[axis]) * min(1, stride/gap)
		}
	}
	return arrived, nil
}

// takeCover finds each soldier a safe place. Claims keep them from all choosing the same one.
func takeCover(ctx context.Context, world client.API, fresh msg.Fresh, squad []msg.Agent, out io.Writer) error {
	queries := make([]msg.BestQuery, len(squad))
	for i := range squad {
		queries[i] = msg.BestQuery{Fresh: fresh, Asker: msg.Asker{Agent: &squad[i].ID}, Formula: "threat(enemies)", Lowest: true, Radius: 15, Claim: 4}
	}
	answers, err := world.Best(ctx, queries)
	if err != nil {
		return err
	}
	for i, answer := range answers {
		if answer.Error != nil {
			return answer.Error
		}
		for _, spot := range answer.Spots {
			fmt.Fprintf(out, "agent %d takes cover at %.1f, where the threat is %.2f\n", squad[i].ID, spot.At, spot.Score)
		}
	}
	return nil
}
