package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Detail is a formula's values on a fine mesh, which covers the cells where a Field misplaces short ranges.
type Detail struct {
	Points []graph.Vec
	Values []float64 // by point
	Cells  []DetailCell
}

// A DetailCell is a whole cell in triangles of a Detail's points.
type DetailCell struct {
	ID        graph.CellID
	Triangles [][3]uint32
}

// A DetailScope says what a Detail is wanted for.
type DetailScope struct {
	View   graph.Box
	Finest float64 // the least length that can be seen
	// Work bounds the cost, in points read and agents measured. The shortest ranges are served
	// first, and of those the nearest to the middle of the view.
	Work int
}

const (
	// A source's triangles are cut until they are this many to its range, and then where its value changes fast.
	firstCuts, lastCuts = 3, 48
	// unevenShare is how much of the spread of a source's values one triangle may span.
	unevenShare = 1.0 / 12
)

// Detail returns what is to be drawn over a Field. Errors are of type *msg.Error.
func (a *Answerer) Detail(s *snapshot.Snapshot, formula string, asker msg.Asker, scope DetailScope) (*Detail, error) {
	w := a.acquire(s)
	defer w.release()
	f, err := w.beginFormula(&asker, formula)
	if err != nil {
		return nil, err
	}
	d := detailer{eval: &w.eval, points: map[graph.Vec]uint32{}, cells: map[graph.CellID]int{}}
	// An agent's map reaches a node beyond its range, and a picture blends that into the next cell.
	view, blur := scope.View, float64(2.5*s.Level.Spacing())
	middle := view.Centre()
	sources := w.eval.appendShortSources(nil, middle, middle, middle.Dist(view.Max)+blur, scope.Work/8)
	sources = slices.DeleteFunc(sources, func(src shortSource) bool {
		return s.Level.Spacing() < scope.Finest || !view.Overlaps(src.bounds(blur))
	})
	if len(sources) == 0 {
		return &d.Detail, nil
	}
	slices.SortStableFunc(sources, func(x, y shortSource) int {
		return cmp.Or(cmp.Compare(x.Range, y.Range), cmp.Compare(x.At.DistXZ(middle), y.At.DistXZ(middle)))
	})
	w.eval.influence.keepWalks(true)
	w.eval.normalizeOverLevel(f)
	d.until = w.eval.work() + scope.Work
	for cuts := firstCuts; cuts <= lastCuts; cuts *= 2 {
		for i := 0; i < len(sources) && !d.spent(); i++ {
			if cuts == firstCuts {
				d.cover(sources[i].bounds(blur), view)
			}
			d.refine(&sources[i], max(sources[i].Range/float64(cuts), scope.Finest), cuts > firstCuts)
		}
	}
	return &d.Detail, nil
}

func (src *shortSource) bounds(margin float64) graph.Box {
	return graph.Box{Min: src.At, Max: src.At}.Grown(src.Range+margin, src.Range+margin)
}

// A detailer makes one Detail.
type detailer struct {
	Detail
	eval   *evaluator
	until  int // the work at which it stops
	points map[graph.Vec]uint32
	cells  map[graph.CellID]int // into Cells
	near   []graph.CellID
}

func (d *detailer) spent() bool { return d.eval.work() >= d.until }

// point returns the number of a point of a cell, reading the formula there if it is new.
func (d *detailer) point(c graph.CellID, p graph.Vec) uint32 {
	i, ok := d.points[p]
	if !ok {
		i = uint32(len(d.Points))
		d.points[p], d.Points = i, append(d.Points, p)
		d.Values = append(d.Values, d.eval.valueAt(graph.Spot{Pos: p.XZ().At(d.eval.level.Height(c, p.X, p.Z)), Cell: c}, wholeFormula))
	}
	return i
}

// cover adds the cells in a box that are in view, each as a triangle at every corner and a fan between its nodes.
func (d *detailer) cover(box, view graph.Box) {
	l := d.eval.level
	d.near = l.AppendCellsIn(d.near[:0], box)
	for _, c := range d.near {
		if _, ok := d.cells[c]; ok || d.spent() || !view.Overlaps(l.CellBounds(c)) {
			continue
		}
		edges, cell := l.Edges(c), DetailCell{ID: c}
		node := func(i int) uint32 { return d.point(c, l.NodePos(edges[(i+len(edges))%len(edges)].Node)) }
		for i, e := range edges {
			cell.Triangles = append(cell.Triangles, [3]uint32{node(i - 1), d.point(c, e.A), node(i)})
			if i >= 2 {
				cell.Triangles = append(cell.Triangles, [3]uint32{node(0), node(i - 1), node(i)})
			}
		}
		d.cells[c], d.Cells = len(d.Cells), append(d.Cells, cell)
	}
}

// refine halves the triangles in a source's range until no side is longer than size: all of them, or
// only those whose corners differ much.
func (d *detailer) refine(src *shortSource, size float64, onlyUneven bool) {
	d.near = slices.DeleteFunc(d.eval.level.AppendCellsIn(d.near[:0], src.bounds(0)), func(c graph.CellID) bool {
		_, ok := d.cells[c]
		return !ok
	})
	low, high := math.Inf(1), math.Inf(-1)
	for _, c := range d.near {
		for _, t := range d.Cells[d.cells[c]].Triangles {
			least, most := d.span(t)
			low, high = min(low, least), max(high, most)
		}
	}
	for _, c := range d.near {
		cell := &d.Cells[d.cells[c]]
		for i := 0; i < len(cell.Triangles) && !d.spent(); {
			t, side := d.longestFirst(cell.Triangles[i])
			least, most := d.span(t)
			middle := d.Points[t[0]].Add(d.Points[t[1]]).Scale(0.5)
			if side <= size || middle.DistXZ(src.At) > src.Range+side || onlyUneven && most-least <= unevenShare*(high-low) {
				i++
				continue
			}
			cut := d.point(c, middle)
			cell.Triangles[i] = [3]uint32{t[0], cut, t[2]}
			cell.Triangles = append(cell.Triangles, [3]uint32{cut, t[1], t[2]})
		}
	}
}

func (d *detailer) span(t [3]uint32) (least, most float64) {
	a, b, c := d.Values[t[0]], d.Values[t[1]], d.Values[t[2]]
	return min(a, b, c), max(a, b, c)
}

// longestFirst turns a triangle so that its longest side in plan is the first, and returns that length too.
func (d *detailer) longestFirst(t [3]uint32) (turned [3]uint32, longest float64) {
	turned = t
	for i := range 3 {
		if side := d.Points[t[i]].DistXZ(d.Points[t[(i+1)%3]]); side > longest {
			turned, longest = [3]uint32{t[i], t[(i+1)%3], t[(i+2)%3]}, side
		}
	}
	return turned, longest
}
