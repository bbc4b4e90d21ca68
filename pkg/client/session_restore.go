package client

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// restoreTimeout bounds one try at one update of a restore, and restoresInFlight
	// of them are in flight at once.
	restoreTimeout   = time.Minute
	restoresInFlight = 4
)

// A Restore tells how the client sent its agents again.
type Restore = msg.Restore

// restoreWhenLost restores the client's agents whenever its session has ended, until Close.
func (c *Client) restoreWhenLost(s *session) {
	for {
		<-s.alive.Done()
		var lost []*session // more than one if a session ends during the restore
		report := Restore{Instance: c.options.Instance}
		for {
			if s.instance.Err() != nil {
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
			sleep.For(s.instance, lastBackoff)
		}
		for _, ended := range lost {
			close(ended.replaced)
		}
		if c.options.OnRestore != nil {
			// The callback may update agents, and so come to wait for the next restore.
			c.spawnUnguarded(func() { c.options.OnRestore(report) })
		}
	}
}

// restore sends all that the client owns again, first replacing s if it has ended. It
// returns the session that is now the client's.
func (c *Client) restore(s *session, report *Restore) (*session, error) {
	if s.alive.Err() != nil {
		ctx, cancel := context.WithTimeout(s.instance, c.options.Timeout)
		defer cancel()
		next, err := c.hello(ctx, s)
		if err != nil {
			return s, err
		}
		s = next
	}
	report.Restored, report.RestoredGround, report.RestoredOrders, report.DroppedOrders = 0, 0, 0, nil
	// The ground goes first, so that the agents' maps are computed only once.
	if err := c.restoreGround(s, report); err != nil {
		return s, err
	}
	err := c.restoreRows(s, report, func(slot int) (u msg.Update, next int) {
		u, next = c.owned.pack(slot, c.maxPayload(), time.Now())
		u.Op = msg.OpUpsert
		return u, next
	})
	if err != nil {
		return s, err
	}
	return s, c.restoreRows(s, report, func(slot int) (msg.Update, int) { return c.owned.packOrders(slot, c.maxPayload()) })
}

// restoreRows sends the updates that pack makes of the client's copy, from slot 0 on, until one has no rows.
func (c *Client) restoreRows(s *session, report *Restore, pack func(slot int) (u msg.Update, next int)) error {
	updates, ctx := errgroup.WithContext(s.alive)
	updates.SetLimit(restoresInFlight)
	for slot := 0; ctx.Err() == nil; {
		// Reading the copy and taking a number are one step, so what this
		// update holds is what the calls before it said, and later calls win.
		p := &pendingUpdate{session: s, owns: true, restoring: true}
		var settled uint64
		c.locked(func() {
			p.update, slot = pack(slot)
			p.update.Owner, p.update.Tick, p.rows = c.owner, c.tick, p.update.Len()
			report.Tick, settled = max(report.Tick, c.tick), c.sequence.settled()
			if p.rows > 0 {
				c.sequence.begin(&p.update)
			}
		})
		if p.rows == 0 {
			break
		}
		updates.Go(func() error { return c.guard(func() error { return c.restoreAgents(ctx, p, settled, report) }) })
	}
	return errors.Join(updates.Wait(), s.alive.Err())
}

// restoreAgents sends one update of a restore. A refused agent is forgotten, unless
// a call after settled wrote it: that call's own reply decides.
func (c *Client) restoreAgents(ctx context.Context, p *pendingUpdate, settled uint64, report *Restore) error {
	ctx, cancel := context.WithTimeout(ctx, restoreTimeout)
	defer cancel()
	reply, err := c.deliver(ctx, p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence.finish(p.update.Seq)
	if err != nil {
		return err
	}
	var ack msg.Ack
	batch.Merge(&ack, &reply, 0, p.rows)
	report.Tick = max(report.Tick, ack.Tick)
	if p.update.Op == msg.OpOrders {
		report.RestoredOrders += ack.Accepted
		for _, e := range ack.Errors {
			report.DroppedOrders = append(report.DroppedOrders, p.update.ID(e.Row))
		}
		return nil
	}
	report.Restored += ack.Accepted
	report.Dropped = append(report.Dropped, c.owned.forgetRefused(&p.update, reply.Refused, settled)...)
	return nil
}

// awaitRestore waits until the agents of a session that has ended are in a new one, and returns it.
func (c *Client) awaitRestore(ctx context.Context, lost *session) (*session, error) {
	select {
	case <-lost.replaced:
		if s := c.currentSession(); lost.instance.Err() == nil && s != nil {
			return s, nil
		}
		return lost, c.errStayEnded()
	case <-lost.instance.Done():
		return lost, c.errStayEnded()
	case <-ctx.Done():
		return lost, unavailable(context.Cause(ctx), "the session had ended, and the agents were not restored in time")
	}
}

func (c *Client) errStayEnded() error {
	if c.life.Err() != nil {
		return c.whyEnded()
	}
	return c.errRemoved()
}
