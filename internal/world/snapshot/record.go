package snapshot

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A State says what a slot of the agent table holds.
type State uint8

// The states.
const (
	Free      State = iota
	Owned           // an agent that belongs to its Writer
	Ownerless       // an agent with no owner
	Tombstone       // a removed agent, kept for a while to stop a late update from bringing it back
)

// Live reports whether the slot holds an agent.
func (s State) Live() bool { return s == Owned || s == Ownerless }

// A Record is one slot of the agent table.
type Record struct {
	influence.Pose
	Seq uint64 // of the Writer's update that made this record
	Traits
}

// Traits is the part of a Record that a move leaves alone.
type Traits struct {
	ID     msg.AgentID
	Writer uint64   // a hash of the name of the client that wrote last
	Since  msg.Tick // the generation: the first tick that could hold Writer's taking over
	// Expires is the world time in milliseconds at which an agent leaves (0 for
	// never), or the tick after which a removal is forgotten.
	Expires  int64
	Strength int32 // in steps of 1/influence.StrengthOne
	Faction  uint8 // an index into the config of the same tick, as is Profile
	Profile  uint8
	State    State
}

// Place returns the part of the record that the index by place keeps.
func (r *Record) Place() Place { return Place{r.Pose, r.ID, r.Strength, r.Faction, r.Profile} }
