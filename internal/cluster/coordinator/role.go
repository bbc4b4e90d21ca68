package coordinator

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Role is the coordinator of one world.
type Role struct {
	World *config.Config
	// Config, if set, is the file to read it from again, with Level as the override of its level.
	Config, Level string
	Tuning
	// State, if set, is an open state file, which the caller closes. If not, one is opened in StateDir, if that is set.
	State    *statefile.File
	StateDir string
	// KeepInstances has the instances kept beside State too. That is for a Redis which ends with the process.
	KeepInstances bool
	// Alone says that there can be no other coordinator.
	Alone bool
	// Process is what it has in common with the coordinators of other worlds. It may be nil.
	Process *Process
}

// A Process is what the coordinators of one process share. The zero value is ready.
type Process struct {
	balancer balancer
	once     sync.Once
	maps     *mapcache.Shared
}

func (r *Role) sharedMaps() *mapcache.Shared {
	p := r.Process
	p.once.Do(func() { p.maps = mapcache.NewShared(cmp.Or(r.CacheMB<<20, mapcache.DefaultBytes)) })
	return p.maps
}

func (r *Role) lease() time.Duration { return cmp.Or(r.Lease, core.DefaultLease) }

// worldOptions returns the bounds of a world whose ticks use that many cores.
func (r *Role) worldOptions(cores int) world.Options {
	turns := make(chan struct{}, max(cores, 2))
	return world.Options{
		MaxAgents: r.MaxAgents, OwnerTimeout: cmp.Or(r.OwnerTimeout, core.DefaultOwnerTimeout), Workers: cores,
		Aside: func(work func()) {
			go func() {
				turns <- struct{}{}
				defer func() { <-turns }()
				work()
			}()
		},
	}
}

// Serve runs the coordinator until ctx ends, and then hands over.
func (r *Role) Serve(ctx context.Context, member *service.Member) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	r.Process = cmp.Or(r.Process, new(Process))
	o := &outlet{member: member, ctx: running, server: queryserver.New(member), counts: newTraffic(member)}
	l := &loop{outlet: o, balancer: &r.Process.balancer, state: r.State, events: make(chan core.Event, maxEvents), commits: make(chan *core.Commit, 1), stopped: make(chan struct{})}
	if l.state == nil && r.StateDir != "" {
		var err error
		if l.state, err = statefile.Open(r.StateDir, member.World, false); err != nil {
			return err
		}
		defer l.state.Close()
	}
	var saved *statefile.Summary
	if l.state != nil {
		saved = l.state.Summary()
		member.Log.Info("keeping ownerless agents and gates on disk", zap.String("file", l.state.Path))
	}
	logWarnings(member.Log, r.World)
	cores := runtime.GOMAXPROCS(0)
	l.core = core.New(core.Options{
		ID: member.ID, Config: r.World, Path: r.Config, Lease: r.Lease, Alone: r.Alone, Saved: saved, CacheBytes: r.CacheMB << 20, World: r.worldOptions(cores),
	}, time.Now())
	l.heartbeat.Store(new(l.core.Heartbeat()))
	l.metrics, l.status = newMetrics(l), l.server.Status()
	l.instances = newInstances(o, r, r.worldOptions(max(1, cores/2))) // so that one of them leaves cores for the rest
	if r.KeepInstances && l.state != nil {
		if err := l.instances.restore(l.state, r.World); err != nil {
			l.instances.listener.Close()
			return err
		}
	}
	hosting, stopHosting := context.WithCancel(ctx)
	var hosted sync.WaitGroup
	hosted.Go(func() { l.instances.run(hosting) })
	defer hosted.Wait()
	defer stopHosting()

	subs, err := l.listen()
	defer func() { member.Drain(0, append(l.subs, subs...)...) }()
	if err != nil {
		return err
	}
	member.Heartbeats.Start(l.describe)
	defer member.Heartbeats.Stop()
	defer l.balancer.setLeading(l, false)
	member.Health.SetReady(l.ready)
	if r.Config != "" {
		go newWatcher(r, l).run(running)
	}
	l.outgoing.Go(l.commitEach)
	handedOver := l.run(ctx)
	close(l.stopped)
	if hosted.Wait(); !handedOver {
		stop()
	}
	close(l.commits)
	l.outgoing.Wait()
	return nil
}

// listen subscribes to what a coordinator hears in either role.
func (l *loop) listen() (subs []*service.Subscription, err error) {
	member := l.member
	maps, err := service.Receive(member, membership.Subjects(member.World).Maps(member.ID), func(r *mapjob.Result) {
		if !l.instances.takeMaps(r) {
			l.post(core.MapsReceived{Result: r})
		}
	})
	if err != nil {
		return nil, err
	}
	requests, err := member.Subscribe(msg.Subjects(member.World).Instances(), queueGroup, (&gateway{outlet: l.outlet, instances: l.instances}).take)
	if err != nil {
		return []*service.Subscription{maps}, err
	}
	l.subscribe(false)
	return []*service.Subscription{maps, requests}, member.Heartbeats.Listen(func(h *membership.Heartbeat) {
		l.instances.hear(h)
		l.heed(h)
		l.post(core.HeartbeatReceived{Heartbeat: h})
	})
}

func (l *loop) describe() membership.Heartbeat {
	heartbeat := *l.heartbeat.Load()
	l.instances.describe(&heartbeat)
	l.balancer.describe(l, &heartbeat)
	return heartbeat
}
