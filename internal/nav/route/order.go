package route

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An order is a nested dissection of a level's regions: the level is halved across as few
// portals as can be, then each half, and so on. A region's entry says which half it fell in each
// time, from the highest bit down. The sooner two regions part, the more paths need the portal
// between them, and the higher it ranks in the hierarchy.
//
// Ranking portals through their regions lets one order serve whatever gates are shut. Any order
// gives the same costs; a good one gives them quickly.
type order []uint64

const (
	orderAttachment = "route.order"
	orderVersion    = 1
)

// Prepare returns the level with the hierarchy's order attached, which spares each process that
// loads it from working the order out.
func Prepare(l *graph.Level) *graph.Level {
	data := []byte{orderVersion}
	for _, code := range dissect(openFloor(l, newRegions(l))) {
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

// A tie joins a region to another, by so many vertices of the network.
type tie struct{ to, vertices int32 }

// A dissector halves sets of regions by inertial flow: along each of a
// few directions, it finds the smallest cut between the first regions and the last.
type dissector struct {
	centres []point
	ties    groups[tie]
	local   []int32 // a region's place in the set being halved, or none
	flow    flowGraph
	order   order
}

// dissect orders the regions of a floor on which no gate is shut, so that faces are regions.
func dissect(fl *floor) order {
	n := len(fl.faces)
	d := dissector{centres: make([]point, n), local: make([]int32, n), order: make(order, n)}
	d.ties = groupBy(n, func(add func(int32, tie)) {
		for f := range int32(n) {
			for _, s := range fl.outline(f) {
				if s.across > f {
					add(f, tie{s.across, int32(fl.portalVertices(&s))})
				}
			}
		}
		for _, a := range fl.level.Arcs() {
			add(fl.faceOf[a.From.Cell], tie{fl.faceOf[a.To.Cell], 1})
		}
	})
	all := make([]int32, n)
	for f := range int32(n) {
		all[f], d.local[f] = f, none
		outline := fl.outline(f)
		for _, s := range outline {
			d.centres[f] = d.centres[f].add(s.a.scale(1 / float64(len(outline))))
		}
	}
	d.split(all, 1<<63)
	return d.order
}

// split sets bit in the codes of one half of a set, and goes on within each half.
func (d *dissector) split(set []int32, bit uint64) {
	if len(set) < 2 || bit == 0 {
		return
	}
	first := d.halve(set)
	var halves [2][]int32
	for i, region := range set {
		if first[i] {
			halves[0] = append(halves[0], region)
		} else {
			halves[1] = append(halves[1], region)
			d.order[region] |= bit
		}
	}
	d.split(halves[0], bit>>1)
	d.split(halves[1], bit>>1)
}

// halve says which of a set's regions go in its first half. Each half gets a quarter or more.
func (d *dissector) halve(set []int32) []bool {
	for i, region := range set {
		d.local[region] = int32(i)
	}
	d.flow.reset(len(set))
	for i, region := range set {
		for _, t := range d.ties.of(region) {
			if j := d.local[t.to]; j != none {
				d.flow.join(int32(i), j, t.vertices)
			}
		}
	}
	sorted := make([]int32, len(set))
	for i, region := range set {
		sorted[i], d.local[region] = int32(i), none
	}

	first := make([]bool, len(set))
	reach := make([]float64, len(set))
	quarter := (len(set) + 3) / 4
	smallest := int32(math.MaxInt32)
	for _, direction := range []point{{1, 0}, {0, 1}, {1, 1}, {1, -1}} {
		for i, region := range set {
			reach[i] = d.centres[region].dot(direction)
		}
		slices.SortFunc(sorted, func(a, b int32) int {
			return cmp.Or(cmp.Compare(reach[a], reach[b]), cmp.Compare(a, b))
		})
		if cut := d.flow.cut(sorted[:quarter], sorted[len(set)-quarter:], smallest); cut < smallest {
			smallest = cut
			for i := range first {
				first[i] = d.flow.depth[i] != none
			}
		}
	}
	return first
}
