package world

import "github.com/kehai-mesh/kehai/internal/world/mapcache"

// Uses implements mapcache.User.
func (w *World) Uses(set *mapcache.Set) bool {
	return w.reducer.Resolver().Uses(set) || w.reload != nil && w.reload.resolver.Uses(set)
}

// Busy implements mapcache.User. A transition needs all of its maps at once.
func (w *World) Busy() bool { return w.ticking || w.change != nil }

// PinMaps pins the maps that are in the layers, and those that staged rows or a reload wait to add.
func (w *World) PinMaps() {
	if w.reload != nil && w.reload.pass != nil {
		for i := range w.reload.pass.rebuilt {
			w.reload.pass.resolver.Pin(&w.reload.pass.rebuilt[i])
		}
	}
	for record := range w.table.Applied {
		w.reducer.Resolver().Pin(record)
	}
	for record := range w.table.Staged {
		w.reducer.Resolver().Pin(record)
	}
}
