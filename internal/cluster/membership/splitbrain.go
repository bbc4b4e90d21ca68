package membership

import (
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A leader must be heard to commit this many times, over this long, with none of it in a
// member's Redis. One that has just been deposed, or cut off from Redis, stops sooner.
const (
	leastCommits = 4
	leastSplit   = 2 * time.Second
)

// A SplitDetector finds out whether a member's Redis is the one that the leader on its NATS writes to.
// The zero value has seen nothing.
type SplitDetector struct {
	// Agreed says that it has once found the leader's ticks there.
	Agreed bool

	since   time.Time // of the present disagreement
	last    snapshot.TickID
	commits int
}

// Check takes the leader of the tick that has just been read from Redis, or "", and the leaders
// that are heard. It returns one of those if it is sure to be using another Redis.
func (d *SplitDetector) Check(stored string, leaders []*Heartbeat, now time.Time) *Heartbeat {
	agrees := slices.ContainsFunc(leaders, func(b *Heartbeat) bool { return b.Member.ID == stored })
	if agrees || len(leaders) == 0 {
		*d = SplitDetector{Agreed: d.Agreed || agrees}
		return nil
	}
	if d.commits == 0 {
		d.since = now
	}
	if leaders[0].TickID != d.last {
		d.last, d.commits = leaders[0].TickID, d.commits+1
	}
	if d.commits < leastCommits || now.Sub(d.since) < leastSplit {
		return nil
	}
	return leaders[0]
}

// OtherRedis returns the error of a member whose Redis is not a leader's.
func OtherRedis(world string, leader *Heartbeat) error {
	return fmt.Errorf("world %q is already running on this NATS with another Redis, led by %s; give that --redis to join it, or another name in the world file",
		world, leader.Member.ID)
}
