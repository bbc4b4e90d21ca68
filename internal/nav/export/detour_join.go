package export

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/csr"
	"github.com/kehai-mesh/kehai/internal/base/unionfind"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Inside a tile, Detour is told each side's neighbour. Across a border it finds them by measuring, and
// misses an opening narrower than this, in any unit.
const narrowestPortal = 0.021

// The flags of polygons. The first three are RecastDemo's.
const (
	flagWalk     = 0x01
	flagJump     = 0x08
	flagDisabled = 0x10  // not on layer 1
	flagDrop     = 0x100 // shifted left by the link's kind
)

// A sideOf names one side of a piece.
type sideOf struct{ piece, side int32 }

// The groups are the pieces that Detour can walk between.
type groups struct{ unionfind.Forest[uint32] }

func (g groups) root(piece int32) int32 { return int32(g.Root(uint32(piece))) }

func (g groups) join(a, b int32) { g.Join(uint32(a), uint32(b)) }

// join gives each side its neighbour and each tile its pieces. Where Detour would leave apart what the
// level joins, a short off-mesh connection stands in.
func (s *tileSet) join() {
	type seam struct {
		tile     graph.Tile
		from, to int32
	}
	seams := map[seam][]sideOf{}
	for i, p := range s.pieces {
		for k, c := range p.corners {
			if c.across != wall {
				key := seam{p.tile, p.polygon, c.across}
				seams[key] = append(seams[key], sideOf{int32(i), int32(k)})
			}
		}
	}
	var missed [][2]int32
	for i := range s.pieces {
		p := &s.pieces[i]
		for k, c := range p.corners {
			if p.beyond[k] = -1; c.across == wall {
				continue
			}
			own := sideOf{int32(i), int32(k)}
			at := s.tileBeyond(p, k)
			other, ok := s.facing(own, seams[seam{at, c.across, p.polygon}])
			if ok && (at == p.tile || s.joinsAtBorder(own, other)) {
				p.beyond[k] = other.piece
				continue
			}
			var round []sideOf
			for n := range int32(9) {
				round = append(round, seams[seam{graph.Tile{X: p.tile.X + n%3 - 1, Z: p.tile.Z + n/3 - 1}, c.across, p.polygon}]...)
			}
			if other, ok = s.facing(own, round); ok {
				missed = append(missed, [2]int32{own.piece, other.piece})
			}
		}
	}

	var joined groups
	joined.Add(len(s.pieces))
	for i := range s.pieces {
		p := &s.pieces[i]
		for _, other := range p.neighbours() {
			if other >= 0 && slices.Contains(s.pieces[other].neighbours(), int32(i)) {
				joined.join(int32(i), other)
			} else if other >= 0 {
				missed = append(missed, [2]int32{int32(i), other})
			}
		}
	}
	s.fillTiles(joined, missed)
	for _, pair := range missed {
		p, q := &s.pieces[pair[0]], &s.pieces[pair[1]]
		if p.index >= 0 && q.index >= 0 && joined.root(pair[0]) != joined.root(pair[1]) {
			joined.join(pair[0], pair[1])
			from := s.inside(p, s.middle(q))
			s.connect(p, q, connection{from: from, to: s.inside(q, from), twoWay: true, flags: s.flags(p)})
			s.stitches++
		}
	}
}

func (p *piece) neighbours() []int32 { return p.beyond[:len(p.corners)] }

// fillTiles leaves out the crumbs that a border cuts off a sharp corner and that lead nowhere else.
func (s *tileSet) fillTiles(joined groups, missed [][2]int32) {
	area, leadsTo := make([]float64, len(s.pieces)), map[int32][]int32{}
	for i, p := range s.pieces {
		area[joined.root(int32(i))] += geom.AreaXZ(p.outline())
	}
	for _, pair := range missed {
		if a, b := joined.root(pair[0]), joined.root(pair[1]); a != b && !slices.Contains(leadsTo[a], b) {
			leadsTo[a] = append(leadsTo[a], b)
		}
	}
	for i := range s.pieces {
		p, set := &s.pieces[i], joined.root(int32(i))
		if ways := leadsTo[set]; len(ways) == 1 && area[set] < s.metres(0.05)*s.metres(0.05) && area[set] < area[ways[0]] {
			p.index = -1
			continue
		}
		if s.tiles[p.tile] == nil {
			s.tiles[p.tile] = new(tile)
		}
		t := s.tiles[p.tile]
		p.index, t.pieces = len(t.pieces), append(t.pieces, int32(i))
	}
}

// tileBeyond returns the next tile if a side lies on the border with it, and else the piece's own.
func (s *tileSet) tileBeyond(p *piece, side int) graph.Tile {
	a, b := p.side(side)
	at := p.tile
	switch {
	case a.X == b.X && a.X == s.line(geom.AlongX, at.X):
		at.X--
	case a.X == b.X && a.X == s.line(geom.AlongX, at.X+1):
		at.X++
	case a.Z == b.Z && a.Z == s.line(geom.AlongZ, at.Z):
		at.Z--
	case a.Z == b.Z && a.Z == s.line(geom.AlongZ, at.Z+1):
		at.Z++
	}
	return at
}

// facing returns the side, of another piece, whose ends are nearest to a side's.
func (s *tileSet) facing(own sideOf, others []sideOf) (best sideOf, ok bool) {
	a, b := s.pieces[own.piece].side(int(own.side))
	least := math.Inf(1)
	for _, other := range others {
		c, d := s.pieces[other.piece].side(int(other.side))
		if gap := a.DistXZ(d) + b.DistXZ(c); gap < least && other.piece != own.piece {
			best, least, ok = other, gap, true
		}
	}
	return best, ok
}

// joinsAtBorder reports whether two sides lie on one border, and share enough of it.
func (s *tileSet) joinsAtBorder(own, other sideOf) bool {
	p, q := &s.pieces[own.piece], &s.pieces[other.piece]
	along := geom.AlongX
	if p.tile.X != q.tile.X {
		along = geom.AlongZ
	}
	span := func(p *piece, side int32) (low, high float64) {
		a, b := p.side(int(side))
		return float64(float32(min(along.Of(a), along.Of(b)))), float64(float32(max(along.Of(a), along.Of(b))))
	}
	a, b := span(p, own.side)
	c, d := span(q, other.side)
	return s.tileBeyond(q, int(other.side)) == p.tile && min(b, d)-max(a, c) > narrowestPortal
}

func (s *tileSet) middle(p *piece) (sum geom.Vec) {
	for _, c := range p.corners {
		sum = sum.Add(c.at)
	}
	return sum.Scale(1 / float64(len(p.corners)))
}

// nearest returns the point of a piece that is nearest to another, in plan.
func (p *piece) nearest(to geom.Vec) geom.Vec {
	best, least, inside := to, math.Inf(1), true
	for k := range p.corners {
		a, b := p.side(k)
		if on, _ := to.ClosestXZ(a, b); on.DistXZ(to) < least {
			best, least = on, on.DistXZ(to)
		}
		inside = inside && geom.Turn(a, b, to) > 0
	}
	if inside {
		return to
	}
	return best
}

// inside returns ground that is near a point and just inside a piece, so that Detour finds that piece there.
func (s *tileSet) inside(p *piece, near geom.Vec) geom.Vec {
	on, middle := p.nearest(near), s.middle(p)
	return s.ground(p.polygon, on.Lerp(middle, min(1, s.metres(0.005)/on.DistXZ(middle))))
}

func (s *tileSet) flags(p *piece) int {
	if !s.level.AreaDefaults(s.area(p.polygon)).Layers.Meets(graph.DefaultLayers) {
		return flagDisabled
	}
	return flagWalk
}

func (s *tileSet) connect(p, q *piece, c connection) {
	c.end, c.area = q.tile, s.areas[s.area(p.polygon)]
	s.tiles[p.tile].connections = append(s.tiles[p.tile].connections, c)
	s.tiles[q.tile].landings++
}

// connectLinks gives each link to the tile that it starts in.
func (s *tileSet) connectLinks() {
	byPolygon := csr.Group(s.level.NumPolygons(), func(add func(int32, *piece)) {
		for i := range s.pieces {
			if p := &s.pieces[i]; p.index >= 0 {
				add(p.polygon, p)
			}
		}
	})
	under := func(polygon int32, at geom.Vec) (best *piece) {
		least := math.Inf(1)
		for _, p := range byPolygon.Of(polygon) {
			if d := p.nearest(at).DistXZ(at); d < least {
				best, least = p, d
			}
		}
		return best
	}
	for _, k := range s.links {
		p, q := under(k.polygons[0], k.From), under(k.polygons[1], k.To)
		if p == nil || q == nil || max(p.tile.X-q.tile.X, q.tile.X-p.tile.X, p.tile.Z-q.tile.Z, q.tile.Z-p.tile.Z) > 1 {
			s.tooLong++
			continue
		}
		c := connection{from: s.inside(p, k.From), to: s.inside(q, k.To), twoWay: k.TwoWay, flags: flagJump | flagDrop<<k.Kind, id: k.id + 1}
		if !k.Layers.Meets(graph.DefaultLayers) {
			c.flags = flagDisabled
		}
		s.connect(p, q, c)
	}
}
