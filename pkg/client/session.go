package client

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// An owner pings pingsPerTimeout times in the coordinator's owner timeout,
	// within these bounds. Pings also keep its tick recent.
	pingsPerTimeout = 5
	leastPingGap    = 10 * time.Millisecond
	mostPingGap     = time.Second
	// restoreTimeout bounds one try at one part of a restore, and restoreParts
	// of them are in flight at once.
	restoreTimeout = time.Minute
	restoreParts   = 4
)

// A Restore tells how the client sent its agents again.
type Restore struct {
	// WorldLost says that the world went on without its newest copy. Some or all ownerless
	// agents and changes to gates may be gone, and the client does not restore those.
	// If it is false, the cluster had only ended this client's session.
	WorldLost bool
	// Tick is a committed tick that holds the restored agents.
	Tick msg.Tick
	// Restored counts the agents that are back.
	Restored int
	// Dropped lists those that were refused, most likely because another
	// client has them now. This client has forgotten them.
	Dropped []msg.AgentID
}

// A session is one spell as an owner that the coordinator knows.
type session struct {
	id      uint64
	lineage string
	pingGap time.Duration

	// alive ends when the session is found to have ended, or at Close.
	alive context.Context
	lose  context.CancelFunc
	// replaced is closed once a later session holds this one's agents.
	replaced chan struct{}
}

// ensureSession starts the first session, if that is still to do.
func (c *Client) ensureSession(ctx context.Context) error {
	if c.currentSession() != nil {
		return nil
	}
	if c.greeting.Acquire(ctx, 1) != nil {
		return interrupted(ctx)
	}
	defer c.greeting.Release(1)
	if c.currentSession() != nil {
		return nil
	}
	s, err := c.hello(ctx)
	if err == nil && !c.spawn(func() { c.keepAgents(s) }) {
		return errClosed
	}
	return err
}

func (c *Client) currentSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// hello starts a session, makes it the client's, and keeps it alive.
func (c *Client) hello(ctx context.Context) (*session, error) {
	reply, _, err := c.send(ctx, &msg.Update{V: msg.Version, Op: msg.OpHello, Owner: c.owner}, nil, c.options.AbsentTimeout)
	if err != nil {
		return nil, err
	}
	s := &session{id: reply.Session, lineage: reply.Lineage, pingGap: mostPingGap, replaced: make(chan struct{})}
	if ms := reply.OwnerTimeoutMS; ms > 0 && ms < (pingsPerTimeout*mostPingGap).Milliseconds() {
		s.pingGap = max(leastPingGap, time.Duration(ms)*time.Millisecond/pingsPerTimeout)
	}
	s.alive, s.lose = context.WithCancel(c.life)
	c.mu.Lock()
	c.session = s
	c.mu.Unlock()
	c.spawn(func() { c.keepAlive(s) })
	return s, nil
}

// ping brings the client's tick up to date. With a session it also keeps that alive.
func (c *Client) ping(ctx context.Context, s *session) error {
	u := msg.Update{V: msg.Version, Op: msg.OpPing, Owner: c.owner}
	if s != nil {
		u.Session = s.id
	}
	_, _, err := c.send(ctx, &u, s, c.options.AbsentTimeout)
	return err
}

// keepAlive pings until the session ends.
func (c *Client) keepAlive(s *session) {
	ticker := time.NewTicker(s.pingGap)
	defer ticker.Stop()
	for {
		select {
		case <-s.alive.Done():
			return
		case <-ticker.C:
		}
		// The deadline keeps a lost ping from delaying the next for long.
		ctx, cancel := context.WithTimeout(s.alive, max(2*s.pingGap, promptWait))
		_ = c.ping(ctx, s) // all that can be learnt from it, send has noted
		cancel()
		c.mu.Lock()
		c.mirror.sweep(time.Now())
		c.mu.Unlock()
	}
}

// keepAgents restores the client's agents whenever its session has ended, until Close.
func (c *Client) keepAgents(s *session) {
	for {
		<-s.alive.Done()
		var lost []*session // more than one if a session ends during the restore
		var report Restore
		for {
			if c.life.Err() != nil {
				return
			}
			next, err := c.restore(s, &report)
			if next != s {
				report.WorldLost = report.WorldLost || next.lineage != s.lineage
				lost, s = append(lost, s), next
			}
			if err == nil {
				break
			}
			sleep(c.life, lastBackoff)
		}
		for _, ended := range lost {
			close(ended.replaced)
		}
		if c.options.OnRestore != nil {
			// The callback may update agents, and so come to wait for the next restore.
			c.spawn(func() { c.options.OnRestore(report) })
		}
	}
}

// restore sends every agent again, first replacing s if it has ended. It
// returns the session that is now the client's.
func (c *Client) restore(s *session, report *Restore) (*session, error) {
	if s.alive.Err() != nil {
		ctx, cancel := context.WithTimeout(c.life, c.options.Timeout)
		defer cancel()
		next, err := c.hello(ctx)
		if err != nil {
			return s, err
		}
		s = next
	}
	report.Restored = 0
	parts, ctx := errgroup.WithContext(s.alive)
	parts.SetLimit(restoreParts)
	for slot := 0; ctx.Err() == nil; {
		// Reading the copy and taking a number are one step, so what this
		// part holds is what the calls before it said, and later calls win.
		c.mu.Lock()
		p := &part{session: s, restoring: true}
		p.update, slot = c.mirror.pack(slot, c.maxPayload(), time.Now())
		p.update.Op, p.update.Owner, p.update.Tick, p.rows = msg.OpUpsert, c.owner, c.tick, p.update.Len()
		report.Tick = max(report.Tick, c.tick)
		settled := c.order.settled()
		if p.rows > 0 {
			c.order.begin(&p.update)
		}
		c.mu.Unlock()
		if p.rows == 0 {
			break
		}
		parts.Go(func() error { return c.restorePart(ctx, p, settled, report) })
	}
	return s, errors.Join(parts.Wait(), s.alive.Err())
}

// restorePart sends one part of a restore. A refused agent is forgotten, unless
// a call after settled wrote it: that call's own reply decides.
func (c *Client) restorePart(ctx context.Context, p *part, settled uint64, report *Restore) error {
	ctx, cancel := context.WithTimeout(ctx, restoreTimeout)
	defer cancel()
	reply, err := c.deliver(ctx, p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.order.finish(p.update.Seq)
	if err != nil {
		return err
	}
	var ack msg.Ack
	batch.Merge(&ack, &reply, 0, p.rows)
	report.Tick = max(report.Tick, ack.Tick)
	report.Restored += ack.Accepted
	report.Dropped = append(report.Dropped, c.mirror.forgetRefused(&p.update, reply.Refused, settled)...)
	return nil
}

// awaitRestore waits until the agents of a session that has ended are in a new one, and returns it.
func (c *Client) awaitRestore(ctx context.Context, lost *session) (*session, error) {
	select {
	case <-lost.replaced:
		return c.currentSession(), nil
	case <-ctx.Done():
		return lost, unavailable(context.Cause(ctx), "the session had ended, and the agents were not restored in time")
	}
}

// sayBye ends the session, if there is one.
func (c *Client) sayBye() error {
	s := c.currentSession()
	if s == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), min(byeTimeout, c.options.Timeout))
	defer cancel()
	_, _, err := c.send(ctx, &msg.Update{V: msg.Version, Op: msg.OpBye, Owner: c.owner, Session: s.id}, nil, lastBackoff)
	if err != nil && !errors.Is(err, msg.CodeUnknownOwner) {
		return fmt.Errorf("the agents will stay until the owner timeout: %w", err)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
