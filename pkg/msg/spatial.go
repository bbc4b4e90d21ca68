package msg

// Limits on spatial queries.
const (
	MaxRandomPoints = 1 << 14 // points in one RandomAnswer
	MaxNearby       = 10_000  // agents in one NearbyAnswer
)

// A NearestQuery asks for the nearest point of the open ground.
type NearestQuery struct {
	Fresh
	At Point `msgpack:"at" json:"at"`
	// Within is how far to look. Zero means any distance.
	Within float64 `msgpack:"within,omitempty" json:"within,omitempty"`
	// Route keeps to that route's areas and layers, passes its gates, and leaves room for its body.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
}

// A NearestAnswer answers a NearestQuery.
type NearestAnswer struct {
	Stamp
	At       Point   `msgpack:"at" json:"at"`
	Distance float64 `msgpack:"distance" json:"distance"`
	Area     string  `msgpack:"area" json:"area"`
}

// A RayQuery asks whether a straight line is clear.
type RayQuery struct {
	Fresh
	From Point `msgpack:"from" json:"from"`
	To   Point `msgpack:"to" json:"to"`
	// Sight asks about the line through the air between the very points, and not about a walk along the ground.
	Sight bool `msgpack:"sight,omitempty" json:"sight,omitempty"`
	// Route is as in a NearestQuery. A line of sight takes none.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
}

// A RayAnswer answers a RayQuery.
type RayAnswer struct {
	Stamp
	Clear bool `msgpack:"clear" json:"clear"`
	// At is where the ray ends, clear or not.
	At Point `msgpack:"at" json:"at"`
	// Normal is that of what stopped the ray, of length 1 and on the caller's side. It is zero if the ray is clear.
	Normal Point `msgpack:"normal" json:"normal"`
}

// A SlideQuery asks where a body ends that is pushed from one point towards another, sliding along walls.
type SlideQuery struct {
	Fresh
	From Point `msgpack:"from" json:"from"`
	To   Point `msgpack:"to" json:"to"`
	// Route is as in a NearestQuery.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
}

// A SlideAnswer answers a SlideQuery.
type SlideAnswer struct {
	Stamp
	At Point `msgpack:"at" json:"at"`
}

// A RandomQuery asks for points of the open ground, even by area.
type RandomQuery struct {
	Fresh
	// At and Radius, if given, keep to the ground within that walking distance.
	At     *Point  `msgpack:"at,omitempty" json:"at,omitempty"`
	Radius float64 `msgpack:"radius,omitempty" json:"radius,omitempty"`
	// Seed names an endless list of points, of which the answer has Count (1 by default) after the first Skip.
	Seed  uint64 `msgpack:"seed,omitempty" json:"seed,omitempty"`
	Count int    `msgpack:"count,omitempty" json:"count,omitempty"`
	Skip  int    `msgpack:"skip,omitempty" json:"skip,omitempty"`
	// Route is as in a NearestQuery, and says which links a walk may take. With At, it must have no radius.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
}

// A RandomAnswer answers a RandomQuery.
type RandomAnswer struct {
	Stamp
	Points []Point `msgpack:"points" json:"points"`
}

// A NearbyQuery asks for the agents near a place, other than the asker.
type NearbyQuery struct {
	Fresh
	Asker
	// At is the place. Nil means where the asking agent stands.
	At     *Point  `msgpack:"at,omitempty" json:"at,omitempty"`
	Radius float64 `msgpack:"radius" json:"radius"`
	// Who is "all" (the default), "allies", "enemies" or a faction's name.
	Who string `msgpack:"who,omitempty" json:"who,omitempty"`
	// Walk measures distance on foot, and not in a straight line.
	Walk bool `msgpack:"walk,omitempty" json:"walk,omitempty"`
	// Visible keeps to those whom an eye over the place sees, as visible() does in a formula.
	Visible bool `msgpack:"visible,omitempty" json:"visible,omitempty"`
	// Cone, unless it is zero, keeps to that full angle in degrees about the facing of "me".
	Cone float64 `msgpack:"cone,omitempty" json:"cone,omitempty"`
	// Count is the most to list. Zero means MaxNearby.
	Count int `msgpack:"count,omitempty" json:"count,omitempty"`
	// Route says where a Walk may go. It must have no radius.
	Route string `msgpack:"route,omitempty" json:"route,omitempty"`
}

// A NearbyAnswer answers a NearbyQuery.
type NearbyAnswer struct {
	Stamp
	// Agents has the nearest first, and of equally near ones the lowest id.
	Agents []Neighbour `msgpack:"agents" json:"agents"`
	// More says that the count left some out.
	More bool `msgpack:"more,omitempty" json:"more"`
}

// A Neighbour is an agent in a NearbyAnswer.
type Neighbour struct {
	ID       AgentID `msgpack:"id" json:"id"`
	At       Point   `msgpack:"at" json:"at"`
	Distance float64 `msgpack:"distance" json:"distance"`
}
