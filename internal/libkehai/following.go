package libkehai

import (
	"context"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A dependent is an object that asks through a world, and holds nothing that needs closing.
type dependent struct{ world *world }

func (d dependent) calls() *scheduler { return d.world.calls() }
func (d dependent) close() error      { return nil }

type follower struct {
	dependent
	*client.Follower
}

type linkWatcher struct {
	dependent
	mu sync.Mutex
	client.LinkWatcher
}

func bindFollowing() {
	bindMaker(opWorldFollower, func(w *world, o FollowOptions) (object, error) {
		options := client.FollowOptions{Moved: o.Moved, Risen: o.Risen, Recheck: milliseconds(o.RecheckMS), Arrive: o.Arrive, Now: w.now()}
		return &follower{dependent{w}, client.NewFollower(w.API, options)}, nil
	})
	bind(opFollowerFollow, atOnce, each(func(f *follower, q FollowQuery) (none nothing) {
		f.Follow(q.NPC, q.Query)
		return none
	}))
	bind(opFollowerForget, atOnce, each(func(f *follower, npc msg.AgentID) (none nothing) {
		f.Forget(npc)
		return none
	}))
	bind(opFollowerStep, atOnce, each(func(f *follower, q StepQuery) Step { return Step(f.Step(q.NPC, q.At, q.Target)) }))
	bind(opFollowerPath, atOnce, each(func(f *follower, npc msg.AgentID) (p FollowedPath) {
		p.Path, p.Segment = f.Path(npc)
		return p
	}))
	bindOne(opFollowerRefresh, asQuery, withoutInput((*follower).Refresh))

	bindMaker(opWorldLinkWatcher, func(w *world, q msg.LinksQuery) (object, error) {
		return &linkWatcher{dependent: dependent{w}, LinkWatcher: client.LinkWatcher{Query: q}}, nil
	})
	bindOne(opLinkWatcherPoll, asQuery, func(l *linkWatcher, ctx context.Context, fresh msg.Fresh) (LinkChanges, error) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.Query.Fresh = fresh
		changes, err := l.Poll(ctx, l.world.API)
		return LinkChanges(changes), err
	})
}

// each makes a batched operation of one that cannot fail.
func each[T, I, O any](do func(T, I) O) func(T, context.Context, []I) ([]O, error) {
	return func(t T, _ context.Context, items []I) ([]O, error) {
		results := make([]O, len(items))
		for i := range items {
			results[i] = do(t, items[i])
		}
		return results, nil
	}
}
