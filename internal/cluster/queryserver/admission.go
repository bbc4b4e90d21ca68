package queryserver

import (
	"container/list"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Bounds on the requests that a service holds. Past any, a new one is refused
// as overloaded at once.
const (
	maxRequests     = 2048
	maxRequestBytes = 8 << 20
	// The queue for the cores is stuck if its first has waited maxQueueTime and
	// it is longer than shortQueue. A few requests behind a slow one are no overload.
	maxQueueTime = 250 * time.Millisecond
	shortQueue   = 32
)

// An admission bounds the requests held, and lets a few at a time compute.
type admission struct {
	cores *semaphore.Weighted

	mu              sync.Mutex
	requests, bytes int
	queue           list.List // when each request that waits for a core began to
}

// enter reports whether there is room for a request. If so, leave must follow.
func (a *admission) enter(bytes int, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.queue.Len() > shortQueue && now.Sub(a.queue.Front().Value.(time.Time)) > maxQueueTime {
		return false
	}
	if a.requests >= maxRequests || a.requests > 0 && a.bytes+bytes > maxRequestBytes {
		return false
	}
	a.requests, a.bytes = a.requests+1, a.bytes+bytes
	return true
}

func (a *admission) leave(bytes int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests, a.bytes = a.requests-1, a.bytes-bytes
}

func (a *admission) held() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests
}

// compute calls do in its turn, unless ctx ends first.
func (a *admission) compute(ctx context.Context, do func()) {
	a.mu.Lock()
	place := a.queue.PushBack(time.Now())
	a.mu.Unlock()
	err := a.cores.Acquire(ctx, 1)
	a.mu.Lock()
	a.queue.Remove(place)
	a.mu.Unlock()
	if err == nil {
		defer a.cores.Release(1)
		do()
	}
}
