package reducer

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An heir is a node of a new ground, and the nodes of the old whose past it may take. Either may be NoNode.
type heir struct{ node, nearest, own graph.NodeID }

func isOpen(level *graph.Level, n graph.NodeID) bool {
	return int64(n) < int64(level.NumNodes()) && level.NodeOpen(n)
}

// nearestNode returns the node of a ground that is nearest to a point on the same storey, or NoNode if it has no ground there.
func nearestNode(level *graph.Level, p graph.Vec) graph.NodeID {
	reach := level.DefaultReach()
	reach.Vertical = max(level.Climb(), level.Metre())
	_, node := level.Locate(p, reach, graph.NoCell)
	return node
}

// changedHeirs returns an heir for each node that has come, gone or moved between two Levels of one base.
func changedHeirs(old, level *graph.Level) (heirs []heir) {
	for _, n := range slices.Compact(slices.Sorted(snapshot.ChangedNodes(old, level))) {
		h := heir{node: n, nearest: graph.NoNode, own: graph.NoNode}
		if int(n) < level.Base().NumNodes() {
			h.own = n // nothing else takes its id, so it remembers while a solid covers it
		}
		switch open := isOpen(level, n); {
		case open && isOpen(old, n) && old.NodePos(n) == level.NodePos(n):
			continue
		case open:
			h.nearest = nearestNode(old, level.NodePos(n))
		}
		heirs = append(heirs, h)
	}
	return heirs
}

// follow fits the layers to the ground of a region that the resolver has just entered.
func (r *Reducer) follow(region *Region, nowMS int64) {
	level := region.Level()
	for i := range r.layers {
		l := &r.layers[i]
		was := l.published
		l.resize(column.Chunks(level.NumNodes()))
		if was.HalfLife > 0 {
			l.inherit(&was, region.heirs, nowMS)
		}
	}
}

// inherit gives each heir, of which there is one for a node at most and in ascending order, what a
// layer of the old ground held. The next publish then remembers a sum that has fallen.
func (l *layer) inherit(old *snapshot.Layer, heirs []heir, nowMS int64) {
	p := &l.published
	p.Sums, p.Peaks, p.PeakTimes = slices.Clone(p.Sums), slices.Clone(p.Peaks), slices.Clone(p.PeakTimes)
	var sums, peaks, times [column.ChunkLen]int64
	for len(heirs) > 0 {
		c := int(heirs[0].node >> column.ChunkShift)
		if c >= len(p.Sums) {
			return
		}
		p.Sums[c].Unpack(&sums)
		p.Peaks[c].Unpack(&peaks)
		p.PeakTimes[c].Unpack(&times)
		for ; len(heirs) > 0 && int(heirs[0].node>>column.ChunkShift) == c; heirs = heirs[1:] {
			h := heirs[0]
			from, i := h.nearest, h.node%column.ChunkLen
			if from == graph.NoNode || h.own != graph.NoNode && old.Value(h.own, nowMS) > old.Value(from, nowMS) {
				from = h.own
			}
			if sums[i], peaks[i] = 0, 0; from != graph.NoNode {
				sums[i], peaks[i], times[i] = old.Sums.At(int(from)), old.Peaks.At(int(from)), old.PeakTimes.At(int(from))
			}
		}
		p.Sums[c] = column.Pack(&sums, p.Sums[c])
		l.packPeaks(c, &peaks, &times, nowMS)
	}
}

// Inherit has the fading layers of a reducer that has yet to Reduce keep what those of the same name
// remember in prev, which is on any level. If that has another base, toOld gives, by node, the one there that is
// likely to be in the same place.
func (r *Reducer) Inherit(prev *Reducer, toOld []graph.NodeID, nowMS int64) {
	cfg, level := r.resolver.Config, r.resolver.Level()
	old := map[string]*snapshot.Layer{}
	for i := range prev.layers {
		old[snapshot.LayerName(prev.resolver.Config, i)] = &prev.layers[i].published
	}
	var heirs []heir
	for i := range r.layers {
		l, was := &r.layers[i], old[snapshot.LayerName(cfg, i)]
		if was == nil || was.HalfLife == 0 || l.published.HalfLife == 0 {
			continue
		}
		if heirs == nil {
			heirs = allHeirs(prev.resolver.Level(), level, toOld)
		}
		l.inherit(was, heirs, nowMS)
	}
}

func allHeirs(old, level *graph.Level, toOld []graph.NodeID) []heir {
	heirs := make([]heir, 0, level.NumNodes())
	for n := range graph.NodeID(level.NumNodes()) {
		h := heir{node: n, nearest: graph.NoNode, own: graph.NoNode}
		if int(n) < level.Base().NumNodes() && old.Hash() == level.Hash() {
			h.own = n
		}
		if isOpen(level, n) {
			p := old.Up().In(level.Up().Out(level.NodePos(n)))
			if h.nearest = n; int(n) < len(toOld) {
				h.nearest = toOld[n]
			}
			if !isOpen(old, h.nearest) || old.NodePos(h.nearest) != p {
				h.nearest = nearestNode(old, p)
			}
		}
		heirs = append(heirs, h)
	}
	return heirs
}
