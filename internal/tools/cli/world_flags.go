package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// absentTimeout is how long a command waits when NATS says that no service is
// listening. It is long enough for a standby to take over.
const absentTimeout = 4 * time.Second

// warningTimeout is how long a command waits for the status that its warnings come from.
const warningTimeout = 500 * time.Millisecond

// clusterFlags name a running world.
type clusterFlags struct {
	World    string        `env:"KEHAI_WORLD" placeholder:"NAME" group:"NATS" help:"The name of the running world."`
	Instance string        `placeholder:"ID" group:"NATS" help:"One of its instances, in place of the world itself."`
	NATS     bus.Options   `embed:""`
	Timeout  time.Duration `default:"30s" group:"NATS" help:"How long to wait for each answer."`
}

// connect returns a client of the world, which the caller closes.
func (f *clusterFlags) connect(ctx context.Context) (*client.Client, error) {
	if f.World == "" && f.NATS.URL != "" {
		return nil, errors.New("no world: give --world NAME, as in the world file, or set KEHAI_WORLD")
	}
	return connect(ctx, f.NATS, client.Options{World: f.World, Instance: f.Instance, Timeout: f.Timeout, AbsentTimeout: absentTimeout})
}

// open is connect for a command that asks or changes the world. It warns of the problems that would make
// the outcome a surprise, such as answers from the world file before the one on disk.
func (f *clusterFlags) open(ctx context.Context, out *output) (*client.Client, error) {
	world, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, warningTimeout)
	defer cancel()
	status, _ := world.Status(ctx) // if the world is out of reach, the command itself says so
	surprising := []msg.ProblemCode{msg.ProblemWorldFileRefused, msg.ProblemReloading, msg.ProblemNoPropagator}
	for _, problem := range formatProblems(slices.DeleteFunc(status.Problems, func(p msg.Problem) bool { return !slices.Contains(surprising, p.Code) })) {
		out.warn(problem)
	}
	return world, nil
}

// connect is client.Connect with the address and credentials of flags.
func connect(ctx context.Context, nats bus.Options, o client.Options) (c *client.Client, err error) {
	o.URL = nats.URL
	if o.NATS, err = nats.Access(); err != nil {
		return nil, err
	}
	return client.Connect(ctx, o)
}

// worldFlags say which world a command asks: one that it runs
// from files, or one that a cluster runs.
type worldFlags struct {
	Files   fileFlags    `embed:""`
	Cluster clusterFlags `embed:""`
}

// inProcess reports which of the two kinds of world the flags name. Files win
// over KEHAI_NATS, so that it can stay set in a shell.
func (s *worldFlags) inProcess() (bool, error) {
	if err := s.Files.checkUnused(); err != nil {
		return false, err
	}
	if !s.Files.given() && s.Cluster.NATS.URL == "" {
		return false, errors.New("no world: give --config FILE or --level FILE, or --nats URL and --world NAME")
	}
	return s.Files.given(), nil
}

// open returns the world, which the caller closes.
func (s *worldFlags) open(ctx context.Context, out *output) (client.API, error) {
	inProcess, err := s.inProcess()
	if err != nil {
		return nil, err
	}
	if inProcess {
		return s.Files.openLocal(ctx, out)
	}
	return s.Cluster.open(ctx, out)
}

// askOne opens the world and asks it one query, whose refusal is the error.
func askOne[Q, A any, PA msg.Answer[A]](ctx context.Context, out *output, s *worldFlags, query Q, call func(client.API, context.Context, []Q) ([]A, error)) (answer A, err error) {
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
