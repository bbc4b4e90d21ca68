package world

import (
	"cmp"
	"fmt"
	"iter"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxHoldMS bounds how long the last step of a reload holds updates up. Past it
// they go on, and the reload makes another pass.
const maxHoldMS = 1000

// A reload is a new config, prepared beside the running world in passes. Each asks, in the
// background, for the maps of the agents as they stand. Agents move meanwhile, so the next has
// some more to ask for. Once a pass is quick, updates wait for one more, and the world switches.
type reload struct {
	rebuild
	after    ordering.Arrival       // the last update before it, which may have removed what it has no room for
	carrying *task[reducer.Carried] // the maps that a new level leaves as they are
	// The latest pass began at that tick and time.
	tick   msg.Tick
	timeMS int64
	// untilMS is set if updates wait for that pass. It is the world time after which they stop.
	untilMS int64
	// late is set if they have stopped, and so the next pass cannot be the last.
	late bool
}

// catchingUp reports whether changes of ground must wait, or the reload might never draw level with them.
func (r *reload) catchingUp() bool { return r != nil && r.carved && r.carving != nil }

// A ReloadCause says what it means that a new config gives a gate another box.
type ReloadCause uint8

// The causes.
const (
	// Edit is for a file that someone has changed. The gate goes to the new box.
	Edit ReloadCause = iota
	// Takeover is for a standby's own file, which may be older. A gate that a client has moved stays.
	Takeover
)

// Reload moves the world to a new config, and so perhaps a new level, at a coming tick. It
// cancels any earlier reload, and refuses a config that drops a faction or profile in use.
func (w *World) Reload(cfg *config.Config, cause ReloadCause) error {
	if cfg.Level != w.Config().Level {
		cfg = cfg.ReusingLevel(w.Config().Level)
	}
	var next *reload
	err := w.CheckReload(cfg)
	if err == nil && !cfg.Same(w.Config()) {
		next = &reload{rebuild: w.newRebuild(cfg, cause), after: w.arrival}
	}
	w.setReload(next)
	return err
}

// CheckReload returns the error that Reload would.
func (w *World) CheckReload(cfg *config.Config) error {
	now := w.Config()
	if cfg.Same(now) {
		return nil
	}
	if cfg.Name != now.Name {
		return fmt.Errorf("it renames the world from %q to %q; start a new world instead", now.Name, cfg.Name)
	}
	names := newRenumbering(now, cfg)
	for _, records := range []iter.Seq[*snapshot.Record]{w.table.Accepted, w.table.Applied, w.table.Staged} {
		for record := range records {
			if err := names.check(&record.Traits); err != nil {
				return err
			}
		}
	}
	_, err := w.redeclare(w.gates.next, now.Level, cfg, Edit)
	return err
}

// setReload gives up any reload that is under way, and the maps that only it needed. next may be nil.
func (w *World) setReload(next *reload) {
	if w.reload != nil && w.reload.resolver != w.reducer.Resolver() {
		w.reload.resolver.Close()
	}
	w.reload = next
	w.cache.Prune()
}

// Coming returns the config that the world is about to move to, or nil.
func (w *World) Coming() *config.Config {
	if w.reload == nil {
		return nil
	}
	return w.reload.config
}

// Switching reports whether updates are waiting for the last step of a reload.
func (w *World) Switching() bool { return w.reload != nil && w.reload.untilMS != 0 }

// runReload takes a reload as far as it can, between two transitions. It reports whether updates may go on.
func (w *World) runReload() bool {
	r := w.reload
	if r == nil || r.untilMS == 0 && !w.prepareReload(r) {
		return true
	}
	switch {
	case w.switchTo(&r.rebuild):
		w.setReload(nil) // it is done, and the old config's maps can go
	case w.head.TimeMS > r.untilMS:
		r.untilMS, r.late = 0, true
		w.cache.Demote() // the rows that need some of those maps ask again
	default:
		return false
	}
	return true
}

// prepareReload begins a pass if the last is over. It reports whether that is the one to switch with.
func (w *World) prepareReload(r *reload) bool {
	if since := ordering.Earlier(w.gates.since, w.gates.baking.oldest()); since != 0 && since <= r.after {
		return false
	}
	if r.carving == nil && w.cache.Missing(mapcache.Background) > 0 || r.carrying != nil && !r.carrying.done.Load() {
		return false
	}
	level, err := w.catchUp(&r.rebuild)
	if err != nil {
		w.refused = err
		w.setReload(nil)
	}
	if !level || !w.carry(r) {
		return false
	}
	quick := r.records != nil && !r.late && (w.head.Tick <= r.tick+2 || w.head.TimeMS <= r.timeMS+maxHoldMS/2)
	w.plan(&r.rebuild)
	r.tick, r.timeMS, r.late = w.head.Tick, w.head.TimeMS, false
	if !quick && r.resolver.Prefetch(r.records) {
		return false
	}
	r.untilMS = w.head.TimeMS + maxHoldMS
	return true
}

// carry has the maps on ground that a new level leaves alone renumbered, once, and reports whether that is done.
func (w *World) carry(r *reload) bool {
	if r.config.Level == w.Config().Level || r.toOld != nil {
		return true
	}
	if r.carrying == nil {
		carry := r.resolver.CarryFrom(w.reducer.Resolver())
		r.carrying = start(w, true, func() (reducer.Carried, error) { return carry(), nil })
	}
	if !r.carrying.done.Load() {
		return false
	}
	r.carrying.result.Finish()
	r.toOld, r.carrying = r.carrying.result.ToOld, nil
	return true
}

// refuseHugeReload gives up a reload whose maps would exhaust the memory.
func (w *World) refuseHugeReload() error {
	if w.reload == nil {
		return nil
	}
	need := w.cache.MissingBytes(mapcache.Background)
	if need <= cmp.Or(w.options.MaxReloadBytes, max(4*w.cache.Limit(), 4*w.cache.Bytes(), 1<<30)) {
		return nil
	}
	w.setReload(nil)
	return fmt.Errorf("the agents' maps would take about %d MB under it; shorten its ranges, or raise --cache-mb to a quarter of that", need>>20)
}
