package msg

// MaxPatrolPoints is the most points in one patrol.
const MaxPatrolPoints = 256

// An OrderKind says what a mover is to do.
type OrderKind uint8

// The kinds of order. Their numbers are those on the wire.
const (
	OrderGo      OrderKind = iota // walk to To
	OrderFollow                   // keep within Within of the agent Target
	OrderPatrol                   // walk to each of Points in turn, and then begin again
	OrderStop                     // come to rest, and still make way for others
	OrderRelease                  // stop being a mover: only the game's updates move it
)

var orderKindNames = []string{"go", "follow", "patrol", "stop", "release"}

func (k OrderKind) String() string { return nameOf(orderKindNames, k) }

// MarshalText gives the kind's name.
func (k OrderKind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// An Order makes an agent a mover, which Kehai walks. It replaces the agent's last order, and stays
// through updates, claims and changes of leader. Giving a mover the order that it has restarts nothing.
type Order struct {
	ID   AgentID   `json:"id"`
	Kind OrderKind `json:"kind"`
	// To is the goal of OrderGo, Target that of OrderFollow, and Points those of OrderPatrol.
	// Points are kept to a thousandth of the level's unit.
	To     Point   `json:"to,omitzero"`
	Target AgentID `json:"target,omitempty"`
	Points []Point `json:"points,omitempty"`
	// Within is how near its goal the mover stops. Zero means as near as it can get.
	Within float64 `json:"within,omitempty"`
	// Route names a route of the world file. Empty means the shortest way.
	Route string `json:"route,omitempty"`
	// Speed, in the level's unit a second, and Radius replace those of the body of the agent's
	// profile, unless they are zero. Like Within, they travel as float32.
	Speed  float64 `json:"speed,omitempty"`
	Radius float64 `json:"radius,omitempty"`
	// Tag is the game's own. Events carry it, so that those of an earlier order can be told apart.
	Tag uint32 `json:"tag,omitempty"`
}

func nameOf[T ~uint8](names []string, value T) string {
	if int(value) < len(names) {
		return names[value]
	}
	return "unknown"
}
