package world

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxOwners bounds the sessions. Past it, a hello is refused.
const maxOwners = 4096

// sessions are those of the clients that may own agents.
type sessions struct {
	byWriter  map[uint64]*session
	published []snapshot.Owner
	changed   bool // since published was made
}

type session struct {
	id    uint64
	heard time.Time
}

func (ss *sessions) resume(list []snapshot.Owner, now time.Time) {
	ss.byWriter, ss.published = map[uint64]*session{}, list
	for _, owner := range list {
		ss.byWriter[owner.Writer] = &session{id: owner.Session, heard: now}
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
func (ss *sessions) open(writer, id uint64, now time.Time) (uint64, *msg.Error) {
	s := ss.byWriter[writer]
	if s == nil {
		if len(ss.byWriter) >= maxOwners {
			return 0, msg.Errorf(msg.CodeLimit, "the world has %d owners already; share one client among a game server's agents", maxOwners)
		}
		s = &session{id: id}
		ss.byWriter[writer], ss.changed = s, true
	}
	s.heard = now
	return s.id, nil
}

// hear reports whether the writer has that session, and if so keeps it alive.
func (ss *sessions) hear(writer, id uint64, now time.Time) bool {
	s := ss.byWriter[writer]
	if s == nil || s.id != id {
		return false
	}
	s.heard = now
	return true
}

func (ss *sessions) close(writer uint64) {
	delete(ss.byWriter, writer)
	ss.changed = true
}

func (ss *sessions) publish() []snapshot.Owner {
	if ss.changed {
		ss.published, ss.changed = nil, false
		for writer, s := range ss.byWriter {
			ss.published = append(ss.published, snapshot.Owner{Writer: writer, Session: s.id})
		}
		slices.SortFunc(ss.published, func(a, b snapshot.Owner) int { return cmp.Compare(a.Writer, b.Writer) })
	}
	return ss.published
}

// RenewSessions restarts every owner's clock. It is for when the world could
// not have heard them.
func (w *World) RenewSessions(now time.Time) {
	for _, s := range w.sessions.byWriter {
		s.heard = now
	}
}

func (w *World) expireOwners(now time.Time) {
	expired := false
	for writer, s := range w.sessions.byWriter {
		if w.options.OwnerTimeout > 0 && now.Sub(s.heard) > w.options.OwnerTimeout {
			w.sessions.close(writer)
			expired = true
		}
	}
	if expired {
		w.removeOrphans()
	}
}

// removeOrphans removes all whose owner has no session, and returns the slots of the agents.
func (w *World) removeOrphans() []int32 {
	w.removeOrphanedEntries()
	return w.table.RemoveOrphans(func(writer uint64) bool { return w.sessions.byWriter[writer] != nil }, w.head.Tick, w.arrival)
}
