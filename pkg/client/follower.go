package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Pather answers path queries. A *Client is one, and so is an engine.
type Pather interface {
	Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error)
}

// FollowOptions say when a Follower asks again. Lengths are in the level's unit.
// A field that is not above zero takes its default.
type FollowOptions struct {
	// Moved is how far the target may move, or the NPC stray from its path, before the path is
	// replaced. A distant target may also move by a twentieth of its distance. The default is 1 m.
	Moved float64
	// Risen is the share by which the cost of the rest of a path may rise. The default is 0.2.
	Risen float64
	// Recheck is the least time between checks of a path for its cost and for shut gates. By default
	// every Refresh checks. It is also how often a path that was refused or fell short is asked for
	// again, which by default is every 250 ms.
	Recheck time.Duration
	// Arrive is how close to a waypoint counts as being there. The default is 0.25 m.
	Arrive float64
	// Now tells the time. Nil means time.Now.
	Now func() time.Time
}

// A Follower keeps NPCs' paths fresh while they and their targets move. Call Step for each NPC
// every frame, which never waits for an answer, and Refresh now and then, which asks in batches.
// It is safe for concurrent use, so Refresh can have a goroutine of its own.
type Follower struct {
	pather  Pather
	options FollowOptions

	mu    sync.Mutex
	paths map[msg.AgentID]*followedPath
}

// NewFollower returns a Follower that follows nobody yet.
func NewFollower(pather Pather, o FollowOptions) *Follower {
	o.Risen = orDefault(o.Risen, 0.2)
	if o.Now == nil {
		o.Now = time.Now
	}
	return &Follower{pather: pather, options: o, paths: map[msg.AgentID]*followedPath{}}
}

func orDefault[T float64 | time.Duration](given, usual T) T {
	if given > 0 {
		return given
	}
	return usual
}

// Follow starts keeping a path for an NPC, in place of any that it had. The query says who asks
// and how paths are priced; Step supplies From and To. The NPC need not be an agent of the world.
func (f *Follower) Follow(npc msg.AgentID, q msg.PathQuery) {
	f.mu.Lock()
	defer f.mu.Unlock()
	q.Along, q.OnLink = nil, nil
	p := &followedPath{npc: npc, query: q, stale: true}
	if old := f.paths[npc]; old != nil {
		// It keeps moving, and finishes any jump, until the new path comes.
		p.progress = old.progress
	}
	f.paths[npc] = p
}

// Forget stops keeping a path for an NPC.
func (f *Follower) Forget(npc msg.AgentID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.paths, npc)
}

// A Step is what an NPC should do next.
type Step struct {
	// To is the waypoint to head for. With no path to follow, it is where the NPC is.
	To msg.Point
	// Link is the link to cross to get there, or nil for a walk.
	Link *msg.PathLink
	// Status is that of the path, and is empty while there is none.
	Status msg.PathStatus
	// Done says that the NPC is at the end of a path to where its target is now.
	Done bool
	// Error is why the latest query for this NPC was refused, if it was.
	Error *msg.Error
}

// Step notes where an NPC and its target are, and returns what the NPC should do next.
func (f *Follower) Step(npc msg.AgentID, at, target msg.Point) Step {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.paths[npc]
	if p == nil {
		return Step{To: at, Error: msg.Errorf(msg.CodeUnknownAgent, "NPC %d is not being followed; call Follow first", npc)}
	}
	p.at, p.target, p.placed = at, target, true
	return p.step(&f.options)
}

// Path returns an NPC's whole path, and the segment of it that the NPC is on.
// The caller must not change its slices.
func (f *Follower) Path(npc msg.AgentID) (path msg.PathAnswer, segment int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if p := f.paths[npc]; p != nil {
		return p.path, p.segment
	}
	return path, 0
}

// Refresh checks the paths in use, replaces those that have gone stale, and returns how many
// it replaced. That takes two batches at most. After an error, NPCs keep the paths they had.
func (f *Follower) Refresh(ctx context.Context) (replaced int, err error) {
	// The second round replaces the paths that the first round's checks find wanting.
	for _, first := range [...]bool{true, false} {
		paths, queries := f.due(first)
		if len(paths) == 0 {
			break
		}
		answers, err := f.pather.Path(ctx, queries)
		if err == nil && len(answers) != len(queries) {
			err = errors.New("kehai: the answers to a follower's queries do not match them in number")
		}
		if err != nil {
			answers = nil
		}
		if replaced += f.settle(paths, queries, answers); err != nil {
			return replaced, err
		}
	}
	return replaced, nil
}

// due returns the paths that have something to ask, in order of NPC, and their queries.
func (f *Follower) due(first bool) ([]*followedPath, []msg.PathQuery) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.options.Now()
	var paths []*followedPath
	for _, p := range f.paths {
		if p.placed && !p.asking && (p.failedCheck || first && p.due(now, &f.options)) {
			paths = append(paths, p)
		}
	}
	slices.SortFunc(paths, func(a, b *followedPath) int { return cmp.Compare(a.npc, b.npc) })
	queries := make([]msg.PathQuery, len(paths))
	for i, p := range paths {
		queries[i] = p.ask(now, &f.options)
	}
	return paths, queries
}

// settle gives the paths their answers, which are nil if the batch failed.
func (f *Follower) settle(paths []*followedPath, queries []msg.PathQuery, answers []msg.PathAnswer) (replaced int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i, p := range paths {
		p.asking = false
		if answers != nil && f.paths[p.npc] == p && p.accept(&queries[i], &answers[i], &f.options) {
			replaced++
		}
	}
	return replaced
}
