package importer

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// BakeOptions adjust a bake. A nil field keeps its default, which depends on the level's unit.
type BakeOptions struct {
	// Options are as for an import. AgentRadius is the radius to bake for. Geometry, if it is given, is
	// kept in place of what was baked, and then the level cannot take geometry patches.
	Options
	// These are the fields of [bake.Settings].
	AgentHeight, AgentClimb, Slope, Voxel, MinIsland *float64
	// Min and Max bound the ground, in the level's own axes.
	Min, Max *[3]float64
	// Seeds, in the level's own axes, leave only the ground that can be reached from one of them.
	Seeds [][3]float64
	// Previous is the [bake.TilesAttachment] of an earlier bake, or nil.
	Previous []byte
}

// A Baked is a level, and how many of its tiles there are and were taken from the earlier bake.
type Baked struct {
	Level         *graph.Level
	Tiles, Reused int
}

// Bake reads the geometry at path and bakes its level.
func Bake(path string, o BakeOptions) (Baked, error) {
	if err := cmp.Or(o.prepare(), o.fileOptions().Check()); err != nil {
		return Baked{}, err
	}
	up, metre := o.fileOptions().Frame()
	if err := o.settings(up, cmp.Or(metre, 1)).Check(); err != nil {
		return Baked{}, err
	}
	if IsLevel(path) {
		return Baked{}, fmt.Errorf("%s: this is a level already; bake its geometry, as OBJ or glTF", path)
	}
	o.Progress("reading the geometry", 0, 0)
	scene, err := formats.ReadScene(path, o.fileOptions())
	if err != nil {
		return Baked{}, err
	}
	baked, err := BakeScene(scene, o)
	if err != nil {
		return Baked{}, fmt.Errorf("%s: %w", path, err)
	}
	return baked, nil
}

// BakeScene bakes geometry that has been read. It ignores the options that say how to read a file.
func BakeScene(scene *formats.Scene, o BakeOptions) (Baked, error) {
	if err := cmp.Or(o.prepare(), checkAreaNames(scene.Names)); err != nil {
		return Baked{}, err
	}
	settings := o.settings(scene.Up, scene.Metre)
	in := &bake.Input{Triangles: scene.Triangles, Areas: scene.Areas, Names: scene.Names, Previous: o.Previous, Progress: o.Progress}
	for _, seed := range o.Seeds {
		in.Seeds = append(in.Seeds, scene.Up.In(seed))
	}
	if o.Links != nil { // the agent that jumps is the one that walks
		o.Links, o.AgentRadius = new(*o.Links), &settings.Radius
		o.Links.AgentHeight = &settings.Height
	}
	o.warnOfAxis(scene)
	result, err := bake.Bake(in, settings)
	if err != nil {
		return Baked{}, err
	}
	level, err := o.build(result, scene.Up)
	if err == nil && len(in.Seeds) > 0 {
		level, err = o.keepReachable(result, level, in.Seeds)
	}
	if err != nil {
		return Baked{}, err
	}
	if o.Geometry == "" {
		level = result.Attach(level)
	}
	o.Progress("ordering for routes", 0, 0)
	return Baked{route.Prepare(level), result.Tiles, result.Reused}, nil
}

func (o *BakeOptions) settings(up graph.Axis, metre float64) bake.Settings {
	s := bake.Defaults(metre)
	s.Spacing = cmp.Or(o.Spacing, s.Spacing)
	s.Radius, s.Height = *cmp.Or(o.AgentRadius, &s.Radius), *cmp.Or(o.AgentHeight, &s.Height)
	// A small agent that is given no climb keeps the default's proportions.
	s.Climb = *cmp.Or(o.AgentClimb, new(min(s.Climb, 0.45*s.Height)))
	s.Slope, s.Voxel, s.MinIsland = *cmp.Or(o.Slope, &s.Slope), *cmp.Or(o.Voxel, &s.Voxel), *cmp.Or(o.MinIsland, &s.MinIsland)
	if o.Min != nil {
		s.Bounds.Min = up.In(*o.Min)
	}
	if o.Max != nil {
		s.Bounds.Max = up.In(*o.Max)
	}
	return s
}

// warnOfAxis notices geometry that seems to lie on its side: one that is low along the other axis, and
// mostly faces along it.
func (o *BakeOptions) warnOfAxis(scene *formats.Scene) {
	var facing geom.Vec
	box := geom.EmptyBox
	for i := range scene.Triangles {
		n := geom.Normal(scene.Triangles[i][:])
		facing = facing.Add(geom.Vec{X: math.Abs(n.X), Y: math.Abs(n.Y), Z: math.Abs(n.Z)})
		box.Include(scene.Triangles[i][0])
	}
	if size := box.Max.Sub(box.Min); facing.Z > 1.5*max(facing.X, facing.Y) && 1.5*size.Z < min(size.X, size.Y) {
		other := graph.UpZ - scene.Up
		o.Warn(fmt.Sprintf("the geometry seems to lie on its side with %v up; if its floors face along %v, bake it with --up %v", scene.Up, other, other))
	}
}

// build makes a level, with its geometry and links, of the ground that has not been dropped.
func (o *BakeOptions) build(result *bake.Result, up graph.Axis) (*graph.Level, error) {
	mesh := result.Mesh()
	if mesh.Up = up; o.Geometry == "" {
		mesh.Geometry = result.Geometry()
	}
	// No warnings: the gaps in a baked mesh are walls.
	level, err := graph.Build(mesh, graph.Options{Spacing: o.Spacing, JoinWithin: o.JoinWithin, Progress: o.Progress})
	if err != nil {
		return nil, err
	}
	if level, err = o.withGeometry(level); err != nil {
		return nil, err
	}
	return o.withLinks(level)
}

// keepReachable builds the level again without the islands that no walk or link leads to from a seed.
func (o *BakeOptions) keepReachable(result *bake.Result, level *graph.Level, seeds []graph.Vec) (*graph.Level, error) {
	reached := make([]bool, level.NumCells())
	var queue []graph.CellID
	reach := func(c graph.CellID) {
		if c != graph.NoCell && !reached[c] {
			reached[c], queue = true, append(queue, c)
		}
	}
	for _, seed := range seeds {
		spot, onMesh := level.Snap(seed, level.DefaultReach())
		if !onMesh {
			return nil, fmt.Errorf("the seed at %v is off the ground; put it where the agent can stand, in the level's own axes and unit", level.Up().Out(seed))
		}
		reach(spot.Cell)
	}
	for i := 0; i < len(queue); i++ {
		for _, e := range level.Edges(queue[i]) {
			reach(e.Across)
		}
		for _, arc := range level.ArcsFrom(queue[i]) {
			reach(arc.To.Cell)
		}
	}
	isReached := func(p graph.Vec) bool {
		spot, onMesh := level.Snap(p, level.DefaultReach())
		return onMesh && reached[spot.Cell]
	}
	if result.KeepIslands(isReached) == 0 {
		return level, nil
	}
	// The added links are known to be good, and those from ground that goes go with it.
	again := *o
	again.AddLinks, again.Warn = "", func(string) {}
	again.placed = slices.DeleteFunc(slices.Clone(level.Links()), func(link graph.Link) bool { return link.Generated || !isReached(link.From) })
	return again.build(result, level.Up())
}
