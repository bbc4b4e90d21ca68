package client

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Order makes this client's own or ownerless agents movers, or gives movers new orders. It returns once
// a committed tick holds them. The agents may be those of a StartUpsert that is still under way.
func (c *Client) Order(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
	return c.StartOrder(ctx, orders)()
}

// StartOrder is to Order what StartUpsert is to Upsert. If any of the agents is not this
// client's own, it first waits for one round trip.
func (c *Client) StartOrder(ctx context.Context, orders []msg.Order) (wait func() (msg.Ack, error)) {
	c.mu.Lock()
	foreign := slices.ContainsFunc(orders, func(o msg.Order) bool { return !c.owned.holds(o.ID) })
	c.mu.Unlock()
	return c.startAfter(ctx, foreign, msg.OpOrders, len(orders), func(p *pendingUpdate) {
		p.update, p.rows = batch.PackOrders(orders[p.first:], c.maxPayload())
	})
}

// deliverOrders is deliver for orders. They can overtake the update that adds their agents, or find
// them gone with a session that is about to be restored, so those refused as unknown get one more try.
func (c *Client) deliverOrders(ctx context.Context, p *pendingUpdate) (msg.UpdateReply, error) {
	reply, _, err := c.deliverRows(ctx, p, nil)
	var unknown []int
	refused := slices.DeleteFunc(slices.Clone(reply.Refused), func(group msg.RowGroup) bool {
		if group.Code == msg.CodeUnknownAgent {
			unknown = append(unknown, batch.Rows(group, p.rows)...)
		}
		return group.Code == msg.CodeUnknownAgent
	})
	if err != nil || len(unknown) == 0 || p.restoring || p.earlier == nil && p.session == nil {
		return reply, err
	}
	slices.Sort(unknown)
	again, err := c.orderAgain(ctx, p, unknown)
	if err != nil {
		again.Refused = []msg.RowGroup{{Code: msg.CodeUnavailable, Message: "the order's agent was not in the world yet: " + err.Error()}}
		for _, row := range unknown {
			again.Refused[0].Rows = binary.LittleEndian.AppendUint32(again.Refused[0].Rows, uint32(row))
		}
	}
	reply.Tick = max(reply.Tick, again.Tick)
	reply.Refused, reply.Warnings = append(refused, again.Refused...), append(reply.Warnings, again.Warnings...)
	return reply, nil
}

// orderAgain sends some rows once the world has all the agents that the client had sent before them.
func (c *Client) orderAgain(ctx context.Context, p *pendingUpdate, rows []int) (reply msg.UpdateReply, err error) {
	err = awaitClosed(ctx, p.earlier)
	if s := p.session; s != nil && err == nil {
		if err = c.ping(ctx, s); s.alive.Err() != nil {
			_, err = c.awaitRestore(ctx, s)
		} else if err == nil {
			err = awaitClosed(ctx, s.follows)
		}
	}
	if err != nil {
		return reply, err
	}
	if rows = c.stillWanted(p, rows); len(rows) > 0 {
		reply, _, err = c.deliverRows(ctx, p, rows)
	}
	return reply, err
}

// awaitClosed waits until done is closed, unless it is nil.
func awaitClosed(ctx context.Context, done <-chan struct{}) error {
	if done == nil {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return interrupted(ctx)
	}
}
