package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// fileFlags describe a world to run in this process.
type fileFlags struct {
	Config string   `placeholder:"FILE" group:"In this process" help:"The world file."`
	Level  string   `placeholder:"FILE" group:"In this process" help:"The level, in place of the world file's. Alone, it gives a world with no factions."`
	Agents string   `placeholder:"CSV" group:"In this process" help:"Agents, with the columns id,x,y,z,faction,profile and optionally strength and facing."`
	Shut   []string `placeholder:"GATE" group:"In this process" help:"Shut these gates of the world file."`
	Open   []string `placeholder:"GATE" group:"In this process" help:"Open these gates of the world file."`
}

// given reports whether the flags name a world.
func (f *fileFlags) given() bool { return f.Config != "" || f.Level != "" }

// checkUnused refuses the flags that would fill a world, when none is given.
func (f *fileFlags) checkUnused() error {
	if !f.given() && (f.Agents != "" || len(f.Shut)+len(f.Open) > 0) {
		return errors.New("--agents, --shut and --open need --config; change a running world with kehai put and kehai gate")
	}
	return nil
}

// loadConfig reads the world file and its level, or the level alone.
func (f *fileFlags) loadConfig() (*config.Config, error) {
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

// openLocal runs the world in this process, with its gates set and its agents
// in place. The caller closes it.
func (f *fileFlags) openLocal(ctx context.Context, out *output) (*inprocess.World, error) {
	cfg, err := f.loadConfig()
	if err != nil {
		return nil, err
	}
	// Time stands still, so that what fades gives the same answer on every run.
	start := time.Now().Truncate(time.Millisecond)
	world := inprocess.New(cfg, func() time.Time { return start })
	if err := f.populate(ctx, out, world); err != nil {
		return nil, errors.Join(err, world.Close())
	}
	return world, nil
}

func (f *fileFlags) populate(ctx context.Context, out *output, world client.API) error {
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
	if len(gates) > 0 {
		ack, err := world.SetGates(ctx, gates)
		if err := batch.FirstError(ack, err); err != nil {
			return err
		}
		for _, warning := range ack.Warnings {
			out.Notef("warning: gate %.80q: %s", gates[warning.Row].Name, warning.Message)
		}
	}
	if f.Agents == "" {
		return nil
	}
	agents, lines, err := csvfile.Agents(f.Agents, out.warn)
	if err != nil {
		return err
	}
	ack, err := world.Put(ctx, agents)
	if err != nil {
		return err
	}
	result := newChangeResult(ack, agentRows(f.Agents, agents, lines))
	result.note(out)
	if result.Error != nil {
		return result.Error
	}
	return nil
}
