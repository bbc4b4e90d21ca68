package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A shortMemory is what one row has found out about short ranges. A path or a search for spots reads
// hundreds of spots that are close together, and most need the same agents and the same nodes.
type shortMemory struct {
	bands [8]bandMemory
	used  int // past the length, the last is used again
}

// A bandMemory is about the chosen agents of one band.
type bandMemory struct {
	who  choice
	band *config.Band
	// around has the agents round the last place at which a small reach was read, and a large one.
	around [2]neighbourhood
	sums   map[graph.NodeID]float64 // of their maps
}

// A neighbourhood is the agents within a radius of a centre, in plan.
type neighbourhood struct {
	centre  graph.Vec
	radius  float64
	places  []*snapshot.Place
	crowded bool // they are more than maxNeighbours, and not listed
}

const (
	maxNeighbours = 128
	maxSums       = 4096 // past it, all are forgotten
)

func (m *shortMemory) forget() {
	for i := range m.bands[:m.used] {
		b := &m.bands[i]
		b.band = nil
		b.around[0].forget()
		b.around[1].forget()
	}
	m.used = 0
}

func (n *neighbourhood) forget() {
	clear(n.places)
	*n = neighbourhood{places: n.places[:0], radius: -1}
}

func (r *shortReader) bandMemory(who *choice, band *config.Band) *bandMemory {
	r.followTick()
	m := &r.memory
	for i := range m.bands[:m.used] {
		if b := &m.bands[i]; b.band == band && b.who == *who {
			return b
		}
	}
	m.used = min(m.used+1, len(m.bands))
	b := &m.bands[m.used-1]
	b.who, b.band = *who, band
	clear(b.sums)
	b.around[0].forget()
	b.around[1].forget()
	return b
}

// neighbourhoodOf returns one that has the chosen agents of a band within reach of a point, or nil if they are too many.
func (r *shortReader) neighbourhoodOf(who *choice, band *config.Band, at graph.Vec, reach float64) *neighbourhood {
	s, b := r.asker.snapshot, r.bandMemory(who, band)
	n := &b.around[0]
	if reach > float64(1.25*band.Range)+s.Config.Reach.Side+s.Level.Metre() {
		n = &b.around[1]
	}
	if !(n.centre.DistXZ(at)+reach < n.radius) {
		n.forget()
		n.centre, n.radius = at, reach+max(reach/4, s.Level.Spacing())
		for p := range s.Places().Near(at, n.radius+float64(0.01*s.Level.Metre()), math.Inf(1)) {
			if band.Emissions[p.Profile] == nil || !who.has(p) {
				continue
			}
			if n.crowded = len(n.places) == maxNeighbours; n.crowded {
				break
			}
			n.places = append(n.places, p)
		}
	}
	if n.crowded {
		return nil
	}
	return n
}

// recall sets dst to the sums at some nodes, and reports whether it has them all.
func (b *bandMemory) recall(dst []float64, nodes []graph.NodeID) bool {
	for i, n := range nodes {
		var ok bool
		if dst[i], ok = b.sums[n]; !ok {
			return false
		}
	}
	return true
}

func (b *bandMemory) note(sums []float64, nodes []graph.NodeID) {
	if b.sums == nil || len(b.sums) > maxSums {
		b.sums = map[graph.NodeID]float64{}
	}
	for i, n := range nodes {
		b.sums[n] = sums[i]
	}
}
