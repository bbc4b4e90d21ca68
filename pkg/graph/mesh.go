package graph

// A Mesh is what a level is built from. It is in mesh axes, and faces may have either winding.
type Mesh struct {
	Polygons []Polygon
	Areas    []string // names by AreaID; an area in use with no name is called "area" and its number
	Links    []Link
	Geometry [][3]Vec // collision triangles; optional

	AreaDefaults []AreaDefaults // by AreaID; an area past its end is a PlainArea
	LinkReach    []LinkReach    // of each of Links; one past its end has the level's default reach
	// RegionMargin is the widest gap, in space, that is bridged between faces of different regions.
	RegionMargin float64

	Up          Axis    // of the level's own coordinates
	Metre       float64 // units in a metre; 0 means 1
	Climb       float64 // the highest step between edges that join; 0 means half a metre
	AgentRadius float64 // the margin that the navmesh was eroded by; 0 if unknown
	AgentHeight float64 // the headroom that the navmesh was baked for; 0 if unknown
}

// A Polygon is one face of a navmesh. It may be concave, and may touch or cross itself.
type Polygon struct {
	Corners []Vec
	Area    AreaID
	Detail  [][3]Vec // the true ground, where it is not the face itself; optional
	Region  int      // see Mesh.RegionMargin; 0 takes no part in that
}

// A LinkReach says how far from the mesh the engine lets a link's ends be.
type LinkReach struct {
	// Radius is in plan, or in space if Sphere is set.
	Radius float64
	// Height is how far an end may be above a polygon's highest point or below its lowest.
	Height float64
	Sphere bool
}

// Options adjust [Build]. The zero value gives the defaults.
type Options struct {
	// Spacing is the size of the grid that polygons are cut on, in the level's unit. 0 means 4 m.
	Spacing float64
	// JoinWithin is the widest gap, in plan, that is bridged between any two faces.
	JoinWithin float64
	// Warn, if set, is told what was dropped or mended, once for each kind of fault.
	Warn func(string)
	// Progress, if set, is called now and then with how much of a stage is done.
	Progress func(stage string, done, total int)
}
