package influence

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A geodesic is the slow, obvious walking distance: Dijkstra's algorithm over
// every corner of the level and every link, with a ray between each pair.
type geodesic struct {
	level     *graph.Level
	stops     []graph.Spot
	distances []float64
}

func newGeodesic(l *graph.Level, from graph.Spot, limit float64, g Filter) *geodesic {
	o := &geodesic{level: l, stops: append([]graph.Spot{from}, corners(l)...)}
	costs := map[int]float64{} // of the link from stop i to stop i+1
	for _, arc := range l.Arcs() {
		if g.Links.Has(arc.Kind) {
			costs[len(o.stops)] = arc.Cost
			o.stops = append(o.stops, arc.From, arc.To)
		}
	}
	o.distances = slices.Repeat([]float64{math.Inf(1)}, len(o.stops))
	o.distances[0] = 0
	done := make([]bool, len(o.stops))
	for {
		next := -1
		for i, d := range o.distances {
			if !done[i] && d <= limit && (next < 0 || d < o.distances[next]) {
				next = i
			}
		}
		if next < 0 {
			return o
		}
		done[next] = true
		if cost, ok := costs[next]; ok {
			o.distances[next+1] = min(o.distances[next+1], o.distances[next]+cost)
		}
		for i, stop := range o.stops {
			if d := o.distances[next] + o.stops[next].Pos.Dist(stop.Pos); d < o.distances[i] && d <= limit && o.sees(o.stops[next], stop) {
				o.distances[i] = d
			}
		}
	}
}

// corners returns the ends of all walls, but for those that a wall runs straight through.
func corners(l *graph.Level) []graph.Spot {
	type end struct {
		spot  graph.Spot
		along geom.Vec2
	}
	var order [][3]int64
	meeting := map[[3]int64][]end{}
	for c := range l.Cells() {
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across != graph.NoCell {
				continue
			}
			b := edges[after(edges, i)].A
			for _, p := range []graph.Vec{e.A, b} {
				if meeting[geom.Fix(p)] == nil {
					order = append(order, geom.Fix(p))
				}
				meeting[geom.Fix(p)] = append(meeting[geom.Fix(p)], end{graph.Spot{Pos: p, Cell: c}, b.XZ().Sub(e.A.XZ())})
			}
		}
	}
	var spots []graph.Spot
	for _, key := range order {
		ends := meeting[key]
		if len(ends) == 2 && math.Abs(ends[0].along.Cross(ends[1].along)) < 1e-9 && ends[0].along.Dot(ends[1].along) > 0 {
			continue
		}
		for _, e := range ends {
			spots = append(spots, e.spot)
		}
	}
	return spots
}

// sees reports whether a straight walk from a arrives in b's cell. The second
// ray tells that from arriving on another storey, or across a pinch.
func (o *geodesic) sees(a, b graph.Spot) bool {
	end, clear := o.level.Ray(a, b.Pos, 0)
	if !clear {
		return false
	}
	var centre graph.Vec
	edges := o.level.Edges(b.Cell)
	for _, e := range edges {
		centre = centre.Add(e.A.Scale(1 / float64(len(edges))))
	}
	end, clear = o.level.Ray(end, centre, 0)
	return clear && end.Cell == b.Cell
}

// to returns the distance to a spot, if that is within the limit.
func (o *geodesic) to(spot graph.Spot, limit float64) float64 {
	best := math.Inf(1)
	for i, stop := range o.stops {
		if d := o.distances[i] + stop.Pos.Dist(spot.Pos); d < best && d <= limit && o.sees(stop, spot) {
			best = d
		}
	}
	return best
}

func (o *geodesic) toNode(n graph.NodeID, limit float64) float64 {
	for _, c := range o.level.NodeCells(n) {
		if c != graph.NoCell {
			return o.to(graph.Spot{Pos: o.level.NodePos(n), Cell: c}, limit)
		}
	}
	return math.Inf(1)
}
