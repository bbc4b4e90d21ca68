package msg

// Blocks says what a gate or obstacle stops.
type Blocks string

// What a gate or obstacle can stop.
const (
	BlocksAll   Blocks = ""
	BlocksWalk  Blocks = "walk"  // a fence
	BlocksSight Blocks = "sight" // smoke
)

// A Lease says what ends a gate, obstacle or patch. With the zero Lease it stays until it is removed.
type Lease struct {
	// TTLMS removes it after that many milliseconds. In a listing it is the time that is left.
	TTLMS int64 `msgpack:"ttl_ms,omitempty" json:"ttl_ms,omitempty"`
	// Owned makes it the sender's, to leave with the sender's session as its agents do.
	Owned bool `msgpack:"owned,omitempty" json:"owned,omitempty"`
	// Claim lets the change replace or remove what another client owns.
	Claim bool `msgpack:"claim,omitempty" json:"claim,omitempty"`
}

// A Gate is an obstacle that opens and shuts.
type Gate struct {
	Name   string  `msgpack:"name" json:"name"`
	Min    Point   `msgpack:"min" json:"min"`
	Max    Point   `msgpack:"max" json:"max"`
	Shut   bool    `msgpack:"shut" json:"shut"`
	Yaw    float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	Round  bool    `msgpack:"round,omitempty" json:"round,omitempty"`
	Blocks Blocks  `msgpack:"blocks,omitempty" json:"blocks,omitempty"`
	Lease
}

// A GateChange opens or shuts a gate. With Min and Max it also adds it, or replaces its
// shape and Lease, which are as in an ObstacleChange.
type GateChange struct {
	Name string `msgpack:"name" json:"name"`
	Shut bool   `msgpack:"shut" json:"shut"`
	Min  *Point `msgpack:"min,omitempty" json:"min,omitempty"`
	Max  *Point `msgpack:"max,omitempty" json:"max,omitempty"`
	// Remove deletes a gate that was added at run time.
	Remove bool    `msgpack:"remove,omitempty" json:"remove,omitempty"`
	Yaw    float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	Round  bool    `msgpack:"round,omitempty" json:"round,omitempty"`
	Blocks Blocks  `msgpack:"blocks,omitempty" json:"blocks,omitempty"`
	Lease
}

// An Obstacle is a solid that was placed at run time.
type Obstacle struct {
	Name   string  `msgpack:"name" json:"name"`
	Min    Point   `msgpack:"min" json:"min"`
	Max    Point   `msgpack:"max" json:"max"`
	Yaw    float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	Round  bool    `msgpack:"round,omitempty" json:"round,omitempty"`
	Blocks Blocks  `msgpack:"blocks,omitempty" json:"blocks,omitempty"`
	Lease
}

// An ObstacleChange adds, replaces or removes an obstacle. Obstacles, gates and patches
// each have names of their own.
type ObstacleChange struct {
	Name string `msgpack:"name" json:"name"`
	// Min and Max are the corners of the box before it is turned.
	Min *Point `msgpack:"min,omitempty" json:"min,omitempty"`
	Max *Point `msgpack:"max,omitempty" json:"max,omitempty"`
	// Yaw turns the box about its middle, in degrees, as an agent's facing turns.
	Yaw float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	// Round makes it the upright cylinder inside the box.
	Round  bool   `msgpack:"round,omitempty" json:"round,omitempty"`
	Blocks Blocks `msgpack:"blocks,omitempty" json:"blocks,omitempty"`
	Lease
	Remove bool `msgpack:"remove,omitempty" json:"remove,omitempty"`
}

// A Patch describes a piece of navmesh or of geometry that was placed at run time.
type Patch struct {
	Name string `msgpack:"name" json:"name"`
	// Min and Max, turned by Yaw about their middle, bound the ground that it replaces, or its geometry.
	Min Point   `msgpack:"min" json:"min"`
	Max Point   `msgpack:"max" json:"max"`
	Yaw float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	// Triangles is their number in a geometry patch, and 0 in a navmesh patch.
	Triangles int `msgpack:"triangles,omitempty" json:"triangles,omitempty"`
	// Bytes is what it counts towards MaxTotalPatchBytes.
	Bytes int `msgpack:"bytes" json:"bytes"`
	Lease
}

// A PatchChange adds, replaces or removes a piece of navmesh, which takes the place of the
// ground within its bounds, or of geometry, which is baked into the ground.
// All its points are turned by Yaw about the origin, and then moved by At.
type PatchChange struct {
	Name string `msgpack:"name" json:"name"`
	// Vertices has three numbers for each vertex, in the level's own axes and unit.
	Vertices []float64 `msgpack:"vertices,omitempty" json:"vertices,omitempty"`
	// Polygons has each polygon's corners, as indexes of vertices from 0, in either winding.
	// With none, the patch is a hole.
	Polygons [][]uint32 `msgpack:"polygons,omitempty" json:"polygons,omitempty"`
	// Triangles makes it a geometry patch, which needs a baked level. It has three indexes of vertices
	// for each, in either winding. Polygons, Detail, Links, Min and Max must then be unset.
	Triangles []uint32 `msgpack:"triangles,omitempty" json:"triangles,omitempty"`
	// Areas names one of the level's areas for each polygon or triangle, or one for them all. With none,
	// they have the level's commonest.
	Areas []string `msgpack:"areas,omitempty" json:"areas,omitempty"`
	// Detail, if set, has for each polygon the triangles of its true ground: three indexes
	// of vertices for each, or none where the polygon is the ground.
	Detail [][]uint32  `msgpack:"detail,omitempty" json:"detail,omitempty"`
	Links  []PatchLink `msgpack:"links,omitempty" json:"links,omitempty"`
	// Min and Max are the bounds. Nil means the box round the polygons.
	Min *Point  `msgpack:"min,omitempty" json:"min,omitempty"`
	Max *Point  `msgpack:"max,omitempty" json:"max,omitempty"`
	Yaw float64 `msgpack:"yaw,omitempty" json:"yaw,omitempty"`
	At  Point   `msgpack:"at" json:"at"`
	Lease
	Remove bool `msgpack:"remove,omitempty" json:"remove,omitempty"`
}

// A PatchLink is a link that comes and goes with its patch.
type PatchLink struct {
	From Point `msgpack:"from" json:"from"`
	To   Point `msgpack:"to" json:"to"`
	// Kind is drop, climb, leap or custom. Empty means custom.
	Kind   string `msgpack:"kind,omitempty" json:"kind,omitempty"`
	TwoWay bool   `msgpack:"two_way,omitempty" json:"two_way,omitempty"`
	// Cost is the whole cost of crossing. Zero means the link's length.
	Cost float64 `msgpack:"cost,omitempty" json:"cost,omitempty"`
}

// A ListQuery asks for one page of a world's obstacles or patches.
type ListQuery struct {
	Fresh
	// Prefix keeps only those whose names start with it.
	Prefix string `msgpack:"prefix,omitempty" json:"prefix,omitempty"`
	// Cursor is 0 for the first page, and then the previous answer's Next.
	Cursor int `msgpack:"cursor,omitempty" json:"cursor,omitempty"`
}

// A ListAnswer is one page of obstacles or patches, in no useful order. One that stays in
// the world while the pages are read is on exactly one of them.
type ListAnswer[T Obstacle | Patch] struct {
	Stamp
	Items []T `msgpack:"items" json:"items"`
	// Next is the cursor of the next page, or 0 after the last.
	Next int `msgpack:"next" json:"next"`
}
