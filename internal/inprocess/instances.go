package inprocess

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// sweepEvery is how often a change to the instances looks for those whose time is up.
const sweepEvery = time.Second

// instances are the private copies of one world.
type instances struct {
	world *World
	maps  *mapcache.Shared

	changing sync.Mutex // held by SetInstances and ReloadAll, and taken before mu
	template *snapshot.Snapshot
	made     int
	lastTick msg.Tick // the highest of any that was removed
	swept    time.Time

	mu         sync.RWMutex
	partitions [msg.Partitions]map[string]*World
}

// Instance returns one of the world's instances. If there is none, it returns a world whose every call says so.
func (c *common) Instance(id string) *World {
	all := &c.instances
	if w := all.find(id); w != nil && !w.expired() {
		return w
	}
	if why := all.world.ended.Load(); why != nil {
		return Ended(why)
	}
	return Ended(all.missing(id))
}

func (all *instances) missing(id string) *msg.Error {
	return batch.NoInstance(all.world.latest.Get().Config.Name, id)
}

func (all *instances) find(id string) *World {
	all.mu.RLock()
	defer all.mu.RUnlock()
	return all.partitions[msg.PartitionOf(id)][id]
}

func (all *instances) list() (worlds []*World) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	for _, partition := range &all.partitions {
		worlds = slices.AppendSeq(worlds, maps.Values(partition))
	}
	return worlds
}

// expired reports whether an instance has been empty for its time to live.
func (w *World) expired() bool {
	if w.latest.Get().Instance.TTLMS == 0 {
		return false
	}
	at, ever := w.Snapshot().Instance.Expiry()
	return ever && !w.now().Before(at)
}

// SetInstances makes and removes instances.
func (c *common) SetInstances(ctx context.Context, changes []msg.InstanceChange) (ack msg.Ack, err error) {
	all := &c.instances
	all.changing.Lock()
	defer all.changing.Unlock()
	if err := all.world.usable(ctx); err != nil {
		return ack, err
	}
	all.sweep()
	var reply msg.UpdateReply
	for row, change := range changes {
		why := batch.CheckInstanceChange(change)
		if why == nil {
			var tick msg.Tick
			tick, why = all.apply(change)
			reply.Tick = max(reply.Tick, tick)
		}
		if why != nil {
			reply.Refused = batch.AddRow(reply.Refused, row, why)
		}
	}
	ack.Errors = []msg.RowError{}
	batch.Merge(&ack, &reply, 0, len(changes))
	return ack, nil
}

func (all *instances) apply(change msg.InstanceChange) (msg.Tick, *msg.Error) {
	w, p := all.find(change.ID), msg.PartitionOf(change.ID)
	if w != nil && (change.Remove || w.expired()) {
		all.remove(w)
		w = nil
	}
	switch {
	case change.Remove:
		return 0, nil
	case w != nil:
		w.mu.Lock()
		defer w.mu.Unlock()
		w.world.SetInstance(change.ID, change.TTLMS)
		w.tick()
		return w.world.Tick(), nil
	case len(all.partitions[p]) >= msg.MaxPartitionInstances:
		return 0, batch.ErrPartitionFull
	}
	if cfg := all.world.latest.Get().Config; all.template == nil || all.template.Config != cfg {
		all.template = snapshot.New(cfg)
	}
	all.made++
	head := all.template.Head
	head.Tick, head.Lineage, head.Instance = all.lastTick, fmt.Sprint(all.made), snapshot.Instance{ID: change.ID, TTLMS: change.TTLMS}
	w = all.world.newWorld(all.template, head, all.maps.NewCache())
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.partitions[p] == nil {
		all.partitions[p] = map[string]*World{}
	}
	all.partitions[p][change.ID] = w
	return w.latest.Get().Tick, nil
}

func (all *instances) remove(w *World) {
	id := w.latest.Get().Instance.ID
	w.end(all.missing(id))
	all.lastTick = max(all.lastTick, w.latest.Get().Tick)
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.partitions[msg.PartitionOf(id)], id)
}

func (all *instances) sweep() {
	now := all.world.now()
	if now.Sub(all.swept) < sweepEvery {
		return
	}
	all.swept = now
	for _, w := range all.list() {
		if w.expired() {
			all.remove(w)
		}
	}
}

// Instances describes those whose ids start with prefix, in order of id.
func (c *common) Instances(ctx context.Context, prefix string) ([]msg.Instance, error) {
	all := &c.instances
	if err := all.world.usable(ctx); err != nil {
		return nil, err
	}
	list := []msg.Instance{}
	for _, w := range all.list() {
		if strings.HasPrefix(w.latest.Get().Instance.ID, prefix) && !w.expired() {
			list = append(list, w.Snapshot().PublicInstance())
		}
	}
	slices.SortFunc(list, func(a, b msg.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return list, nil
}

// ReloadAll moves the world and then every instance to a new config, unless any of them has no room for it.
// It returns the world's first tick under it.
func (c *common) ReloadAll(ctx context.Context, cfg *config.Config) (msg.Tick, error) {
	all := &c.instances
	for _, w := range all.list() {
		if err := w.checkReload(cfg); err != nil {
			return 0, msg.Errorf(msg.CodeInvalid, "the world file was refused by instance %q, and the one before stays: %v", w.latest.Get().Instance.ID, err)
		}
	}
	tick, err := all.world.Reload(ctx, cfg)
	if err != nil {
		return 0, err
	}
	all.changing.Lock()
	defer all.changing.Unlock()
	for _, w := range all.list() {
		if _, refusal := w.Reload(context.WithoutCancel(ctx), all.world.latest.Get().Config); refusal != nil && err == nil {
			err = fmt.Errorf("the world has the new file, but instance %q changed meanwhile: %w", w.latest.Get().Instance.ID, refusal)
		}
	}
	return tick, err
}

// Close ends the world and its instances.
func (c *common) Close() error {
	all := &c.instances
	all.world.end(errClosed)
	all.changing.Lock()
	defer all.changing.Unlock()
	for _, w := range all.list() {
		w.end(errClosed)
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	clear(all.partitions[:])
	return nil
}
