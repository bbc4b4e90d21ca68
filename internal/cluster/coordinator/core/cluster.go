package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Cluster is what a coordinator knows at one time that its instances need. It never changes.
type Cluster struct {
	// Template is an empty world, under the config of the world's newest tick.
	Template *snapshot.Snapshot
	Members  []*membership.Heartbeat
	// Pathfinders says which one answers for each partition.
	Pathfinders membership.Placement
	// HeardItself is when the coordinator's own heartbeat last came back, and DeafUntil when one last did after a gap.
	HeardItself, DeafUntil time.Time
}

// HearItself notes, in one that is not yet shared, that the coordinator's own heartbeat has come back.
func (c *Cluster) HearItself(ownerTimeout time.Duration, now time.Time) {
	if c.Deaf(ownerTimeout, now) {
		c.DeafUntil = now
	}
	c.HeardItself = now
}

// Deaf reports whether the coordinator may not be hearing owners who have that timeout.
func (c *Cluster) Deaf(ownerTimeout time.Duration, now time.Time) bool {
	return deaf(now.Sub(c.HeardItself), ownerTimeout)
}

// Isolated reports whether a coordinator with that lease must leave the lead to others.
func (c *Cluster) Isolated(lease time.Duration, now time.Time) bool {
	return cutOff(now.Sub(c.HeardItself), lease)
}

// An instanceCrew is the world's propagators, and the pathfinder of one partition.
type instanceCrew struct {
	cluster   func() *Cluster
	partition int
}

func (c instanceCrew) members(time.Time) []*membership.Heartbeat { return c.cluster().Members }

func (c instanceCrew) pathfinders(time.Time) []*membership.Heartbeat {
	if mine := c.cluster().Pathfinders[c.partition:][:1]; mine[0] != nil {
		return mine
	}
	return nil
}
