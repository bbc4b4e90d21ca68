package world

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
)

// resolvers returns the one in use, and those of any rebuilds.
func (w *World) resolvers() []*reducer.Resolver {
	resolvers := []*reducer.Resolver{w.reducer.Resolver()}
	if w.reload != nil {
		resolvers = append(resolvers, w.reload.resolver)
	}
	if w.upgrade != nil {
		resolvers = append(resolvers, w.upgrade.resolver)
	}
	return resolvers
}

// Uses implements mapcache.User.
func (w *World) Uses(set *mapcache.Set) bool {
	return slices.ContainsFunc(w.resolvers(), func(r *reducer.Resolver) bool { return r.Uses(set) })
}

// Busy implements mapcache.User. A switch needs all of its maps at once.
func (w *World) Busy() bool {
	return w.ticking || w.reducer.Queued() || w.Switching() || w.head.Kernel != influence.Version
}

// PinMaps pins the maps that are in the layers, and those that staged rows, a transition or a reload wait to add.
func (w *World) PinMaps() {
	if r := w.reload; r != nil {
		for i := range r.records {
			r.resolver.Pin(&r.records[i])
		}
	}
	for record := range w.table.Applied {
		w.reducer.Resolver().Pin(record)
	}
	w.table.PinWaiting(w.reducer.Resolver())
}
