package service

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// redisGrace is how long exchanges with Redis may fail before the service is not ready.
const redisGrace = time.Second

// A Store is a member's world in Redis. What goes wrong with it shows in the member's health.
type Store struct {
	*store.World
	member *Member

	mu          sync.Mutex
	failedSince time.Time // or zero
	split       membership.SplitDetector
}

// Commit writes a tick.
func (s *Store) Commit(ctx context.Context, c *store.Commit) (*store.Writes, error) {
	began := time.Now()
	writes, err := s.World.Commit(ctx, c)
	s.note(began, err)
	return writes, err
}

// CatchUp runs a replica. It also checks that this Redis is the one that the leader on NATS
// uses. If not, it ends the member, unless that is just as likely to be a failover of Redis.
func (s *Store) CatchUp(ctx context.Context, r *store.Replica, base *snapshot.Snapshot, news bool) (store.View, error) {
	began := time.Now()
	view, err := s.World.CatchUp(ctx, r, base, news)
	if ctx.Err() == nil {
		s.note(began, err)
	}
	if err != nil {
		return view, err
	}
	var stored snapshot.Head
	if view.Snapshot != nil {
		stored = view.Snapshot.Head
	}
	if view.Behind {
		stored.Leader = ""
	}
	m := s.member
	s.mu.Lock()
	defer s.mu.Unlock()
	switch foreign := s.split.Check(stored.Leader, m.Heartbeats.leaders(), time.Now()); {
	case foreign == nil:
		m.Health.SetProblem(msg.ProblemOtherRedis, "")
	case s.split.Agreed && foreign.Lineage == stored.Lineage:
		m.Health.SetProblem(msg.ProblemOtherRedis, membership.OtherRedis(m.World, foreign).Error())
	default:
		m.Quit(membership.OtherRedis(m.World, foreign))
	}
	return view, nil
}

// Unopposed reports whether no leader is heard, or that one's ticks have been found in this Redis.
func (s *Store) Unopposed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.split.Agreed || len(s.member.Heartbeats.leaders()) == 0
}

// note takes the outcome of an exchange that began at that time.
func (s *Store) note(began time.Time, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.failedSince = time.Time{}
		s.member.Health.SetProblem(msg.ProblemRedis, "")
	} else if s.failedSince = cmp.Or(s.failedSince, began); time.Since(s.failedSince) >= redisGrace {
		s.member.Health.SetProblem(msg.ProblemRedis, "the world in Redis is out of reach: "+err.Error())
	}
}
