package graph

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// MaxCells is the most cells that a level may have. [Build] estimates the count before it cuts
// anything, and refuses a spacing that would give more.
const MaxCells = 4_000_000

// Tolerances, in metres.
const (
	weldTolerance = 0.001 // corners this close are one corner
	joinTolerance = 0.01  // edges this close in plan can join
	cutTolerance  = 0.05  // a grid line this close to a corner bends to pass through it
	maxGap        = 100   // the widest gap that may be bridged
)

// Build makes a level from a mesh. The same mesh and options always give the same level.
//
// It welds corners by position, drops faces that have no area or repeat another, splits concave
// faces, merges floors that overlap within the mesh's climb in height, and bridges the gaps that it
// is asked to. It cuts the result on a grid, and joins edges that overlap within 0.01 m in plan and
// within the climb in height. A link with an end off the mesh is dropped with a warning.
// A mesh that is too steep to be a navmesh is refused.
func Build(m *Mesh, o Options) (*Level, error) {
	l, err := newLevel(m, o.Spacing)
	if err != nil {
		return nil, err
	}
	if err := checkFaces(m); err != nil {
		return nil, err
	}
	if err := l.checkSlopes(m.Polygons); err != nil {
		return nil, err
	}
	for _, width := range []float64{o.JoinWithin, m.RegionMargin} {
		if !(width >= 0 && width <= maxGap*l.metre) {
			return nil, fmt.Errorf("gaps of %g cannot be joined; use 0 to %g, in the level's unit", width, maxGap*l.metre)
		}
	}
	floors, err := l.addPolygons(m.Polygons, &o)
	if err != nil {
		return nil, err
	}
	if len(floors) == 0 {
		return nil, errors.New("the navmesh has no face with any area; check that it was baked before it was exported")
	}
	if floors, err = l.mergeOverlaps(floors); err != nil {
		return nil, err
	}
	if floors, err = l.bridgeGaps(floors, m.RegionMargin, &o); err != nil {
		return nil, err
	}
	if err := l.checkCellCount(floors); err != nil {
		return nil, err
	}
	pieces := l.cut(floors, &o)
	sides, err := l.join(pieces, floors, &o)
	if err != nil {
		return nil, err
	}
	l.reportNearMisses(floors, pieces, sides, &o)
	l.number(pieces, sides)
	l.derive()
	l.geometry = geom.NewTriangleTree(slices.Clone(m.Geometry))

	links, err := l.attachLinks(m, &o)
	if err != nil {
		return nil, err
	}
	if err := l.setLinks(links); err != nil {
		return nil, err
	}
	return l, nil
}

// newLevel returns a level that has only its settings.
func newLevel(m *Mesh, spacing float64) (*Level, error) {
	l := &Level{
		up: m.Up, metre: m.Metre, spacing: spacing, climb: m.Climb,
		agentRadius: m.AgentRadius, agentHeight: m.AgentHeight,
		areas: slices.Clone(m.Areas), hash: new(lazyHash),
	}
	if l.metre == 0 {
		l.metre = 1
	}
	if l.spacing == 0 {
		l.spacing = 4 * l.metre
	}
	if l.climb == 0 {
		l.climb = 0.5 * l.metre
	}
	for _, p := range m.Polygons {
		for int(p.Area) >= len(l.areas) {
			l.areas = append(l.areas, "")
		}
	}
	for id, name := range l.areas {
		if name == "" {
			l.areas[id] = fmt.Sprintf("area%d", id)
		}
	}
	l.areaDefaults = slices.Repeat([]AreaDefaults{PlainArea}, len(l.areas))
	copy(l.areaDefaults, m.AreaDefaults)
	return l, cmp.Or(l.checkSettings(), l.checkAreaDefaults())
}

// highestStep is the climb, with room for rounding.
func (l *Level) highestStep() float64 { return l.climb + float64(weldTolerance*l.metre) }

func (l *Level) checkSettings() error {
	isLength := func(v float64) bool { return v >= 0 && v <= maxCoordinate }
	switch {
	case l.up > UpZ:
		return fmt.Errorf("the up axis is %d, which is neither y nor z", l.up)
	case !(l.metre >= 1e-3 && l.metre <= 1e6):
		return fmt.Errorf("a metre of %g units is out of range; use 0.001 to 1,000,000", l.metre)
	case !isLength(l.spacing) || l.spacing < joinTolerance*l.metre:
		return fmt.Errorf("a spacing of %g is out of range; use %g or more, in the level's unit", l.spacing, joinTolerance*l.metre)
	case !isLength(l.climb) || !isLength(l.agentRadius) || !isLength(l.agentHeight):
		return fmt.Errorf("the agent's climb (%g), radius (%g) and height (%g) must be lengths of 0 or more", l.climb, l.agentRadius, l.agentHeight)
	case len(l.areas) > math.MaxUint8+1:
		return fmt.Errorf("the mesh has %d areas and the limit is 256; merge some of them", len(l.areas))
	}
	return nil
}

// maxCorners bounds the time that splitting one concave face can take.
const maxCorners = 1024

func checkFaces(m *Mesh) error {
	for i, p := range m.Polygons {
		if len(p.Corners) > maxCorners {
			return fmt.Errorf("face %d has %d corners and the limit is %d; triangulate the mesh", i+1, len(p.Corners), maxCorners)
		}
		if !allInRange(p.Corners) || slices.ContainsFunc(p.Detail, outOfRange) {
			return fmt.Errorf("face %d has a coordinate that is not a number or is beyond %g; export the mesh again", i+1, maxCoordinate)
		}
	}
	if i := slices.IndexFunc(m.Geometry, outOfRange); i >= 0 {
		return fmt.Errorf("collision triangle %d has a coordinate that is not a number or is beyond %g; export the geometry again", i+1, maxCoordinate)
	}
	return nil
}

func allInRange(points []Vec) bool {
	for _, p := range points {
		if !inRange(p) {
			return false
		}
	}
	return true
}

func outOfRange(t [3]Vec) bool { return !allInRange(t[:]) }

// checkSlopes refuses a mesh that lies on its side or has walls. It goes by share of area,
// because real navmeshes have a few steep slivers.
func (l *Level) checkSlopes(faces []Polygon) error {
	var total, steep, facingZ, walls float64
	for _, face := range faces {
		n := geom.Normal(face.Corners)
		area := n.Len()
		total += area
		if math.Abs(n.Y) < 0.5*area { // over 60 degrees
			steep += area
			if math.Abs(n.Z) > 0.6*area {
				facingZ += area
			}
		}
		// The risers of a flight of steps are not walls.
		if b := geom.BoxOf(face.Corners...); isUpright(n) && b.Max.Y-b.Min.Y > l.climb {
			walls += area
		}
	}
	other := UpZ
	if l.up == UpZ {
		other = UpY
	}
	switch {
	case facingZ > 0.75*total:
		return fmt.Errorf("%.0f%% of the mesh's area is too steep to walk on with %v up, and faces along %v: it is probably %v-up, so import it with --up %v",
			100*steep/total, l.up, other, other, other)
	case steep > 0.5*total || walls > 0.1*total:
		return fmt.Errorf("%.0f%% of the mesh's area is walls or too steep to walk on: it is probably level geometry and not a navmesh, "+
			"so bake a navmesh from it, import that, and give this file as --geometry (if it is a navmesh, check --up)", 100*steep/total)
	}
	return nil
}

// isUpright reports whether a face with normal n is steeper than 80 degrees.
func isUpright(n Vec) bool { return math.Abs(n.Y) < 0.17*n.Len() }

// checkCellCount estimates the cells of each floor from its area and its extent.
func (l *Level) checkCellCount(floors []floor) error {
	var area, extent float64
	for _, f := range floors {
		b := geom.BoxOf(f.corners...)
		area += geom.AreaXZ(f.corners)
		extent += b.Max.X - b.Min.X + b.Max.Z - b.Min.Z
	}
	estimate := func(spacing float64) float64 {
		return area/(spacing*spacing) + extent/spacing + float64(len(floors))
	}
	if estimate(l.spacing) <= MaxCells {
		return nil
	}
	if len(floors) >= MaxCells {
		return fmt.Errorf("the mesh has %d polygons and the limit is %d cells; geom.SplitAt the level", len(floors), MaxCells)
	}
	enough := l.spacing
	for estimate(enough) > MaxCells {
		enough *= 2
	}
	return fmt.Errorf("a spacing of %g would give about %.0f cells and the limit is %d; use --spacing %g or more, or check --units",
		l.spacing, estimate(l.spacing), MaxCells, enough)
}

// A fault counts the faces or links that have one kind of flaw, so that it is reported once.
type fault struct {
	what         string // a format that takes the count and the first culprit
	count, first int
}

func (f *fault) note(index int) {
	if f.count == 0 {
		f.first = index
	}
	f.count++
}

func (f *fault) report(o *Options) {
	if f.count > 0 {
		o.warn(fmt.Sprintf(f.what, f.count, f.first+1))
	}
}
