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
		fresh := msg.Fresh{MinTick: ack.Tick}

		arrived, err := advance(ctx, world, fresh, squad)
		if err != nil {
			return err
		}
		if arrived {
			fmt.Fprintf(out, "the squad crossed in %d frames\n", frame)
			return takeCover(ctx, world, fresh, squad, out)
		}
	}
	return fmt.Errorf("the squad did not arrive in %d frames", maxFrames)
}

// advance asks for every soldier's path in one batch, and moves each along its own.
func advance(ctx context.Context, world client.API, fresh msg.Fresh, squad []msg.Agent) (arrived bool, err error) {
	queries := make([]msg.PathQuery, len(squad))
	for i := range squad {
		queries[i] = msg.PathQuery{Fresh: fresh, Asker: msg.Asker{Agent: &squad[i].ID}, To: goal, Avoid: "4 * threat(enemies)", Links: []string{"none"}}
	}
	paths, err := world.Path(ctx, queries)
	if err != nil {
		return false, err
	}
	arrived = true
	for i, path := range paths {
		switch {
		case path.Error != nil:
			return false, path.Error
		case path.Status != msg.PathComplete:
			return false, fmt.Errorf("agent %d has no way to the goal: %s", squad[i].ID, path.Status)
		case path.Length > stride:
			squad[i].At, arrived = along(path.Points, stride), false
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

// along returns the point that is a distance along a line of points.
func along(points []msg.Point, distance float64) msg.Point {
	at := points[0]
	for _, next := range points[1:] {
		length := math.Hypot(math.Hypot(next[0]-at[0], next[2]-at[2]), next[1]-at[1])
		if length > distance {
			for axis := range at {
				at[axis] += (next[axis] - at[axis]) * distance / length
			}
			break
		}
		at, distance = next, distance-length
	}
	return at
}
