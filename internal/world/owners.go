package world

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxOwners bounds the sessions. Past it, a hello is refused.
const maxOwners = 4096

// owners are the clients that have a session.
type owners struct {
	sessions  map[uint64]*session // by writer
	published []snapshot.Owner
	changed   bool // since published was made
}

type session struct {
	id    uint64
	heard time.Time
}

func (o *owners) restore(list []snapshot.Owner, now time.Time) {
	o.sessions, o.published = map[uint64]*session{}, list
	for _, owner := range list {
		o.sessions[owner.Writer] = &session{id: owner.Session, heard: now}
	}
}

// newSessionID returns a number, small enough for JavaScript, that no earlier
// session is likely to have had. The time won't do: it stands still under a
// leader whose clock is behind the last one's.
func (w *World) newSessionID() uint64 {
	w.arrival++
	return max(xxhash.Sum64(fmt.Append(nil, w.head.Lineage, w.head.Epoch, w.arrival))>>11, 1)
}

// open returns the writer's session, starting one with that id if it has none.
func (o *owners) open(writer, id uint64, now time.Time) (uint64, *msg.Error) {
	s := o.sessions[writer]
	if s == nil {
		if len(o.sessions) >= maxOwners {
			return 0, msg.Errorf(msg.CodeLimit, "the world has %d owners already; share one client among a game server's agents", maxOwners)
		}
		s = &session{id: id}
		o.sessions[writer], o.changed = s, true
	}
	s.heard = now
	return s.id, nil
}

// hear reports whether the writer has that session, and if so keeps it alive.
func (o *owners) hear(writer, id uint64, now time.Time) bool {
	s := o.sessions[writer]
	if s == nil || s.id != id {
		return false
	}
	s.heard = now
	return true
}

func (o *owners) close(writer uint64) {
	delete(o.sessions, writer)
	o.changed = true
}

func (o *owners) publish() []snapshot.Owner {
	if o.changed {
		o.published, o.changed = nil, false
		for writer, s := range o.sessions {
			o.published = append(o.published, snapshot.Owner{Writer: writer, Session: s.id})
		}
		slices.SortFunc(o.published, func(a, b snapshot.Owner) int { return cmp.Compare(a.Writer, b.Writer) })
	}
	return o.published
}

// ForgiveSilence restarts every owner's clock. It is for when the world could
// not have heard them.
func (w *World) ForgiveSilence(now time.Time) {
	for _, s := range w.owners.sessions {
		s.heard = now
	}
}

func (w *World) expireOwners(now time.Time) {
	expired := false
	for writer, s := range w.owners.sessions {
		if w.options.OwnerTimeout > 0 && now.Sub(s.heard) > w.options.OwnerTimeout {
			w.owners.close(writer)
			expired = true
		}
	}
	if expired {
		w.removeOrphans(nil)
	}
}

// removeOrphans removes the agents whose owner has no session. If b is not
// nil, it waits for those removals.
func (w *World) removeOrphans(b *batch) {
	t := &w.table
	for slot := range int32(len(t.blocks)) << column.ChunkShift {
		block, i := t.at(slot)
		if record := &block.next[i]; record.State == snapshot.Owned && w.owners.sessions[record.Writer] == nil {
			t.remove(block, i, w.arrival, w.head.Tick)
			if b != nil {
				b.slots = append(b.slots, slot)
			}
		}
	}
}
