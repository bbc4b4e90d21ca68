package msg

// Limits on a PathQuery. One past them is refused with CodeLimit.
const (
	MaxGoals      = 32      // To and Or together
	MaxWaypoints  = 4096    // in Along
	MaxPathBudget = 1 << 22 // the default Budget too
)

// A PathQuery asks for the cheapest way between two points. At most one of
// Avoid and Route is set.
type PathQuery struct {
	Fresh
	Asker
	// From is the start. Nil means where the asking agent stands.
	From *Point `msgpack:"from,omitempty" json:"from,omitempty"`
	To   Point  `msgpack:"to" json:"to"`
	// Avoid is a formula: the path pays max(0.1, 1 + Avoid) for each unit of length.
	Avoid string `msgpack:"avoid,omitempty" json:"avoid,omitempty"`
	// Route names a route of the world file.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
	// Budget is the most nodes that a search may expand. Zero means the default.
	// A route's own paths take no search, and so no budget.
	Budget int `msgpack:"budget,omitempty" json:"budget,omitempty"`
	// Or lists other goals. The path leads to whichever is cheapest to reach.
	Or []Point `msgpack:"or,omitempty" json:"or,omitempty"`
	// Within ends the path where it first comes this close to its goal, in a straight line.
	Within float64 `msgpack:"within,omitempty" json:"within,omitempty"`
	// Sight makes a path with Within go on until it also sees the goal, as visible() judges.
	// If it finds no such point, it is partial.
	Sight bool `msgpack:"sight,omitempty" json:"sight,omitempty"`
	// Ground adds waypoints so that the path follows the ground's height.
	Ground bool `msgpack:"ground,omitempty" json:"ground,omitempty"`
	// Links limits the path to these kinds of link, or to "none". Empty means
	// all that its route allows.
	Links []string `msgpack:"links,omitempty" json:"links,omitempty"`
	// OnLink says that the asker is in mid-jump, on this link of an earlier
	// answer. The path then goes on from the landing. If the level has no such
	// link, the query is refused with CodeInvalid.
	OnLink *PathLink `msgpack:"on_link,omitempty" json:"on_link,omitempty"`
	// Costs asks for the cost of each segment.
	Costs bool `msgpack:"costs,omitempty" json:"costs,omitempty"`
	// Along asks what an earlier path costs now, instead of for a new one. From
	// and the goals are then not read. The answer has Costs, and is partial if
	// the path can no longer be followed.
	Along *Waypoints `msgpack:"along,omitempty" json:"along,omitempty"`
}

// Waypoints are the points and links of a PathAnswer, or of its last part.
type Waypoints struct {
	Points []Point    `msgpack:"points" json:"points"`
	Links  []PathLink `msgpack:"links,omitempty" json:"links,omitempty"`
}

// A PathStatus says how far a path gets.
type PathStatus string

// The statuses.
const (
	PathComplete   PathStatus = "complete"    // it reaches the goal
	PathPartial    PathStatus = "partial"     // the goal is unreachable; it ends at the closest reachable point
	PathOverBudget PathStatus = "over_budget" // the search was stopped; the goal may be reachable
	PathOffMesh    PathStatus = "off_mesh"    // the start or the goal doesn't snap; there are no points
)

// A PathLink marks the segment from Points[Segment] to the next point as a link.
// Pass it on whole: its ends name the link even after the level is replaced.
type PathLink struct {
	Segment int    `msgpack:"segment" json:"segment"`
	Kind    string `msgpack:"kind" json:"kind"`
	// ID is the link's place in the level file's list, or NoLinkID.
	ID int `msgpack:"id" json:"id"`
	// Back says that a two-way link is crossed from its end to its start.
	Back bool `msgpack:"back,omitempty" json:"back,omitempty"`
	// From and To are the take-off and the landing. In a query, both zero means not given.
	From Point `msgpack:"from" json:"from"`
	To   Point `msgpack:"to" json:"to"`
}

// A PathAnswer answers a PathQuery.
type PathAnswer struct {
	Stamp
	Status   PathStatus `msgpack:"status" json:"status"`
	Points   []Point    `msgpack:"points" json:"points"`
	Links    []PathLink `msgpack:"links" json:"links"`
	Length   float64    `msgpack:"length" json:"length"`
	Cost     float64    `msgpack:"cost" json:"cost"`
	Exposure float64    `msgpack:"exposure" json:"exposure"`
	// Goal is 0 if the path leads to or towards To, and i+1 for Or[i].
	Goal int `msgpack:"goal,omitempty" json:"goal,omitempty"`
	// Costs has each segment's cost, if the query asked for them.
	Costs []float64 `msgpack:"costs,omitempty" json:"costs,omitempty"`
	// Metre is a metre in the level's unit.
	Metre float64 `msgpack:"metre,omitempty" json:"metre,omitempty"`
	// Micros is one thread's time on this query, the route's weights being ready.
	Micros float64 `msgpack:"micros" json:"micros"`
}
