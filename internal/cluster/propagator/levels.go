package propagator

import (
	"context"
	"errors"
	"slices"
	"sync"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxLevels is the most that a leader can need: the one in use, and the one that it is moving to.
const maxLevels = 2

// levels holds the levels that the leader's heartbeats ask for.
type levels struct {
	wanted chan []string

	mu     sync.Mutex
	loaded []*graph.Level
}

func newLevels(known *graph.Level) *levels {
	l := &levels{wanted: make(chan []string, 1)}
	if known != nil {
		l.loaded = []*graph.Level{known}
	}
	return l
}

func (l *levels) get(hash string) *graph.Level {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, level := range l.loaded {
		if level.Hash() == hash {
			return level
		}
	}
	return nil
}

func (l *levels) hashes() (hashes []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, level := range l.loaded {
		hashes = append(hashes, level.Hash())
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
	var loaded []*graph.Level
	for _, hash := range hashes {
		level := l.get(hash)
		if level == nil {
			var err error
			if level, err = member.Store.Level(ctx, hash); err != nil {
				return err
			}
			member.Log.Info("loaded a level", zap.String("level_hash", hash), zap.Int("nodes", level.NumNodes()))
		}
		loaded = append(loaded, level)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.loaded = loaded
	return nil
}
