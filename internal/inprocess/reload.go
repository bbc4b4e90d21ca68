package inprocess

import (
	"context"
	"errors"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var errOvertaken = msg.Errorf(msg.CodeConflict, "a newer reload has taken this one's place")

// Reload moves the world to a new config, and returns the first tick under it. The maps for
// that are computed while other calls go on. If ctx ends first, the world stays as it was.
func (w *World) Reload(ctx context.Context, cfg *config.Config) (msg.Tick, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.usable(ctx); err != nil {
		return 0, err
	}
	w.reloads++
	mine := w.reloads
	w.refused = w.world.Reload(cfg, world.Edit)
	unlocked := func(work func()) {
		w.mu.Unlock()
		defer w.mu.Lock()
		work()
	}
	for w.tick(); w.world.Coming() != nil; w.tick() {
		w.withPool(func(pool *mapcache.Pool) { pool.Supply(w.cache, mapcache.Background, unlocked) })
		for len(w.aside) > 0 {
			work := w.aside[0]
			w.aside = w.aside[1:]
			unlocked(work)
		}
		if w.reloads != mine {
			return 0, errOvertaken
		}
		if err := w.usable(ctx); err != nil && w.world.Coming() != nil {
			return 0, errors.Join(err, w.world.Reload(w.world.Config(), world.Edit))
		}
	}
	if w.refused != nil {
		return 0, msg.Errorf(msg.CodeInvalid, "the world file was refused, and the one before stays: %v", w.refused)
	}
	return w.world.Tick(), nil
}

func (w *World) checkReload(cfg *config.Config) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.world.CheckReload(cfg)
}
