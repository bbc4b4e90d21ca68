package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A TickID places a tick in a world's history. The zero TickID is before every tick.
type TickID struct {
	Epoch uint64   `json:"epoch" msgpack:"epoch"` // rises with each change of leader
	Tick  msg.Tick `json:"tick" msgpack:"tick"`
}

// After reports whether m is later than other.
func (m TickID) After(other TickID) bool {
	return m.Epoch > other.Epoch || m.Epoch == other.Epoch && m.Tick > other.Tick
}

// A Head says which tick a snapshot is.
type Head struct {
	TickID
	// TimeMS is the world time: the leader's Unix time in milliseconds, never going back.
	TimeMS int64 `json:"time_ms"`
	// Lineage changes when acknowledged changes may have been lost.
	Lineage string `json:"lineage"`
	Leader  string `json:"leader"`
	// Kernel is the influence.Version that the layers' agent maps came from.
	Kernel int `json:"kernel"`
	// GatesTick is the last tick in which a gate, obstacle or patch changed the ground.
	GatesTick msg.Tick `json:"gates_tick"`
	// HeldSinceMS is 0 if the tick has every change that was made before it began. If not, it
	// is the world time of the first tick that should have had the oldest change that it lacks.
	HeldSinceMS int64 `json:"held_since_ms,omitempty"`
	// LostMS is the world time at which the lineage last changed, or 0.
	LostMS int64 `json:"lost_ms,omitempty"`
	// Origins are those of the last few epochs, newest first.
	Origins [4]Origin `json:"origins,omitzero"`
	// Instance is zero in a world's own ticks.
	Instance Instance `json:"instance,omitzero"`
}

// An Instance is what the tick of a world's private copy has besides.
type Instance struct {
	ID    string `json:"id"`
	TTLMS int64  `json:"ttl_ms,omitempty"`
	// EmptySinceMS is the world time since which it has had no agents, or 0.
	EmptySinceMS int64 `json:"empty_since_ms,omitempty"`
	// Still says that no tick will follow until something changes, so this one does not grow old while it is led.
	Still bool `json:"still,omitempty"`
}

// Expiry returns when the instance is to be removed, if it stays empty.
func (in Instance) Expiry() (at time.Time, ever bool) {
	return time.UnixMilli(in.EmptySinceMS + in.TTLMS), in.TTLMS > 0 && in.EmptySinceMS > 0
}

// An Origin says that an epoch began with every change up to From.
type Origin struct {
	Epoch uint64 `json:"epoch"`
	From  TickID `json:"from"`
}

// BeginEpoch moves on to a tick of a later epoch, which has every change up to from.
func (h *Head) BeginEpoch(id, from TickID) {
	copy(h.Origins[1:], h.Origins[:])
	h.TickID, h.Origins[0] = id, Origin{Epoch: id.Epoch, From: from}
}

// Lacks reports whether the world has gone on without an earlier tick.
func (h *Head) Lacks(earlier *Head) bool {
	return h.Lineage != earlier.Lineage ||
		slices.ContainsFunc(h.Origins[:], func(o Origin) bool { return o.Epoch > earlier.Epoch && earlier.After(o.From) })
}

// LostLately reports whether acknowledged changes may have been lost in the last hour.
func (h *Head) LostLately() bool {
	return h.LostMS != 0 && h.TimeMS-h.LostMS < time.Hour.Milliseconds()
}

// AgeMS returns how far behind now the tick is: the time since it was made, or since
// the oldest change that it lacks was due.
func (h *Head) AgeMS(now time.Time) float64 {
	return max(0, float64(now.UnixMicro()-cmp.Or(h.HeldSinceMS, h.TimeMS)*1000)/1000)
}
