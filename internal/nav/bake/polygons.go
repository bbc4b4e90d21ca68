package bake

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/unionfind"
)

// polygonise returns the convex polygons of all regions, with their detail.
func (b *baker) polygonise() ([]polygon, error) {
	all := b.regions.all
	var joined unionfind.Forest[int32]
	joined.Add(len(all))
	for _, p := range b.outlines.points[1:] {
		if p.keep && p.across > 0 {
			joined.Join(p.region, p.across)
		}
	}
	var polygons []polygon
	parts := map[int32]int32{} // by root
	for number := 1; number < len(all); number++ {
		r := &all[number]
		if !b.triangulate(r) {
			return nil, errTangled
		}
		b.mesh.mergeConvex()
		first := len(polygons)
		if polygons = b.mesh.appendPolygons(polygons); len(polygons) == first {
			continue
		}
		root := joined.Root(int32(number))
		if _, met := parts[root]; !met {
			parts[root] = int32(len(parts))
		}
		for i := range polygons[first:] {
			polygons[first+i].area, polygons[first+i].part = b.floors.all[r.floors[0]].area, parts[root]
		}
		b.refine(r, polygons[first:])
	}
	return polygons, nil
}

// triangulate makes the mesh that of a region's kept points, with each triangle inside or outside.
func (b *baker) triangulate(r *region) bool {
	m := &b.mesh
	m.reset(b.side)
	ids := m.scratch[:0]
	for _, loop := range r.loops {
		for i := range loop {
			if loop[i].keep {
				ids = append(ids, m.insert(loop[i].vertex(), int32(len(m.labels)-1)))
			}
		}
	}
	m.scratch = ids
	for _, loop := range r.loops {
		first, left := ids[0], 0
		for i := range loop {
			if loop[i].keep {
				left++
			}
		}
		for i := range loop {
			p := &loop[i]
			if !p.keep {
				continue
			}
			from, to, kind := ids[0], first, rim
			if ids, left = ids[1:], left-1; left > 0 {
				to = ids[0]
			}
			if p.across > 0 {
				kind = seam
			} else if p.across != wall {
				kind = shared
			}
			if !m.constrain(from, to, kind) {
				return false
			}
		}
	}
	m.labelSides()
	return true
}

// labelSides works inward from the square. Each outline that it crosses leads into the region or out of it.
func (m *triangulation) labelSides() {
	first := m.leaving[0] / 3
	m.labels[first] = outside
	stack := append(m.scratch[:0], first)
	for len(stack) > 0 {
		t := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		for _, h := range m.edges[3*t : 3*t+3] {
			if h.twin < 0 || m.labels[h.twin/3] != unlabelled {
				continue
			}
			label := m.labels[t]
			if h.kind != free {
				label = inside + outside - label
			}
			m.labels[h.twin/3], stack = label, append(stack, h.twin/3)
		}
	}
	m.scratch = stack
}

// mergeConvex makes dividers of the edges that must stay for all polygons to be convex. It tries to do
// without the longest first, as those would be cut into most cells.
func (m *triangulation) mergeConvex() {
	inner := m.scratch[:0]
	for e, h := range m.edges {
		if h.kind == free && m.labels[e/3] == inside && int32(e) < h.twin {
			inner = append(inner, int32(e))
			m.setKind(int32(e), divider)
		}
	}
	length := func(e int32) float64 { return m.end(e).plan().Sub(m.start(e).plan()).LenSquared() }
	slices.SortFunc(inner, func(e, f int32) int { return cmp.Or(cmp.Compare(length(f), length(e)), cmp.Compare(e, f)) })
	convexWithout := func(e int32) bool {
		before, after := m.start(m.before(e)), m.end(m.after(m.edges[e].twin))
		return before != after && turn(before, m.start(e), after) >= 0
	}
	for _, e := range inner {
		if convexWithout(e) && convexWithout(m.edges[e].twin) {
			m.setKind(e, free)
		}
	}
	m.scratch = inner
}

// after returns the next side of the polygon that e is a side of.
func (m *triangulation) after(e int32) int32 {
	for e = next(e); m.edges[e].kind == free; {
		e = next(m.edges[e].twin)
	}
	return e
}

// before returns the previous side.
func (m *triangulation) before(e int32) int32 {
	for e = previous(e); m.edges[e].kind == free; {
		e = previous(m.edges[e].twin)
	}
	return e
}

// appendPolygons appends the outline of each polygon, and labels its triangles with its place among those.
func (m *triangulation) appendPolygons(dst []polygon) []polygon {
	first := len(dst)
	for side := range int32(len(m.edges)) {
		if m.edges[side].kind == free || m.labels[side/3] != inside {
			continue
		}
		label := int32(len(dst) - first)
		m.labels[side/3] = label
		triangles := append(m.scratch[:0], side/3)
		for i := 0; i < len(triangles); i++ {
			for _, h := range m.edges[3*triangles[i]:][:3] {
				if h.kind == free && m.labels[h.twin/3] == inside {
					m.labels[h.twin/3], triangles = label, append(triangles, h.twin/3)
				}
			}
		}
		m.scratch = triangles
		corners := append(make([]vertex, 0, len(triangles)+2), m.start(side))
		for e := m.after(side); e != side; e = m.after(e) {
			corners = append(corners, m.start(e))
		}
		dst = append(dst, polygon{corners: corners})
	}
	return dst
}
