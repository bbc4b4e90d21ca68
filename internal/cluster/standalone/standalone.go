// Package standalone runs every role of a cluster in one process, on embedded servers
// where none is given. The roles still talk through NATS and Redis.
package standalone

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/pathfinder"
	"github.com/kehai-mesh/kehai/internal/cluster/propagator"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// readyTimeout bounds Start's wait for the first tick on servers that it was given.
const readyTimeout = 30 * time.Second

// Options say what to run.
type Options struct {
	World *config.Config
	// ConfigFile, if set, is reloaded when it changes, with LevelFile as its override.
	ConfigFile, LevelFile string
	// With no URL in NATS or Redis, an embedded server is started on NATSListen
	// or RedisListen, or else on a free loopback port.
	NATS                    bus.Options
	Redis                   store.Options
	NATSListen, RedisListen string
	// State, if set, keeps ownerless agents and gates. The caller closes it, after the Cluster.
	State *statefile.File
	// Others are further worlds. Only their World, Config, Level and State are the caller's to set.
	Others      []*coordinator.Role
	Propagators int // at least 1
	Tuning      coordinator.Tuning
	Log         *zap.Logger // nil for none
	// Alone says that no other coordinator will use the given servers, so none is waited for.
	Alone bool
}

// A Cluster is the roles of one or more worlds, running. It is safe for concurrent use.
type Cluster struct {
	// Latest holds the pathfinder's newest snapshot of the first world.
	Latest snapshot.Latest

	// Failed is given the error of the first role that ends by itself.
	Failed chan error

	options Options
	worlds  []*coordinator.Role
	servers []*embedded.Server

	mu    sync.Mutex
	roles map[string]*role
}

type role struct {
	worlds  *service.Worlds
	stop    context.CancelFunc
	stopped chan struct{}
}

// Start returns once the cluster answers. ctx bounds only that; Close stops it.
func Start(ctx context.Context, o Options) (*Cluster, error) {
	if o.Log == nil {
		o.Log = zap.NewNop()
	}
	o.Propagators = max(o.Propagators, 1)
	c := &Cluster{options: o, roles: map[string]*role{}, Failed: make(chan error, 1)}
	if err := c.start(ctx); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context) error {
	o := &c.options
	ownRedis := o.Redis.URL == ""
	alone := o.Alone || o.NATS.URL == "" && ownRedis && o.RedisListen == ""
	err := errors.Join(c.embed(&o.NATS.URL, o.NATSListen, embedded.NATS), c.embed(&o.Redis.URL, o.RedisListen, embedded.Redis))
	if err != nil {
		return err
	}
	process := new(coordinator.Process)
	c.worlds = append([]*coordinator.Role{{World: o.World, Config: o.ConfigFile, Level: o.LevelFile, State: o.State}}, o.Others...)
	err = errors.Join(
		c.run("coordinator", func(r *coordinator.Role) service.Role {
			r.Tuning, r.Alone, r.KeepInstances, r.Process = o.Tuning, alone, ownRedis, process
			return r
		}),
		c.run("pathfinder", func(r *coordinator.Role) service.Role {
			if r.World == o.World {
				return &pathfinder.Command{Known: r.World, OnTick: c.Latest.Set}
			}
			return &pathfinder.Command{Known: r.World}
		}),
	)
	for i := range o.Propagators {
		err = errors.Join(err, c.SetPropagator(i, true))
	}
	if err != nil {
		return err
	}
	if len(c.servers) < 2 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, readyTimeout)
		defer cancel()
	}
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for err := c.ready(); err != nil; err = c.ready() {
		select {
		case <-poll.C:
		case err := <-c.Failed:
			return err
		case <-ctx.Done():
			return fmt.Errorf("the world did not start (%w); check --nats and --redis", err)
		}
	}
	return nil
}

func (c *Cluster) embed(url *string, addr string, start func(string) (*embedded.Server, error)) error {
	if *url != "" {
		return nil
	}
	server, err := start(addr)
	if err == nil {
		*url, c.servers = server.URL(), append(c.servers, server)
	}
	return err
}

// ready returns nil once every role is, and has heard the others.
func (c *Cluster) ready() error {
	for _, member := range c.members() {
		if err := member.Health.Ready(); err != nil {
			return fmt.Errorf("%s: %w", member.ID, err)
		}
		var status msg.Status
		member.Heartbeats.Describe(&status)
		leads := slices.ContainsFunc(status.Members, func(m msg.Member) bool { return m.Role == msg.RoleLeader })
		if !leads || status.Pathfinders == 0 || status.Propagators < c.options.Propagators {
			return fmt.Errorf("%s has not heard every role", member.ID)
		}
		member.Flush()
	}
	return nil
}

// run starts a role under a name, unless it is running.
func (c *Cluster) run(name string, roleIn func(*coordinator.Role) service.Role) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.roles == nil {
		return errors.New("the cluster has been closed")
	}
	if c.roles[name] != nil {
		return nil
	}
	host, err := c.Connect(name) // its own, so that its traffic is counted apart
	if err != nil {
		return err
	}
	plan := service.Plan{Roles: map[string]service.Role{}}
	for _, world := range c.worlds {
		plan.Roles[world.World.Name] = roleIn(world)
	}
	ctx, stop := context.WithCancel(context.Background())
	worlds, err := host.Serve(ctx, plan, prometheus.Labels{"service": name})
	if err != nil {
		stop()
		host.Close()
		return err
	}
	r := &role{worlds: worlds, stop: stop, stopped: make(chan struct{})}
	c.roles[name] = r
	go func() {
		defer close(r.stopped)
		defer host.Close()
		select {
		case err := <-worlds.Failed:
			select {
			case c.Failed <- err:
			default:
			}
		case <-ctx.Done():
		}
		_ = worlds.Wait() // the first error has been passed on
	}()
	return nil
}

func propagatorName(i int) string { return fmt.Sprint("propagator-", i+1) }

// Propagators reports, for each propagator that Start began, whether it is running.
func (c *Cluster) Propagators() []bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	running := make([]bool, c.options.Propagators)
	for i := range running {
		running[i] = c.roles[propagatorName(i)] != nil
	}
	return running
}

// SetPropagator starts or stops propagator i, counted from 0.
func (c *Cluster) SetPropagator(i int, running bool) error {
	if i < 0 || i >= c.options.Propagators {
		return fmt.Errorf("there is no propagator %d of %d", i+1, c.options.Propagators)
	}
	if running {
		return c.run(propagatorName(i), func(r *coordinator.Role) service.Role {
			return &propagator.Command{Known: r.World.Level, Embedded: true}
		})
	}
	c.mu.Lock()
	r := c.roles[propagatorName(i)]
	delete(c.roles, propagatorName(i))
	c.mu.Unlock()
	if r != nil {
		r.stop()
		<-r.stopped
	}
	return nil
}

func (c *Cluster) members() []*service.Member {
	c.mu.Lock()
	defer c.mu.Unlock()
	var members []*service.Member
	for _, name := range slices.Sorted(maps.Keys(c.roles)) {
		members = append(members, c.roles[name].worlds.Members()...)
	}
	return members
}

// Connect returns the host of one more service on the cluster's servers. The caller closes it.
func (c *Cluster) Connect(name string) (*service.Host, error) {
	return service.Connect(name, c.options.NATS, c.options.Redis, c.options.Log)
}

// Worlds returns the worlds' names, in the order in which they were given.
func (c *Cluster) Worlds() (names []string) {
	for _, world := range c.worlds {
		names = append(names, world.World.Name)
	}
	return names
}

// NATS returns how clients reach the cluster.
func (c *Cluster) NATS() bus.Options { return c.options.NATS }

// RedisURL returns the Redis server's URL, which may hold a password.
func (c *Cluster) RedisURL() string { return c.options.Redis.URL }

// Probes returns the handler of /livez, /readyz and /metrics for all the roles.
func (c *Cluster) Probes(withPprof bool) *http.ServeMux {
	return telemetry.Probes(func() (all []*telemetry.Health) {
		for _, member := range c.members() {
			all = append(all, member.Health)
		}
		return all
	}, withPprof)
}

// Close stops the roles and then the embedded servers.
func (c *Cluster) Close() {
	c.mu.Lock()
	roles := c.roles
	c.roles = nil
	c.mu.Unlock()
	for _, r := range roles {
		r.stop()
	}
	for _, r := range roles {
		<-r.stopped
	}
	for _, server := range c.servers {
		server.Close()
	}
}
