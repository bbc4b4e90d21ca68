package world

import (
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

const (
	// settleMS is how long movers go on stepping after the last change, since they notice one only in their turn.
	settleMS = 3000
	// fadedAfter is the number of half-lives after which nothing is left of any sum.
	fadedAfter = 48
)

// SetInstance makes the world an instance from the next tick on, which may be removed once it has had no agents for ttlMS.
func (w *World) SetInstance(id string, ttlMS int64) {
	w.head.Instance.ID, w.head.Instance.TTLMS, w.head.Instance.EmptySinceMS = id, ttlMS, 0
}

// noteInstance completes the head of an instance's tick, which follows prev.
func (w *World) noteInstance(prev, s *snapshot.Snapshot) {
	in := &w.head.Instance
	if in.ID == "" {
		return
	}
	if s.Agents.Count > 0 || w.table.OldestWaiting() != 0 {
		in.EmptySinceMS = 0
	} else if in.EmptySinceMS == 0 {
		in.EmptySinceMS = s.TimeMS
	}
	if w.changedMS == 0 || w.applied > 0 || s.Level != prev.Level || s.Config != prev.Config || w.movers.Busy() {
		w.changedMS = s.TimeMS
	}
	quiet := time.Duration(s.TimeMS-w.changedMS) * time.Millisecond
	in.Still = !w.HasWork() && (w.movers.Len() == 0 || quiet > settleMS*time.Millisecond) && !mapsFade(s, quiet)
	s.Instance = *in
}

// HasWork reports whether anything that has been taken in waits for a tick.
func (w *World) HasWork() bool {
	return len(w.waiting) > 0 || w.sessions.changed || w.reload != nil || w.upgrade != nil ||
		w.table.OldestWaiting() != 0 || w.oldestGate() != 0 || w.gates.baking.oldest() != 0
}

// mapsFade reports whether named maps may still change, that long after the layers last did. The
// layers themselves fade as they are read.
func mapsFade(s *snapshot.Snapshot, quiet time.Duration) bool {
	for _, m := range s.Config.Maps {
		for _, term := range m.Formula.Terms() {
			for faction := 0; term.Reads == formula.Layer && faction < len(s.Config.Factions); faction++ {
				l := s.Layer(term.Kind, faction)
				if l.HalfLife > quiet/fadedAfter && slices.ContainsFunc(l.Peaks, func(c *column.Chunk) bool { return c != column.Zeros }) {
					return true
				}
			}
		}
	}
	return false
}

// NextExpiry returns when an owner's silence or a time to live will next call for a tick, if ever.
func (w *World) NextExpiry() (at time.Time, ever bool) {
	ms := w.table.NextExpiryMS()
	for _, first := range w.gates.expiries.earliest {
		ms = min(ms, first)
		break
	}
	if timeout := w.options.OwnerTimeout; timeout > 0 {
		for _, s := range w.sessions.byWriter {
			ms = min(ms, s.heard.Add(timeout).UnixMilli()+1)
		}
	}
	return time.UnixMilli(ms), ms != math.MaxInt64
}
