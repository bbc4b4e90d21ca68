package reducer

import (
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Carried is what one base level has in common with the one before it.
type Carried struct {
	*mapcache.Carry
	// ToOld gives, by node, the node that was in the same place, or NoNode.
	ToOld []graph.NodeID
}

// CarryFrom returns a function that compares the resolver's ground with that of one on another base
// level, and renumbers the maps that are the same on both. It must be called once, on any goroutine.
func (r *Resolver) CarryFrom(old *Resolver) func() Carried {
	carry, from, to := r.cache.Carry(old.ground, r.ground, old.views, r.views), old.Level(), r.Level()
	return func() Carried {
		match := graph.Match(from, to)
		differs := newZones(match.Differs)
		carry.Run(match.ToNew, differs.near)
		return Carried{carry, match.ToOld}
	}
}
