package reducer

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Region is where a change of ground may alter an agent's node or its maps. Its nodes are those of
// the ground before the change.
type Region struct {
	ground *mapcache.Ground // after it
	zones  zones
	reach  float64   // the most that any map, or snapping, looks from a point
	nodes  nodeSet   // of the agents that are affected
	stale  []nodeSet // by view: the nodes whose maps are
	fresh  []nodeSet // the same on the ground after it
	heirs  []heir    // if any layer fades
}

// Survey returns a function that finds the region of a change to another Level of the same base. It
// may be called on any goroutine.
func (r *Resolver) Survey() func(next *graph.Level) *Region {
	ground, side := r.ground, r.Config.Reach.Side
	var emissions []*influence.Emission
	for _, v := range r.views {
		emissions = append(emissions, &v.Emission)
	}
	fades := slices.ContainsFunc(r.Config.Kinds, func(k config.Kind) bool { return k.HalfLife > 0 })
	return func(next *graph.Level) *Region {
		region := survey(ground, next, emissions, side)
		if fades {
			region.heirs = changedHeirs(ground.Level, next)
		}
		return region
	}
}

func survey(ground *mapcache.Ground, next *graph.Level, emissions []*influence.Emission, side float64) *Region {
	level, boxes := ground.Level, next.ChangedSince(ground.Level)
	region := &Region{ground: ground.Next(next), reach: side, stale: make([]nodeSet, len(emissions)), fresh: make([]nodeSet, len(emissions))}
	changed := newZones(boxes)
	for _, arc := range ground.Shortcuts() {
		for _, e := range emissions {
			_, reach := e.Extent(level, influence.Pose{})
			if left := reach - arc.Cost; e.TakesLinks() && e.Links.Has(arc.Kind) && left > 0 && changed.reachedFrom(ground, e, arc.To.Pos, left) {
				boxes = append(boxes, geom.BoxOf(arc.From.Pos))
				break
			}
		}
	}
	region.zones = newZones(boxes)

	// An agent is within side of a cell, which is under two spacings across and has its node.
	fromNode := side + float64(2*level.Spacing())
	widest, reaches := side+fromNode, make([]float64, len(emissions))
	for i, e := range emissions {
		_, reach := e.Extent(level, influence.Pose{})
		_, offMesh := e.Extent(level, influence.Pose{Node: graph.NoNode})
		region.reach = max(region.reach, offMesh)
		if e.Exact {
			widest, reaches[i] = max(widest, reach+fromNode), -1
		} else {
			widest, reaches[i] = max(widest, reach), float64(reach*reach)
		}
	}
	var cells []graph.CellID
	gather := func(level *graph.Level, all *nodeSet, byView []nodeSet) {
		for _, box := range boxes {
			cells = level.AppendCellsIn(cells[:0], box.Grown(widest, math.Inf(1)))
			for _, c := range cells {
				for _, edge := range level.Edges(c) {
					gap := gapSquared(&box, level.NodePos(edge.Node))
					if gap > widest*widest {
						continue
					}
					all.add(edge.Node)
					for i, reach := range reaches {
						if gap <= reach {
							byView[i].add(edge.Node)
						}
					}
				}
			}
		}
	}
	gather(level, &region.nodes, region.stale)
	gather(next, new(nodeSet), region.fresh)
	return region
}

// Level returns the ground after the change.
func (r *Region) Level() *graph.Level { return r.ground.Level }

// HasNode reports whether agents at a node are in the region. A nil region is empty.
func (r *Region) HasNode(n graph.NodeID) bool { return r != nil && r.nodes.has(n) }

// Has reports whether an agent is in the region.
func (r *Region) Has(pose *influence.Pose) bool {
	if r != nil && pose.Node == graph.NoNode {
		return r.zones.near(pose.Vec(), r.reach)
	}
	return r.HasNode(pose.Node)
}

// zones are boxes whose heights don't count.
type zones struct{ tree geom.BoxTree }

func newZones(boxes []graph.Box) zones {
	centres, leaves := make([]graph.Vec, len(boxes)), make([]graph.Box, len(boxes))
	for i, b := range boxes {
		b.Min.Y, b.Max.Y = 0, 0
		centres[i] = b.Centre()
	}
	for i, id := range geom.HilbertOrder(centres) {
		leaves[i] = boxes[id]
	}
	return zones{geom.NewBoxTree(leaves)}
}

// near reports whether a circle meets a zone.
func (z *zones) near(p graph.Vec, radius float64) bool {
	return !z.tree.Overlapping(geom.BoxOf(p).Grown(radius, math.Inf(1)), func(i int) bool {
		return gapSquared(&z.tree.Leaves()[i], p) > radius*radius
	})
}

// reachedFrom reports whether influence from a point may meet a zone.
func (z *zones) reachedFrom(ground *mapcache.Ground, e *influence.Emission, p graph.Vec, reach float64) bool {
	if z.near(p, reach) {
		return true
	}
	for exit, left := range ground.Exits(e, p, reach) {
		if z.near(exit, left) {
			return true
		}
	}
	return false
}

// gapSquared returns the square of the distance in plan from a box to a point.
func gapSquared(b *graph.Box, p graph.Vec) float64 {
	return geom.Vec2{X: max(0, b.Min.X-p.X, p.X-b.Max.X), Z: max(0, b.Min.Z-p.Z, p.Z-b.Max.Z)}.LenSquared()
}

// A nodeSet is a bitset in pages, of which it has only those that it needs.
type nodeSet []*[pageWords]uint64

const (
	pageWords = 64
	pageNodes = 64 * pageWords
)

func (s nodeSet) has(n graph.NodeID) bool {
	page := int(n / pageNodes)
	return page < len(s) && s[page] != nil && s[page][n/64%pageWords]>>(n%64)&1 != 0
}

func (s *nodeSet) add(n graph.NodeID) {
	page := int(n / pageNodes)
	for len(*s) <= page {
		*s = append(*s, nil)
	}
	if (*s)[page] == nil {
		(*s)[page] = new([pageWords]uint64)
	}
	(*s)[page][n/64%pageWords] |= 1 << (n % 64)
}

func (s nodeSet) len() (n int) {
	for _, words := range s {
		for i := 0; words != nil && i < pageWords; i++ {
			n += bits.OnesCount64(words[i])
		}
	}
	return n
}

func (s nodeSet) all(yield func(graph.NodeID) bool) {
	for page, words := range s {
		for i := 0; words != nil && i < pageWords; i++ {
			for word := words[i]; word != 0; word &= word - 1 {
				if !yield(graph.NodeID(page*pageNodes + i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
