package service

import (
	"crypto/rand"
	"runtime"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// process names this process in heartbeats.
var process = rand.Text()[:12]

// Heartbeats sends a member's heartbeats, and keeps the roster of the others'.
type Heartbeats struct {
	member  *Member
	sub     *Subscription
	now     chan struct{}
	stop    chan struct{}
	sending sync.WaitGroup

	mu     sync.Mutex
	roster membership.Roster
}

// Listen starts hearing the members. hear, which may be nil, is called with every heartbeat, this member's too.
func (h *Heartbeats) Listen(hear func(*membership.Heartbeat)) (err error) {
	h.sub, err = Receive(h.member, membership.Subjects(h.member.World).Heartbeats(), func(heartbeat *membership.Heartbeat) {
		h.mu.Lock()
		newcomer := h.roster.Hear(heartbeat, time.Now())
		h.mu.Unlock()
		if newcomer {
			h.SendNow()
		}
		if hear != nil {
			hear(heartbeat)
		}
	})
	return err
}

// Start starts sending, until Stop. describe gives what is particular to the member's role. They go
// out on the clock's multiples of the interval, so that each member wakes once to hear them all.
func (h *Heartbeats) Start(describe func() membership.Heartbeat) {
	h.stop = make(chan struct{})
	h.sending.Go(func() {
		for {
			h.send(describe(), false)
			now := time.Now()
			select {
			case <-time.After(now.Truncate(membership.Interval).Add(membership.Interval).Sub(now)):
			case <-h.now:
			case <-h.stop:
				h.send(describe(), true)
				return
			}
		}
	})
}

// SendNow sends a heartbeat early, because there is news.
func (h *Heartbeats) SendNow() {
	select {
	case h.now <- struct{}{}:
	default:
	}
}

// Stop sends the last heartbeat.
func (h *Heartbeats) Stop() {
	close(h.stop)
	h.sending.Wait()
	h.member.Flush()
}

func (h *Heartbeats) close() {
	if h.sub != nil {
		h.member.Drain(0, h.sub)
	}
}

func (h *Heartbeats) send(heartbeat membership.Heartbeat, leaving bool) {
	heartbeat.V, heartbeat.Kernel, heartbeat.Leaving = msg.Version, influence.Version, leaving
	heartbeat.Problems = h.member.Health.Problems()
	m := &heartbeat.Member
	m.ID, m.Version, m.Process, m.Cores = h.member.ID, version.String(), process, runtime.GOMAXPROCS(0)
	m.CPUSeconds, m.MemoryBytes = usage()
	in, out := h.member.NATS.Bytes()
	m.BytesIn, m.BytesOut = int64(in), int64(out)
	Publish(h.member, membership.Subjects(h.member.World).Heartbeats(), &heartbeat)
}

// Describe adds the members that were heard lately to a status.
func (h *Heartbeats) Describe(status *msg.Status) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roster.Describe(status, time.Now())
}

// Alive returns the last heartbeats of the members that were heard lately, this one's among them.
func (h *Heartbeats) Alive() []*membership.Heartbeat {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.roster.Alive(time.Now())
}

func (h *Heartbeats) leaders() []*membership.Heartbeat {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.roster.Leaders(time.Now())
}
