package msg

// A MoverState says what a mover is doing.
type MoverState uint8

// The states. Their numbers are those on the wire.
const (
	MoverStopped  MoverState = iota // it was told to stop, or its target is gone
	MoverWaiting                    // it has no path yet
	MoverWalking                    // it is on its way, or waits its turn
	MoverOnLink                     // it is crossing a link
	MoverArrived                    // it is at its goal, or near enough to its target
	MoverBlocked                    // it cannot get on, and keeps trying
	MoverReleased                   // it is a mover no more
)

var moverStateNames = []string{"stopped", "waiting", "walking", "on_link", "arrived", "blocked", "released"}

func (s MoverState) String() string { return nameOf(moverStateNames, s) }

// MarshalText gives the state's name.
func (s MoverState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// A Mover is one row of a Frame.
type Mover struct {
	ID AgentID `json:"id"`
	At Point   `json:"at"`
	// Velocity is in the level's unit a second, and Facing in degrees, as an Agent's.
	Velocity [3]float32 `json:"velocity"`
	Facing   float32    `json:"facing"`
	State    MoverState `json:"state"`
}

// A MoveKind says what happened to a mover.
type MoveKind uint8

// The kinds of MoveEvent. Their numbers are those on the wire.
const (
	MoveArrived    MoveKind = iota // at its goal, near its target, or at a point of its patrol
	MoveBlocked                    // it cannot get on, for the Cause; it keeps trying
	MoveLinkBegun                  // it took off At, and lands at To after Seconds
	MoveLinkEnded                  // it landed, or was moved by force in mid-flight
	MoveTargetLost                 // the agent that it followed is gone, and it stops
)

var moveKindNames = []string{"arrived", "blocked", "link_begun", "link_ended", "target_lost"}

func (k MoveKind) String() string { return nameOf(moveKindNames, k) }

// MarshalText gives the kind's name.
func (k MoveKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// A MoveCause is the detail of a MoveEvent: why a mover is blocked, or the kind of its link.
type MoveCause uint8

// The causes. Their numbers are those on the wire.
const (
	CauseNone    MoveCause = iota
	CauseNoPath            // the goal cannot be reached; the mover has gone as near as it can
	CauseCrowd             // other bodies are in the way
	CauseOffMesh           // the mover or its goal does not snap
	CauseRoute             // its route is no longer in the world file, or cannot be read for it
	CauseDrop
	CauseClimb
	CauseLeap
	CauseCustom
)

var moveCauseNames = []string{"", "no_path", "crowd", "off_mesh", "route", "drop", "climb", "leap", "custom"}

func (c MoveCause) String() string { return nameOf(moveCauseNames, c) }

// MarshalText gives the cause's name.
func (c MoveCause) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// A MoveEvent is something that happened to a mover.
type MoveEvent struct {
	Kind  MoveKind  `json:"kind"`
	Cause MoveCause `json:"cause,omitempty"`
	Tick  Tick      `json:"tick"`
	Agent AgentID   `json:"agent"`
	// Tag is that of the mover's order.
	Tag uint32 `json:"tag,omitempty"`
	// At is where the mover was. To and Seconds belong to MoveLinkBegun.
	At      Point   `json:"at"`
	To      Point   `json:"to,omitzero"`
	Seconds float32 `json:"seconds,omitempty"`
}

// A View says which movers a Frame is about. The zero View is the caller's own that have changed: those
// whose agents it owns, and the ownerless that it ordered last.
type View struct {
	// Everyone takes in other clients' movers too.
	Everyone bool `msgpack:"everyone,omitempty" json:"everyone,omitempty"`
	// All lists the movers that have not changed, too.
	All bool `msgpack:"all,omitempty" json:"all,omitempty"`
	// Min and Max keep to the movers and events in a box. All are then listed, so one that is missing has left.
	Min *Point `msgpack:"min,omitempty" json:"min,omitempty"`
	Max *Point `msgpack:"max,omitempty" json:"max,omitempty"`
}

// A Bookmark says how far a reader of frames has got. The zero Bookmark is before the first.
type Bookmark struct {
	Lineage string `msgpack:"lineage,omitempty" json:"lineage,omitempty"`
	Tick    Tick   `msgpack:"tick,omitempty" json:"tick"`
	// Event is how many events the world had had by then.
	Event uint64 `msgpack:"event,omitempty" json:"event"`
}

// A Frame is the movers of one whole tick, and what has happened to them since the frame before.
// Pass the same Frame to each call: it keeps the reader's place, and its memory is used again.
type Frame struct {
	Bookmark
	AgeMS float64 `json:"age_ms"`
	// Movers has those that have moved, turned or changed state since the frame before.
	Movers []Mover `json:"movers"`
	// Events are in the order in which they happened. Each comes once.
	Events []MoveEvent `json:"events"`
	// Missed says that events since the frame before are lost: the reader fell too far behind, or the
	// lineage changed. Movers then has all of the View, with their states.
	Missed bool `json:"missed,omitempty"`
}

// A FrameQuery asks for a Frame.
type FrameQuery struct {
	Fresh
	View
}

// A FramePageQuery asks for as much of a Frame as fits one message.
type FramePageQuery struct {
	FrameQuery
	// Owner is the asker's name, as in its updates.
	Owner string `msgpack:"owner,omitempty"`
	// Since is the Bookmark of the frame before, the same for each page.
	Since Bookmark `msgpack:"since"`
	// Page is nil for the first page, and then the previous answer's Next.
	Page *FrameCursor `msgpack:"page,omitempty"`
	// MaxBytes bounds the page's columns and events. Zero means no limit but that of a message.
	MaxBytes int `msgpack:"max_bytes,omitempty"`
}

// A FrameCursor says where the next page of a frame begins.
type FrameCursor struct {
	Tick  Tick   `msgpack:"tick"`
	Slot  int    `msgpack:"slot"`
	Event uint64 `msgpack:"event"`
}

// A FramePage answers a FramePageQuery, in packed little-endian columns.
type FramePage struct {
	Stamp
	// Bookmark is that of the whole frame.
	Bookmark Bookmark `msgpack:"bookmark"`
	Missed   bool     `msgpack:"missed,omitempty"`

	IDs      []byte `msgpack:"ids,omitempty"`      // uint64
	Pos      []byte `msgpack:"pos,omitempty"`      // 3 float32 or 3 float64, told apart by the length
	Velocity []byte `msgpack:"velocity,omitempty"` // 3 float32
	Facing   []byte `msgpack:"facing,omitempty"`   // float32 degrees
	State    []byte `msgpack:"state,omitempty"`    // uint8
	Events   []byte `msgpack:"events,omitempty"`

	// Next is nil on the last page. Only the pathfinder called Host is sure to have that tick still.
	Next *FrameCursor `msgpack:"next,omitempty"`
	Host string       `msgpack:"host,omitempty"`
}
