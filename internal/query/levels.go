package query

import (
	"maps"
	"sync"
	"weak"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Levels gives all the worlds on one level the same Shared, which goes with the last of them. The zero
// value is ready, and it is safe for concurrent use.
type Levels struct {
	mu     sync.Mutex
	shared map[weak.Pointer[graph.Level]]weak.Pointer[Shared]
}

// Shared is for Options.Shared.
func (l *Levels) Shared(level *graph.Level) *Shared {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := weak.Make(level)
	if s := l.shared[key].Value(); s != nil {
		return s
	}
	if l.shared == nil {
		l.shared = map[weak.Pointer[graph.Level]]weak.Pointer[Shared]{}
	}
	maps.DeleteFunc(l.shared, func(_ weak.Pointer[graph.Level], s weak.Pointer[Shared]) bool { return s.Value() == nil })
	s := NewShared(level)
	l.shared[key] = weak.Make(s)
	return s
}
