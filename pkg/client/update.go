package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// windowBytes bounds the updates that are sent and not yet acknowledged: about
	// three million rows. When it is full, a call waits for room.
	windowBytes = 64 << 20
	// minUpdateBytes is what the smallest update counts for, which bounds their number.
	minUpdateBytes = 16 << 10
)

// packers holds the memory that agents are packed into.
var packers = sync.Pool{New: func() any { return new(batch.Packer) }}

// A pendingUpdate is as much of a batch as travels in one Update, and what came of it.
type pendingUpdate struct {
	first, rows int // in the batch
	update      msg.Update
	packer      *batch.Packer // that holds the update's columns, if any
	session     *session      // the client's, when the update was made
	owns        bool          // it needs that session
	restoring   bool          // it is part of a restore, so it must not wait for one
	// For orders: what their rows replaced in the client's copy, and a channel that is closed once
	// the updates before them have ended, or nil if they had.
	replaced []keptOrder
	earlier  <-chan struct{}

	reply msg.UpdateReply
	err   error
}

func (p *pendingUpdate) ownsAgents() bool {
	return p.update.Op == msg.OpUpsert || p.update.Op == msg.OpClaim
}

// Upsert adds or replaces agents, which then belong to this client: they leave
// when it closes or falls silent. It returns once a committed tick holds them.
//
// If it fails, the Ack still has the outcome of each row. A row refused with
// msg.CodeUnavailable may or may not have been applied; sending it again is harmless.
// If the error is [msg.ErrHeld], the leader has the change, and will apply it with no further call.
func (c *Client) Upsert(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return c.StartUpsert(ctx, agents)()
}

// StartUpsert is Upsert for a game loop that doesn't wait for the tick. When it
// returns, the update has its place in the order of calls, and the caller may
// reuse the slice. It blocks only to start the client's session, or while 64 MiB
// of updates are unacknowledged. ctx bounds the whole update. Calling wait is optional.
func (c *Client) StartUpsert(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return c.startAgents(ctx, msg.OpUpsert, agents)
}

// Claim is Upsert that also takes agents over from other clients, with no tick
// in which they count twice or not at all. The client that gave them up should
// then call Remove: it is refused, but stops it from ever restoring them.
func (c *Client) Claim(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return c.StartClaim(ctx, agents)()
}

// StartClaim is to Claim what StartUpsert is to Upsert, but first waits for one round trip.
func (c *Client) StartClaim(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return c.startAgents(ctx, msg.OpClaim, agents)
}

// Put adds or replaces agents that have no owner. They stay until somebody removes them.
func (c *Client) Put(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return c.StartPut(ctx, agents)()
}

// StartPut is to Put what StartClaim is to Claim.
func (c *Client) StartPut(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	return c.startAgents(ctx, msg.OpPut, agents)
}

// Remove removes this client's own or ownerless agents. An unknown id is accepted.
func (c *Client) Remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	return c.StartRemove(ctx, ids)()
}

// StartRemove is to Remove what StartClaim is to Claim.
func (c *Client) StartRemove(ctx context.Context, ids []msg.AgentID) (wait func() (msg.Ack, error)) {
	return c.start(ctx, msg.OpRemove, len(ids), func(p *pendingUpdate) {
		p.update, p.rows = batch.PackIDs(ids[p.first:], c.maxPayload())
	})
}

func (c *Client) startAgents(ctx context.Context, op msg.Op, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	var kept []msg.Agent // a copy for Reword, since the caller may reuse agents
	finish := c.start(ctx, op, len(agents), func(p *pendingUpdate) {
		p.packer = packers.Get().(*batch.Packer)
		p.update, p.rows = p.packer.Pack(agents[p.first:], c.maxPayload())
		if kept == nil && len(p.update.TTL) > 0 && slices.ContainsFunc(agents[p.first:][:p.rows], batch.NeedsRewording) {
			kept = slices.Clone(agents)
		}
	})
	return sync.OnceValues(func() (msg.Ack, error) {
		ack, err := finish()
		if kept != nil {
			batch.Reword(&ack, kept)
		}
		return ack, err
	})
}

// StartPacked is StartUpsert, StartClaim or StartPut for libkehai, which packs its caller's rows itself.
// They must stay as they are until wait has returned. Other programs cannot call it.
func (c *Client) StartPacked(ctx context.Context, op msg.Op, rows *batch.Packed) (wait func() (msg.Ack, error)) {
	return c.start(ctx, op, rows.Len(), func(p *pendingUpdate) { p.update, p.rows = rows.Cut(p.first, c.maxPayload()) })
}

// start splits a batch of rows into updates, which pack fills in, and sends them.
func (c *Client) start(ctx context.Context, op msg.Op, rows int, pack func(*pendingUpdate)) (wait func() (msg.Ack, error)) {
	// All but an upsert often change what another client wrote, which takes a tick no older than that.
	return c.startAfter(ctx, op != msg.OpUpsert, op, rows, pack)
}

// startAfter is start that first asks for the present tick only if ping is set.
func (c *Client) startAfter(ctx context.Context, ping bool, op msg.Op, rows int, pack func(*pendingUpdate)) (wait func() (msg.Ack, error)) {
	ctx, cancel := c.callContext(ctx)
	var updates []*pendingUpdate
	var sending sync.WaitGroup
	var err error
	if rows > 0 && ping {
		err = c.ping(ctx, nil)
	}
	next := 0
	for next < rows && err == nil {
		p := &pendingUpdate{first: next}
		pack(p)
		p.update.V, p.update.Op, p.update.Owner = msg.Version, cmp.Or(p.update.Op, op), c.owner
		if p.owns = batch.NeedsSession(&p.update); p.owns {
			err = c.ensureSession(ctx)
		}
		if err != nil {
			break
		}
		if err = c.launch(ctx, p, &sending); err == nil {
			updates = append(updates, p)
			next += p.rows
		}
	}
	if err != nil {
		updates = append(updates, &pendingUpdate{first: next, rows: rows - next, err: err})
	}
	go func() {
		sending.Wait()
		cancel()
	}()
	return func() (msg.Ack, error) {
		sending.Wait()
		return c.mergeReplies(updates)
	}
}

// launch gives an update its place in the order and sends it in the background.
func (c *Client) launch(ctx context.Context, p *pendingUpdate, sending *sync.WaitGroup) error {
	weight := int64(minUpdateBytes + len(p.update.IDs) + len(p.update.Pos) + groundWeight(&p.update, c.maxPayload()))
	if c.window.Acquire(ctx, weight) != nil {
		return interrupted(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.life.Err() != nil {
		err = c.whyEnded()
	} else if p.owns && c.session == nil {
		err = c.errRemoved()
	} else if p.ownsAgents() && c.owned.len()+p.rows > maxOwned {
		err = msg.Errorf(msg.CodeLimit, "one client can own at most %d agents", maxOwned)
	}
	if err != nil {
		c.window.Release(weight)
		return err
	}
	p.session, p.update.Tick = c.session, c.tick
	c.sequence.begin(&p.update)
	switch {
	case p.ownsAgents():
		c.owned.record(&p.update, time.Now())
	case p.update.Op == msg.OpOrders:
		p.replaced, p.earlier = c.owned.recordOrders(&p.update), c.sequence.afterEarlier(p.update.Seq)
	default:
		c.owned.drop(&p.update)
		c.ground.record(&p.update, time.Now())
	}
	sending.Add(1)
	c.running.Go(func() {
		defer sending.Done()
		defer c.window.Release(weight)
		p.err = c.guard(func() error {
			p.reply, p.err = c.deliver(ctx, p)
			c.settle(p)
			return p.err
		})
	})
	return nil
}

// settle records the outcome of an update, and frees its memory.
func (c *Client) settle(p *pendingUpdate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence.finish(p.update.Seq)
	if p.ownsAgents() {
		c.owned.forgetRefused(&p.update, p.reply.Refused, p.update.Seq)
	} else if p.update.Op == msg.OpOrders {
		c.owned.undoRefusedOrders(&p.update, p.reply.Refused, p.replaced)
	}
	c.ground.settle(&p.update, &p.reply, p.err)
	p.update, p.replaced = msg.Update{}, nil
	if p.packer != nil {
		packers.Put(p.packer)
		p.packer = nil
	}
}

// mergeReplies makes one Ack of the updates of a batch. Its error is that of the first that failed.
func (c *Client) mergeReplies(updates []*pendingUpdate) (ack msg.Ack, err error) {
	if len(updates) == 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		return msg.Ack{Tick: c.tick}, nil
	}
	for _, p := range updates {
		reply := p.reply
		if p.err != nil {
			if !errors.As(p.err, &reply.Error) {
				reply.Error = msg.Errorf(msg.CodeUnavailable, "%v", p.err)
			}
			if err == nil {
				err = p.err
			}
		}
		batch.Merge(&ack, &reply, p.first, p.rows)
	}
	return ack, err
}
