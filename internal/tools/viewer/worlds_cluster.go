package viewer

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/cluster/pathfinder"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// ClusterOptions say how to reach the worlds of a cluster.
type ClusterOptions struct {
	Home  Address
	Names func() []string
	// Host reads Redis, and Connect returns a client of a world.
	Host    *service.Host
	Connect func(ctx context.Context, world string) (*client.Client, error)
	// Latest, if set, has the ticks of Home already, because a pathfinder in this process follows it.
	Latest *snapshot.Latest
}

// ClusterWorlds follows worlds in Redis as a pathfinder does, but takes no queries. It always follows
// its home, and any other address while that is open.
type ClusterWorlds struct {
	options ClusterOptions
	// Health is that of following the home, unless the options had its ticks.
	Health   *telemetry.Health
	stopHome func()

	mu      sync.Mutex
	clients map[string]*client.Client // by world
}

// OpenCluster returns a cluster's worlds, which the caller closes before the host.
func OpenCluster(ctx context.Context, o ClusterOptions) (*ClusterWorlds, error) {
	c := &ClusterWorlds{options: o, clients: map[string]*client.Client{}, stopHome: func() {}}
	_, err := c.client(ctx, o.Home.World)
	if err == nil && o.Latest == nil {
		c.options.Latest = new(snapshot.Latest)
		c.Health, c.stopHome, err = c.follow(o.Home, c.options.Latest)
	}
	if err != nil {
		c.closeClients()
		return nil, err
	}
	return c, nil
}

// Check asks for the home's status, which fails if there is no such world or instance.
func (c *ClusterWorlds) Check(ctx context.Context) error {
	home, err := c.Open(ctx, c.options.Home)
	if err == nil {
		_, err = home.Cluster.Status(ctx)
	}
	return err
}

// Home implements Worlds.
func (c *ClusterWorlds) Home() Address { return c.options.Home }

// Names implements Worlds.
func (c *ClusterWorlds) Names() []string {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(c.options.Names()), c.options.Home.World))))
}

// Instances implements Worlds.
func (c *ClusterWorlds) Instances(ctx context.Context, world, prefix string) ([]msg.Instance, error) {
	cluster, err := c.client(ctx, world)
	if err != nil {
		return nil, err
	}
	return cluster.Instances(ctx, prefix)
}

// Open implements Worlds.
func (c *ClusterWorlds) Open(ctx context.Context, at Address) (*Feed, error) {
	cluster, err := c.client(ctx, at.World)
	if err == nil && at.Instance != "" {
		cluster, err = cluster.Instance(at.Instance) // it owns nothing, and so needs no closing
	}
	if err != nil {
		return nil, err
	}
	feed := &Feed{Latest: c.options.Latest, Cluster: cluster, Editor: cluster, Close: func() {}}
	if at != c.options.Home {
		feed.Latest = new(snapshot.Latest)
		_, feed.Close, err = c.follow(at, feed.Latest)
	}
	return feed, err
}

func (c *ClusterWorlds) follow(at Address, latest *snapshot.Latest) (_ *telemetry.Health, stop func(), err error) {
	member, err := c.options.Host.Join(at.World, nil)
	if err != nil {
		return nil, nil, err
	}
	member.Health.SetReady(func() error {
		if latest.Get() == nil {
			return errors.New("waiting for the world's first tick")
		}
		return nil
	})
	var known *config.Config // spares the home's instances a copy of its level
	if home := c.options.Latest.Get(); home != nil && at.World == c.options.Home.World {
		known = home.Config
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped, err := pathfinder.Replicate(ctx, member, at.Instance, known, latest.Set)
	if err != nil {
		cancel()
		return nil, nil, err
	}
	return member.Health, func() {
		cancel()
		<-stopped
	}, nil
}

func (c *ClusterWorlds) client(ctx context.Context, world string) (*client.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.clients[world] == nil {
		connected, err := c.options.Connect(ctx, world)
		if err != nil {
			return nil, err
		}
		c.clients[world] = connected
	}
	return c.clients[world], nil
}

// Close stops following, once every Feed is closed.
func (c *ClusterWorlds) Close() {
	c.stopHome()
	c.closeClients()
}

func (c *ClusterWorlds) closeClients() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, cluster := range c.clients {
		_ = cluster.Close() // it owns no agents, so it has no goodbye to fail
	}
}
