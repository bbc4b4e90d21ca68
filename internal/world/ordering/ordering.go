// Package ordering decides which of two changes to an agent or gate counts, and numbers updates as they arrive.
package ordering

import (
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An Author is where an update stands in the order of changes.
type Author struct {
	Writer uint64 // a hash of the client's name
	Seq    uint64
	Tick   msg.Tick // the newest that the writer had seen
}

// A Verdict says how a change compares with the one before it.
type Verdict uint8

// The verdicts.
const (
	Newer      Verdict = iota
	Repeated           // the same update: a retry, or a later row of it
	Superseded         // the same writer has made a newer one
	Concurrent         // another writer took over, and this one had not seen that
)

// ErrConflict refuses a Concurrent change.
var ErrConflict = msg.Errorf(msg.CodeConflict, "another client changed it after this update was made; send it again if it should win")

// Against orders a change after the last one to the same agent or gate. Within
// one writer that is by sequence number. A new writer starts a new generation,
// which counts only if it has seen the tick that started the present one.
func (a Author) Against(last snapshot.Version) Verdict {
	switch {
	case a.Writer != last.Writer && a.Tick < last.Since:
		return Concurrent
	case a.Writer != last.Writer || a.Seq > last.Seq:
		return Newer
	case a.Seq == last.Seq:
		return Repeated
	default:
		return Superseded
	}
}

// After returns the version that a change by this author gives a value, in a tick.
func (a Author) After(last snapshot.Version, tick msg.Tick) snapshot.Version {
	if last.Writer != a.Writer {
		last.Since = tick
	}
	return snapshot.Version{Writer: a.Writer, Seq: a.Seq, Since: last.Since}
}

// Horizon is how many ticks old an update may be, and so how long a tombstone must be kept.
const Horizon = 300

// An Arrival numbers an update in the order received, from 1. Where it stands for
// a waiting change, 0 means that nothing waits.
type Arrival uint64

// Earlier returns the earlier of two arrivals, leaving out 0.
func Earlier(a, b Arrival) Arrival {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}
