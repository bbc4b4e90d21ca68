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

// flushTimeout bounds the wait for a last heartbeat to reach the server.
const flushTimeout = time.Second

// process names this process in heartbeats.
var process = rand.Text()[:12]

// A Presence publishes a service's heartbeats and hears the others'.
type Presence struct {
	env      *Env
	describe func() membership.Heartbeat
	hear     func(*membership.Heartbeat)
	poke     chan struct{}
	stop     chan struct{}
	beating  sync.WaitGroup
}

// Listen starts hearing the other members, as Appear does, without being heard.
func (e *Env) Listen() error { return e.listen() }

func (e *Env) hearHeartbeats() error {
	_, err := Receive(e, membership.Subjects(e.World).Heartbeats(), func(heartbeat *membership.Heartbeat) {
		e.mu.Lock()
		newcomer := e.roster.Hear(heartbeat, time.Now())
		e.mu.Unlock()
		p := e.presence.Load()
		if p != nil && newcomer {
			p.Poke()
		}
		if p != nil && p.hear != nil {
			p.hear(heartbeat)
		}
	})
	return err
}

// Appear starts the service's heartbeats. describe gives what is particular to its
// role, and hear, which may be nil, is called with every heartbeat, its own too.
func (e *Env) Appear(describe func() membership.Heartbeat, hear func(*membership.Heartbeat)) (*Presence, error) {
	p := &Presence{env: e, describe: describe, hear: hear, poke: make(chan struct{}, 1), stop: make(chan struct{})}
	e.presence.Store(p)
	if err := e.Listen(); err != nil {
		return nil, err
	}
	p.beating.Go(p.run)
	return p, nil
}

// Poke sends a heartbeat now, because there is news.
func (p *Presence) Poke() {
	select {
	case p.poke <- struct{}{}:
	default:
	}
}

// Leave sends the last heartbeat.
func (p *Presence) Leave() {
	close(p.stop)
	p.beating.Wait()
	p.send(true)
	p.env.Flush()
}

// Flush waits, briefly, until NATS has what was published.
func (e *Env) Flush() {
	if e.NATS.IsConnected() {
		_ = e.NATS.FlushTimeout(flushTimeout) // if it is lost, the others time out instead
	}
}

// run heartbeats on the clock's multiples of the interval. The members then heartbeat
// together, and each wakes once to hear them all.
func (p *Presence) run() {
	for {
		p.send(false)
		now := time.Now()
		select {
		case <-time.After(now.Truncate(membership.Interval).Add(membership.Interval).Sub(now)):
		case <-p.poke:
		case <-p.stop:
			return
		}
	}
}

func (p *Presence) send(leaving bool) {
	heartbeat := p.describe()
	in, out := p.env.NATS.Bytes()
	heartbeat.V, heartbeat.Kernel, heartbeat.Leaving = msg.Version, influence.Version, leaving
	heartbeat.Problems = p.env.listProblems()
	m := &heartbeat.Member
	m.ID, m.Version, m.Process, m.Cores = p.env.ID, version.String(), process, runtime.GOMAXPROCS(0)
	m.CPUSeconds, m.MemoryBytes = usage()
	m.BytesIn, m.BytesOut = int64(in), int64(out)
	Publish(p.env, membership.Subjects(p.env.World).Heartbeats(), &heartbeat)
}

// DescribeMembers adds the members that were heard lately to a status.
func (e *Env) DescribeMembers(status *msg.Status) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.roster.Describe(status, time.Now())
}
