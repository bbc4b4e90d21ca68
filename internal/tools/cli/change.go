package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type putCmd struct {
	CSV     string       `arg:"" name:"csv" help:"Agents, with the columns id,x,y,z,faction,profile and optionally strength and facing."`
	Cluster clusterFlags `embed:""`
}

func (c *putCmd) Run(ctx context.Context, out *output) error {
	agents, lines, err := csvfile.Agents(c.CSV, out.warn)
	if err != nil {
		return err
	}
	return change(ctx, out, &c.Cluster, agents, (*client.Client).Put, agentRows(c.CSV, agents, lines))
}

type removeCmd struct {
	IDs     []msg.AgentID `arg:"" name:"id" help:"The agents to remove."`
	Cluster clusterFlags  `embed:""`
}

func (c *removeCmd) Run(ctx context.Context, out *output) error {
	return change(ctx, out, &c.Cluster, c.IDs, (*client.Client).Remove, idRows(c.IDs))
}

// change sends rows to a running world and prints what became of them.
func change[Row any](ctx context.Context, out *output, cluster *clusterFlags, rows []Row,
	call func(*client.Client, context.Context, []Row) (msg.Ack, error), locate rowLocator) error {
	world, err := cluster.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	return send(ctx, out, world, rows, call, locate)
}

func send[Row any](ctx context.Context, out *output, world *client.Client, rows []Row,
	call func(*client.Client, context.Context, []Row) (msg.Ack, error), locate rowLocator) error {
	ack, err := call(world, ctx, rows)
	if err != nil && ack.Accepted == 0 {
		return err
	}
	if len(rows) == 0 {
		// Nothing was sent, so nothing has shown that the world is there, or its tick.
		status, err := world.Status(ctx)
		if err != nil {
			return err
		}
		ack.Tick = status.Tick
	}
	result := newChangeResult(ack, locate)
	if result.Error != nil {
		result.Error.Held = result.Error.Code == msg.CodeUnavailable && errors.Is(err, msg.ErrHeld)
	}
	return result.print(out, result, fmt.Sprintf("%d accepted, %d refused, in tick %d", result.Accepted, result.Refused, result.Tick))
}

// print prints a value that has r in it, or a summary, and fails if any row was refused.
func (r *changeResult) print(out *output, value any, summary string) error {
	r.note(out)
	_ = out.Result(value, func(w io.Writer) { fmt.Fprintln(w, summary) })
	if r.Error != nil {
		out.Notef("kehai: %v", r.Error)
		return errReported
	}
	return nil
}

// A changeResult is an Ack in the user's terms.
type changeResult struct {
	Tick     msg.Tick      `json:"tick"`
	Accepted int           `json:"accepted"`
	Refused  int           `json:"refused"`
	Errors   []rowReport   `json:"errors"`
	Warnings []rowReport   `json:"warnings"`
	Inside   []msg.AgentID `json:"inside,omitempty"` // the agents that its solids landed on
	Error    *msg.Error    `json:"error,omitempty"`  // set if any row was refused
}

// A rowReport is a row's error or warning, with where the row came from.
type rowReport struct {
	msg.RowError
	Line int          `json:"line,omitempty"`
	ID   *msg.AgentID `json:"id,omitempty"`
	Name string       `json:"name,omitempty"`
}

// A rowLocator fills in where a row came from, and returns that in words.
type rowLocator func(*rowReport) string

func agentRows(path string, agents []msg.Agent, lines []int) rowLocator {
	return func(e *rowReport) string {
		e.Line, e.ID = lines[e.Row], &agents[e.Row].ID
		return fmt.Sprintf("%s:%d: agent %d", path, e.Line, *e.ID)
	}
}

// namedRows locates gates, obstacles or patches that the command line names.
func namedRows(what string, names []string) rowLocator {
	return func(e *rowReport) string {
		e.Name = names[e.Row]
		return fmt.Sprintf("%s %.80q", what, e.Name)
	}
}

func obstacleRows(path string, obstacles []msg.ObstacleChange, lines []int) rowLocator {
	return func(e *rowReport) string {
		e.Line, e.Name = lines[e.Row], obstacles[e.Row].Name
		return fmt.Sprintf("%s:%d: obstacle %.80q", path, e.Line, e.Name)
	}
}

func newChangeResult(ack msg.Ack, locate rowLocator) changeResult {
	located := func(rows []msg.RowError) []rowReport {
		reports := make([]rowReport, len(rows))
		for i, row := range rows {
			reports[i].RowError = row
			reports[i].Message = locate(&reports[i]) + ": " + row.Message
		}
		return reports
	}
	r := changeResult{Tick: ack.Tick, Accepted: ack.Accepted, Refused: ack.Refused, Errors: located(ack.Errors), Warnings: located(ack.Warnings), Inside: ack.Inside}
	if len(r.Errors) > 0 {
		r.Error = &msg.Error{Code: r.Errors[0].Code, Message: r.Errors[0].Message}
	}
	if len(r.Errors) > 1 {
		r.Error.Message += fmt.Sprintf(" (the first of %d refused rows)", len(r.Errors))
	}
	return r
}

// note lists the first warnings on standard error, and the first refusals if
// Error does not say it all.
func (r *changeResult) note(out *output) {
	const listed = 10
	list := func(kind string, rows []rowReport) {
		for _, row := range rows[:min(len(rows), listed)] {
			out.Notef("%s: %s", kind, row.Message)
		}
		if len(rows) > listed {
			out.Notef("%s: and %d more", kind, len(rows)-listed)
		}
	}
	list("warning", r.Warnings)
	if len(r.Errors) > 1 {
		list("refused", r.Errors)
	}
}
