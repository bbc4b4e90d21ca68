package queryserver

import (
	"container/list"
	"context"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/kehai-mesh/kehai/internal/base/spawn"
)

// Bounds on the requests that a service holds. Past any, a new one is refused
// as overloaded at once.
const (
	maxRequests     = 2048
	maxRequestBytes = 8 << 20
	// A world's instances may hold instancesTimes as much between them, and each an instanceShare-th as much.
	instancesTimes, instanceShare = 4, 8
	// The queue for the cores is stuck if its first has waited maxQueueTime and
	// it is longer than shortQueue. A few requests behind a slow one are no overload.
	maxQueueTime = 250 * time.Millisecond
	shortQueue   = 32
)

// An admission bounds the requests held, and lets a few at a time compute.
type admission struct {
	cores                 *semaphore.Weighted
	maxRequests, maxBytes int

	mu              sync.Mutex
	requests, bytes int
	queue           list.List // when each request that waits for a core began to
}

func newAdmission(cores, requests, bytes int) *admission {
	return &admission{cores: semaphore.NewWeighted(int64(cores)), maxRequests: requests, maxBytes: bytes}
}

// A Share is the part of a service that a world or one instance may use. An instance's requests wait behind its
// own before they join those of the rest, so one that floods a service delays hardly anyone else.
type Share struct {
	own, common *admission // a world has no common one
}

// NewShare returns an instance's share.
func (srv *Server) NewShare() *Share {
	return &Share{newAdmission(max(1, runtime.GOMAXPROCS(0)/2), maxRequests/instanceShare, maxRequestBytes/instanceShare), srv.instances}
}

// Go calls serve on a goroutine of its own, for a request of that size, or reports that there is no room.
func (s *Share) Go(bytes int, serve func()) bool {
	now := time.Now()
	if !s.own.enter(bytes, now) {
		return false
	}
	if s.common != nil && !s.common.enter(bytes, now) {
		s.own.leave(bytes)
		return false
	}
	spawn.Go(func() {
		defer s.own.leave(bytes)
		if s.common != nil {
			defer s.common.leave(bytes)
		}
		serve()
	})
	return true
}

func (s *Share) compute(ctx context.Context, do func()) {
	if s.common == nil {
		s.own.compute(ctx, do)
	} else {
		s.own.compute(ctx, func() { s.common.compute(ctx, do) })
	}
}

// enter reports whether there is room for a request. If so, leave must follow.
func (a *admission) enter(bytes int, now time.Time) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.queue.Len() > shortQueue && now.Sub(a.queue.Front().Value.(time.Time)) > maxQueueTime {
		return false
	}
	if a.requests >= a.maxRequests || a.requests > 0 && a.bytes+bytes > a.maxBytes {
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
