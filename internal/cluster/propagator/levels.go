package propagator

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxLevels is the most that a leader can need: the one in use, and the one that it is moving to.
const maxLevels = 2

// levels holds the levels that the leader's heartbeats ask for.
type levels struct {
	wanted chan []string

	mu     sync.Mutex
	loaded []*mapjob.Grounds
}

func newLevels(known *graph.Level) *levels {
	l := &levels{wanted: make(chan []string, 1)}
	if known != nil {
		l.loaded = []*mapjob.Grounds{mapjob.NewGrounds(known)}
	}
	return l
}

func (l *levels) get(hash string) *mapjob.Grounds {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, grounds := range l.loaded {
		if grounds.Base().Hash() == hash {
			return grounds
		}
	}
	return nil
}

func (l *levels) hashes() (hashes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, grounds := range l.loaded {
		hashes = append(hashes, grounds.Base().Hash())
	}
	return hashes
}

func (l *levels) ready() error {
	if len(l.hashes()) == 0 {
		return errors.New("no level yet")
	}
	return nil
}

// hear passes on what a leader asks for. While a fetch is under way it is
// dropped, since the next heartbeat will ask again.
func (l *levels) hear(heartbeat *membership.Heartbeat) {
	if heartbeat.Member.Role != msg.RoleLeader || len(heartbeat.Levels) == 0 || len(heartbeat.Levels) > maxLevels || slices.Equal(heartbeat.Levels, l.hashes()) {
		return
	}
	select {
	case l.wanted <- heartbeat.Levels:
	default:
	}
}

// fetch loads wanted levels from Redis and drops the others, until ctx ends.
func (l *levels) fetch(ctx context.Context, member *service.Member, changed func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case hashes := <-l.wanted:
			if err := l.load(ctx, member, hashes); err == nil {
				changed()
			} else if ctx.Err() == nil {
				member.Health.Warn("the level could not be read from Redis", err)
			}
		}
	}
}

func (l *levels) load(ctx context.Context, member *service.Member, hashes []string) error {
	var loaded []*mapjob.Grounds
	for _, hash := range hashes {
		grounds := l.get(hash)
		if grounds == nil {
			level, err := member.Store.Level(ctx, hash)
			if err != nil {
				return err
			}
			member.Log.Info("loaded a level", zap.String("level_hash", hash), zap.Int("nodes", level.NumNodes()))
			grounds = mapjob.NewGrounds(level)
		}
		loaded = append(loaded, grounds)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded = loaded
	return nil
}
