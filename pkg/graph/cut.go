package graph

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A piece is a cell before it has been joined and numbered.
type piece struct {
	corners []Vec
	polygon PolyID
}

// cut divides the floors on a grid of the level's spacing that passes through the origin.
//
// Where a line meets an edge depends only on that edge's ends, so polygons that share an edge
// get the same new corners, bit for bit.
func (l *Level) cut(floors []floor, o *Options) []piece {
	tolerance := min(cutTolerance*l.metre, l.spacing/16)
	var pieces []piece
	for id, f := range floors {
		o.progress("cutting", id+1, len(floors))
		for _, strip := range strips(f.corners, alongX, l.spacing, tolerance) {
			for _, corners := range strips(strip, alongZ, l.spacing, tolerance) {
				pieces = append(pieces, piece{corners, PolyID(id)})
			}
		}
	}
	return pieces
}

// A planAxis is X or Z.
type planAxis bool

const (
	alongX planAxis = false
	alongZ planAxis = true
)

func (a planAxis) of(v Vec) float64 {
	if a == alongZ {
		return v.Z
	}
	return v.X
}

// strips cuts a convex outline at every multiple of spacing along an axis.
func strips(outline []Vec, axis planAxis, spacing, tolerance float64) [][]Vec {
	b := geom.BoxOf(outline...)
	var out [][]Vec
	for i := math.Floor(axis.of(b.Min)/spacing) + 1; i*spacing < axis.of(b.Max); i++ {
		low, high := split(outline, axis, float64(i*spacing), tolerance)
		if low != nil && high != nil {
			out = append(out, low)
			outline = high
		}
	}
	return append(out, outline)
}

// split divides a convex outline where axis equals at. A side is nil if no corner is further than
// tolerance into it. The cut goes through a corner that is within tolerance, so it makes no sliver.
func split(outline []Vec, axis planAxis, at, tolerance float64) (low, high []Vec) {
	first, last := 0, 0 // the lowest and the highest corner
	for i, p := range outline {
		if axis.of(p) < axis.of(outline[first]) {
			first = i
		}
		if axis.of(p) > axis.of(outline[last]) {
			last = i
		}
	}
	if axis.of(outline[first])-at >= -tolerance {
		return nil, outline
	}
	if axis.of(outline[last])-at <= tolerance {
		return outline, nil
	}
	// Going round from the lowest corner, the outline crosses the line once each way.
	n := len(outline)
	if last < first {
		last += n
	}
	corner := func(i int) Vec { return outline[i%n] }
	cross := func(from, to int, sign float64) (before int, p Vec, after int) {
		i := from
		for i+1 < to && sign*(axis.of(corner(i+1))-at) < 0 {
			i++
		}
		a, b := corner(i), corner(i+1)
		offA, offB := math.Abs(axis.of(a)-at), math.Abs(axis.of(b)-at)
		switch {
		case offA <= tolerance && offA < offB:
			return i - 1, a, i + 1
		case offB <= tolerance:
			return i, b, i + 2
		}
		return i, intersect(a, b, axis, at), i + 1
	}
	lowEnd, up, highStart := cross(first, last, 1)
	highEnd, down, lowStart := cross(last, first+n, -1)
	arc := func(start Vec, from, to int, end Vec) []Vec {
		out := append(make([]Vec, 0, to-from+3), start)
		for i := from; i <= to; i++ {
			out = append(out, corner(i))
		}
		return append(out, end)
	}
	return arc(down, lowStart, lowEnd+n, up), arc(up, highStart, highEnd, down)
}

// intersect returns the point of a-b where axis equals at, whichever end is given first.
func intersect(a, b Vec, axis planAxis, at float64) Vec {
	if axis.of(b) < axis.of(a) {
		a, b = b, a
	}
	p := a.Lerp(b, (at-axis.of(a))/(axis.of(b)-axis.of(a)))
	if axis == alongZ {
		p.Z = at
	} else {
		p.X = at
	}
	return p
}
