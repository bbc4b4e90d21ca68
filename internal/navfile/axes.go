package navfile

import (
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/suggest"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A frame is a way of turning a file's points into mesh axes.
type frame struct {
	up     graph.Axis // of the coordinates that users then speak
	toMesh func(graph.Vec) graph.Vec
}

// frames holds the values of Options.Coords. Subtracting from 0 avoids a negative zero.
var frames = map[string]frame{
	// Unreal's (X, Y, Z) is Recast's (-x, -z, y).
	"unreal": {graph.UpZ, func(p graph.Vec) graph.Vec { return graph.Vec{X: 0 - p.X, Y: p.Y, Z: 0 - p.Z} }},
	// TrinityCore's (X, Y, Z) is Recast's (z, x, y).
	"trinity": {graph.UpZ, func(p graph.Vec) graph.Vec { return graph.Vec{X: p.Z, Y: p.Y, Z: p.X} }},
	// Many of Unity's exporters negate x, to make the file right-handed.
	"mirror-x": {graph.UpY, func(p graph.Vec) graph.Vec { return graph.Vec{X: 0 - p.X, Y: p.Y, Z: p.Z} }},
}

var zUp = frame{graph.UpZ, func(p graph.Vec) graph.Vec { return graph.UpZ.In([3]float64{p.X, p.Y, p.Z}) }}

// unitsPerMetre holds the values of Options.Units.
var unitsPerMetre = map[string]float64{"m": 1, "cm": 100}

// Check reports an option that has no meaning.
func (o Options) Check() error {
	if o.Up != "" && o.Up != "y" && o.Up != "z" {
		return fmt.Errorf("--up is y or z, not %q", o.Up)
	}
	if _, known := unitsPerMetre[o.Units]; o.Units != "" && !known {
		return fmt.Errorf("--units is m or cm, not %q", o.Units)
	}
	if _, known := frames[o.Coords]; o.Coords != "" && !known {
		return fmt.Errorf("--coords: %s", suggest.Unknown("value", o.Coords, []string{"unreal", "trinity", "mirror-x"}))
	}
	if o.Coords != "" && o.Up == "z" {
		return fmt.Errorf("--coords %s converts a Y-up file, so leave out --up z; a file that is in the game's coordinates already needs only --up z", o.Coords)
	}
	for inFile, name := range o.AreaNames {
		if inFile == "" || name == "" {
			return fmt.Errorf("--area-names takes pairs such as 0=ground,1=water, not %q", inFile+"="+name)
		}
	}
	return nil
}

// convertAxes moves everything that was read into mesh axes, and records axis and unit.
func (r *reader) convertAxes() {
	m := &r.mesh
	switch {
	case r.options.Units != "":
		m.Metre = unitsPerMetre[r.options.Units]
	case r.options.Coords == "unreal":
		m.Metre = unitsPerMetre["cm"]
	case m.Metre == 0:
		m.Metre = 1
	}
	f, convert := frames[r.options.Coords]
	if r.options.Up == "z" {
		f, convert = zUp, true
	}
	if !convert {
		return
	}
	m.Up = f.up
	move := func(points []graph.Vec) {
		for i, p := range points {
			points[i] = f.toMesh(p)
		}
	}
	for _, polygon := range m.Polygons {
		move(polygon.Corners)
		for i := range polygon.Detail {
			move(polygon.Detail[i][:])
		}
	}
	for i := range m.Geometry {
		move(m.Geometry[i][:])
	}
	for i, link := range m.Links {
		m.Links[i].From, m.Links[i].To = f.toMesh(link.From), f.toMesh(link.To)
	}
}

const (
	// A face is a wall if the upward part of its unit normal is below this: steeper than 80 degrees.
	wallNormal = 0.17
	// A navmesh may have this share of its surface in walls: bakers leave a few steep slivers.
	maxWallShare = 0.05
)

// checkSlopes refuses a mesh that lies on its side, or that has a level's walls in it.
func (r *reader) checkSlopes() error {
	var total, walls, wallsIfTurned, facingUp, facingSide float64
	for _, polygon := range r.mesh.Polygons {
		n := normal(polygon.Corners)
		size := n.Len()
		total += size
		facingUp += math.Abs(n.Y)
		facingSide += math.Abs(n.Z)
		if math.Abs(n.Y) < wallNormal*size {
			walls += size
		}
		if math.Abs(n.Z) < wallNormal*size {
			wallsIfTurned += size
		}
	}
	share := 100 * walls / total
	onItsSide := facingSide > facingUp && wallsIfTurned <= maxWallShare*total
	switch {
	case onItsSide && walls > maxWallShare*total:
		return fmt.Errorf("%w: %.0f%% of it is upright, and it would lie flat with the other axis up; %s", ErrNotWalkable, share, r.otherAxis())
	case r.options.SkipWalls:
		r.skipWalls()
	case walls > maxWallShare*total && !r.baked:
		return fmt.Errorf("%w: %.0f%% of it is walls, so this looks like level geometry and not a navmesh; "+
			"bake a navmesh from it, import that, and give this file as --geometry (or keep only its floors with --skip-walls)", ErrNotWalkable, share)
	case facingSide > 2*facingUp:
		r.warn("most of the mesh is steeper than 60 degrees; if it is not meant to be, %s", r.otherAxis())
	}
	return nil
}

func (r *reader) otherAxis() string {
	switch {
	case r.options.Up == "z":
		return "the file seems to be Y-up, so import it with --up y"
	case r.options.Coords != "":
		return "the file seems to be Z-up already, so import it with --up z instead of --coords"
	}
	return "the file seems to be Z-up, so import it with --up z"
}

func (r *reader) skipWalls() {
	before := len(r.mesh.Polygons)
	r.mesh.Polygons = slices.DeleteFunc(r.mesh.Polygons, func(p graph.Polygon) bool {
		n := normal(p.Corners)
		return math.Abs(n.Y) < wallNormal*n.Len()
	})
	if skipped := before - len(r.mesh.Polygons); skipped > 0 {
		r.warn("left out %d faces that are steeper than 80 degrees", skipped)
	}
}

// normal returns a face's normal, whose length is twice its area.
func normal(corners []graph.Vec) graph.Vec {
	var n graph.Vec
	for i := 2; i < len(corners); i++ {
		n = n.Add(corners[i-1].Sub(corners[0]).Cross(corners[i].Sub(corners[0])))
	}
	return n
}
