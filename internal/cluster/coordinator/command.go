// Package coordinator is the service that runs worlds and their instances. It is the loop around
// packages core and partition, which decide: this one owns NATS, Redis, timers and the world
// files, carries out their effects, and feeds back what comes of them.
package coordinator

import (
	"errors"
	"fmt"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/collector"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

const (
	// gcPercent is low because a coordinator's heap is large and has few pointers:
	// collecting it costs less than touching new pages does.
	gcPercent = 25
)

// Tuning holds the flags that bound a coordinator. Zero values mean the defaults.
type Tuning struct {
	Lease        time.Duration `env:"KEHAI_LEASE" default:"2s" help:"How long a silent leader keeps the lead."`
	OwnerTimeout time.Duration `env:"KEHAI_OWNER_TIMEOUT" default:"10s" help:"How long a silent client keeps its agents."`
	MaxAgents    int           `env:"KEHAI_MAX_AGENTS" default:"2000000" help:"The most agents in a world or an instance, counting those removed in the last 300 ticks."`
	CacheMB      int64         `name:"cache-mb" env:"KEHAI_CACHE_MB" default:"512" help:"The size of each world's cache of agent maps, and of the one that all instances share, in MiB."`
}

// Check refuses values that can't work.
func (t Tuning) Check() error {
	switch {
	case t.Lease < 200*time.Millisecond:
		return fmt.Errorf("--lease is %v; give at least 200ms", t.Lease)
	case t.OwnerTimeout < time.Second:
		return fmt.Errorf("--owner-timeout is %v; give at least 1s", t.OwnerTimeout)
	case t.MaxAgents < 1 || t.MaxAgents > 1<<26:
		return fmt.Errorf("--max-agents is %d; give 1 to %d", t.MaxAgents, 1<<26)
	case t.CacheMB < 1 || t.CacheMB > 1<<20:
		return fmt.Errorf("--cache-mb is %d; give 1 to %d", t.CacheMB, 1<<20)
	}
	return nil
}

// Command is the coordinator service.
type Command struct {
	service.Flags `embed:""`
	Config        []string `required:"" sep:"none" env:"KEHAI_CONFIG" placeholder:"FILE" help:"A world file; repeat it for several worlds. It is read again when it or its level changes, and on SIGHUP."`
	Level         []string `sep:"none" env:"KEHAI_LEVEL" placeholder:"FILE" help:"The level, in place of the one that the world file names. Give one for each --config, in the same order."`
	StateDir      string   `env:"KEHAI_STATE_DIR" placeholder:"DIR" help:"Keep ownerless agents and gates in this folder, which is this coordinator's alone, so that they outlive Redis and every coordinator."`
	Tuning        `embed:""`
}

// Prepare reads the world files and their levels, and sets the process up.
func (c *Command) Prepare() (service.Plan, error) {
	collector.Pace(gcPercent)
	if err := c.Check(); err != nil {
		return service.Plan{}, err
	}
	roles, err := ReadWorlds(c.Config, c.Level)
	plan, process := service.Plan{Roles: map[string]service.Role{}}, new(Process)
	for _, r := range roles {
		r.Tuning, r.StateDir, r.Process = c.Tuning, c.StateDir, process
		plan.Roles[r.World.Name] = r
	}
	return plan, err
}

// ReadWorlds returns a role for each world file. The levels, if any, are in place of those that the files name.
// Worlds of the same level share one copy of it.
func ReadWorlds(files, levels []string) (roles []*Role, err error) {
	if len(levels) == 0 {
		levels = make([]string, len(files))
	} else if len(levels) != len(files) {
		return nil, errors.New("give one --level for each --config, in the same order; or none, and a \"level:\" line in each file")
	}
	for i, file := range files {
		level := levels[i]
		cfg, err := config.Load(file, level)
		if err != nil {
			return nil, err
		}
		for _, r := range roles {
			if r.World.Name == cfg.Name {
				return nil, fmt.Errorf("%s and %s are both the world %q; give each file its own name, in a line such as \"world: harbor\"", r.Config, file, cfg.Name)
			}
			cfg = cfg.ReusingLevel(r.World.Level)
		}
		roles = append(roles, &Role{World: cfg, Config: file, Level: level})
	}
	return roles, nil
}
