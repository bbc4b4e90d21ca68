package sim

import (
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A version is the call that an agent or gate was last written by. These checks
// know nothing of generations or horizons: only of when calls were made and answered.
type version struct {
	call *call
	live bool
	prev *version
}

// precedes reports whether a's row for a key is sure to be older than b: it is
// the same client's earlier call, or was answered before b was made.
func precedes(a, b *call, k key) bool {
	if a.restamped {
		return false
	}
	if a.client == b.client {
		return a.seq < b.seq
	}
	// While an earlier claim of its client is open, that may yet take the agent, and a copy of a follow it.
	for _, earlier := range a.client.calls[:a.seq-1] {
		if earlier.op == msg.OpClaim && earlier.answered >= b.made && slices.Contains(earlier.keys, k) {
			return false
		}
	}
	// A reload can make a copy of a row that was refused for its names valid.
	return a.answered < b.made && a.refusals[slices.Index(a.keys, k)] != msg.CodeUnknownName
}

// callOf returns the call that a tick's record names, which must have a row for that key.
func (s *sim) callOf(writer, seq uint64, k key) (*call, int) {
	for _, c := range s.clients {
		if c.writer == writer && seq >= 1 && seq <= uint64(len(c.calls)) {
			if row := slices.Index(c.calls[seq-1].keys, k); row >= 0 {
				return c.calls[seq-1], row
			}
		}
	}
	s.fail(SameLayers, "key %d has a record that nobody sent", k)
	return nil, 0
}

// checkVersions checks that each agent and gate of a tick is as some call said,
// and that it has changed only by a newer one.
func (s *sim) checkVersions(t *committed) {
	if t.parent != nil {
		t.versions = t.parent.versions
	}
	var present [numKeys]bool
	live := 0
	for slot := range t.Agents.Slots() {
		r := t.Agents.Record(slot)
		if r.ID >= firstInCrowd && r.State.Live() {
			live++
		}
		if r.ID >= firstInCrowd || r.State == snapshot.Free {
			continue
		}
		if slot >= column.ChunkLen {
			s.count("shared agent past the first chunk")
		}
		k := key(r.ID)
		if present[k] {
			s.fail(NoGhosts, "agent %d has two slots", k)
		}
		present[k] = true
		if c, row := s.callOf(r.Writer, r.Seq, k); c != nil {
			s.checkRecord(t, r, c, c.agents[row])
			s.advance(t, k, c, r.State.Live())
		}
	}
	for _, e := range t.Table.Only(snapshot.Gate, snapshot.Obstacle, snapshot.Patch).Diff(snapshot.Table{}) {
		k := groundKey(e.Name)
		if present[k] = e.Writer != 0; !present[k] {
			continue
		}
		if c, _ := s.callOf(e.Writer, e.Seq, k); c != nil {
			s.checkEntry(t, e, c)
			s.advance(t, k, c, e.Live())
		}
	}
	for k, v := range t.versions {
		if v != nil && v.live && !present[k] && v.call.ground != nil && s.timeIsUp(t, v.call) {
			// It ended while a state file was being restored, and the ticks have leapt past its tombstone.
			t.versions[k] = &version{call: v.call, prev: v}
		} else if v != nil && v.live && !present[k] {
			s.fail(Acknowledged, "key %d, from %v, has vanished in tick %d", k, v.call, t.Tick)
		}
		if v != nil && v.live && k < numAgents {
			live++
		}
	}
	if live != t.Agents.Count {
		s.fail(Bounded, "tick %d counts %d agents, and its slots hold %d", t.Tick, t.Agents.Count, live)
	}
}

func (s *sim) checkRecord(t *committed, r snapshot.Record, c *call, sent msg.Agent) {
	if r.State.Live() {
		got := t.PublicAgent(r)
		if c.op == msg.OpRemove || c.owned() != (r.State == snapshot.Owned) || (r.Expires != 0) != (sent.TTL != 0) ||
			got.At != sent.At || got.Facing != sent.Facing || got.Faction != sent.Faction || got.Profile != sent.Profile ||
			float64(r.Strength) != *sent.Strength*256 {
			s.fail(SameLayers, "agent %+v is not as %v says: %+v", got, c, sent)
		}
		return
	}
	if was := t.versions[r.ID]; c.op == msg.OpRemove || was != nil && was.call == c && !was.live {
		return
	}
	expired := sent.TTL != 0 && t.TimeMS >= origin.Add(c.made+sent.TTL-s.maxSkew-ms).UnixMilli()
	orphaned := c.owned() && !slices.Contains(t.Owners, snapshot.Owner{Writer: r.Writer, Session: c.first.id})
	if !expired && !orphaned {
		s.fail(OwnersStay, "agent %d, from %v, has left in tick %d with its time not up and its session alive", r.ID, c, t.Tick)
	}
}

// advance records what a tick holds for a key.
func (s *sim) advance(t *committed, k key, c *call, live bool) {
	was := t.versions[k]
	if was != nil && was.call == c && was.live == live {
		return
	}
	t.versions[k] = &version{call: c, live: live, prev: was}
	if was == nil || s.history.lost || c.restamped || was.call == c && !live {
		return
	}
	if was.call.client != c.client {
		s.count("change of writer")
	}
	for v := was; v != nil; v = v.prev {
		if v.call == c && !c.retried || precedes(c, v.call, k) {
			s.fail(Ordered, "in tick %d key %d goes to %v, after it had %v", t.Tick, k, c, v.call)
		}
	}
}

// checkAck checks that the tick which a reply names holds each accepted row, or a newer change.
func (s *sim) checkAck(r *request, known *snapshot.Snapshot, reply *msg.UpdateReply) {
	c, t := r.call, s.history.find(known)
	if t == nil || t.Tick != reply.Tick {
		s.fail(Acknowledged, "%v is acknowledged in tick %d, which is not the one just committed", c, reply.Tick)
		return
	}
	s.count("acknowledgements")
	for i, code := range refusalsOf(reply, len(r.rows)) {
		row := r.rows[i]
		k := c.keys[row]
		invalid := c.invalid(row)
		if code != "" {
			s.count("row refused: " + string(code))
		}
		switch v := t.versions[k]; {
		case invalid && code == "" || !invalid && code == msg.CodeInvalid:
			s.fail(NotSilent, "row %d of %v gets code %q", row, c, code)
		case code != "":
		case v == nil || !s.history.lost && v.call != c && precedes(v.call, c, k):
			s.fail(Acknowledged, "%v is acknowledged in tick %d, where key %d is from %v", c, t.Tick, k, v)
		}
	}
}

// checkOwners checks that a session ends only if its client has left or may have been silent, or after a loss.
func (s *sim) checkOwners(t *committed) {
	if t.parent == nil || t.Lineage != t.parent.Lineage {
		return
	}
	for _, c := range s.clients {
		if c.session == nil {
			continue
		}
		owner := snapshot.Owner{Writer: c.writer, Session: c.session.id}
		if !slices.Contains(t.parent.Owners, owner) || slices.Contains(t.Owners, owner) {
			continue
		}
		s.count("session ended")
		// The tick that ends it may take as long as a lease to be committed.
		excused := c.dead || c.leaving || c.session.ended || s.now-c.troubled < s.limits.OwnerTimeout+3*time.Second
		if !excused && !s.history.lost {
			s.fail(OwnersStay, "%s loses its session in tick %d, though it has been pinging", c.id, t.Tick)
		}
	}
}

func (v *version) String() string {
	if v == nil {
		return "nothing"
	}
	return v.call.String() + ", after " + v.prev.String()
}
