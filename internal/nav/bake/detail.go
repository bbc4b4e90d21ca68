package bake

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A heightMap has the ground of one region at the corners of its voxels.
type heightMap struct {
	corners []cornerSample
	stamp   uint64 // of the samples that are this region's
	waiting []bool // by triangle
}

type cornerSample struct {
	stamp uint64
	y     int32
	// slack is half the height of a step here. Following a step any closer would take a triangle a voxel.
	slack int32
}

// refine adds vertices to the mesh wherever it is further than the tolerance from the ground, the worst
// first, and gives each polygon that is not level its triangles.
func (b *baker) refine(r *region, polygons []polygon) {
	m := &b.mesh
	y := b.floors.all[r.floors[0]].y
	if r.flat && !slices.ContainsFunc(r.loops, func(loop []point) bool {
		return slices.ContainsFunc(loop, func(p point) bool { return p.y != y })
	}) {
		return
	}
	b.sampleGround(r)
	m.queue = m.queue[:0]
	for e, h := range m.edges {
		// Of the two halves, the one that is in the polygon with the higher label.
		if h.kind != free && h.kind != seam && h.twin >= 0 && m.labels[e/3] > m.labels[h.twin/3] {
			m.queue = append(m.queue, [2]int32{h.from, m.to(int32(e))})
		}
	}
	for _, ends := range m.queue {
		b.refineEdge(ends[0], ends[1])
	}
	b.refineTriangles()

	for t, label := range m.labels {
		if e := int32(3 * t); label >= 0 {
			polygons[label].detail = append(polygons[label].detail, m.start(e), m.start(e+1), m.start(e+2))
		}
	}
	for i := range polygons {
		p := &polygons[i]
		if len(p.detail) == 3 || !slices.ContainsFunc(p.detail, func(v vertex) bool { return v.y != p.corners[0].y }) {
			p.detail = nil
		}
	}
}

func (b *baker) sampleGround(r *region) {
	g := &b.ground
	g.stamp++
	steepest := int32(1.5 * b.millimetres(b.Voxel))
	for _, id := range r.floors {
		for side := range 4 {
			if s := &g.corners[b.corner(b.cornerOf(id, side))]; s.stamp != g.stamp {
				y, spread := b.floors.cornerHeight(id, side)
				if *s = (cornerSample{stamp: g.stamp, y: y}); spread > steepest {
					s.slack = spread / 2
				}
			}
		}
	}
}

// groundAt returns the ground at a point on a line of the grid of voxels, if the region has any there.
func (b *baker) groundAt(v vertex) (y, slack int32, found bool) {
	g := &b.ground
	p := g.corners[b.corner(v.x/subvoxel, v.z/subvoxel)]
	q := g.corners[b.corner((v.x+subvoxel-1)/subvoxel, (v.z+subvoxel-1)/subvoxel)]
	share := v.x%subvoxel + v.z%subvoxel
	switch {
	case p.stamp == g.stamp && q.stamp == g.stamp && max(p.y-q.y, q.y-p.y) < b.height:
		return p.y + (q.y-p.y)*share/subvoxel, max(p.slack, q.slack), true
	case share > subvoxel/2:
		p = q
	}
	return p.y, p.slack, p.stamp == g.stamp
}

// refineEdge splits a side of a polygon until it follows the ground.
func (b *baker) refineEdge(from, to int32) {
	m := &b.mesh
	e, p, q := m.find(from, to), m.vertices[from], m.vertices[to]
	steps := max(q.x-p.x, p.x-q.x, q.z-p.z, p.z-q.z) / subvoxel // both ends are on lines of the grid along that axis
	between := func(a, b, step int32) int32 { return a + round(float64(b-a)*float64(step)/float64(steps)) }
	var worst vertex
	most := b.tolerance
	for step := int32(1); step < steps; step++ {
		v := vertex{x: between(p.x, q.x, step), z: between(p.z, q.z, step)}
		y, slack, found := b.groundAt(v)
		if m.edges[e].kind == shared {
			slack = 0
		}
		line := between(p.y, q.y, step)
		if off := max(y-line, line-y) - slack; found && off > most {
			worst, most = vertex{v.x, y, v.z}, off
		}
	}
	if most == b.tolerance {
		return
	}
	// Rounding has moved the vertex off the line, which must not turn a sliver inside out.
	left, right := m.apexes(e)
	if min(turn(p, worst, left), turn(worst, q, left)) <= 0 ||
		m.edges[e].kind == divider && min(turn(q, worst, right), turn(worst, p, right)) <= 0 {
		return
	}
	middle := m.splitEdge(e, worst)
	b.refineEdge(from, middle)
	b.refineEdge(middle, to)
}

// refineTriangles adds the worst corner of a voxel to each triangle that has a bad one.
func (b *baker) refineTriangles() {
	m, g := &b.mesh, &b.ground
	m.changed, g.waiting = m.changed[:0], g.waiting[:0]
	for t := range m.labels {
		m.changed = append(m.changed, int32(t))
	}
	queue := m.scratch[:0]
	for at := 0; ; at++ {
		for len(g.waiting) < len(m.labels) {
			g.waiting = append(g.waiting, false)
		}
		for _, t := range m.changed {
			if !g.waiting[t] && m.labels[t] >= 0 {
				g.waiting[t], queue = true, append(queue, t)
			}
		}
		if m.changed = m.changed[:0]; at == len(queue) {
			break
		}
		t := queue[at]
		g.waiting[t] = false
		if v, bad := b.worstCorner(t); bad {
			m.insert(v, t)
		}
	}
	m.scratch = queue
}

// worstCorner returns the corner of a voxel in a triangle where the ground is furthest from it, if that
// is too far. Those that would make a sliver along a polygon's side are left to refineEdge.
func (b *baker) worstCorner(t int32) (worst vertex, bad bool) {
	m, g := &b.mesh, &b.ground
	v := [3]vertex{m.start(3 * t), m.start(3*t + 1), m.start(3*t + 2)}
	var inset [3]int64
	for i := range v {
		if m.edges[3*t+int32(i)].kind != free {
			inset[i] = int64(v[i].plan().Dist(v[(i+1)%3].plan()) * (subvoxel / 4))
		}
	}
	inVoxels := func(p vertex) geom.Vec {
		return geom.Vec{X: float64(p.x) / subvoxel, Y: float64(p.y), Z: float64(p.z) / subvoxel}
	}
	s := newSweep(inVoxels(v[0]), inVoxels(v[1]), inVoxels(v[2]))
	area, most := float64(turn(v[0], v[1], v[2])), float64(b.tolerance)
	for z := int32(math.Ceil(s[0].Z)); float64(z) <= s[2].Z; z++ {
		left, right := s.long(float64(z)).X, s.short(float64(z)).X
		if left > right {
			left, right = right, left
		}
		for x := int32(left); x <= min(b.side, int32(right+1e-6)); x++ {
			sample := &g.corners[b.corner(x, z)]
			p := vertex{x * subvoxel, sample.y, z * subvoxel}
			ab, bc, ca := turn(v[0], v[1], p), turn(v[1], v[2], p), turn(v[2], v[0], p)
			if sample.stamp != g.stamp || ab < inset[0] || bc < inset[1] || ca < inset[2] {
				continue
			}
			rise := float64(ca*int64(v[1].y-v[0].y)+ab*int64(v[2].y-v[0].y)) / area
			if off := math.Abs(float64(p.y-v[0].y)-rise) - float64(sample.slack); off > most {
				worst, most, bad = p, off, true
			}
		}
	}
	return worst, bad
}
