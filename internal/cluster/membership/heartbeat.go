// Package membership is how a world's services know of each other: each publishes
// a heartbeat a few times a second, and a roster remembers who was heard lately.
package membership

import (
	"strconv"
	"strings"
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

	// Leads counts the worlds that a coordinator's process leads, and Successor is the member to which it is handing this one.
	Leads     int    `msgpack:"leads,omitempty"`
	Successor string `msgpack:"successor,omitempty"`
	// Hosting is nil from a member that knows nothing of instances.
	Hosting *Hosting `msgpack:"hosting,omitempty"`

	// Leaving is set on a member's last heartbeat.
	Leaving bool `msgpack:"leaving,omitempty"`
}

// Subjects names the subjects that only a world's services use. Its value is a msg.Subjects.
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

// Partition takes a msg.InstancesRequest about one partition, which its coordinator answers.
func (s Subjects) Partition(p int) string {
	return msg.Subjects(s).Internal() + ".partition." + strconv.Itoa(p)
}

// Wake asks a still instance for a tick.
func (s Subjects) Wake() string { return msg.Subjects(s).Internal() + ".wake" }

// Gone says that an instance has been removed.
func (s Subjects) Gone() string { return msg.Subjects(s).Internal() + ".gone" }

// SplitInstance returns the id in one of an instance's subjects, and the rest after it. It reports false
// if that is no id, or is not of the subject's partition.
func SplitInstance(subject string) (id, rest string, ok bool) {
	const before = 3 // kehai, the world and "in"
	for range before {
		_, subject, _ = strings.Cut(subject, ".")
	}
	partition, subject, _ := strings.Cut(subject, ".")
	id, rest, _ = strings.Cut(subject, ".")
	return id, rest, msg.ValidName(id) && partition == strconv.Itoa(msg.PartitionOf(id))
}
