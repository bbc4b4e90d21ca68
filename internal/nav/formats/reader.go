package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// DefaultArea names ground that the file gives no material.
const DefaultArea = "default"

// A reader collects what one file holds, in the file's own coordinates, and keeps it within
// the limits. Each format adds to it through addFace, addPolygon and addLink.
type reader struct {
	path        string
	options     Options
	forGeometry bool // faces become collision triangles, not polygons
	mesh        graph.Mesh
	tileCorners []graph.Vec // two for each Detour tile

	withAreas     bool // of collision triangles
	triangleAreas []graph.AreaID

	numbered  bool // areas are Detour's numbers
	areas     map[string]graph.AreaID
	triangles int          // in all faces and detail meshes so far
	bytesLeft int64        // for the other files that this one refers to
	outline   geom.Outline // scratch, and the work done on concave faces so far
}

func newReader(path string, o Options) *reader {
	return &reader{path: path, options: o, areas: map[string]graph.AreaID{}, bytesLeft: MaxBytes}
}

// A lineError is a fault at one line of a text file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }
func (e *lineError) Unwrap() error { return e.err }

// withPath puts a file's name before err, and the line if err begins with one.
func withPath(path string, err error) error {
	if at, ok := errors.AsType[*lineError](err); ok && strings.HasPrefix(err.Error(), at.Error()) {
		return fmt.Errorf("%s:%d: %w%s", path, at.line, at.err, strings.TrimPrefix(err.Error(), at.Error()))
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (r *reader) warn(format string, args ...any) {
	if r.options.Warn != nil {
		r.options.Warn(r.path + ": " + fmt.Sprintf(format, args...))
	}
}

// unreadable refuses the file for a part that cannot be read, unless such parts are to be skipped.
func (r *reader) unreadable(err error) error {
	if !r.options.SkipUnreadable {
		return fmt.Errorf("%w; or import the rest with --skip-unreadable", err)
	}
	r.warn("skipped: %v", err)
	return nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; export it again", ErrDamaged, fmt.Sprintf(format, args...))
}

func tooMany(what string, limit int) error {
	return fmt.Errorf("%w: more than %d %s; simplify the mesh or split the level", ErrTooLarge, limit, what)
}

// readAnother reads a file that belongs with the one being read.
func (r *reader) readAnother(path string) ([]byte, error) {
	data, err := textfile.ReadBytes(path, MaxBytes)
	if err != nil {
		return nil, err
	}
	if r.bytesLeft -= int64(len(data)); r.bytesLeft < 0 {
		return nil, tooMany("MiB in all its files", MaxBytes>>20)
	}
	return data, nil
}

func checkPoints(points ...graph.Vec) error {
	for _, p := range points {
		// Written this way round, the test fails for NaN too.
		if !(math.Abs(p.X) <= MaxCoordinate && math.Abs(p.Y) <= MaxCoordinate && math.Abs(p.Z) <= MaxCoordinate) {
			return damaged("the point (%g, %g, %g) is not within %g of the origin", p.X, p.Y, p.Z, MaxCoordinate)
		}
	}
	return nil
}

// addFace adds a polygon, or its triangles if geometry is being read. It does not keep corners.
func (r *reader) addFace(corners []graph.Vec, area string) error {
	if !r.forGeometry {
		return r.addPolygon(slices.Clone(corners), nil, area)
	}
	if err := r.checkFace(corners, nil); err != nil {
		return err
	}
	if err := r.triangulate(corners); err != nil || !r.withAreas {
		return err
	}
	id, err := r.areaID(area)
	for len(r.triangleAreas) < len(r.mesh.Geometry) {
		r.triangleAreas = append(r.triangleAreas, id)
	}
	return err
}

// addPolygon adds a navmesh polygon, keeping both slices.
func (r *reader) addPolygon(corners []graph.Vec, detail [][3]graph.Vec, area string) error {
	if len(r.mesh.Polygons) == MaxPolygons {
		return tooMany("polygons", MaxPolygons)
	}
	id, err := r.areaID(area)
	r.mesh.Polygons = append(r.mesh.Polygons, graph.Polygon{Corners: corners, Area: id, Detail: detail})
	return cmp.Or(r.checkFace(corners, detail), err)
}

// checkFace checks one face and counts it against the limits.
func (r *reader) checkFace(corners []graph.Vec, detail [][3]graph.Vec) error {
	r.triangles += max(len(corners)-2, len(detail))
	switch {
	case len(corners) < 3:
		return damaged("a face has %d corners and needs at least 3", len(corners))
	case len(corners) > MaxFaceCorners:
		return tooMany("corners in one face", MaxFaceCorners)
	case r.triangles > MaxTriangles:
		return tooMany("triangles", MaxTriangles)
	}
	err := checkPoints(corners...)
	for i := 0; i < len(detail) && err == nil; i++ {
		err = checkPoints(detail[i][:]...)
	}
	return err
}

func (r *reader) addLink(link graph.Link, reach graph.LinkReach) error {
	if len(r.mesh.Links) == MaxLinks {
		return tooMany("links", MaxLinks)
	}
	if err := checkPoints(link.From, link.To); err != nil {
		return err
	}
	if !(reach.Radius >= 0 && reach.Height >= 0) {
		return damaged("a link has a radius of %g and a height of %g", reach.Radius, reach.Height)
	}
	link.Kind = graph.Custom
	r.mesh.Links, r.mesh.LinkReach = append(r.mesh.Links, link), append(r.mesh.LinkReach, reach)
	return nil
}

// setAgent records the agent that the mesh was baked for. A value that makes no sense is unknown.
func (r *reader) setAgent(height, radius, climb float64) {
	known := func(v float64) float64 {
		if v > 0 && v < 1e6 {
			return v
		}
		return 0
	}
	r.mesh.AgentHeight, r.mesh.AgentRadius, r.mesh.Climb = known(height), known(radius), known(climb)
}

// areaID numbers areas in order of first use, under the names that Options give them.
func (r *reader) areaID(inFile string) (graph.AreaID, error) {
	if id, seen := r.areas[inFile]; seen {
		return id, nil
	}
	name := cmp.Or(r.options.AreaNames[inFile], inFile)
	index := slices.Index(r.mesh.Areas, name)
	if index < 0 {
		if index = len(r.mesh.Areas); index == MaxAreas {
			return 0, fmt.Errorf("%w: more than %d areas; each material is an area, so export with fewer materials or none", ErrTooLarge, MaxAreas)
		}
		r.mesh.Areas = append(r.mesh.Areas, strings.Clone(name)) // a copy, so as not to pin the file's text
	}
	r.areas[inFile] = graph.AreaID(index)
	return graph.AreaID(index), nil
}

// nameUnusedAreas keeps the names given to Detour areas that this level lacks, so that one
// list of names and one world file serve all of a game's levels.
func (r *reader) nameUnusedAreas() error {
	used := slices.Sorted(maps.Keys(r.areas))
	for _, inFile := range slices.Sorted(maps.Keys(r.options.AreaNames)) {
		if _, err := strconv.ParseUint(inFile, 10, 6); !slices.Contains(used, inFile) && (err != nil || !r.numbered) {
			return fmt.Errorf("--area-names: %s", suggest.Unknown("area", inFile, used))
		}
		if _, err := r.areaID(inFile); err != nil {
			return err
		}
	}
	return nil
}

// finish checks that the file held what was wanted of it.
func (r *reader) finish() error {
	switch {
	case r.forGeometry && len(r.mesh.Geometry) == 0:
		return errors.New("it has no faces; export the level's collision meshes as OBJ or glTF")
	case r.forGeometry && !r.withAreas:
		return nil
	case !r.forGeometry && len(r.mesh.Polygons) == 0:
		return fmt.Errorf("%w: it has no walkable polygons; bake the navmesh, then export it", ErrNoNavmesh)
	}
	return r.nameUnusedAreas()
}
