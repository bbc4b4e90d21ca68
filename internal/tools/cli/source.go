package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// absentTimeout is how long a command waits when NATS says that no service is
// listening. It is long enough for a standby to take over.
const absentTimeout = 4 * time.Second

// glanceTimeout is how long a command waits for a status that it can do without.
const glanceTimeout = 500 * time.Millisecond

// glance returns a running world's status, if it comes at once.
func glance(ctx context.Context, world *client.Client) (status msg.Status, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, glanceTimeout)
	defer cancel()
	status, err := world.Status(ctx)
	return status, err == nil
}

// clusterFlags name a running world.
type clusterFlags struct {
	World   string        `env:"KEHAI_WORLD" placeholder:"NAME" group:"NATS" help:"The name of the running world."`
	NATS    bus.Options   `embed:""`
	Timeout time.Duration `default:"30s" group:"NATS" help:"How long to wait for each answer."`
}

// connect returns a client of the world, which the caller closes.
func (f *clusterFlags) connect(ctx context.Context) (*client.Client, error) {
	access, err := f.NATS.Access()
	if err != nil {
		return nil, err
	}
	if f.World == "" {
		return nil, errors.New("no world: give --world NAME, as in the world file, or set KEHAI_WORLD")
	}
	return client.Connect(ctx, client.Options{URL: f.NATS.URL, World: f.World, NATS: access, Timeout: f.Timeout, AbsentTimeout: absentTimeout})
}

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
		if err != nil {
			return err
		}
		if ack.Refused > 0 {
			return &msg.Error{Code: ack.Errors[0].Code, Message: ack.Errors[0].Message}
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

// source is the flags that say which world a command asks: one that it runs
// from files, or one that a cluster runs.
type source struct {
	Files   fileFlags    `embed:""`
	Cluster clusterFlags `embed:""`
}

// inProcess reports which of the two kinds of world the flags name. Files win
// over KEHAI_NATS, so that it can stay set in a shell.
func (s *source) inProcess() (bool, error) {
	f, url := &s.Files, s.Cluster.NATS.URL
	switch {
	case f.given():
		return true, nil
	case f.Agents != "" || len(f.Shut)+len(f.Open) > 0:
		return false, errors.New("--agents, --shut and --open need --config; change a running world with kehai put and kehai gate")
	case url == "":
		return false, errors.New("no world: give --config FILE or --level FILE, or --nats URL and --world NAME")
	}
	return false, nil
}

// open returns the world, which the caller closes.
func (s *source) open(ctx context.Context, out *output) (client.API, error) {
	inProcess, err := s.inProcess()
	if err != nil {
		return nil, err
	}
	if inProcess {
		return s.Files.openLocal(ctx, out)
	}
	return s.Cluster.connect(ctx)
}

// askOne opens the world and asks it one query, whose refusal is the error.
func askOne[Q, A any, PA interface {
	*A
	Stamped() *msg.Stamp
}](ctx context.Context, out *output, s *source, query Q, call func(client.API, context.Context, []Q) ([]A, error)) (answer A, err error) {
	world, err := s.open(ctx, out)
	if err != nil {
		return answer, err
	}
	defer world.Close()
	answers, err := call(world, ctx, []Q{query})
	if err != nil {
		return answer, err
	}
	if refusal := PA(&answers[0]).Stamped().Error; refusal != nil {
		return answer, refusal
	}
	return answers[0], nil
}

// formatStamp says for people which tick an answer is from.
func formatStamp(s msg.Stamp) string {
	text := fmt.Sprintf("%d, %.0f ms old", s.Tick, s.AgeMS)
	if s.Snapped {
		text += "; a point was moved onto the mesh"
	}
	return text
}

// orEmpty makes a list print in JSON as [], never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
