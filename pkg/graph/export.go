package graph

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Mesh returns the base's ground, with a polygon for each cell, and its areas, links and settings.
// It leaves out the collision geometry.
func (l *Level) Mesh() *Mesh {
	l = l.Base()
	m := &Mesh{
		Areas: slices.Clone(l.areas.names), AreaDefaults: slices.Clone(l.areas.defaults), Links: slices.Clone(l.links),
		Up: l.up, Metre: l.metre, Climb: l.climb, AgentRadius: l.agentRadius, AgentHeight: l.agentHeight,
	}
	for c := range l.Cells() {
		p := Polygon{Corners: l.appendCorners(nil, c), Area: l.CellArea(c)}
		box := geom.BoxOf(p.Corners...).Grown(0, math.Inf(1))
		for _, triangle := range l.surface(c).Detail {
			if box.Overlaps(geom.BoxOf(triangle[:]...)) {
				p.Detail = append(p.Detail, triangle)
			}
		}
		m.Polygons = append(m.Polygons, p)
	}
	return m
}

// Detail returns the triangles that give a cell's polygon its heights, or nil if that is a plane.
// They may reach outside the polygon.
func (l *Level) Detail(c CellID) [][3]Vec { return l.surface(c).Detail }
