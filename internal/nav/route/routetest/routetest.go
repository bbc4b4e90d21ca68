// Package routetest has slow, obvious versions of what package route does, for tests and
// benchmarks to hold it to.
package routetest

import (
	"container/heap"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Values is a field given at every node.
type Values []float64

// Read implements route.Field.
func (v Values) Read(dst []float64, nodes []graph.NodeID) {
	for i, n := range nodes {
		dst[i] = v[n]
	}
}

// Lowest implements route.Field.
func (v Values) Lowest() float64 { return slices.Min(v) }

// A World is everything that prices a path.
type World struct {
	Level     *graph.Level
	Avoid     Values // nil: nothing
	AreaCosts []float64
	Links     graph.LinkKinds
	Keys      graph.Keys
}

// AreaCost returns what a cell's ground costs, which is +Inf if it is excluded or closed.
func (w *World) AreaCost(c graph.CellID) float64 {
	if closed := w.Level.Closed(c); closed != 0 && closed&w.Keys == 0 {
		return math.Inf(1)
	}
	if area := int(w.Level.CellArea(c)); area < len(w.AreaCosts) {
		return w.AreaCosts[area]
	}
	return 1
}

// At interpolates the field.
func (w *World) At(s graph.Spot) (value float64) {
	if w.Avoid != nil {
		for _, weight := range w.Level.AppendWeights(nil, s) {
			value += weight.Share * w.Avoid[weight.Node]
		}
	}
	return value
}

// Walk integrates along the straight line from a to b in many small steps. It reports whether
// the line stays on the mesh, to within a hair. Closed and excluded ground costs +Inf.
func (w *World) Walk(a, b graph.Vec) (cost, exposure float64, onMesh bool) {
	l := w.Level
	length := a.Dist(b)
	steps := math.Ceil(length/l.Spacing()*16) + 16
	reach := graph.Reach{Side: 1e-7 * l.Metre(), Vertical: 2*l.Climb() + l.Metre()/2}
	seam := graph.Reach{Side: 0.03 * l.Metre(), Vertical: reach.Vertical}
	// The line may run along the edge of dear ground, so each step looks to either side of it.
	aside := graph.Vec{X: a.Z - b.Z, Z: b.X - a.X}.Scale(1e-4 * l.Metre() / max(a.DistXZ(b), 1e-9))
	y := a.Y
	for i := 0.5; i < steps; i++ {
		p := a.Lerp(b, i/steps)
		p.Y = y + l.Climb()
		s, ok := l.SnapWith(p.Add(aside), reach, w.Keys)
		other, otherOK := l.SnapWith(p.Sub(aside), reach, w.Keys)
		if !ok || otherOK && w.AreaCost(other.Cell) < w.AreaCost(s.Cell) {
			s, ok = other, otherOK
		}
		if !ok {
			s, ok = l.SnapWith(p, seam, w.Keys)
		}
		if !ok {
			return cost, exposure, false
		}
		y = s.Pos.Y
		avoid := w.At(s)
		cost += w.AreaCost(s.Cell) * max(0.1, 1+avoid) * length / steps
		exposure += avoid * length / steps
	}
	return cost, exposure, true
}

// Dijkstra returns the least cost between two spots over the level's nodes, or +Inf.
// An arc costs its length times the mean of the rates at its ends.
func (w *World) Dijkstra(from, to graph.Spot) float64 {
	l := w.Level
	// After the nodes come the start, the goal and the two ends of each arc of a link.
	extra := []graph.Spot{from, to}
	for _, a := range l.Arcs() {
		extra = append(extra, a.From, a.To)
	}
	nodes := l.NumNodes()
	inCell := map[graph.CellID][]int{}
	for i, s := range extra {
		inCell[s.Cell] = append(inCell[s.Cell], nodes+i)
	}
	place := func(v int) (graph.Vec, float64) {
		if v >= nodes {
			return extra[v-nodes].Pos, max(0.1, 1+w.At(extra[v-nodes]))
		}
		if w.Avoid == nil {
			return l.NodePos(graph.NodeID(v)), 1
		}
		return l.NodePos(graph.NodeID(v)), max(0.1, 1+w.Avoid[v])
	}
	return Cheapest(nodes+len(extra), nodes, nodes+1, func(v int, offer func(to int, cost float64)) {
		cells := [2]graph.CellID{graph.NoCell, graph.NoCell}
		if v < nodes {
			cells = l.NodeCells(graph.NodeID(v))
		} else if cells[0] = extra[v-nodes].Cell; v-nodes >= 2 && (v-nodes)%2 == 0 {
			if a := l.Arcs()[(v-nodes)/2-1]; w.Links.Has(a.Kind) && !math.IsInf(w.AreaCost(a.To.Cell), 1) {
				offer(v+1, a.Cost)
			}
		}
		p, rate := place(v)
		for _, c := range cells {
			if c == graph.NoCell || math.IsInf(w.AreaCost(c), 1) {
				continue
			}
			walk := func(next int) {
				q, nextRate := place(next)
				offer(next, w.AreaCost(c)*p.Dist(q)*(rate+nextRate)/2)
			}
			for _, e := range l.Edges(c) {
				walk(int(e.Node))
			}
			for _, next := range inCell[c] {
				walk(next)
			}
		}
	})
}

// Cheapest is Dijkstra's algorithm on any graph of n vertices. It returns +Inf if there is no way.
func Cheapest(n, from, to int, arcs func(v int, offer func(to int, cost float64))) float64 {
	costs := slices.Repeat([]float64{math.Inf(1)}, n)
	costs[from] = 0
	open := &queue{{from, 0}}
	for open.Len() > 0 {
		here := heap.Pop(open).(entry)
		if here.vertex == to {
			break
		}
		if here.cost > costs[here.vertex] {
			continue
		}
		arcs(here.vertex, func(next int, cost float64) {
			if cost += here.cost; cost < costs[next] {
				costs[next] = cost
				heap.Push(open, entry{next, cost})
			}
		})
	}
	return costs[to]
}

type entry struct {
	vertex int
	cost   float64
}

type queue []entry

func (q *queue) Len() int           { return len(*q) }
func (q *queue) Less(i, j int) bool { return (*q)[i].cost < (*q)[j].cost }
func (q *queue) Swap(i, j int)      { (*q)[i], (*q)[j] = (*q)[j], (*q)[i] }
func (q *queue) Push(e any)         { *q = append(*q, e.(entry)) }

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
