package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// fileFlags describe a world to run in this process.
type fileFlags struct {
	Config    string   `placeholder:"FILE" group:"In this process" help:"The world file."`
	Level     string   `placeholder:"FILE" group:"In this process" help:"The level, in place of the world file's. Alone, it gives a world with no factions."`
	Agents    string   `placeholder:"CSV" group:"In this process" help:"Agents, with the columns id,x,y,z,faction,profile and optionally strength and facing."`
	Obstacles string   `placeholder:"CSV" group:"In this process" help:"Obstacles, with the columns name,min_x,min_y,min_z,max_x,max_y,max_z and optionally yaw, round, blocks and ttl."`
	Shut      []string `placeholder:"GATE" group:"In this process" help:"Shut these gates of the world file."`
	Open      []string `placeholder:"GATE" group:"In this process" help:"Open these gates of the world file."`
}

// given reports whether the flags name a world.
func (f *fileFlags) given() bool { return f.Config != "" || f.Level != "" }

// checkUnused refuses the flags that would fill a world, when none is given.
func (f *fileFlags) checkUnused() error {
	if !f.given() && f.Obstacles != "" {
		return errors.New("--obstacles needs --config or --level; change a running world with kehai obstacle --file")
	}
	if !f.given() && (f.Agents != "" || len(f.Shut)+len(f.Open) > 0) {
		return errors.New("--agents, --shut and --open need --config; change a running world with kehai put and kehai gate")
	}
	return nil
}

// readConfig reads the world file and its level, or the level alone.
func (f *fileFlags) readConfig() (*config.Config, error) {
	switch {
	case f.Config != "":
		return config.Load(f.Config, f.Level)
	case f.Level == "":
		return nil, errors.New("no world: give --config FILE or --level FILE")
	case f.Agents != "":
		return nil, errors.New("--agents needs --config, which defines their factions and profiles")
	}
	level, err := graph.Load(f.Level)
	if err != nil {
		return nil, err
	}
	return config.Bare(level), nil
}

// loadConfig is readConfig that notes the world file's warnings.
func (f *fileFlags) loadConfig(out *output) (*config.Config, error) {
	cfg, err := f.readConfig()
	if err != nil {
		return nil, err
	}
	for _, warning := range cfg.Warnings() {
		out.warn(f.Config + ": " + warning.Message)
	}
	return cfg, nil
}

// openLocal runs the world in this process, with its gates set and its obstacles and agents
// in place. The caller closes it.
func (f *fileFlags) openLocal(ctx context.Context, out *output) (*inprocess.World, error) {
	cfg, err := f.loadConfig(out)
	if err != nil {
		return nil, err
	}
	world := stillWorld(cfg)
	if err := f.populate(ctx, out, world); err != nil {
		return nil, errors.Join(err, world.Close())
	}
	return world, nil
}

// stillWorld returns a world in which time stands still, so that what fades or expires gives the same answer on every run.
func stillWorld(cfg *config.Config) *inprocess.World {
	start := time.Now().Truncate(time.Millisecond)
	return inprocess.New(cfg, func() time.Time { return start })
}

func (f *fileFlags) populate(ctx context.Context, out *output, world client.API) error {
	if err := f.setGates(ctx, world); err != nil {
		return err
	}
	if f.Obstacles != "" {
		obstacles, lines, err := csvfile.Obstacles(f.Obstacles, msg.ObstacleChange{}, out.warn)
		if err != nil {
			return err
		}
		if err := fill(ctx, out, world.SetObstacles, obstacles, obstacleRows(f.Obstacles, obstacles, lines)); err != nil {
			return err
		}
	}
	if f.Agents == "" {
		return nil
	}
	agents, lines, err := csvfile.Agents(f.Agents, out.warn)
	if err != nil {
		return err
	}
	return fill(ctx, out, world.Put, agents, agentRows(f.Agents, agents, lines))
}

// setGates drops the reply's warnings, which the world file's have given.
func (f *fileFlags) setGates(ctx context.Context, world client.API) error {
	var gates []msg.GateChange
	for _, name := range f.Open {
		gates = append(gates, msg.GateChange{Name: name})
	}
	for _, name := range f.Shut {
		if slices.Contains(f.Open, name) {
			return fmt.Errorf("gate %.80q is in both --shut and --open; keep one", name)
		}
		gates = append(gates, msg.GateChange{Name: name, Shut: true})
	}
	if len(gates) == 0 {
		return nil
	}
	return msg.FirstError(world.SetGates(ctx, gates))
}

// fill gives a world a file's rows, notes the warnings, and fails if any row is refused.
func fill[Row any](ctx context.Context, out *output, call func(context.Context, []Row) (msg.Ack, error), rows []Row, locate rowLocator) error {
	ack, err := call(ctx, rows)
	if err != nil {
		return err
	}
	result := newChangeResult(ack, locate)
	result.note(out)
	if result.Error != nil {
		return result.Error
	}
	return nil
}
