package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// Tolerances that a level is built with and read with, in metres.
const (
	weldTolerance = build.WeldTolerance
	joinTolerance = build.JoinTolerance
)

// maxGap is the widest gap that may be bridged, in metres.
const maxGap = 100

// Build makes a level from a mesh. The same mesh and options always give the same level.
//
// It welds corners by position, drops faces that have no area or repeat another, splits concave
// faces, merges floors that overlap within the mesh's climb in height, and bridges the gaps that it
// is asked to. It cuts the result on a grid, and joins edges that overlap within 0.01 m in plan and
// within the climb in height. A link with an end off the mesh is dropped with a warning.
// A mesh that is too steep to be a navmesh is refused, as is a spacing that would give more than
// about 4,000,000 cells.
func Build(m *Mesh, o Options) (*Level, error) {
	s := settings{up: m.Up, metre: cmp.Or(m.Metre, 1), agentRadius: m.AgentRadius, agentHeight: m.AgentHeight}
	s.spacing, s.climb = cmp.Or(o.Spacing, 4*s.metre), cmp.Or(m.Climb, 0.5*s.metre)
	areas := areasOf(m)
	if err := cmp.Or(s.checkSettings(), areas.check(), checkFaces(m), checkSlopes(&s, m.Polygons)); err != nil {
		return nil, err
	}
	for _, width := range []float64{o.JoinWithin, m.RegionMargin} {
		if !(width >= 0 && width <= maxGap*s.metre) {
			return nil, fmt.Errorf("gaps of %g cannot be joined; use 0 to %g, in the level's unit", width, maxGap*s.metre)
		}
	}
	cfg := &build.Config{
		Metre: s.metre, Spacing: s.spacing, Climb: s.climb, Areas: &areas,
		Out: s.up.Out, Warn: o.Warn, Progress: o.Progress,
	}
	faces := make([]build.Face, len(m.Polygons))
	for i, p := range m.Polygons {
		faces[i] = build.Face{Corners: p.Corners, Detail: p.Detail, Area: uint8(p.Area), Region: p.Region}
	}

	polygons, err := build.Clean(cfg, faces)
	if err != nil {
		return nil, err
	}
	if polygons, err = build.Merge(cfg, polygons); err != nil {
		return nil, err
	}
	if polygons, err = build.Bridge(cfg, polygons, o.JoinWithin, m.RegionMargin); err != nil {
		return nil, err
	}
	cells, err := build.Cut(cfg, polygons)
	if err != nil {
		return nil, err
	}
	edges, err := build.Join(cfg, polygons, cells)
	if err != nil {
		return nil, err
	}
	build.WarnOfGaps(cfg, polygons, cells, edges)
	l := newLevel(s, areas, polygons, build.Number(cfg, polygons, cells, edges))
	l.geometry = geom.NewTriangleTree(slices.Clone(m.Geometry))

	links, err := attachLinks(l, m, o.Warn)
	if err != nil {
		return nil, err
	}
	return l.WithLinks(links)
}

// newLevel returns a level that has its ground, but no links or collision geometry yet.
func newLevel(s settings, areas areaTable, polygons []build.Polygon, layout build.Layout) *Level {
	l := &Level{
		settings: s, areas: areas, cellStart: layout.CellStart,
		surfaces: make([]geom.Surface, len(polygons)),
		polyArea: make([]AreaID, len(polygons)),
		cellPoly: make([]PolyID, len(layout.CellPolygon)),
		edges:    make([]Edge, len(layout.Corners)),
		nodePos:  make([]Vec, layout.NumNodes),
	}
	for i, p := range polygons {
		l.surfaces[i], l.polyArea[i] = p.Surface, AreaID(p.Area)
		l.surfaces[i].Detail = slices.Clone(p.Surface.Detail) // now, so that they lie together in memory
	}
	for c, id := range layout.CellPolygon {
		l.cellPoly[c] = PolyID(id)
	}
	for i, corner := range layout.Corners {
		l.edges[i] = Edge{A: corner.Pos, Node: NodeID(corner.Node)}
	}
	l.index()
	return l
}

// attachLinks returns the mesh's links that are live: those with both ends in reach of the ground.
func attachLinks(l *Level, m *Mesh, warn func(string)) ([]Link, error) {
	var links []Link
	var polygonBounds []Box
	if len(m.LinkReach) > 0 {
		polygonBounds = l.detailBounds()
		for c, polygon := range l.cellPoly {
			polygonBounds[polygon].Merge(&l.cellTree.Leaves()[c])
		}
	}
	var offMesh, outOfReach build.Tally
	for i, link := range m.Links {
		if err := checkLink(link); err != nil {
			return nil, fmt.Errorf("link %d: %w", i+1, err)
		}
		if i < len(m.LinkReach) {
			if !attachEnd(l, &link.From, m.LinkReach[i], polygonBounds) || !attachEnd(l, &link.To, m.LinkReach[i], polygonBounds) {
				outOfReach.Add(i)
				continue
			}
		}
		if _, _, err := l.linkEnds(link); err != nil {
			offMesh.Add(i)
			continue
		}
		links = append(links, link)
	}
	offMesh.Report(warn, "dropped %d of the links for having an end off the mesh; the first is link %d")
	outOfReach.Report(warn, "dropped %d of the links for having an end further from the mesh than the link's radius, as the engine does; the first is link %d")
	return links, nil
}

// attachEnd finds the nearest ground in reach of a link's end. It moves the end there if snapping,
// which is all that a reader of the level file does, would not find the same place.
func attachEnd(l *Level, end *Vec, r LinkReach, polygonBounds []Box) bool {
	p, slack := *end, float64(weldTolerance*l.metre)
	radius, height := r.Radius+slack, r.Height+slack
	best, least := p, math.Inf(1)
	// The search widens by steps, so that a large radius costs little where ground is near.
	for side := min(radius, l.DefaultReach().Side); ; side = min(radius, 2*side) {
		l.cellTree.Overlapping(Box{Min: p, Max: p}.Grown(side, math.Inf(1)), func(c int) bool {
			q, b := l.ClosestIn(CellID(c), p).Pos, &polygonBounds[l.cellPoly[c]]
			d := q.Dist(p)
			if d < least && q.DistXZ(p) <= radius && p.Y >= b.Min.Y-height && p.Y <= b.Max.Y+height && (!r.Sphere || d <= radius) {
				best, least = q, d
			}
			return true
		})
		if least <= side || !(side < radius) {
			break
		}
	}
	if math.IsInf(least, 1) {
		return false
	}
	if s, ok := l.Snap(p, l.DefaultReach()); !ok || s.Pos.Dist(best) > joinTolerance*l.metre {
		*end = best
	}
	return true
}
