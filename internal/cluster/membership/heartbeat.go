// Package membership is how a world's services know of each other: each publishes
// a heartbeat a few times a second, and a roster remembers who was heard lately.
package membership

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A member sends a heartbeat every Interval, and counts as gone after Silence.
const (
	Interval = 500 * time.Millisecond
	Silence  = 1600 * time.Millisecond
)

// MaxMembers bounds a world's services. Past it, newcomers are not heard.
const MaxMembers = 1024

// A Heartbeat says that a member is alive, and what it has.
type Heartbeat struct {
	V      int        `msgpack:"v"`
	Member msg.Member `msgpack:"member"`
	// TickID is the newest committed tick that a coordinator or pathfinder holds.
	TickID snapshot.TickID `msgpack:"mark"`
	// Levels are the hashes of those that a leader needs maps of, or that a
	// propagator has loaded.
	Levels []string `msgpack:"levels,omitempty"`
	Kernel int      `msgpack:"kernel"` // influence.Version
	// Problems are what the member finds wrong.
	Problems []msg.Problem `msgpack:"problems,omitempty"`

	// The next four are a coordinator's. Lineage is that of the tick it holds, and File
	// tells its own world file and level from any other.
	Lineage   string `msgpack:"lineage,omitempty"`
	File      string `msgpack:"file,omitempty"`
	StartedMS int64  `msgpack:"started_ms,omitempty"`
	// Lost names a lineage that lacks changes which this coordinator's state file had.
	Lost string `msgpack:"lost,omitempty"`

	// Leaving is set on a member's last heartbeat.
	Leaving bool `msgpack:"leaving,omitempty"`
}

// Subjects names the subjects that only a world's services use.
type Subjects string

// Heartbeats carries every member's heartbeats.
func (s Subjects) Heartbeats() string { return msg.Subjects(s).Internal() + ".beats" }

// Claims takes a pathfinder's request about held claims, which the leader answers.
func (s Subjects) Claims() string { return msg.Subjects(s).Internal() + ".claims" }

// Jobs carries shard jobs to one propagator.
func (s Subjects) Jobs(member string) string { return msg.Subjects(s).Internal() + ".jobs." + member }

// Paths takes the leader's request for movers' paths, which one pathfinder answers.
func (s Subjects) Paths(member string) string { return msg.Subjects(s).Internal() + ".paths." + member }

// Maps carries agent maps to one coordinator.
func (s Subjects) Maps(member string) string { return msg.Subjects(s).Internal() + ".maps." + member }
