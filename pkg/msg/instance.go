package msg

import (
	"hash/fnv"
	"strings"
)

// Partitions is the number of groups that a world's instances fall into, by their ids. Each is led by
// one coordinator, answered for by one pathfinder, and kept in one slot of Redis.
const Partitions = 64

// Limits on instances.
const (
	MaxPartitionInstances = 1024 // instances in one partition, which allows about 60,000 in a world
	MaxInstanceRows       = 4096 // changes in one InstancesRequest
)

// PartitionOf returns the partition of an instance: the 32-bit FNV-1a hash of its id, modulo Partitions.
func PartitionOf(id string) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(id)) // a hash cannot fail
	return int(h.Sum32() % Partitions)
}

// Incarnation returns the part of an instance's lineage that changes only if it is removed and made again.
func Incarnation(lineage string) string {
	incarnation, _, _ := strings.Cut(lineage, ".")
	return incarnation
}

// An InstanceChange makes or removes an instance: a private copy of a world, with agents, ground and ticks
// of its own. Making one that exists only sets its time to live, and removing one that does not is accepted.
type InstanceChange struct {
	// ID is 1 to 64 letters, digits, '_' or '-'.
	ID string `msgpack:"id" json:"id"`
	// TTLMS has the instance removed once it has had no agents for that long. Zero means never.
	TTLMS  int64 `msgpack:"ttl_ms,omitempty" json:"ttl_ms,omitempty"`
	Remove bool  `msgpack:"remove,omitempty" json:"remove,omitempty"`
}

// An Instance describes one, as of its newest tick.
type Instance struct {
	ID     string `msgpack:"id" json:"id"`
	Agents int    `msgpack:"agents" json:"agents"`
	Tick   Tick   `msgpack:"tick" json:"tick"`
	// Leader is the Member that runs it, and is empty in process.
	Leader string `msgpack:"leader" json:"leader"`
	TTLMS  int64  `msgpack:"ttl_ms,omitempty" json:"ttl_ms,omitempty"`
}

// An InstancesRequest changes or lists a world's instances.
type InstancesRequest struct {
	V int `msgpack:"v"`
	// Key is chosen at random for each request, and kept in its retries, so that a late copy undoes nothing.
	Key string `msgpack:"key,omitempty"`
	// TimeoutMS is how long the sender will wait. Zero means 5,000.
	TimeoutMS int64 `msgpack:"timeout_ms,omitempty"`
	// Changes must name each instance at most once.
	Changes []InstanceChange `msgpack:"changes,omitempty"`
	// List asks instead for a page of the instances whose ids start with Prefix. After is the last id of the page before.
	List   bool   `msgpack:"list,omitempty"`
	Prefix string `msgpack:"prefix,omitempty"`
	After  string `msgpack:"after,omitempty"`
}

// An InstancesReply answers an InstancesRequest, once its changes are committed.
type InstancesReply struct {
	V int `msgpack:"v"`
	// Error refuses the whole request. With CodeNotReady, some changes may have been made; send it again.
	Error   *Error     `msgpack:"error,omitempty"`
	Refused []RowGroup `msgpack:"refused,omitempty"`
	// Tick is the highest of the ticks of the instances that were made.
	Tick Tick `msgpack:"tick,omitempty"`
	// Instances are in order of partition, and then of id. More says that there may be another page.
	Instances []Instance `msgpack:"instances,omitempty"`
	More      bool       `msgpack:"more,omitempty"`
}
