package client

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// An update is acknowledged only at a commit, which on a cold start can take
	// seconds. It is sent again after a second plus twice the usual time, up to maxAckWait.
	minAckWait = time.Second
	maxAckWait = 6 * time.Second
	// promptWait is the same for the operations that are answered at once.
	promptWait = 250 * time.Millisecond
	// maxRestamps is how often one update may come back as stale or from an ended session.
	maxRestamps = 8
)

// deliver sends an update until it is acknowledged or refused for good. Its
// sequence number never changes, so it cannot undo a later call.
func (c *Client) deliver(ctx context.Context, p *pendingUpdate) (msg.UpdateReply, error) {
	if p.update.Op == msg.OpOrders {
		return c.deliverOrders(ctx, p)
	}
	reply, certain, err := c.deliverRows(ctx, p, nil)
	if err != nil || !certain || p.update.Op != msg.OpUpsert {
		return reply, err
	}
	// An upsert is stamped with whatever tick the client last heard of, which may
	// be from before another client let go of the agent. If no other copy of it can
	// have been applied, its conflicts come from that alone, so they get one more try.
	conflicts, refused := c.splitConflicts(p, reply.Refused)
	if len(conflicts) == 0 {
		return reply, nil
	}
	slices.Sort(conflicts)
	p.update.Tick = reply.Tick
	if again, _, err := c.deliverRows(ctx, p, conflicts); err == nil {
		reply.Tick = max(reply.Tick, again.Tick)
		reply.Refused = append(refused, again.Refused...)
		reply.Warnings = append(reply.Warnings, again.Warnings...)
	}
	return reply, nil
}

// deliverRows sends some rows of an update, or all if rows is nil. It reports
// whether the reply is to the only copy that the coordinator can have applied.
func (c *Client) deliverRows(ctx context.Context, p *pendingUpdate, rows []int) (reply msg.UpdateReply, certain bool, err error) {
	certain = true
	for range maxRestamps {
		u := p.update
		if rows != nil {
			u = batch.Select(&u, rows)
		}
		if p.owns {
			u.Session = p.session.id
		}
		var copies int
		reply, copies, err = c.send(ctx, &u, p.session, c.options.AbsentTimeout)
		if errors.Is(err, errTooLarge) {
			reply, sure, err := c.deliverHalves(ctx, p, rows)
			return reply, certain && sure && copies == 0, err
		}
		certain = certain && copies == 1
		switch {
		case err == nil && rows != nil:
			reply.Refused, reply.Warnings = batch.Unselect(reply.Refused, rows), batch.Unselect(reply.Warnings, rows)
			return reply, certain, nil
		case errors.Is(err, msg.CodeStale):
			p.update.Tick = reply.Tick
		case errors.Is(err, msg.CodeUnknownOwner) && p.owns && !p.restoring:
			if p.session, err = c.awaitRestore(ctx, p.session); err != nil {
				return reply, false, err
			}
		default:
			return reply, certain, err
		}
		rows = c.stillWanted(p, rows)
	}
	return reply, false, err
}

// deliverHalves is deliverRows for rows that were packed before the server
// lowered its max_payload. The rows about one agent or name stay together: sent
// apart under one sequence number, the later would pass for a repeat.
func (c *Client) deliverHalves(ctx context.Context, p *pendingUpdate, rows []int) (reply msg.UpdateReply, certain bool, err error) {
	compare := func(a, b int) int {
		if u := &p.update; batch.ChangesGround(u.Op) {
			return cmp.Compare(batch.Ground(u, a).Name, batch.Ground(u, b).Name)
		}
		return cmp.Compare(p.update.ID(a), p.update.ID(b))
	}
	if rows = slices.Clone(rows); rows == nil {
		rows = p.allRows()
	}
	if len(rows) == 1 && p.update.Op == msg.OpPatches {
		why := fmt.Sprintf("the patch is larger than one NATS message, %d bytes; split it, or raise max_payload", c.maxPayload())
		reply.Refused = []msg.RowGroup{{Code: msg.CodeLimit, Message: why, Rows: binary.LittleEndian.AppendUint32(nil, uint32(rows[0]))}}
		return reply, true, nil
	}
	if len(rows) < 2 {
		return reply, false, errTooLarge
	}
	slices.SortStableFunc(rows, compare)
	cut, _ := slices.BinarySearchFunc(rows, rows[len(rows)/2], compare)
	if cut == 0 {
		cut = slices.IndexFunc(rows, func(row int) bool { return compare(row, rows[0]) != 0 })
	}
	if cut < 0 {
		return reply, false, errTooLarge
	}
	reply, certain, err = c.deliverRows(ctx, p, rows[:cut])
	if err != nil {
		return reply, false, err
	}
	rest, sure, err := c.deliverRows(ctx, p, c.stillWanted(p, rows[cut:]))
	rest.Refused, rest.Warnings = append(reply.Refused, rest.Refused...), append(reply.Warnings, rest.Warnings...)
	rest.Tick, rest.Inside = max(reply.Tick, rest.Tick), slices.Concat(reply.Inside, rest.Inside)
	return rest, certain && sure, err
}

func (p *pendingUpdate) allRows() []int {
	rows := make([]int, p.rows)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// splitConflicts returns the rows in conflict that may be tried again, and the
// refusals that stand. A row that a later call has touched stays refused: once
// another client has written in between, only its old stamp keeps it from
// undoing that call.
func (c *Client) splitConflicts(p *pendingUpdate, groups []msg.RowGroup) (again []int, refused []msg.RowGroup) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, group := range groups {
		if group.Code == msg.CodeConflict {
			var overtaken []byte
			for _, row := range batch.Rows(group, p.rows) {
				if slot, known := c.owned.slots.Get(p.update.ID(row)); known && c.owned.entries[slot].seq <= p.update.Seq {
					again = append(again, row)
				} else {
					overtaken = binary.LittleEndian.AppendUint32(overtaken, uint32(row))
				}
			}
			group.Rows = overtaken
		}
		refused = append(refused, group)
	}
	return again, refused
}

// stillWanted narrows rows (nil: all) to those that no later call has
// removed. The coordinator forgets removals after a while, and when it begins
// again, so an update with a new stamp or session could bring them back.
func (c *Client) stillWanted(p *pendingUpdate, rows []int) []int {
	var agents map[msg.AgentID]bool
	var ground map[batch.GroundKey]bool
	c.locked(func() { agents, ground = c.sequence.removedAfter(p.update.Seq) })
	if len(agents)+len(ground) == 0 {
		return rows
	}
	if rows == nil {
		rows = p.allRows()
	}
	return slices.DeleteFunc(rows, func(row int) bool {
		if batch.ChangesGround(p.update.Op) {
			return ground[batch.Ground(&p.update, row).GroundKey]
		}
		return agents[p.update.ID(row)]
	})
}

// send sends one Update, unchanged, until it is answered, and learns from the
// reply: its tick, and whether session s, which may be nil, has ended. It also
// returns how many copies may have been applied.
func (c *Client) send(ctx context.Context, u *msg.Update, s *session, absentTimeout time.Duration) (reply msg.UpdateReply, copies int, err error) {
	var decodeErr error
	during := c.currentSession()
	r := request{
		service: "coordinator", subjects: []string{c.subjects.Update()}, absentTimeout: absentTimeout,
		resendAfter: min(minAckWait+2*c.ackLatency.usual(), maxAckWait), growth: 1.5,
		message: func(time.Duration) any { return u },
		read: func(data []byte) *msg.Error {
			reply = msg.UpdateReply{}
			decodeErr = msg.Decode(data, &reply)
			return passing(reply.Error)
		},
	}
	prompt := u.Op == msg.OpPing || u.Op == msg.OpHello
	if prompt {
		r.resendAfter, r.growth = promptWait, hedgeGrowth
	}
	r.changes = !prompt && u.Op != msg.OpBye
	u.TellHeld = r.changes
	if err := c.roundTrip(ctx, &r); err != nil {
		return msg.UpdateReply{}, r.inDoubt, err
	}
	if decodeErr != nil {
		return reply, r.inDoubt, decodeErr
	}
	c.noteReply(&reply, s)
	c.noteRefusal(reply.Error, during)
	if reply.Error != nil {
		return reply, r.inDoubt, reply.Error
	}
	if !prompt {
		c.ackLatency.observe(r.took)
	}
	if !prompt && s != nil && u.Session == s.id && r.took < s.heartbeatInterval {
		s.heard.Store(true)
	}
	return reply, r.inDoubt, nil
}

// passing returns a coordinator's refusal if it is worth trying again, and otherwise nil.
func passing(e *msg.Error) *msg.Error {
	if e != nil && (e.Code == msg.CodeOverloaded || e.Code == msg.CodeNotReady || e.Code == msg.CodeUnavailable) {
		return e
	}
	return nil
}
