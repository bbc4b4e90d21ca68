package world

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// patchSource checks the form of a patch for a level with that up axis, puts it in its place, and
// returns it as graph.EncodePatch does.
func patchSource(p *msg.PatchChange, up graph.Axis) ([]byte, *msg.Error) {
	points := 2*len(p.Links) + len(p.Triangles)
	for _, indexes := range slices.Concat(p.Polygons, p.Detail) {
		points += max(len(indexes), 1)
	}
	if points > msg.MaxPatchPoints {
		return nil, msg.Errorf(msg.CodeLimit, "the patch has %d corners and ends of links, and the limit is %d; split it", points, msg.MaxPatchPoints)
	}
	r := patchReader{PatchChange: p, up: up, box: geom.EmptyBox, faces: p.Polygons, noun: "polygons"}
	if err := r.read(); err != nil {
		return nil, msg.Errorf(msg.CodeInvalid, "the patch is bad: %v", err)
	}
	return graph.EncodePatch(r.kind, &r.mesh, r.bounds), nil
}

// A patchReader makes a mesh of a PatchChange.
type patchReader struct {
	*msg.PatchChange
	up       graph.Axis
	sin, cos float64
	box      graph.Box // round the vertices that it has used, before they were placed

	faces [][]uint32 // its polygons or its triangles
	noun  string     // which of those

	kind   graph.PatchKind
	mesh   graph.Mesh
	bounds graph.Shape
}

func (r *patchReader) read() error {
	if len(r.Triangles) > 0 {
		if len(r.Polygons)+len(r.Detail)+len(r.Links) > 0 || r.Min != nil || r.Max != nil {
			return errors.New("triangles are geometry, which takes no polygons, detail, links, min or max; send those as another patch")
		} else if len(r.Triangles)%3 != 0 {
			return fmt.Errorf("triangles has %d indexes, which is not three for each", len(r.Triangles))
		}
		r.kind, r.noun, r.faces = graph.GeometryPatch, "triangles", slices.Collect(slices.Chunk(r.Triangles, 3))
	}
	switch n := len(r.faces); {
	case len(r.Vertices)%3 != 0:
		return fmt.Errorf("vertices has %d numbers, which is not three for each", len(r.Vertices))
	case !allInRange(r.Vertices...) || !allInRange(r.At[:]...):
		return fmt.Errorf("its vertices and at must be numbers within %g of 0", msg.MaxCoordinate)
	case !(math.Abs(r.Yaw) <= 1e6):
		return errors.New("its yaw must be a number of degrees within 1,000,000 of 0")
	case len(r.Areas) > 1 && len(r.Areas) != n:
		return fmt.Errorf("areas has %d names for %d %s; give one for each, one for all, or none", len(r.Areas), n, r.noun)
	case len(r.Detail) > 0 && len(r.Detail) != n:
		return fmt.Errorf("detail has %d lists for %d polygons; give one for each, or none", len(r.Detail), n)
	case (r.Min == nil) != (r.Max == nil):
		return errors.New("its bounds need both min and max, or neither")
	case n == 0 && len(r.Vertices) > 0:
		return errors.New("it has vertices and no polygons; to make a hole, leave both out")
	case n == 0 && r.Min == nil:
		return errors.New("it has no polygons; to make a hole, give min and max")
	}
	r.sin, r.cos = detmath.Sincos(math.Mod(math.Mod(r.Yaw, 360)+360, 360))
	for i := range r.faces {
		if err := r.readPolygon(i); err != nil {
			return fmt.Errorf("%s[%d]: %w", r.noun, i, err)
		}
	}
	for i, link := range r.Links {
		kind, err := graph.ParseLinkKind(cmp.Or(link.Kind[:min(len(link.Kind), msg.MaxNameBytes)], "custom"))
		if err != nil {
			return fmt.Errorf("links[%d]: %w", i, err)
		}
		from, to := r.place(r.up.In(link.From)), r.place(r.up.In(link.To))
		r.mesh.Links = append(r.mesh.Links, graph.Link{From: from, To: to, Kind: kind, TwoWay: link.TwoWay, Cost: link.Cost})
	}
	if r.Min != nil {
		r.box = graph.Box{Min: r.up.In(*r.Min), Max: r.up.In(*r.Max)}
	}
	// A shape turns about its own middle, so it is enough to move that.
	shift := r.up.In(r.At)
	if r.Yaw != 0 {
		shift = r.place(r.box.Centre()).Sub(r.box.Centre())
	}
	r.bounds = graph.Shape{Box: graph.Box{Min: r.box.Min.Add(shift), Max: r.box.Max.Add(shift)}, Yaw: r.Yaw}
	return nil
}

func (r *patchReader) readPolygon(i int) (err error) {
	var polygon graph.Polygon
	if polygon.Corners, err = r.points(r.faces[i]); err != nil {
		return err
	}
	if len(polygon.Corners) < 3 {
		return fmt.Errorf("it has %d corners, and needs three or more", len(polygon.Corners))
	}
	if len(r.Detail) > 0 {
		corners, err := r.points(r.Detail[i])
		if err != nil {
			return fmt.Errorf("in its detail, %w", err)
		}
		if len(corners)%3 != 0 {
			return fmt.Errorf("its detail has %d indexes, which is not three for each triangle", len(corners))
		}
		for triangle := range slices.Chunk(corners, 3) {
			polygon.Detail = append(polygon.Detail, [3]graph.Vec(triangle))
		}
	}
	if len(r.Areas) > 0 {
		name := r.Areas[min(i, len(r.Areas)-1)]
		area := slices.Index(r.mesh.Areas, name)
		if area < 0 {
			area, r.mesh.Areas = len(r.mesh.Areas), append(r.mesh.Areas, name)
		}
		if area > math.MaxUint8 {
			return errors.New("it brings the number of areas past 256, which no level has")
		}
		polygon.Area = graph.AreaID(area)
	}
	r.mesh.Polygons = append(r.mesh.Polygons, polygon)
	return nil
}

// points returns some vertices, placed.
func (r *patchReader) points(indexes []uint32) ([]graph.Vec, error) {
	points := make([]graph.Vec, len(indexes))
	for i, index := range indexes {
		if count := len(r.Vertices) / 3; int64(index) >= int64(count) {
			return nil, fmt.Errorf("there is no vertex %d among the %d; they count from 0", index, count)
		}
		v := r.up.In([3]float64(r.Vertices[3*index:]))
		r.box.Include(v)
		points[i] = r.place(v)
	}
	return points, nil
}

// place turns a point, in mesh axes, and then moves it. No product is fused, so that every processor agrees.
func (r *patchReader) place(v graph.Vec) graph.Vec {
	turned := graph.Vec{X: float64(v.X*r.cos) - float64(v.Z*r.sin), Y: v.Y, Z: float64(v.X*r.sin) + float64(v.Z*r.cos)}
	return turned.Add(r.up.In(r.At))
}

func allInRange(numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(v float64) bool { return !(math.Abs(v) <= msg.MaxCoordinate) })
}
