package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type statusCmd struct {
	Watch  bool          `help:"Keep printing a running world's status, until interrupted."`
	Every  time.Duration `default:"1s" placeholder:"T" help:"With --watch, how often."`
	Strict bool          `help:"Exit with status 1 if the world has a problem, such as a refused world file."`
	Fresh  freshFlags    `embed:""`
	Target worldFlags    `embed:""`
}

func (c *statusCmd) Run(ctx context.Context, out *output) error {
	inProcess, err := c.Target.inProcess()
	if err != nil {
		return err
	}
	if inProcess {
		return c.runInProcess(ctx, out)
	}
	if c.Every <= 0 {
		return errors.New("--every must be above 0")
	}
	world, err := c.Target.Cluster.connect(ctx)
	if err != nil {
		return err
	}
	defer world.Close()
	if c.Watch {
		return c.watch(ctx, out, world)
	}
	status, err := world.FreshStatus(ctx, c.Fresh.fresh())
	if err != nil {
		return err
	}
	return c.report(out, status, true)
}

// report prints the one status that was asked for, and judges it under --strict.
func (c *statusCmd) report(out *output, status msg.Status, cluster bool) error {
	if err := printStatus(out, status, cluster); err != nil || !c.Strict || len(status.Problems) == 0 {
		return err
	}
	out.Notef("kehai: the world has a problem: %s", status.Problems[0].Message)
	return errReported
}

func (c *statusCmd) runInProcess(ctx context.Context, out *output) error {
	if c.Watch {
		return errors.New("--watch needs a running world: give --nats URL and --world NAME")
	}
	world, err := c.Target.Files.openLocal(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()
	status, err := world.Status(ctx)
	if err != nil {
		return err
	}
	if status.Tick < msg.Tick(c.Fresh.MinTick) {
		return msg.Errorf(msg.CodeNotReady, "--min-tick is %d, but a world in this process stays at tick %d", c.Fresh.MinTick, status.Tick)
	}
	return c.report(out, status, false)
}

// watch prints the status until ctx ends. An outage is part of what it shows.
func (c *statusCmd) watch(ctx context.Context, out *output, world *client.Client) error {
	redraw := !out.JSON && isTerminal(out.Stdout)
	ticker := time.NewTicker(c.Every)
	defer ticker.Stop()
	for {
		status, err := world.FreshStatus(ctx, c.Fresh.fresh())
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			out.fail(err)
		default:
			if redraw {
				fmt.Fprint(out.Stdout, "\x1b[H\x1b[2J")
			}
			if err := printStatus(out, status, true); err != nil {
				return err
			}
			if !out.JSON {
				fmt.Fprintln(out.Stdout)
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func printStatus(out *output, s msg.Status, cluster bool) error {
	s.Gates = orEmpty(s.Gates)
	leading := leaders(s)
	if len(leading) > 1 {
		out.Notef("warning: %s each claim to lead; if that lasts, they use different Redis servers and answers come from either world",
			strings.Join(leading, " and "))
	}
	// Scripts get a list of problems even when it is empty.
	result := struct {
		msg.Status
		Problems []msg.Problem `json:"problems"`
	}{s, orEmpty(s.Problems)}
	return out.Result(result, func(w io.Writer) {
		fmt.Fprintf(w, "world\t%s, at %s ticks a second\n", s.World, formatNumber(s.TickRate))
		if s.Instance != "" {
			fmt.Fprintf(w, "instance\t%s\n", s.Instance)
		}
		fmt.Fprintf(w, "tick\t%s\n", formatStamp(s.Stamp))
		fmt.Fprintf(w, "agents\t%d; off the mesh: %d; owners: %d\n", s.Agents, s.OffMesh, s.Owners)
		if len(s.Gates) > 0 {
			fmt.Fprintf(w, "gates\t%s\n", formatGates(s.Gates))
		}
		if s.Movers > 0 {
			fmt.Fprintf(w, "movers\t%d\n", s.Movers)
		}
		if s.Obstacles+s.Patches > 0 {
			fmt.Fprintf(w, "ground\tobstacles: %d; patches: %d\n", s.Obstacles, s.Patches)
		}
		fmt.Fprintf(w, "checksum\t%s\nlevel\t%.16s\nconfig\t%.16s\n", s.Checksum, s.LevelHash, s.ConfigHash)
		for _, problem := range formatProblems(s.Problems) {
			fmt.Fprintf(w, "PROBLEM\t%s\n", strings.ReplaceAll(telemetry.Printable(problem), "\n", "\n\t"))
		}
		if cluster {
			fmt.Fprintf(w, "leader\t%s, in epoch %d", cmp.Or(s.Leader, "none"), s.Epoch)
			if len(leading) == 0 {
				fmt.Fprint(w, "; no coordinator is heard to lead now")
			}
			fmt.Fprintln(w)
			fmt.Fprintf(w, "workers\tpropagators: %d; pathfinders: %d\n", s.Propagators, s.Pathfinders)
			writeMembers(w, s.Members)
		}
	})
}

// leaders returns the members that say that they lead.
func leaders(s msg.Status) []string {
	var ids []string
	for _, m := range s.Members {
		if m.Role == msg.RoleLeader {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// formatProblems gives each message once, with the members that report it.
func formatProblems(problems []msg.Problem) (texts []string) {
	members := map[string][]string{}
	for _, p := range problems {
		if members[p.Message] == nil {
			texts = append(texts, p.Message)
		}
		members[p.Message] = append(members[p.Message], p.Member)
	}
	for i, text := range texts {
		if by := strings.Join(members[text], ", "); by != "" {
			texts[i] += " (" + by + ")"
		}
	}
	return texts
}

func formatGates(gates []msg.Gate) string {
	const listed = 12
	var shut []string
	for _, gate := range gates {
		if gate.Shut {
			shut = append(shut, gate.Name)
		}
	}
	text := fmt.Sprintf("%d open, %d shut", len(gates)-len(shut), len(shut))
	if len(shut) > listed {
		shut = append(shut[:listed], "...")
	}
	if len(shut) > 0 {
		text += ": " + strings.Join(shut, ", ")
	}
	return text
}

func writeMembers(w io.Writer, members []msg.Member) {
	if len(members) > 0 {
		fmt.Fprintln(w, "\nROLE\tID\tVERSION\tCORES\tCPU\tMEMORY\tWORK")
	}
	for _, m := range members {
		work := fmt.Sprintf("at tick %d", m.Tick)
		switch m.Role {
		case msg.RolePropagator:
			work = fmt.Sprintf("%d shards, %d maps", m.Shards, m.Maps)
		case msg.RolePathfinder:
			work += fmt.Sprintf(", %d queries", m.Queries)
		}
		if m.Instances > 0 {
			work += fmt.Sprintf(", %d instances", m.Instances)
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%.1f s\t%d MB\t%s\n", m.Role, m.ID, m.Version, m.Cores, m.CPUSeconds, m.MemoryBytes/1e6, work)
	}
}
