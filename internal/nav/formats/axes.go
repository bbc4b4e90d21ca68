package formats

import (
	"cmp"
	"fmt"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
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

// Frame returns the axis that is up, and the units in a metre, in a level read with o. The
// second is 0 if the file decides it.
func (o Options) Frame() (up graph.Axis, metre float64) {
	if o.Units == "" && o.Coords == "unreal" {
		o.Units = "cm"
	}
	return o.frame().up, unitsPerMetre[o.Units]
}

// frame has no toMesh if the file is in mesh axes already.
func (o Options) frame() frame {
	if o.Up == "z" {
		return zUp
	}
	return frames[o.Coords]
}

// convertAxes moves everything that was read into mesh axes, and records axis and unit.
func (r *reader) convertAxes() {
	m, f := &r.mesh, r.options.frame()
	up, metre := r.options.Frame()
	m.Up, m.Metre = up, cmp.Or(metre, m.Metre, 1)
	if f.toMesh == nil {
		return
	}
	move := func(points []graph.Vec) {
		for i, p := range points {
			points[i] = f.toMesh(p)
		}
	}
	move(r.tileCorners)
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

// FromMesh returns what undoes a value of Options.Coords, for writing a file of a level that has up.
func FromMesh(coords string, up graph.Axis) (func(graph.Vec) graph.Vec, error) {
	if err := (Options{Coords: coords}).Check(); err != nil {
		return nil, err
	}
	f := frames[coords]
	if f.up != up {
		return nil, fmt.Errorf("--coords %s is for a level with %s up, and this one has %s up", coords, f.up, up)
	}
	return f.toMesh, nil // each is its own inverse
}
