package snapshot

import (
	"context"
	"sync"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Latest holds the newest snapshot that a process has, for readers to wait on.
// The zero value holds none. It is safe for concurrent use.
type Latest struct {
	mu      sync.Mutex
	current *Snapshot
	changed chan struct{} // closed by the next Set; nil if nobody waits
}

// Set replaces the snapshot.
func (l *Latest) Set(s *Snapshot) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.current = s
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// Get returns the snapshot, or nil before the first.
func (l *Latest) Get() *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current
}

// Wait returns a snapshot of that tick or a later one. If ctx ends first, it
// returns what Get would.
func (l *Latest) Wait(ctx context.Context, tick msg.Tick) *Snapshot {
	for {
		l.mu.Lock()
		s := l.current
		if s != nil && s.Tick >= tick {
			l.mu.Unlock()
			return s
		}
		if l.changed == nil {
			l.changed = make(chan struct{})
		}
		changed := l.changed
		l.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return s
		}
	}
}
