package demo

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// newFollower returns the Follower that keeps a battle's paths, on the battle's clock.
func newFollower(b *Battle) *client.Follower {
	return client.NewFollower(countedPaths{b}, client.FollowOptions{
		Recheck: recheckPaths, Arrive: b.level.Metre() / 1000,
		Now: func() time.Time { return time.Unix(0, int64(b.now*1e9)) },
	})
}

// countedPaths adds the Follower's queries to the tally.
type countedPaths struct{ *Battle }

func (b countedPaths) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	answers, err := ask(ctx, b.Battle, b.api.Path, queries)
	if answers != nil {
		err = nil // a refusal is for that NPC alone
	}
	return answers, err
}

// march sends an NPC towards its goal. Its path comes with the Follower's next Refresh.
func (b *Battle) march(n *npc) {
	q := msg.PathQuery{Fresh: b.gates.fresh, Asker: msg.Asker{Faction: factions[n.side]}, Route: n.route, Ground: true}
	if n.task == holding { // it stops a little short, so that a line doesn't stand on the grid of nodes
		q.Within = looseMetres * b.level.Metre() * b.rng.Float64()
	}
	b.follower.Follow(n.id, q)
	n.walking = true
	b.nextStep(n)
}

// halt stops an NPC, unless it is on a link.
func (b *Battle) halt(n *npc) {
	if !n.onLink {
		b.follower.Forget(n.id)
		n.walking = false
	}
}

func (b *Battle) nextStep(n *npc) client.Step {
	step := b.follower.Step(n.id, b.level.Up().Out(n.pos), b.level.Up().Out(n.goal))
	n.onLink = step.Link != nil
	return step
}

// walk moves an NPC that far along its path, and counts the links that it completes.
func (b *Battle) walk(n *npc, distance float64) {
	for n.walking {
		step := b.nextStep(n)
		next := b.level.Up().In(step.To)
		gap := next.Dist(n.pos)
		switch {
		case step.Status != "" && step.Status != msg.PathComplete && !n.onLink:
			b.assign(n, n.task) // the goal is shut off, so it takes another
			return
		case gap == 0 || distance == 0:
			return
		case next.DistXZ(n.pos) > 0:
			n.facing = wander.Facing(next.Sub(n.pos))
		}
		if gap > distance {
			n.pos, distance = n.pos.Lerp(next, distance/gap), 0
			continue // to tell the Follower where it is
		}
		n.pos, distance = next, distance-gap
		if n.onLink {
			b.tally.Links[step.Link.Kind]++
		}
	}
}

// headsThrough reports whether what is left of an NPC's path enters a box.
func (b *Battle) headsThrough(n *npc, box graph.Box) bool {
	path, segment := b.follower.Path(n.id)
	from := n.pos
	for _, point := range path.Points[min(segment+1, len(path.Points)):] {
		to := b.level.Up().In(point)
		if box.Meets(from, to) {
			return true
		}
		from = to
	}
	return false
}
