package render

import (
	"image/color"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A heatScale colours values: 0 is pale, higher is warm and lower is cool.
type heatScale struct{ low, high float64 }

// detailPixels is the size of the smallest triangles that are asked for.
const detailPixels = 2

// A HeatTriangle is part of a cell, with the heat at its corners. A cell that has one must be covered by them.
type HeatTriangle struct {
	Cell    graph.CellID
	Corners [3]graph.Vec
	Values  [3]float64
}

// coarseCells returns the cells in view that have no detail.
func (p *picture) coarseCells() []graph.CellID {
	fine := map[graph.CellID]bool{}
	for _, t := range p.detail {
		fine[t.Cell] = true
	}
	return slices.DeleteFunc(slices.Clone(p.cells), func(c graph.CellID) bool { return fine[c] })
}

// newHeatScale spans 0 and the finite values that are drawn.
func (p *picture) newHeatScale() (s heatScale) {
	if p.Heat == nil {
		return s
	}
	include := func(values ...float64) {
		for _, v := range values {
			if math.Abs(v) <= math.MaxFloat64 {
				s.low, s.high = min(s.low, v), max(s.high, v)
			}
		}
	}
	for _, c := range p.coarseCells() {
		for _, e := range p.level.Edges(c) {
			include(p.Heat[e.Node])
		}
	}
	for _, t := range p.detail {
		include(t.Values[:]...)
	}
	return s
}

func (s heatScale) color(v float64) color.RGBA {
	ramp, share := warm, math.Abs(v)/max(s.high, -s.low)
	if v < 0 {
		ramp = cool
	}
	if !(share > 0) {
		return ramp[0]
	}
	return along(ramp, min(share, 1))
}

// drawHeat shades each cell as a fan of triangles from its centre to its corners and nodes.
// Cells agree on the values at the corners that they share, so no seam shows between them.
func (p *picture) drawHeat() {
	for _, t := range p.detail {
		p.shade(t.Cell, heatPoint{t.Corners[0], t.Values[0]}, heatPoint{t.Corners[1], t.Values[1]}, heatPoint{t.Corners[2], t.Values[2]})
	}
	corners := p.cornerHeat()
	for _, c := range p.coarseCells() {
		edges := p.level.Edges(c)
		var centre heatPoint
		for _, e := range edges {
			centre.at = centre.at.Add(p.level.NodePos(e.Node).Scale(1 / float64(len(edges))))
			centre.value += p.Heat[e.Node] / float64(len(edges))
		}
		for i, e := range edges {
			end := edges[(i+1)%len(edges)].A
			node := heatPoint{e.A.Lerp(end, 0.5), p.Heat[e.Node]}
			for _, corner := range [2]graph.Vec{e.A, end} {
				sum := corners[p.cornerKey(corner)]
				p.shade(c, centre, node, heatPoint{corner, sum.value / sum.weight})
			}
		}
	}
}

type heatPoint struct {
	at    graph.Vec
	value float64
}

// shade fills a triangle of a cell, interpolating between the values at its corners.
func (p *picture) shade(cell graph.CellID, a, b, c heatPoint) {
	ab, ac := b.at.Sub(a.at), c.at.Sub(a.at)
	area := ab.Cross(ac).Y
	if area == 0 {
		return
	}
	p.fill(cell, []point{p.project(a.at), p.project(b.at), p.project(c.at)}, func(at graph.Vec) color.RGBA {
		way := at.Sub(a.at)
		value := a.value + (way.Cross(ac).Y*(b.value-a.value)+ab.Cross(way).Y*(c.value-a.value))/area
		return p.heat.color(max(min(a.value, b.value, c.value), min(value, max(a.value, b.value, c.value))))
	})
}

type weightedSum struct{ value, weight float64 }

// cornerHeat sums at each corner the nodes of the edges that meet there, the nearer the heavier.
func (p *picture) cornerHeat() map[graph.Vec]weightedSum {
	sums := map[graph.Vec]weightedSum{}
	for _, c := range p.cells {
		edges := p.level.Edges(c)
		for i, e := range edges {
			end := edges[(i+1)%len(edges)].A
			weight := 1 / max(e.A.DistXZ(end), 1e-9)
			for _, corner := range [2]graph.Vec{e.A, end} {
				key := p.cornerKey(corner)
				sums[key] = weightedSum{sums[key].value + weight*p.Heat[e.Node], sums[key].weight + weight}
			}
		}
	}
	return sums
}

// cornerKey rounds a corner to a centimetre in plan and a metre in height.
func (p *picture) cornerKey(v graph.Vec) graph.Vec {
	v = v.Scale(1 / p.level.Metre())
	return graph.Vec{X: math.Round(100 * v.X), Y: math.Round(v.Y), Z: math.Round(100 * v.Z)}
}
