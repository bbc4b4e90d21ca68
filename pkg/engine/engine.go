// Package engine runs a Kehai world inside your own process, with no NATS and
// no Redis. It has the same calls as pkg/client, and gives the same answers.
//
// An Engine starts no goroutine that outlives a call. Each write commits a tick
// before it returns, so send a frame's agents in one call. A query makes a tick
// if the last is a tick period old, which is how agents expire and layers fade.
package engine

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Options set an Engine up. The zero value is the defaults.
type Options struct {
	// Level is a level file for Open to use in place of the one that the world file names.
	Level string
	// Now is the world's clock. Nil means time.Now; a game can give its own.
	Now func() time.Time
	// CacheMB bounds the world's agent maps, and again those that its instances share. Zero means 512 MiB.
	CacheMB int
}

// An Engine is one world, or one of its instances. It is safe for concurrent use.
type Engine struct {
	*family
	instance string      // or ""
	closed   atomic.Bool // an instance's
}

// A family is what the Engines of a world and of its instances have in common.
type family struct {
	root *inprocess.World
	read func() (*config.Config, error) // from the files that it was opened from, or nil
}

func open(read func() (*config.Config, error), o Options) (*Engine, error) {
	cfg, err := read()
	if err != nil {
		return nil, err
	}
	return start(cfg, read, o)
}

func start(cfg *config.Config, read func() (*config.Config, error), o Options) (*Engine, error) {
	if o.CacheMB < 0 || o.CacheMB > 1<<20 {
		return nil, msg.Errorf(msg.CodeInvalid, "CacheMB is %d; give 1 to %d, or 0 for the default", o.CacheMB, 1<<20)
	}
	root := inprocess.NewWithCache(cfg, o.Now, cmp.Or(int64(o.CacheMB)<<20, mapcache.DefaultBytes))
	return &Engine{family: &family{root, read}}, nil
}

// Open reads a world file and its level, and returns that world with no agents.
func Open(worldFile string, o Options) (*Engine, error) {
	return open(func() (*config.Config, error) { return config.Load(worldFile, o.Level) }, o)
}

// OpenLevel returns a world of just a level, for paths with no influence.
func OpenLevel(levelFile string, o Options) (*Engine, error) {
	return open(func() (*config.Config, error) {
		level, err := graph.Load(levelFile)
		if err != nil {
			return nil, err
		}
		return config.Bare(level), nil
	}, o)
}

// New is Open for the text of a world file and a level that is in memory.
func New(worldFile []byte, level *graph.Level, o Options) (*Engine, error) {
	cfg, err := parse(worldFile, level)
	if err != nil {
		return nil, err
	}
	return start(cfg, nil, o)
}

func parse(worldFile []byte, level *graph.Level) (*config.Config, error) {
	if level == nil {
		return nil, msg.Errorf(msg.CodeInvalid, "the level is nil; get one from graph.Load or graph.Build")
	}
	return config.Parse("world file", worldFile, level)
}

// Reload reads the files that the Engine was opened from again, for the world and all its instances, and returns the world's first tick under
// them. Agents, gates, obstacles and patches stay, and other calls go on meanwhile. After an error nothing has changed.
func (e *Engine) Reload(ctx context.Context) (msg.Tick, error) {
	if e.read == nil {
		return 0, msg.Errorf(msg.CodeInvalid, "this engine was not opened from files; use Replace")
	}
	cfg, err := e.read()
	if err != nil {
		return 0, err
	}
	return e.root.ReloadAll(ctx, cfg)
}

// Replace is Reload for the text of a world file and a level that is in memory.
func (e *Engine) Replace(ctx context.Context, worldFile []byte, level *graph.Level) (msg.Tick, error) {
	cfg, err := parse(worldFile, level)
	if err != nil {
		return 0, err
	}
	return e.root.ReloadAll(ctx, cfg)
}

// Upsert adds or replaces agents. A bad row is refused in the Ack, and the rest are applied.
func (e *Engine) Upsert(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return e.world().Upsert(ctx, agents)
}

// Put is Upsert for agents that stay when an instance's Engine is closed.
func (e *Engine) Put(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return e.world().Put(ctx, agents)
}

// Claim is Upsert: an Engine has no other owner to take agents from.
func (e *Engine) Claim(ctx context.Context, agents []msg.Agent) (msg.Ack, error) {
	return e.world().Claim(ctx, agents)
}

// Remove removes agents. An id that is not there is no error.
func (e *Engine) Remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error) {
	return e.world().Remove(ctx, ids)
}

// SetGates opens, shuts, adds and removes gates.
func (e *Engine) SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error) {
	return e.world().SetGates(ctx, changes)
}

// SetObstacles adds, replaces and removes obstacles.
func (e *Engine) SetObstacles(ctx context.Context, changes []msg.ObstacleChange) (msg.Ack, error) {
	return e.world().SetObstacles(ctx, changes)
}

// SetPatches adds, replaces and removes patches. Other calls go on while it bakes geometry.
func (e *Engine) SetPatches(ctx context.Context, changes []msg.PatchChange) (msg.Ack, error) {
	return e.world().SetPatches(ctx, changes)
}

// Sample reads formulas at points. As with the other queries, there is one answer
// for each, and a refused one has its own Error.
func (e *Engine) Sample(ctx context.Context, queries []msg.SampleQuery) ([]msg.SampleAnswer, error) {
	return e.world().Sample(ctx, queries)
}

// Path finds the cheapest ways between points.
func (e *Engine) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	return e.world().Path(ctx, queries)
}

// Best finds where askers should stand.
func (e *Engine) Best(ctx context.Context, queries []msg.BestQuery) ([]msg.BestAnswer, error) {
	return e.world().Best(ctx, queries)
}

// Explain gives each term of formulas at points, and the agents behind them.
func (e *Engine) Explain(ctx context.Context, queries []msg.ExplainQuery) ([]msg.ExplainAnswer, error) {
	return e.world().Explain(ctx, queries)
}

// Status describes the present tick.
func (e *Engine) Status(ctx context.Context) (msg.Status, error) { return e.world().Status(ctx) }

// Agents lists every agent.
func (e *Engine) Agents(ctx context.Context) ([]msg.Agent, error) { return e.world().Agents(ctx) }

// Obstacles lists the obstacles whose names start with prefix, in order of name.
func (e *Engine) Obstacles(ctx context.Context, prefix string) ([]msg.Obstacle, error) {
	return e.world().Obstacles(ctx, prefix)
}

// Patches lists the patches whose names start with prefix, in order of name.
func (e *Engine) Patches(ctx context.Context, prefix string) ([]msg.Patch, error) {
	return e.world().Patches(ctx, prefix)
}
