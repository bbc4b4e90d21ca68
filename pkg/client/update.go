package client

import (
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
	// leastPartBytes is what the smallest update counts for, which bounds their number.
	leastPartBytes = 16 << 10
	// gateBytes is more than one encoded GateChange.
	gateBytes = 192
)

// packers holds the memory that agents are packed into.
var packers = sync.Pool{New: func() any { return new(batch.Packer) }}

// Upsert adds or replaces agents, which then belong to this client: they leave
// when it closes or falls silent. It returns once a committed tick holds them.
//
// If it fails, the Ack still has the outcome of each row. A row refused with
// msg.CodeUnavailable may or may not have been applied; sending it again is harmless.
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
	return c.startAgents(ctx, msg.OpClaim, agents)()
}

// Put adds or replaces agents that have no owner. They stay until somebody removes them.
func (c *Client) Put(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return c.startAgents(ctx, msg.OpPut, agents)()
}

// Remove removes this client's own or ownerless agents. An unknown id is accepted.
func (c *Client) Remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	return c.start(ctx, msg.OpRemove, len(ids), func(p *part) {
		p.update, p.rows = batch.PackIDs(ids[p.first:], c.maxPayload())
	})()
}

// SetGates opens, shuts, adds or removes gates.
func (c *Client) SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error) {
	return c.start(ctx, msg.OpGates, len(changes), func(p *part) {
		p.rows = min(len(changes)-p.first, msg.MaxGates, max(1, c.maxPayload()/gateBytes-2))
		p.update.Gates = slices.Clone(changes[p.first:][:p.rows])
		for i := range p.update.Gates {
			// Cut short, a name that is too long is still refused, but fits the message.
			name := &p.update.Gates[i].Name
			*name = (*name)[:min(len(*name), msg.MaxNameBytes+1)]
		}
	})()
}

func (c *Client) startAgents(ctx context.Context, op msg.Op, agents []msg.Agent) (wait func() (msg.Ack, error)) {
	var unfit map[int]*msg.Error // the rows that the columns cannot carry
	finish := c.start(ctx, op, len(agents), func(p *part) {
		p.packer = packers.Get().(*batch.Packer)
		p.update, p.rows = p.packer.Pack(agents[p.first:], c.maxPayload())
		if len(p.update.TTL) == 0 {
			return
		}
		for row := p.first; row < p.first+p.rows; row++ {
			if err := batch.CheckTTL(agents[row].TTL); err != nil {
				if unfit == nil {
					unfit = map[int]*msg.Error{}
				}
				unfit[row] = err
			}
		}
	})
	return sync.OnceValues(func() (msg.Ack, error) {
		ack, err := finish()
		for i, e := range ack.Errors {
			if cause := unfit[e.Row]; cause != nil {
				ack.Errors[i].Code, ack.Errors[i].Message = cause.Code, cause.Message
			}
		}
		return ack, err
	})
}

// start splits a batch of rows into parts, which pack fills in, and sends them.
func (c *Client) start(ctx context.Context, op msg.Op, rows int, pack func(*part)) (wait func() (msg.Ack, error)) {
	ctx, cancel := c.bound(ctx)
	var parts []*part
	var sending sync.WaitGroup
	var err error
	if rows > 0 {
		err = c.prepare(ctx, op)
	}
	next := 0
	for next < rows && err == nil {
		p := &part{first: next}
		pack(p)
		p.update.V, p.update.Op, p.update.Owner = msg.Version, op, c.owner
		if err = c.launch(ctx, p, &sending); err == nil {
			parts = append(parts, p)
			next += p.rows
		}
	}
	if err != nil {
		parts = append(parts, &part{first: next, rows: rows - next, err: err})
	}
	go func() {
		sending.Wait()
		cancel()
	}()
	return func() (msg.Ack, error) {
		sending.Wait()
		return c.outcome(parts)
	}
}

// prepare gets what an operation needs: a session, a tick that is recent enough, or both.
func (c *Client) prepare(ctx context.Context, op msg.Op) error {
	if op == msg.OpUpsert || op == msg.OpClaim {
		if err := c.ensureSession(ctx); err != nil || op == msg.OpUpsert {
			return err
		}
	}
	// These often change what another client wrote, which takes a tick no older than that.
	return c.ping(ctx, nil)
}

// launch gives a part its place in the order and sends it in the background.
func (c *Client) launch(ctx context.Context, p *part, sending *sync.WaitGroup) error {
	weight := int64(leastPartBytes + len(p.update.IDs) + len(p.update.Pos))
	if c.window.Acquire(ctx, weight) != nil {
		return interrupted(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.life.Err() != nil {
		err = errClosed
	} else if p.owned() && c.mirror.len()+p.rows > maxMirrored {
		err = msg.Errorf(msg.CodeLimit, "one client can own at most %d agents", maxMirrored)
	}
	if err != nil {
		c.window.Release(weight)
		return err
	}
	p.session, p.update.Tick = c.session, c.tick
	c.order.begin(&p.update)
	if p.owned() {
		c.mirror.record(&p.update, time.Now())
	} else {
		c.mirror.drop(&p.update)
	}
	sending.Add(1)
	c.running.Go(func() {
		defer sending.Done()
		defer c.window.Release(weight)
		p.reply, p.err = c.deliver(ctx, p)
		c.settle(p)
	})
	return nil
}

// settle records the outcome of a part, and frees its memory.
func (c *Client) settle(p *part) {
	c.mu.Lock()
	c.order.finish(p.update.Seq)
	if p.owned() {
		c.mirror.forgetRefused(&p.update, p.reply.Refused, p.update.Seq)
	}
	c.mu.Unlock()
	p.update = msg.Update{}
	if p.packer != nil {
		packers.Put(p.packer)
		p.packer = nil
	}
}

// outcome merges the parts of a batch. Its error is that of the first part that failed.
func (c *Client) outcome(parts []*part) (ack msg.Ack, err error) {
	if len(parts) == 0 {
		c.mu.Lock()
		defer c.mu.Unlock()
		return msg.Ack{Tick: c.tick}, nil
	}
	for _, p := range parts {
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
