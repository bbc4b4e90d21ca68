package msg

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
	Budget int `msgpack:"budget,omitempty" json:"budget,omitempty"`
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
type PathLink struct {
	Segment int    `msgpack:"segment" json:"segment"`
	Kind    string `msgpack:"kind" json:"kind"`
	ID      int    `msgpack:"id" json:"id"`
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
	// Micros is one thread's time on this query, the route's weights being ready.
	Micros float64 `msgpack:"micros" json:"micros"`
}
