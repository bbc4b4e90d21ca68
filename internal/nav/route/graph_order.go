package route

import (
	"encoding/binary"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An order is a nested dissection of a level's regions; see [cch.Dissect]. The sooner two regions
// part, the more paths need the portal between them, and the higher it ranks in the hierarchy.
// Ranking portals through their regions lets one order serve whatever gates are shut.
type order []uint64

const (
	orderAttachment = "route.order"
	orderVersion    = 1
)

// Prepare returns the level with the hierarchy's order attached, which spares each process that
// loads it from working the order out.
func Prepare(l *graph.Level) *graph.Level {
	data := []byte{orderVersion}
	for _, code := range dissect(newCoarseMesh(l, newRegions(l), nil, 0)) {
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

// dissect orders the regions of a mesh on which no gate is shut, so that faces are regions.
// Two regions are joined by as many vertices as their portal has.
func dissect(m *coarseMesh) order {
	var edges []cch.Edge
	centres := make([]geom.Vec2, len(m.faces))
	for f := range int32(len(m.faces)) {
		outline := m.outline(f)
		for _, s := range outline {
			centres[f] = centres[f].Add(s.a.Scale(1 / float64(len(outline))))
			if s.across > f {
				edges = append(edges, cch.Edge{From: f, To: s.across, Capacity: int32(portalVertices(s.a.Dist(s.b), m.vertexGap))})
			}
		}
	}
	for _, a := range m.level.Arcs() {
		edges = append(edges, cch.Edge{From: m.faceOf[a.From.Cell], To: m.faceOf[a.To.Cell], Capacity: 1})
	}
	return cch.Dissect(centres, edges)
}
