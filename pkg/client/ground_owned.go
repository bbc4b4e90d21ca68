package client

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// ownedGround is the client's own copy of the gates, obstacles and patches that it owns.
// The client's mutex guards it.
type ownedGround struct {
	// changes has, for each, the last change that was accepted, and then those that are under
	// way. A refused change leaves the world as it was, so it must leave the copy so too.
	changes     map[batch.GroundKey][]groundChange
	firstExpiry time.Time // no later than the earliest; zero if there is none
}

// A groundChange is one row of an update.
type groundChange struct {
	batch.GroundRow
	seq     uint64
	row     int
	settled bool
	alone   msg.Update // with only that row
	expires time.Time  // zero: never
}

func (g *groundChange) owns() bool { return g.Places && g.Owned && !g.Remove }

// record notes those of an update's rows that are about something which the client owns, or will.
func (o *ownedGround) record(u *msg.Update, now time.Time) {
	for row := range batch.GroundLen(u) {
		change := groundChange{GroundRow: batch.Ground(u, row), seq: u.Seq, row: row}
		before := o.changes[change.GroundKey]
		if before == nil && !change.owns() {
			continue
		}
		change.alone = batch.Select(u, []int{row})
		if change.TTLMS > 0 {
			change.expires = now.Add(time.Duration(min(change.TTLMS, msg.MaxTTLMS)) * time.Millisecond)
			o.expiresAt(change.expires)
		}
		if o.changes == nil {
			o.changes = map[batch.GroundKey][]groundChange{}
		}
		o.changes[change.GroundKey] = append(before, change)
	}
}

func (o *ownedGround) expiresAt(t time.Time) {
	if !t.IsZero() && (o.firstExpiry.IsZero() || t.Before(o.firstExpiry)) {
		o.firstExpiry = t
	}
}

// settle takes the outcome of an update that was recorded. One whose outcome is unknown counts as accepted.
func (o *ownedGround) settle(u *msg.Update, reply *msg.UpdateReply, err error) {
	if len(o.changes) == 0 || batch.GroundLen(u) == 0 {
		return
	}
	refused := refusals(u, reply)
	for row := range batch.GroundLen(u) {
		key := batch.Ground(u, row).GroundKey
		changes := o.changes[key]
		i := slices.IndexFunc(changes, func(g groundChange) bool { return g.seq == u.Seq && g.row == row })
		switch {
		case i < 0:
			continue
		case refused[row] == msg.CodeNotOwner:
			changes = slices.Delete(changes, 0, i+1)
		case refused[row] != "" || errors.Is(err, msg.CodeInvalid) || errors.Is(err, msg.CodeLimit):
			changes = slices.Delete(changes, i, i+1)
		default:
			changes[i].settled = true
		}
		if changes = compact(changes); len(changes) == 0 {
			delete(o.changes, key)
		} else {
			o.changes[key] = changes
		}
	}
}

// refusals returns the code of each refused row.
func refusals(u *msg.Update, reply *msg.UpdateReply) map[int]msg.Code {
	codes := map[int]msg.Code{}
	for _, group := range reply.Refused {
		for _, row := range batch.Rows(group, batch.GroundLen(u)) {
			codes[row] = group.Code
		}
	}
	return codes
}

// compact makes one change of the leading ones that are settled, or none if they leave nothing owned.
func compact(changes []groundChange) []groundChange {
	n := slices.IndexFunc(changes, func(g groundChange) bool { return !g.settled })
	if n < 0 {
		n = len(changes)
	}
	if net, owned := outcome(changes[:n]); owned {
		return slices.Replace(changes, 0, n, net)
	}
	return slices.Delete(changes, 0, n)
}

// outcome returns the one change that some come to, and whether the client then owns the thing.
func outcome(changes []groundChange) (net groundChange, owned bool) {
	for _, change := range changes {
		if change.Places {
			net = change
		} else if net.owns() {
			net.alone.Gates = slices.Clone(net.alone.Gates)
			net.alone.Gates[0].Shut = change.alone.Gates[0].Shut
		}
	}
	return net, net.owns()
}

// expire forgets what has come to the end of its time to live.
func (o *ownedGround) expire(now time.Time) {
	if o.firstExpiry.IsZero() || o.firstExpiry.After(now) {
		return
	}
	o.firstExpiry = time.Time{}
	for key, changes := range o.changes {
		if first := &changes[0]; len(changes) == 1 && !first.expires.IsZero() && !first.expires.After(now) {
			delete(o.changes, key)
			continue
		}
		for i := range changes {
			o.expiresAt(changes[i].expires)
		}
	}
}

// pack returns an update that restores some of the leading keys, each with the time that it has left
// to live, and the keys that remain. They are all of one kind. If one has changes under way, it stops there.
func (o *ownedGround) pack(keys []batch.GroundKey, maxBytes int, now time.Time) (u msg.Update, rest []batch.GroundKey) {
	var places []int // in keys
	for i, key := range keys {
		if len(places) == msg.MaxObstacleRows {
			break
		}
		net, owned := outcome(o.changes[key])
		if !owned || !net.expires.IsZero() && !net.expires.After(now) {
			continue
		}
		lease := msg.Lease{Owned: true}
		if !net.expires.IsZero() {
			lease.TTLMS = max(net.expires.Sub(now).Milliseconds(), 1)
		}
		places = append(places, i)
		for _, g := range net.alone.Gates {
			g.Lease = lease
			u.Gates = append(u.Gates, g)
		}
		for _, obstacle := range net.alone.Obstacles {
			obstacle.Lease = lease
			u.Obstacles = append(u.Obstacles, obstacle)
		}
		for _, patch := range net.alone.Patches {
			patch.Lease = lease
			u.Patches = append(u.Patches, patch)
		}
	}
	var n int
	switch {
	case len(places) == 0:
		return u, nil
	case len(u.Gates) > 0:
		u, n = batch.PackGates(u.Gates, maxBytes)
	case len(u.Obstacles) > 0:
		u, n = batch.PackObstacles(u.Obstacles, maxBytes)
	default:
		u, n = batch.PackPatches(u.Patches, maxBytes)
	}
	return u, keys[places[n-1]+1:]
}

// restoreGround sends the client's patches, gates and obstacles again, in session s.
func (c *Client) restoreGround(s *session, report *Restore) error {
	for _, op := range []msg.Op{msg.OpPatches, msg.OpGates, msg.OpObstacles} {
		c.mu.Lock()
		keys := slices.DeleteFunc(slices.Collect(maps.Keys(c.ground.changes)), func(key batch.GroundKey) bool { return key.Op != op })
		c.mu.Unlock()
		for len(keys) > 0 {
			// As with agents, reading the copy and taking a number are one step.
			p := &pendingUpdate{session: s, owns: true, restoring: true}
			c.locked(func() {
				p.update, keys = c.ground.pack(keys, c.maxPayload(), time.Now())
				p.update.V, p.update.Owner, p.update.Tick, p.rows = msg.Version, c.owner, c.tick, batch.GroundLen(&p.update)
				if p.rows > 0 {
					c.sequence.begin(&p.update)
				}
			})
			if p.rows == 0 {
				break
			}
			if err := c.restoreGroundUpdate(p, report); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreGroundUpdate sends one update of a restore. What is refused is forgotten, unless a change
// to it is under way: that change's own reply decides.
func (c *Client) restoreGroundUpdate(p *pendingUpdate, report *Restore) error {
	ctx, cancel := context.WithTimeout(p.session.alive, restoreTimeout)
	defer cancel()
	reply, err := c.deliver(ctx, p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sequence.finish(p.update.Seq)
	if err != nil {
		return err
	}
	refused := refusals(&p.update, &reply)
	report.Tick = max(report.Tick, reply.Tick)
	report.RestoredGround += p.rows - len(refused)
	for _, row := range slices.Sorted(maps.Keys(refused)) {
		key := batch.Ground(&p.update, row).GroundKey
		if changes := c.ground.changes[key]; len(changes) == 1 && changes[0].settled && changes[0].seq < p.update.Seq {
			delete(c.ground.changes, key)
			report.DroppedGround = append(report.DroppedGround, key.Name)
		}
	}
	return nil
}
