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
)

// maxLevels bounds those that a world and its instances use or are moving to. Past it, the rest are not loaded.
const maxLevels = 8

// levels holds the levels that the coordinators' heartbeats ask for.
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

// hear passes on what the members ask for. While a fetch is under way it is
// dropped, since the next heartbeat will ask again.
func (l *levels) hear(members []*membership.Heartbeat) {
	wanted, all := membership.LevelsInUse(members)
	loaded := l.hashes()
	if !all && len(wanted)+len(loaded) <= maxLevels {
		wanted = slices.Compact(slices.Sorted(slices.Values(append(wanted, loaded...))))
	}
	if wanted = wanted[:min(len(wanted), maxLevels)]; len(wanted) == 0 || slices.Equal(wanted, loaded) {
		return
	}
	select {
	case l.wanted <- wanted:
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
			before := l.hashes()
			if err := l.load(ctx, member, hashes); err != nil && ctx.Err() == nil {
				member.Health.Warn("the level could not be read from Redis", err)
			}
			if !slices.Equal(before, l.hashes()) {
				changed()
			}
		}
	}
}

func (l *levels) load(ctx context.Context, member *service.Member, hashes []string) (failure error) {
	var loaded []*mapjob.Grounds
	for _, hash := range hashes {
		grounds := l.get(hash)
		if grounds == nil {
			level, err := member.Store.Level(ctx, hash)
			if err != nil {
				failure = err
				continue
			}
			member.Log.Info("loaded a level", zap.String("level_hash", hash), zap.Int("nodes", level.NumNodes()))
			grounds = mapjob.NewGrounds(level)
		}
		loaded = append(loaded, grounds)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(loaded) > 0 {
		l.loaded = loaded
	}
	return failure
}
