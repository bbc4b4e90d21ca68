package world

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A rebuild sums the layers afresh, under a new config or a new version of the kernels. It has a
// ground of its own, which follows the world's until the switch.
type rebuild struct {
	config *config.Config
	cause  ReloadCause
	// resolver starts on the config's level. Once carved is set, it is on the ground of gates, which
	// is what the config makes of the world's table, basis.
	resolver     *reducer.Resolver
	carved       bool
	basis, gates snapshot.Table
	carving      *task[carving]
	// toOld is set if the level is another. It has the nodes that were found to be the same on both.
	toOld []graph.NodeID
	// records are the live agents, in slot order, as they would be after a switch at the latest pass.
	records []snapshot.Record
}

type carving struct {
	basis, gates snapshot.Table
	region       *reducer.Region
}

func (w *World) newRebuild(cfg *config.Config, cause ReloadCause) rebuild {
	return rebuild{config: cfg, cause: cause, resolver: reducer.NewResolver(w.cache, cfg, cfg.Level)}
}

// catchUp brings a rebuild's ground level with the world's, and reports whether it is.
func (w *World) catchUp(r *rebuild) (bool, error) {
	for !r.carved || r.basis != w.gates.applied {
		if r.carving == nil {
			r.carving = w.startCarving(r)
		}
		if !r.carving.done.Load() {
			return false, nil
		}
		made, err := r.carving.result, r.carving.err
		if r.carving = nil; err != nil {
			return false, err
		}
		if made.region != nil {
			r.resolver.Enter(made.region)
			r.locate(made.region)
		}
		r.carved, r.basis, r.gates = true, made.basis, made.gates
	}
	return true, nil
}

func (w *World) startCarving(r *rebuild) *task[carving] {
	base, basis, to, cause := w.Config().Level, w.gates.applied, r.config, r.cause
	was, survey := r.resolver.Level(), r.resolver.Survey()
	level, gates := was, r.gates
	if to.Level == base && w.head.Kernel == influence.Version {
		level, gates = w.level(), basis // which keeps the numbering, and so the maps
	}
	long := (basis != snapshot.Table{} || len(to.Gates) > 0) && (!r.carved || !w.options.Prompt)
	return start(w, long, func() (made carving, err error) {
		made.basis = basis
		if made.gates, err = w.redeclare(basis, base, to, cause); err != nil {
			return made, err
		}
		if to.Level != base {
			if made.gates, err = rebake(made.gates, gates, to.Level, max(1, w.options.Workers/2)); err != nil {
				return made, err
			}
		}
		next, err := links.Apply(level, made.gates.Edit(gates))
		if err == nil && next != was {
			made.region = survey(next)
		}
		return made, err
	})
}

// plan sets a rebuild's records from the agents as they stand.
func (w *World) plan(r *rebuild) {
	names := newRenumbering(w.Config(), r.config)
	r.records = make([]snapshot.Record, 0, w.last.Agents.Count)
	for record := range w.table.Applied {
		r.records = append(r.records, names.apply(*record))
	}
	r.locate(nil)
}

// locate snaps the records that are in a region, or all if that is nil.
func (r *rebuild) locate(region *reducer.Region) {
	for i := range r.records {
		if record := &r.records[i]; region == nil || region.Has(&record.Pose) {
			_, record.Node = r.resolver.Level().Locate(record.Vec(), r.config.Reach, graph.NoCell)
		}
	}
}

// switchTo sums the layers of a rebuild that has been planned since the agents last changed, and
// moves the world to it, unless a map is missing.
func (w *World) switchTo(r *rebuild) bool {
	level := r.resolver.Level()
	fresh := reducer.Resume(r.resolver, snapshot.NewLayers(r.config, level))
	if !fresh.Fill(r.records) {
		return false
	}
	fresh.Inherit(w.reducer, r.toOld, w.head.TimeMS)
	from := w.Config()
	names := newRenumbering(from, r.config)
	w.table.Replace(r.records, level, names.apply)
	w.redeclareNext(from.Level, r.config, r.cause)
	if level.GroundHash() != w.level().GroundHash() {
		w.head.GatesTick = w.head.Tick + 1
	}
	w.reducer.Resolver().Close()
	w.reducer, w.gates.applied, w.head.Kernel = fresh, r.gates, influence.Version
	if from.Level != r.config.Level { // what was baked and not yet applied is of the old level
		w.restartBaking(ordering.Earlier(w.gates.since, w.gates.baking.oldest()))
	}
	return true
}

// runUpgrade sums the layers afresh if they are another version's, whose maps can't be subtracted and
// whose ground may be carved otherwise. It reports whether they are this version's now.
func (w *World) runUpgrade() bool {
	if w.head.Kernel == influence.Version {
		return true
	}
	if w.upgrade == nil {
		w.upgrade = new(w.newRebuild(w.Config(), Edit))
	}
	if level, _ := w.catchUp(w.upgrade); !level {
		return false
	}
	if w.upgrade.records == nil {
		w.plan(w.upgrade)
	}
	if !w.switchTo(w.upgrade) {
		return false
	}
	w.upgrade = nil
	return true
}
