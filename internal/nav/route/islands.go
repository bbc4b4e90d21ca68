package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Islands are the parts of the open ground that walking joins. With the few links between them, they
// tell what can be reached without a search.

// findIslands gives a terrain its islands. prev may be nil, or be those of the same rules on another ground.
func (t *Terrain) findIslands(prev *cch.Islands) {
	t.islands = cch.FindIslands(t.tree, prev, func(e *cch.Element) bool { return t.allows(e.ID) }, t.appendLinks)
}

// listBridges returns, for each island, the others that the terrain's links lead to.
func (t *Terrain) listBridges() map[cch.Island][]cch.Island {
	next := map[cch.Island][]cch.Island{}
	for _, b := range t.islands.Bridges() {
		next[b.From] = append(next[b.From], b.To)
	}
	return next
}

func (t *Terrain) island(f int32) cch.Island { return t.islands.Of(&t.detail(f).key, f) }

// A reachable holds the set of islands that can be reached from a face. It finds them when it has to.
type reachable struct {
	start   int32
	list    []cch.Island
	listed  map[cch.Island]bool // empty until the links have been followed
	nearest cch.Nearest
}

func (r *reachable) reset(start int32) {
	clear(r.list)
	clear(r.listed)
	r.start, r.list = start, r.list[:0]
}

func (r *reachable) has(t *Terrain, f int32) bool {
	if f == r.start {
		return true
	}
	island := t.island(f)
	if island == r.first(t) {
		return true
	}
	r.followLinks(t)
	return r.listed[island]
}

func (r *reachable) first(t *Terrain) cch.Island {
	if len(r.list) == 0 {
		r.list = append(r.list, t.island(r.start))
	}
	return r.list[0]
}

func (r *reachable) followLinks(t *Terrain) {
	if len(r.listed) > 0 {
		return
	}
	if r.listed == nil {
		r.listed = map[cch.Island]bool{}
	}
	r.listed[r.first(t)] = true
	for i, bridges := 0, t.bridges(); i < len(r.list); i++ {
		for _, next := range bridges[r.list[i]] {
			if !r.listed[next] {
				r.list, r.listed[next] = append(r.list, next), true
			}
		}
	}
}

// closest returns the point of those islands that is closest to p in a straight line.
func (r *reachable) closest(t *Terrain, p graph.Vec) (best place) {
	r.followLinks(t)
	least := math.Inf(1)
	offer := func(s graph.Spot, f int32) {
		if d := s.Pos.Sub(p); d.Dot(d) < least {
			best, least = place{s, f}, d.Dot(d)
		}
	}
	r.nearest.Search(r.list, p, func(f int32) float64 {
		if t.radius > 0 {
			offer(t.spot(f, t.closestIn(f, p.XZ())), f)
			return least
		}
		for _, c := range t.detail(f).cells {
			if bounds := t.level.CellBounds(c); cch.SquaredGap(&bounds, p) < least {
				offer(t.level.ClosestIn(c, p), f)
			}
		}
		return least
	})
	return best
}
