package msg

import "encoding/binary"

// An Op says what an Update does.
type Op string

// The operations.
const (
	// OpPing is answered at once with the last committed tick. With a session
	// it also keeps the owner alive.
	OpPing Op = "ping"
	// OpHello starts the owner's session, or returns the one that it has.
	OpHello Op = "hello"
	// OpBye ends the session and removes all that the owner has.
	OpBye Op = "bye"
	// OpUpsert adds or replaces agents, which then belong to the owner.
	OpUpsert Op = "upsert"
	// OpClaim is OpUpsert that also takes agents from other owners.
	OpClaim Op = "claim"
	// OpPut adds or replaces agents that have no owner and stay. It needs no session.
	OpPut Op = "put"
	// OpRemove removes the sender's own or ownerless agents. It needs no session.
	OpRemove Op = "remove"
	// OpGates changes gates. Like the next three, it needs a session only if a row is Owned.
	OpGates Op = "gates"
	// OpShapedGates is OpGates for rows with a Yaw, Round, Blocks or Lease. A server from
	// before those keys refuses it, where it would ignore them in OpGates.
	OpShapedGates Op = "shaped_gates"
	// OpObstacles changes obstacles.
	OpObstacles Op = "obstacles"
	// OpPatches changes patches.
	OpPatches Op = "patches"
	// OpOrders gives orders to the sender's own or ownerless agents. It needs no session.
	OpOrders Op = "orders"
)

// An Update changes a world. Repeating one is harmless, and a late one never
// undoes a newer one: one sender's changes are ordered by Seq, and a change of
// sender counts only if Tick is no older than the previous change of sender.
//
// The rows travel as packed little-endian columns.
type Update struct {
	V  int `msgpack:"v"`
	Op Op  `msgpack:"op"`
	// Owner names the sender. It is chosen at random for each run of a client.
	Owner string `msgpack:"owner"`
	// Session is what OpHello returned.
	Session uint64 `msgpack:"session,omitempty"`
	// Seq starts at 1 and rises with each new Update. A retry keeps Seq and Tick.
	Seq uint64 `msgpack:"seq,omitempty"`
	// Tick is the newest tick that the sender knew of when it made the Update.
	Tick Tick `msgpack:"tick,omitempty"`
	// TellHeld asks for a reply whose Error is Held if the Update misses its tick. The real reply follows that one.
	TellHeld bool `msgpack:"tell_held,omitempty"`

	IDs []byte `msgpack:"ids,omitempty"` // uint64
	Pos []byte `msgpack:"pos,omitempty"` // 3 float32 or 3 float64, told apart by the length
	// Faction and Profile hold a uint8 index into Factions and Profiles. Left
	// out, every row has the first name.
	Factions []string `msgpack:"factions,omitempty"`
	Faction  []byte   `msgpack:"faction,omitempty"`
	Profiles []string `msgpack:"profiles,omitempty"`
	Profile  []byte   `msgpack:"profile,omitempty"`
	Strength []byte   `msgpack:"strength,omitempty"` // float32; left out, 1
	Facing   []byte   `msgpack:"facing,omitempty"`   // float32 degrees; left out, 0
	TTL      []byte   `msgpack:"ttl_ms,omitempty"`   // uint32 milliseconds; 0 or left out, none

	// The columns of orders, whose Pos is the goal of OrderGo. Each may be left out, and is then all 0.
	Kind    []byte    `msgpack:"kind,omitempty"`   // uint8 OrderKind
	Target  []byte    `msgpack:"target,omitempty"` // uint64: the agent to follow, or an index into Patrols
	Patrols [][]Point `msgpack:"patrols,omitempty"`
	Routes  []string  `msgpack:"routes,omitempty"` // "" is no route
	Route   []byte    `msgpack:"route,omitempty"`  // uint8 index into Routes
	Within  []byte    `msgpack:"within,omitempty"` // float32
	Speed   []byte    `msgpack:"speed,omitempty"`  // float32
	Radius  []byte    `msgpack:"radius,omitempty"` // float32
	Tag     []byte    `msgpack:"tag,omitempty"`    // uint32

	Gates     []GateChange     `msgpack:"gates,omitempty"`
	Obstacles []ObstacleChange `msgpack:"obstacles,omitempty"`
	Patches   []PatchChange    `msgpack:"patches,omitempty"`
}

// Len returns the number of agent rows.
func (u *Update) Len() int { return len(u.IDs) / 8 }

// ID returns the agent of row i.
func (u *Update) ID(i int) AgentID { return AgentID(binary.LittleEndian.Uint64(u.IDs[8*i:])) }

// sizeHint lets Encode allocate once.
func (u Update) sizeHint() int {
	columns := len(u.IDs) + len(u.Pos) + len(u.Faction) + len(u.Profile) + len(u.Strength) + len(u.Facing) + len(u.TTL)
	columns += len(u.Kind) + len(u.Target) + len(u.Route) + len(u.Within) + len(u.Speed) + len(u.Radius) + len(u.Tag)
	return 256 + columns + (MaxNameBytes+2)*(len(u.Factions)+len(u.Profiles))
}

// An UpdateReply answers an Update. Unless Error is set or the operation is
// OpPing or OpHello, it is sent once Tick, which holds the change, is committed.
type UpdateReply struct {
	V    int  `msgpack:"v"`
	Tick Tick `msgpack:"tick"`
	// Lineage changes when acknowledged changes may have been lost.
	Lineage string `msgpack:"lineage,omitempty"`
	// Session and OwnerTimeoutMS answer OpHello. An owner that is silent for
	// that long loses its agents.
	Session        uint64 `msgpack:"session,omitempty"`
	OwnerTimeoutMS int64  `msgpack:"owner_timeout_ms,omitempty"`
	// Error refuses the whole Update.
	Error    *Error     `msgpack:"error,omitempty"`
	Refused  []RowGroup `msgpack:"refused,omitempty"`
	Warnings []RowGroup `msgpack:"warnings,omitempty"`
	// Inside has the uint64 ids of up to MaxInside agents that stand in the Update's solids.
	Inside []byte `msgpack:"inside,omitempty"`
}

// A RowGroup lists the rows of an Update that share one cause.
type RowGroup struct {
	Code    Code   `msgpack:"code"`
	Message string `msgpack:"message"`
	Rows    []byte `msgpack:"rows"` // uint32 row indexes
}
