package build

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Join returns the edges of all cells, in order, with their portals. The cuts within each polygon
// join first, so that no other polygon that ends on a cut can take its place. Then edges with the
// same ends join. The rest join where they overlap, so T-junctions and tile borders connect.
func Join(cfg *Config, polygons []Polygon, cells []Cell) ([]Edge, error) {
	total := 0
	for _, c := range cells {
		total += len(c.corners)
	}
	edges := make([]Edge, 0, total)
	portals, first := int32(0), 0 // first is where the current polygon starts in edges
	for id, c := range cells {
		cfg.progress("joining", id+1, len(cells))
		for i, a := range c.corners {
			_, b := geom.Neighbours(c.corners, i)
			edges = append(edges, Edge{a: a, b: b, cell: int32(id), trimmed: polygons[c.polygon].trimmed})
		}
		if id+1 == len(cells) || cells[id+1].polygon != c.polygon {
			portals, first = joinTwins(edges[first:], portals), len(edges)
		}
	}
	portals = joinTwins(edges, portals)

	var loose []*Edge
	for i := range edges {
		s := &edges[i]
		surface := &polygons[cells[s.cell].polygon].Surface
		s.a.Y, s.b.Y = surface.Height(s.a.X, s.a.Z), surface.Height(s.b.X, s.b.Z)
		if s.portals == nil {
			loose = append(loose, s)
		}
	}
	overlaps, err := findOverlaps(cfg, loose)
	for _, v := range overlaps {
		if onS, onT, ok := stillFree(cfg, v); ok {
			onS.ID, onT.ID = portals, portals
			v.s.AddPortal(onS)
			v.t.AddPortal(onT)
			portals++
		}
	}
	return edges, err
}

// joinTwins joins the free edges that have the same ends, numbering their portals from id.
// It returns the next id.
func joinTwins(edges []Edge, id int32) int32 {
	waiting := map[[2]geom.Vec]*Edge{}
	for i := range edges {
		s := &edges[i]
		if s.portals != nil {
			continue
		}
		if twin := waiting[[2]geom.Vec{s.b, s.a}]; twin != nil && twin.cell != s.cell {
			delete(waiting, [2]geom.Vec{s.b, s.a})
			s.portals = []Portal{{0, 1, id}}
			twin.portals = s.portals
			id++
		} else {
			waiting[[2]geom.Vec{s.a, s.b}] = s
		}
	}
	return id
}

// An overlap is an interval of edge s that edge t runs along.
type overlap struct {
	s, t     *Edge
	from, to float64 // shares of s
	step     float64 // the mean difference in height
	// ledge is the height of the lower edge if merging cut that out from under a step, else +Inf.
	ledge float64
}

// findOverlaps returns the overlaps among edges, the most level first: an edge that could join two
// polygons takes the nearer. A stair takes its next tread rather than the floor left under that.
func findOverlaps(cfg *Config, edges []*Edge) ([]overlap, error) {
	boxes := make([]geom.Box, len(edges))
	for i, s := range edges {
		boxes[i] = geom.BoxOf(s.a, s.b)
	}
	var found []overlap
	var err error
	compared := 0
	geom.NearPairs(boxes, float64(JoinTolerance*cfg.Metre), cfg.highestStep(), func(i, j int) bool {
		if v, ok := overlapOf(cfg, edges[i], edges[j]); ok {
			found = append(found, v)
		}
		if compared++; compared > 20_000_000+100*len(edges) || len(found) > 100_000+4*len(edges) {
			found, err = nil, cfg.tooManyOverlaps(edges[i].a)
		}
		return err == nil
	})
	slices.SortStableFunc(found, func(a, b overlap) int {
		return cmp.Or(cmp.Compare(b.ledge, a.ledge), cmp.Compare(a.step, b.step))
	})
	return found, err
}

func overlapOf(cfg *Config, s, t *Edge) (overlap, bool) {
	if s.length() < t.length() {
		s, t = t, s // the longer edge has the surer direction
	}
	if s.cell == t.cell || !(s.way().Dot(t.way()) < -0.95*s.length()*t.length()) {
		return overlap{}, false
	}
	from, to := max(0, s.share(t.b)), min(1, s.share(t.a))
	if from >= to {
		return overlap{}, false
	}
	var rise [2]float64
	for i, share := range [2]float64{from, to} {
		p := s.at(share)
		q := t.at(t.share(p))
		if p.DistXZ(q) > JoinTolerance*cfg.Metre {
			return overlap{}, false
		}
		rise[i] = q.Y - p.Y
	}
	// Beside a ramp, only the interval that is within a step joins.
	climb := cfg.highestStep()
	if min(rise[0], rise[1]) > climb || max(rise[0], rise[1]) < -climb {
		return overlap{}, false
	}
	v := overlap{s: s, t: t, from: from, to: to, ledge: math.Inf(1)}
	for i, end := range [2]*float64{&v.from, &v.to} {
		reached := max(-climb, min(rise[i], climb))
		if reached != rise[i] {
			*end = from + float64((to-from)*((reached-rise[0])/(rise[1]-rise[0])))
		}
		v.step += math.Abs(reached)
	}
	lower, p := s, s.at(float64((v.from+v.to)/2))
	q := t.at(t.share(p))
	if q.Y < p.Y {
		lower = t
	}
	if lower.trimmed && math.Abs(q.Y-p.Y) > JoinTolerance*cfg.Metre {
		v.ledge = min(p.Y, q.Y)
	}
	return v, true
}

// stillFree returns as much of an overlap as is still free on both its edges, if that is more than a point.
func stillFree(cfg *Config, v overlap) (onS, onT Portal, ok bool) {
	s, t := v.s, v.t
	from, to := s.free(v.from, v.to)
	tFrom, tTo := t.free(max(0, t.share(s.at(to))), min(1, t.share(s.at(from))))
	from, to = max(from, s.share(t.at(tTo))), min(to, s.share(t.at(tFrom)))
	ok = tFrom < tTo && (to-from)*s.length() > min(JoinTolerance*cfg.Metre, t.length()/2)
	return Portal{From: from, To: to}, Portal{From: tFrom, To: tTo}, ok
}

// Abut returns the free intervals along which two edges could join, and a measure of the step between them.
func Abut(cfg *Config, s, t *Edge) (onS, onT Portal, step float64, ok bool) {
	v, ok := overlapOf(cfg, s, t)
	if !ok {
		return onS, onT, 0, false
	}
	if onS, onT, ok = stillFree(cfg, v); v.s != s {
		onS, onT = onT, onS
	}
	return onS, onT, v.step, ok
}
