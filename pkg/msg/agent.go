package msg

import "time"

// An Agent is a source of influence.
type Agent struct {
	ID AgentID `msgpack:"id" json:"id"`
	// At is kept to a thousandth of the level's unit.
	At      Point  `msgpack:"at" json:"at"`
	Faction string `msgpack:"faction" json:"faction"`
	Profile string `msgpack:"profile" json:"profile"`
	// Strength is 0 to 1,000, kept in steps of 1/256. Nil means 1.
	Strength *float64 `msgpack:"strength,omitempty" json:"strength,omitempty"`
	// Facing is in degrees, kept to a hundredth: 0 is along +x and 90 along
	// the other ground axis.
	Facing float64 `msgpack:"facing,omitempty" json:"facing,omitempty"`
	// TTL removes the agent that long after this update. Zero means never.
	TTL time.Duration `msgpack:"-" json:"-"`
}

// An Ack is the outcome of a batch of changes.
type Ack struct {
	// Tick is a committed tick that holds every accepted row, or a newer change to it.
	Tick     Tick `json:"tick"`
	Accepted int  `json:"accepted"`
	Refused  int  `json:"refused"`
	// Errors has one entry for each refused row, in order.
	Errors []RowError `json:"errors"`
	// Warnings are about accepted rows: CodeOffMesh, CodeInside, or CodeUnknownName for a
	// removal that found nothing.
	Warnings []RowError `json:"warnings,omitempty"`
	// Inside lists, in order, the agents that stand in the batch's obstacles or shut gates.
	Inside []AgentID `json:"inside,omitempty"`
}

// Err returns why the first refused row was refused, as an *Error, or nil if none was.
func (a Ack) Err() error {
	if len(a.Errors) == 0 {
		return nil
	}
	return &Error{Code: a.Errors[0].Code, Message: a.Errors[0].Message}
}

// FirstError takes the results of a call that changes a world, and returns its error, or else
// that of its Ack. It is for callers to whom any refusal is a failure:
//
//	err := msg.FirstError(world.SetGates(ctx, changes))
func FirstError(ack Ack, err error) error {
	if err != nil {
		return err
	}
	return ack.Err()
}

// A RowError is about one row of a batch.
type RowError struct {
	Row     int    `json:"row"` // the index in the batch, from 0
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// A Restore tells how a client sent its agents again.
type Restore struct {
	// Instance is the id of the instance that they are in, or "" for the world itself.
	Instance string `json:"instance,omitempty"`
	// WorldLost says that the world went on without its newest copy. Some or all ownerless
	// agents, obstacles and patches, and changes to gates, may be gone, and the client does not restore those.
	// If it is false, the cluster had only ended this client's session.
	WorldLost bool `json:"world_lost"`
	// Tick is a committed tick that holds the restored agents.
	Tick Tick `json:"tick"`
	// Restored counts the agents that are back.
	Restored int `json:"restored"`
	// Dropped lists those that were refused, most likely because another
	// client has them now. This client has forgotten them.
	Dropped []AgentID `json:"dropped"`
	// RestoredOrders counts the movers that have the last order that this client gave them again, and go on from
	// where its frames last had them. DroppedOrders lists the agents whose orders were refused, as when a target is gone.
	RestoredOrders int       `json:"restored_orders"`
	DroppedOrders  []AgentID `json:"dropped_orders"`
	// RestoredGround counts the owned gates, obstacles and patches that are back, and
	// DroppedGround names those that were refused.
	RestoredGround int      `json:"restored_ground"`
	DroppedGround  []string `json:"dropped_ground"`
}
