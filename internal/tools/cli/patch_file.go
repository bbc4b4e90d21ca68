package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// readPatch reads a navmesh or a level as a patch for the world that has a status.
func readPatch(path string, o formats.Options, world msg.Status) (msg.PatchChange, error) {
	mesh, bounds, err := readPiece(path, o, world)
	if err != nil {
		return msg.PatchChange{}, err
	}
	switch {
	case mesh.Up.String() != world.Up:
		err = fmt.Errorf("%s: it has %s up, and the world's level has %s up; import both with the same --up and --coords", path, mesh.Up, world.Up)
	case liesOnItsSide(mesh):
		err = fmt.Errorf("%s: with %s up, as in the world's level, its ground stands on edge; give the --coords that the level was imported with, "+
			"or export it with %[2]s up", path, world.Up)
	}
	// Ground that the file gives no area is plain ground, whatever the level calls that.
	if plain := slices.Index(mesh.Areas, formats.DefaultArea); plain >= 0 && !slices.Contains(world.Areas, formats.DefaultArea) {
		mesh.Areas[plain] = ""
	}
	for _, polygon := range mesh.Polygons {
		if area := mesh.Areas[polygon.Area]; err == nil && area != "" && !slices.Contains(world.Areas, area) {
			err = fmt.Errorf("%s: %s; give it one of the level's with --area-names", path, suggest.Unknown("area", area, world.Areas))
		}
	}
	patch := patchOf(mesh)
	if bounds != nil {
		// Rounding can leave a corner just outside its tile.
		for _, polygon := range mesh.Polygons {
			bounds.Merge(new(geom.BoxOf(polygon.Corners...)))
		}
		patch.Min, patch.Max = new(msg.Point(mesh.Up.Out(bounds.Min))), new(msg.Point(mesh.Up.Out(bounds.Max)))
	}
	return patch, err
}

// readPiece also returns the bounds that the file gives, if any.
func readPiece(path string, o formats.Options, world msg.Status) (*graph.Mesh, *graph.Box, error) {
	if !importer.IsLevel(path) {
		if o.Coords == "" {
			o.Up = world.Up
		}
		return formats.ReadPiece(path, o)
	}
	level, err := graph.Load(path)
	switch {
	case err != nil:
		return nil, nil, err
	case o.Coords != "":
		return nil, nil, fmt.Errorf("%s: this is a level already, so --coords cannot change it; leave that out", path)
	case level.Metre() != world.Metre:
		return nil, nil, fmt.Errorf("%s: it has %g units to the metre, and the world's level has %g; import both with the same --units", path, level.Metre(), world.Metre)
	}
	mesh := level.Mesh()
	for i, name := range mesh.Areas {
		mesh.Areas[i] = cmp.Or(o.AreaNames[name], name)
	}
	// The world generates links with its own level's settings.
	mesh.Links = slices.DeleteFunc(mesh.Links, func(link graph.Link) bool { return link.Generated })
	return mesh, nil, nil
}

// liesOnItsSide reports whether a mesh is steeper than ground can be, and would be flat with the other axis up.
func liesOnItsSide(mesh *graph.Mesh) bool {
	var flat, upright float64
	for _, polygon := range mesh.Polygons {
		normal := geom.Normal(polygon.Corners)
		flat, upright = flat+math.Abs(normal.Y), upright+math.Abs(normal.Z)
	}
	return upright > 2*flat
}

// readGeometryPatch reads collision geometry as a patch for the world that has a status. Most materials
// are only looks, so one that names none of the level's areas is plain ground.
func readGeometryPatch(path string, o formats.Options, world msg.Status) (p msg.PatchChange, err error) {
	if o.Coords == "" {
		o.Up = world.Up
	}
	scene, err := formats.ReadScene(path, o)
	switch {
	case err != nil:
		return p, err
	case scene.Up.String() != world.Up:
		return p, fmt.Errorf("%s: it has %s up, and the world's level has %s up; give the --coords that the level was baked with", path, scene.Up, world.Up)
	case 3*len(scene.Triangles) > msg.MaxPatchPoints:
		return p, fmt.Errorf("%s: it has %d triangles and the limit is %d; use its collision mesh, or split it", path, len(scene.Triangles), msg.MaxPatchPoints/3)
	}
	for _, name := range o.AreaNames {
		if slices.Contains(scene.Names, name) && !slices.Contains(world.Areas, name) {
			return p, fmt.Errorf("--area-names: %s", suggest.Unknown("area", name, world.Areas))
		}
	}
	plain := ""
	if slices.Contains(world.Areas, formats.DefaultArea) {
		plain = formats.DefaultArea
	}
	var unknown []string
	appendIndexes := vertexIndexer(&p, scene.Up)
	for i, triangle := range scene.Triangles {
		area := scene.Names[scene.Areas[i]]
		if !slices.Contains(world.Areas, area) {
			if area != formats.DefaultArea && !slices.Contains(unknown, area) {
				unknown = append(unknown, area)
			}
			area = plain
		}
		p.Triangles, p.Areas = appendIndexes(p.Triangles, triangle[:]), append(p.Areas, area)
	}
	if len(unknown) > 0 {
		o.Warn(fmt.Sprintf("%s: the level has no areas called %.40q, so those are plain ground; --area-names gives them others", path, unknown[:min(len(unknown), 8)]))
	}
	if one := slices.Compact(slices.Clone(p.Areas)); len(one) == 1 {
		p.Areas = one
	}
	return p, nil
}

// vertexIndexer returns a function that appends the indexes of points, and adds the new ones to a patch's vertices.
func vertexIndexer(p *msg.PatchChange, up graph.Axis) func(dst []uint32, points []graph.Vec) []uint32 {
	indexes := map[graph.Vec]uint32{}
	return func(dst []uint32, points []graph.Vec) []uint32 {
		for _, v := range points {
			index, seen := indexes[v]
			if !seen {
				index = uint32(len(indexes))
				own := up.Out(v)
				indexes[v], p.Vertices = index, append(p.Vertices, own[:]...)
			}
			dst = append(dst, index)
		}
		return dst
	}
}

// patchOf returns a mesh as the protocol carries it.
func patchOf(mesh *graph.Mesh) (p msg.PatchChange) {
	appendIndexes := vertexIndexer(&p, mesh.Up)
	for _, polygon := range mesh.Polygons {
		var detail []uint32
		for _, triangle := range polygon.Detail {
			detail = appendIndexes(detail, triangle[:])
		}
		p.Polygons, p.Detail = append(p.Polygons, appendIndexes(nil, polygon.Corners)), append(p.Detail, detail)
		p.Areas = append(p.Areas, mesh.Areas[polygon.Area])
	}
	for _, link := range mesh.Links {
		p.Links = append(p.Links, msg.PatchLink{
			From: mesh.Up.Out(link.From), To: mesh.Up.Out(link.To), Kind: link.Kind.String(), TwoWay: link.TwoWay, Cost: link.Cost,
		})
	}
	return p
}
