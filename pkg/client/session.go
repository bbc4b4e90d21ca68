package client

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// An owner's heartbeat is a ping, sent heartbeatsPerTimeout times in the coordinator's
	// owner timeout, within these bounds. It also keeps the client's tick recent.
	heartbeatsPerTimeout = 5
	minHeartbeatInterval = 10 * time.Millisecond
	maxHeartbeatInterval = time.Second
)

// A session is the time from a hello until the coordinator forgets this owner.
type session struct {
	id                uint64
	lineage           string
	heartbeatInterval time.Duration
	// heard says that an update of the session has been answered since the last heartbeat, which it then stands for.
	heard atomic.Bool

	instance stay
	// alive ends when the session is found to have ended, or at Close.
	alive context.Context
	lose  context.CancelFunc
	// replaced is closed once a later session holds this one's agents.
	replaced chan struct{}
	// follows is the replaced of the session before, or nil in the first.
	follows <-chan struct{}
}

// A stay is the time that a run of sessions lasts: until Close, or until their instance is found to be gone.
type stay struct {
	context.Context
	end context.CancelFunc
}

// ensureSession starts the first session, if that is still to do.
func (c *Client) ensureSession(ctx context.Context) error {
	if c.currentSession() != nil {
		return nil
	}
	if c.helloLock.Acquire(ctx, 1) != nil {
		return interrupted(ctx)
	}
	defer c.helloLock.Release(1)
	if c.currentSession() != nil {
		return nil
	}
	s, err := c.hello(ctx, nil)
	if err == nil && !c.spawn(func() { c.restoreWhenLost(s) }) {
		return c.whyEnded()
	}
	return err
}

func (c *Client) currentSession() *session {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

// hello starts the session that follows last, which may be nil, makes it the client's, and keeps it alive.
func (c *Client) hello(ctx context.Context, last *session) (*session, error) {
	reply, _, err := c.send(ctx, &msg.Update{V: msg.Version, Op: msg.OpHello, Owner: c.owner}, nil, c.options.AbsentTimeout)
	if err != nil {
		return nil, err
	}
	s := &session{id: reply.Session, lineage: reply.Lineage, heartbeatInterval: maxHeartbeatInterval, replaced: make(chan struct{})}
	if ms := reply.OwnerTimeoutMS; ms > 0 && ms < (heartbeatsPerTimeout*maxHeartbeatInterval).Milliseconds() {
		s.heartbeatInterval = max(minHeartbeatInterval, time.Duration(ms)*time.Millisecond/heartbeatsPerTimeout)
	}
	c.mu.Lock()
	if c.session != last {
		c.mu.Unlock()
		return nil, c.errRemoved()
	}
	if last != nil {
		s.instance, s.follows = last.instance, last.replaced
	} else {
		s.instance.Context, s.instance.end = context.WithCancel(c.life)
	}
	s.alive, s.lose = context.WithCancel(s.instance)
	c.session = s
	c.mu.Unlock()
	c.spawn(func() { c.sendHeartbeats(s) })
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

// sendHeartbeats pings until the session ends.
func (c *Client) sendHeartbeats(s *session) {
	ticker := time.NewTicker(s.heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.alive.Done():
			return
		case <-ticker.C:
		}
		if !s.heard.Swap(false) {
			// The deadline keeps a lost ping from delaying the next for long.
			ctx, cancel := context.WithTimeout(s.alive, max(2*s.heartbeatInterval, promptWait))
			_ = c.ping(ctx, s) // all that can be learnt from it, send has noted
			cancel()
		}
		c.locked(func() {
			c.owned.expire(time.Now())
			c.ground.expire(time.Now())
		})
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
	if err != nil && !errors.Is(err, msg.CodeUnknownOwner) && !errors.Is(err, msg.CodeNoInstance) {
		return fmt.Errorf("the agents will stay until the owner timeout: %w", err)
	}
	return nil
}

// noteReply learns the tick, and any loss, from a reply to a message sent during session s.
func (c *Client) noteReply(reply *msg.UpdateReply, s *session) {
	refusedAs := func(code msg.Code) bool { return reply.Error != nil && reply.Error.Code == code }
	c.mu.Lock()
	if c.options.Instance != "" && c.lineage != "" && reply.Lineage != "" && msg.Incarnation(reply.Lineage) != msg.Incarnation(c.lineage) {
		c.dropInstance()
	}
	// A client with a session reports a loss once it has sent its agents again.
	lost := c.session == nil && c.lineage != "" && reply.Lineage != "" && reply.Lineage != c.lineage
	if reply.Lineage != "" && reply.Lineage != c.lineage || refusedAs(msg.CodeStale) {
		c.tick, c.lineage = reply.Tick, reply.Lineage
	}
	c.tick = max(c.tick, reply.Tick)
	c.mu.Unlock()
	if lost && c.options.OnRestore != nil {
		report := Restore{Instance: c.options.Instance, WorldLost: true, Tick: reply.Tick}
		c.spawnUnguarded(func() { c.options.OnRestore(report) })
	}
	if s != nil && (refusedAs(msg.CodeUnknownOwner) || reply.Lineage != "" && reply.Lineage != s.lineage) {
		s.lose()
	}
}
