package route

import (
	"encoding/binary"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An order is a nested dissection of a level's regions; see [cch.Dissect]. The sooner two regions
// part, the more paths need the portal between them, and the higher it ranks in the hierarchy.
// Ranking portals through their regions lets one order serve however the ground changes.
type order []uint64

func (o order) keyOfRegion(region int32) cch.Key { return cch.Key{o[region], 0, uint64(region)} }

// zOrder interleaves the bits of a point's coordinates, which carries a dissection on by halving squares.
func (g *grid) zOrder(p geom.Vec2) (code uint64) {
	const perSquare = 64
	p = g.scaled(p).Scale(perSquare)
	x, z := uint64(floor(p.X)), uint64(floor(p.Z))
	for bit := range 32 {
		code |= x>>bit&1<<(2*bit) | z>>bit&1<<(2*bit+1)
	}
	return code
}

const (
	orderAttachment = "route.order"
	orderVersion    = 1
)

// Prepare returns the level with the hierarchy's order attached, which spares each process that
// loads it from working the order out.
func Prepare(l *graph.Level) *graph.Level {
	data := []byte{orderVersion}
	m, _ := newMesh(l.WithAttachment(orderAttachment, nil))
	for _, code := range m.order {
		data = binary.LittleEndian.AppendUint64(data, code)
	}
	return l.WithAttachment(orderAttachment, data)
}

// attachedOrder returns the order that Prepare attached, or nil if there is none that fits.
func attachedOrder(l *graph.Level, regions int) order {
	data := l.Attachment(orderAttachment)
	if len(data) != 1+8*regions || data[0] != orderVersion {
		return nil
	}
	o := make(order, regions)
	for i := range o {
		o[i] = binary.LittleEndian.Uint64(data[1+8*i:])
	}
	return o
}

// Links that join far places widen every cut between them, and past this many make cuts slow to find.
// They are then left out of the dissection.
const maxLongLinks = 256

func isLong(l *graph.Level, a *graph.Arc) bool {
	return a.From.Pos.DistXZ(a.To.Pos) > 2*regionSquares*l.Spacing()
}

func hasManyLongLinks(l *graph.Level) bool {
	count := 0
	for i := range l.Arcs() {
		if isLong(l, &l.Arcs()[i]) {
			count++
		}
	}
	return count > maxLongLinks
}

// dissect orders the regions of a level as it was loaded, when they are its mesh's faces.
// Two regions are joined by as many vertices as their portal has.
func dissect(m *mesh) order {
	var edges []cch.Edge
	centres, gap := make([]geom.Vec2, m.faceIDs.next), m.finestVertexGap()
	for f := range m.faceIDs.next {
		outline := m.outline(f)
		for _, s := range outline {
			centres[f] = centres[f].Add(s.a.Scale(1 / float64(len(outline))))
			if s.across > f {
				edges = append(edges, cch.Edge{From: f, To: s.across, Capacity: int32(s.vertices(gap))})
			}
		}
	}
	many := hasManyLongLinks(m.level)
	for _, a := range m.level.Arcs() {
		if !many || !isLong(m.level, &a) {
			edges = append(edges, cch.Edge{From: m.faceOf(a.From.Cell), To: m.faceOf(a.To.Cell), Capacity: 1})
		}
	}
	return cch.Dissect(centres, edges)
}
