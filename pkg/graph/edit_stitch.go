package graph

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// Pieces of one mesh are joined by what is known of them: two are neighbours where they lie on
// opposite sides of one cut, or of one edge of their sources. So no tolerance can join two across a
// thin solid, and steps stay as they were. Only a patch is joined by measuring, as an import is.

// A side is a straight border of a piece, before its neighbours divide it into edges.
type side struct {
	source
	id     CellID
	line   int32
	a, b   Vec
	entire bool // it is a whole edge of its source

	known   bool // edge and across are set
	edge    build.Edge
	across  []*side // by the ID of a portal of edge
	abutted bool    // abuts is set
	abuts   []abutment
}

// An abutment is a stretch along which a side could join one of another mesh.
type abutment struct {
	pair [2]*side // in order
	on   [2]build.Portal
	step float64
}

// shortestPortal is the length in metres at which two pieces only touch.
const shortestPortal = 2 * weldTolerance

// unnumbered marks an edge whose node is not one of the base's, until it has an ID.
const unnumbered = NoNode

// keptSides is the most sources whose sides are remembered, which bounds the memory of a large edit.
const keptSides = 1024

// stitch gives the pieces of some sources their edges, and the base's nodes on them their cells.
func (e *editor) stitch(sources []source) {
	var changed []source
	for _, s := range sources {
		if len(e.sides) > keptSides {
			clear(e.sides)
		}
		differs := false
		for sides := e.sidesOf(s); len(sides) > 0; {
			n := 1
			for n < len(sides) && sides[n].id == sides[0].id {
				n++
			}
			differs, sides = e.stitchCell(sides[:n]) || differs, sides[n:]
		}
		if differs && s.patch == nil {
			changed = append(changed, s)
		}
	}
	for _, s := range append(changed, e.recuts...) {
		if s.patch == nil {
			for _, edge := range e.base.Edges(s.cell) {
				e.refreshBaseNode(edge.Node)
			}
		}
	}
}

// sidesOf returns the sides of each of a source's pieces in turn.
func (e *editor) sidesOf(s source) []side {
	sides, ok := e.sides[s]
	if ok {
		return sides
	}
	edges := s.of(e.Level).Edges(s.cell)
	var room [16]build.Vertex
	count := 0
	e.eachPiece(s, func(c CellID) bool {
		count += len(e.appendVertices(room[:0], c))
		return true
	})
	sides = make([]side, 0, count)
	e.eachPiece(s, func(c CellID) bool {
		corners := e.appendVertices(room[:0], c)
		for i, corner := range corners {
			a, b, line := corner.Pos, corners[(i+1)%len(corners)].Pos, corner.Line
			entire := line >= 0 && a.XZ() == edges[line].A.XZ() && b.XZ() == edgeEnd(edges, int(line)).XZ()
			sides = append(sides, side{source: s, id: c, line: line, a: a, b: b, entire: entire})
		}
		return true
	})
	e.sides[s] = sides
	return sides
}

// joinWithin finds a side's neighbours in its own mesh.
func (e *editor) joinWithin(p *side) {
	if p.known {
		return
	}
	p.known, p.edge = true, build.NewEdge(p.a, p.b, int32(p.id))
	mesh, beyond, line := p.of(e.Level), p.source, p.line
	if line >= 0 {
		edge := mesh.Edges(p.cell)[line]
		if edge.Across == NoCell {
			return
		}
		beyond.cell, line = edge.Across, mesh.edgeWith(edge.Across, edge.Node)
	}
	others := e.sidesOf(beyond)
	for i := range others {
		q := &others[i]
		if q.line != line || q == p {
			continue
		}
		// Both sides do the very same sums, so they agree.
		first, second := p, q
		if e.CompareCells(q.id, p.id) < 0 {
			first, second = q, p
		}
		spans, length := spansOf(mesh, first, second)
		from, to := max(spans[0][0], spans[1][1]), min(spans[0][1], spans[1][0])
		shorter := min(spans[0][1]-spans[0][0], spans[1][0]-spans[1][1])
		if !(to > from && (to-from)*length > min(shortestPortal*e.metre, shorter*length/2)) {
			continue
		}
		span := spans[0]
		if first != p {
			span, from, to = spans[1], to, from
		}
		share := func(at float64) float64 { return (at - span[0]) / (span[1] - span[0]) }
		p.edge.AddPortal(build.Portal{From: share(from), To: share(to), ID: int32(len(p.across))})
		p.across = append(p.across, q)
	}
}

// spansOf returns where two sides on one line start and end, as shares of a length that runs the first's way.
func spansOf(mesh *Level, first, second *side) (spans [2][2]float64, length float64) {
	along := func(p *side, a, b Vec) [2]float64 {
		way := b.Sub(a).XZ()
		return [2]float64{way.Dot(p.a.Sub(a).XZ()) / way.Dot(way), way.Dot(p.b.Sub(a).XZ()) / way.Dot(way)}
	}
	if first.line < 0 {
		return [2][2]float64{{0, 1}, along(second, first.a, first.b)}, first.a.DistXZ(first.b)
	}
	// The two sides of a source's edge need not coincide, so each is measured on its own.
	ends := func(p *side) (a, b Vec) {
		edges := mesh.Edges(p.cell)
		return edges[p.line].A, edgeEnd(edges, int(p.line))
	}
	a, b := ends(first)
	c, d := ends(second)
	return [2][2]float64{along(first, a, b), along(second, d, c)}, a.DistXZ(b)
}

// abutments returns where a side could join those of other meshes.
func (e *editor) abutments(p *side) []abutment {
	if p.abutted {
		return p.abuts
	}
	p.abutted = true
	tolerance := float64(joinTolerance * e.metre)
	near := geom.BoxOf(p.a, p.b).Grown(tolerance, e.climb+tolerance)
	if e.joinWithin(p); !p.edge.HasWall(tolerance) || !e.patchIn(near) {
		return nil
	}
	cfg := &build.Config{Metre: e.metre, Climb: e.climb}
	e.eachSource(near, func(s source) bool {
		if s.patch == p.patch {
			return true
		}
		others := e.sidesOf(s)
		for i := range others {
			q := &others[i]
			if !geom.BoxOf(q.a, q.b).Overlaps(near) {
				continue
			}
			if e.joinWithin(q); !q.edge.HasWall(tolerance) {
				continue
			}
			var ok bool
			v := abutment{pair: [2]*side{p, q}}
			if comparePatches(q.patch, p.patch) < 0 {
				v.pair = [2]*side{q, p}
			}
			if v.on[0], v.on[1], v.step, ok = build.Abut(cfg, &v.pair[0].edge, &v.pair[1].edge); ok {
				p.abuts = append(p.abuts, v)
			}
		}
		return true
	})
	return p.abuts
}

// of returns the abutment's stretch of one of its sides, and the other side.
func (v *abutment) of(p *side) (build.Portal, *side) {
	if v.pair[0] == p {
		return v.on[0], v.pair[1]
	}
	return v.on[1], v.pair[0]
}

// wins reports whether no more level abutment wants the same stretch of either side.
func (e *editor) wins(v *abutment) bool {
	compare := func(p, q *side) int { return cmp.Or(e.CompareCells(p.id, q.id), cmp.Compare(p.line, q.line)) }
	for _, p := range v.pair {
		mine, _ := v.of(p)
		for _, rival := range e.abutments(p) {
			theirs, _ := rival.of(p)
			shared, shorter := min(mine.To, theirs.To)-max(mine.From, theirs.From), min(mine.To-mine.From, theirs.To-theirs.From)
			if shared > min(shorter/2, 2*joinTolerance*e.metre/p.a.DistXZ(p.b)) &&
				cmp.Or(cmp.Compare(rival.step, v.step), compare(rival.pair[0], v.pair[0]), compare(rival.pair[1], v.pair[1])) < 0 {
				return false
			}
		}
	}
	return true
}

// stitchCell divides one cell's sides into edges, and reports whether they have changed.
func (e *editor) stitchCell(sides []side) bool {
	c := sides[0].id
	edges, joins := make([]Edge, 0, len(sides)+2), make([]join, 0, len(sides)+2)
	changed := e.fresh[c]
	for i := range sides {
		p := &sides[i]
		e.joinWithin(p)
		edge, across := p.edge, p.across
		if !e.patches.Empty() {
			for _, v := range e.abutments(p) {
				if portal, q := v.of(p); e.wins(&v) {
					portal.ID, across = int32(len(across)), append(slices.Clip(across), q)
					edge = edge.WithPortal(portal)
				}
			}
		}
		first := len(edges)
		edge.Intervals(joinTolerance*e.metre, func(portal build.Portal) {
			next, j := Edge{A: p.a, Node: unnumbered, Across: NoCell}, join{line: p.line, beyond: NoCell}
			if len(edges) > first {
				at := p.a.Lerp(p.b, portal.From)
				next.A = at.XZ().At(e.Height(c, at.X, at.Z))
			}
			keepsNode := p.patch == nil && p.entire && portal.From == 0 && portal.To == 1
			if portal.ID != build.Wall {
				q := across[portal.ID]
				if j.beyond, j.lineBeyond = q.id, q.line; e.Closed(q.id) == 0 {
					next.Across = q.id
				}
				keepsNode, changed = keepsNode && q.patch == nil && q.entire, changed || e.fresh[q.id]
			}
			if keepsNode {
				next.Node = e.base.Edges(p.cell)[p.line].Node
			}
			edges, joins = append(edges, next), append(joins, j)
		})
	}
	if !changed && e.hasEdges(c, edges, joins) {
		return false
	}
	v := e.own(c)
	v.edges, v.joins = edges, joins
	for i, j := range joins {
		if edges[i].Node == unnumbered && j.beyond != NoCell {
			s, _ := e.sourceOf(j.beyond)
			if !e.owns(c, j.beyond) {
				e.tile(e.tileOf(s))
			}
		}
	}
	e.tile(e.tileOf(v.source))
	return true
}

// hasEdges reports whether a cell has those edges already, but for the IDs of new nodes.
func (e *editor) hasEdges(c CellID, edges []Edge, joins []join) bool {
	v := e.cells.at(uint32(c))
	if v == nil {
		return slices.Equal(e.base.Edges(c), edges)
	}
	return slices.Equal(v.joins, joins) && slices.EqualFunc(v.edges, edges, func(was, is Edge) bool {
		if e.isNew(was.Node) {
			was.Node = unnumbered
		}
		return was == is
	})
}

// refreshBaseNode gives one of the base's nodes the cells that have it now.
func (e *editor) refreshBaseNode(n NodeID) {
	cells, found := [2]CellID{NoCell, NoCell}, 0
	for _, from := range e.nodeCells[n] {
		if from != NoCell {
			e.eachPiece(source{cell: from}, func(c CellID) bool {
				if e.edgeWith(c, n) < 0 {
					return true
				}
				cells[found] = c
				found++
				return false
			})
		}
	}
	if cells = e.ordered(cells); cells == e.nodeCells[n] {
		e.setNode(n, nil)
	} else {
		e.setNode(n, &liveNode{e.nodePos[n], cells})
	}
}

// ordered marks which of a node's cells are closed, and puts an open one first.
func (e *editor) ordered(cells [2]CellID) [2]CellID {
	for i, c := range cells {
		if c != NoCell && e.Closed(c) != 0 {
			cells[i] |= closedBit
		}
	}
	if cells[0]&closedBit > cells[1]&closedBit {
		cells[0], cells[1] = cells[1], cells[0]
	}
	return cells
}
