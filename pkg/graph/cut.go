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
		for _, strip := range strips(f.corners, geom.AlongX, l.spacing, tolerance) {
			for _, corners := range strips(strip, geom.AlongZ, l.spacing, tolerance) {
				pieces = append(pieces, piece{corners, PolyID(id)})
			}
		}
	}
	return pieces
}

// strips cuts a convex outline at every multiple of spacing along an axis.
func strips(outline []Vec, axis geom.PlanAxis, spacing, tolerance float64) [][]Vec {
	b := geom.BoxOf(outline...)
	var out [][]Vec
	for i := math.Floor(axis.Of(b.Min)/spacing) + 1; i*spacing < axis.Of(b.Max); i++ {
		low, high := geom.SplitAt(outline, axis, float64(i*spacing), tolerance)
		if low != nil && high != nil {
			out = append(out, low)
			outline = high
		}
	}
	return append(out, outline)
}
