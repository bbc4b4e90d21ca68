package coordinator

import (
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// handOverFor is how long the other coordinators leave a world to its successor. A process hands over one world in that time.
const handOverFor = 3 * membership.Interval / 2

// A balancer spreads the lead of several worlds over their coordinators. One that leads two more than a standby does
// hands it one, so with a single world nothing ever moves. The zero value is ready. It is safe for concurrent use.
type balancer struct {
	mu        sync.Mutex
	leading   map[*loop]bool
	giving    *loop
	successor string
	since     time.Time
}

func (b *balancer) setLeading(l *loop, leading bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.leading == nil {
		b.leading = map[*loop]bool{}
	}
	if delete(b.leading, l); leading {
		b.leading[l] = true
	}
}

// describe adds the process's load to a world's heartbeat, and starts a hand-over if one is called for.
func (b *balancer) describe(l *loop, heartbeat *membership.Heartbeat) {
	b.mu.Lock()
	defer b.mu.Unlock()
	heartbeat.Leads = len(b.leading)
	if time.Since(b.since) > handOverFor {
		if b.giving = nil; b.leading[l] {
			b.consider(l, heartbeat)
		}
	}
	if b.giving == l {
		heartbeat.Successor = b.successor
	}
}

func (b *balancer) consider(l *loop, own *membership.Heartbeat) {
	fewest := own.Leads - 1
	for _, h := range l.member.Heartbeats.Alive() {
		fit := h.Member.Role == msg.RoleStandby && h.Hosting != nil && h.Hosting.Open && h.File == own.File && h.TickID.Epoch == own.TickID.Epoch
		if fit && h.Leads < fewest {
			b.giving, b.successor, b.since, fewest = l, h.Member.ID, time.Now(), h.Leads
		}
	}
}

// heed has a coordinator stand back for another's successor. The one that hands over does so when its own word
// comes back, by when the rest have heard it.
func (l *loop) heed(h *membership.Heartbeat) {
	if h.Successor != "" && h.Successor != l.member.ID && h.Member.Role == msg.RoleLeader {
		l.post(core.Abstain{For: handOverFor})
	}
}
