package libkehai

import (
	"context"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Past these limits on one world's calls under way, a call is refused with msg.CodeOverloaded.
const (
	maxUnderWay      = 1 << 14
	maxUnderWayBytes = 256 << 20 // of their inputs
)

// A manner says where a call runs, and after which others. On an engine, calls take effect in the order
// in which they were made, and queries between two changes run side by side. On a cluster only changes
// have an order, and each gives way to the next once it is sent.
type manner int

const (
	// atOnce runs on the caller's thread. It is for work that never waits.
	atOnce manner = iota
	asQuery
	asChange
	// asKeyed is a change that holds its turn until it has ended. On a cluster it therefore waits for those
	// that share a key with it, and for the others only until they are sent.
	asKeyed
	// asWait can take any time, so nothing waits for it.
	asWait
)

// A job is a call's place in a scheduler.
type job struct {
	manner manner
	bytes  int
	keys   []any
	// work ends the call. It may call sent to let the next change begin.
	work func(ctx context.Context, sent func())
}

// A scheduler runs the calls on one world.
type scheduler struct {
	life     context.Context // ends when the world closes
	end      context.CancelFunc
	ordered  bool          // it is an engine's
	blocking bool          // calls run on the caller's thread
	timeout  time.Duration // of a change, its time in line included; 0 for none

	mu          sync.Mutex
	draining    bool
	underWay    int
	bytes       int
	lastChange  chan struct{}         // closed when the next may begin
	lastWithKey map[any]chan struct{} // the same for asKeyed
	queries     *sync.WaitGroup       // those since the last change
	changes     sync.WaitGroup
}

// A turn is what a job waits for, and what waits for it.
type turn struct {
	after   []chan struct{}
	queries *sync.WaitGroup // a change waits for them, and a query is one of them
	passed  chan struct{}
}

func (s *scheduler) run(c *call, j job) {
	if j.manner == atOnce {
		j.work(s.life, nil)
		return
	}
	if s.ordered && j.manner == asKeyed {
		j.manner, j.keys = asChange, nil
	}
	t, err := s.admit(&j)
	if err != nil {
		c.fail(err)
		return
	}
	var ctx context.Context
	if c.lasts = j.changes(); c.lasts && s.timeout > 0 {
		ctx, c.cancel = context.WithTimeout(s.life, s.timeout)
	} else {
		ctx, c.cancel = context.WithCancel(s.life)
	}
	do := func() {
		sent := sync.OnceFunc(func() { close(t.passed) })
		defer s.leave(&j, &t)
		defer sent()
		defer c.cancel()
		defer c.recover()
		for _, earlier := range t.after {
			<-earlier
		}
		if j.manner == asChange && t.queries != nil {
			t.queries.Wait()
		}
		j.work(ctx, sent)
	}
	if s.blocking && j.manner != asWait {
		do()
	} else {
		go do()
	}
}

func (j *job) changes() bool { return j.manner == asChange || j.manner == asKeyed }

func (s *scheduler) admit(j *job) (turn, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining {
		return turn{}, errClosed
	}
	if s.underWay >= maxUnderWay || s.bytes > maxUnderWayBytes {
		return turn{}, msg.Errorf(msg.CodeOverloaded, "%d calls with %d MiB are under way on this world; batch them, or wait for some", s.underWay, s.bytes>>20)
	}
	s.underWay, s.bytes = s.underWay+1, s.bytes+j.bytes
	t := turn{passed: make(chan struct{})}
	if s.lastChange != nil && (s.ordered || j.changes()) {
		t.after = append(t.after, s.lastChange)
	}
	if j.changes() {
		s.changes.Add(1)
	}
	switch {
	case j.manner == asChange:
		t.queries, s.queries, s.lastChange = s.queries, nil, t.passed
	case j.manner == asQuery && s.ordered:
		if s.queries == nil {
			s.queries = new(sync.WaitGroup)
		}
		t.queries = s.queries
		t.queries.Add(1)
	}
	for _, key := range j.keys {
		if earlier := s.lastWithKey[key]; earlier != nil && earlier != t.passed {
			t.after = append(t.after, earlier)
		}
		s.lastWithKey[key] = t.passed
	}
	return t, nil
}

func (s *scheduler) leave(j *job, t *turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.underWay, s.bytes = s.underWay-1, s.bytes-j.bytes
	for _, key := range j.keys {
		if s.lastWithKey[key] == t.passed {
			delete(s.lastWithKey, key)
		}
	}
	if j.changes() {
		s.changes.Done()
	} else if t.queries != nil {
		t.queries.Done()
	}
}

// drain refuses new calls, waits for the changes under way, and cancels all else. Calling end cuts it short.
func (s *scheduler) drain() {
	s.mu.Lock()
	s.draining = true
	s.mu.Unlock()
	s.changes.Wait()
	s.end()
}
