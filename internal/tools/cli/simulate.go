package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const maxSimulatedSteps = 10_000_000

type simulateCmd struct {
	Movers string    `required:"" placeholder:"CSV" help:"Movers and their goals, with the columns id,x,y,z,tx,ty,tz and optionally radius, speed, route, faction and profile."`
	Steps  int       `required:"" placeholder:"N" help:"How many steps to take. Each is one tick, 0.1 s by default."`
	Leave  float64   `placeholder:"D" help:"Remove a mover once it is this near its goal, and stop when none is left."`
	Trace  string    `placeholder:"CSV" help:"Write where each mover is after each step, with the columns step,id,x,y,z."`
	Files  fileFlags `embed:""`
}

type simulateResult struct {
	Movers int `json:"movers"`
	// Arrived counts those that have left, or without --leave those at rest by their goals.
	Arrived int     `json:"arrived"`
	Blocked int     `json:"blocked"`
	Steps   int     `json:"steps"`
	Seconds float64 `json:"seconds"`
	// MicrosPerStep is the CPU time of the ticks, for one mover's step. Finding paths and tracing are left out.
	MicrosPerStep float64 `json:"micros_per_step"`
}

func (c *simulateCmd) Run(ctx context.Context, out *output) error {
	if err := c.check(); err != nil {
		return err
	}
	cfg, err := c.Files.loadConfig(out)
	if err != nil {
		return err
	}
	if err := c.checkTrace(cfg); err != nil {
		return err
	}
	s := &simulation{config: cfg.WithPlainProfile(), leave: c.Leave, now: time.Unix(1e9, 0)}
	s.world = inprocess.New(s.config, func() time.Time { return s.now })
	defer s.world.Close()
	if err := c.Files.populate(ctx, out, s.world); err != nil {
		return err
	}
	if err := s.addMovers(ctx, out, c.Movers); err != nil {
		return err
	}
	if err := c.traced(func(trace *bufio.Writer) error { return s.run(ctx, c.Steps, trace) }); err != nil {
		return err
	}
	r := s.result
	return out.Result(r, func(w io.Writer) {
		fmt.Fprintf(w, "arrived\t%d of %d\nblocked\t%d\nsteps\t%d, %s s\n", r.Arrived, r.Movers, r.Blocked, r.Steps, formatNumber(r.Seconds))
		fmt.Fprintf(w, "CPU\t%s us for one mover's step\n", formatNumber(r.MicrosPerStep))
	})
}

func (c *simulateCmd) check() error {
	switch {
	case c.Steps < 1 || c.Steps > maxSimulatedSteps:
		return fmt.Errorf("--steps is %d; give 1 to %d", c.Steps, maxSimulatedSteps)
	case !(c.Leave >= 0 && c.Leave <= msg.MaxCoordinate):
		return fmt.Errorf("--leave is %v; give a distance, or leave it out for movers to stay", c.Leave)
	}
	return nil
}

func (c *simulateCmd) checkTrace(cfg *config.Config) error {
	if c.Trace == "" {
		return nil
	}
	f := &c.Files
	return checkOutputFlag("--trace", c.Trace, c.Movers, f.Config, f.Level, cfg.LevelPath, f.Agents, f.Obstacles)
}

// traced calls run with the writer of the trace, or with nil if there is none.
func (c *simulateCmd) traced(run func(*bufio.Writer) error) error {
	if c.Trace == "" {
		return run(nil)
	}
	file, err := os.Create(c.Trace)
	if err != nil {
		return err
	}
	trace := bufio.NewWriterSize(file, 1<<16)
	_, _ = trace.WriteString("step,id,x,y,z\n") // Flush reports any error
	return errors.Join(cmp.Or(run(trace), trace.Flush()), file.Close())
}

// A simulation is a world on a clock of its own, and what its frames have told.
type simulation struct {
	config *config.Config
	world  *inprocess.World
	now    time.Time
	leave  float64

	frame   msg.Frame
	present []*simulated // in the file's order
	byID    map[msg.AgentID]*simulated
	result  simulateResult
}

type simulated struct {
	msg.Mover
	goal msg.Point
}

func (s *simulation) addMovers(ctx context.Context, out *output, path string) error {
	agents, orders, lines, err := csvfile.Movers(path, out.warn)
	if err != nil {
		return err
	}
	s.byID, s.result.Movers = make(map[msg.AgentID]*simulated, len(agents)), len(agents)
	others := s.world.Snapshot()
	for i := range agents {
		a := &agents[i]
		if _, taken := others.Agents.Find(a.ID); taken {
			return fmt.Errorf("%s:%d: agent %d is also in --agents; give each its own id", path, lines[i], a.ID)
		}
		a.Faction, a.Profile = cmp.Or(a.Faction, s.config.Factions[0].Name), cmp.Or(a.Profile, config.PlainName)
		m := &simulated{Mover: msg.Mover{ID: a.ID, At: a.At}, goal: orders[i].To}
		s.present, s.byID[a.ID] = append(s.present, m), m
	}
	locate := agentRows(path, agents, lines)
	if err := fill(ctx, out, s.world.Put, agents, locate); err != nil {
		return err
	}
	return fill(ctx, out, func(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
		ack, err := s.world.Order(ctx, orders)
		ack.Warnings = nil // those that are off the mesh have been named
		return ack, err
	}, orders, locate)
}

func (s *simulation) run(ctx context.Context, steps int, trace *bufio.Writer) error {
	period, r := time.Duration(float64(time.Second)/s.config.TickRate), &s.result
	cpu, moverSteps := 0.0, 0
	for r.Steps < steps && len(s.present) > 0 {
		s.world.FindPaths()
		s.now = s.now.Add(period)
		before := service.CPUSeconds()
		s.world.Snapshot()
		cpu, moverSteps = cpu+service.CPUSeconds()-before, moverSteps+len(s.present)
		if err := s.world.PollFrame(ctx, msg.FrameQuery{}, &s.frame); err != nil {
			return err
		}
		for _, m := range s.frame.Movers {
			s.byID[m.ID].Mover = m
		}
		r.Steps++
		if err := cmp.Or(s.trace(trace), s.removeArrivals(ctx)); err != nil {
			return err
		}
	}
	for _, m := range s.present {
		if m.State == msg.MoverBlocked {
			r.Blocked++
		} else if m.State == msg.MoverArrived && s.leave == 0 {
			r.Arrived++
		}
	}
	r.Seconds, r.MicrosPerStep = float64(r.Steps)/s.config.TickRate, cpu*1e6/float64(max(moverSteps, 1))
	return nil
}

func (s *simulation) trace(w *bufio.Writer) error {
	if w == nil {
		return nil
	}
	for _, m := range s.present {
		line := strconv.AppendInt(w.AvailableBuffer(), int64(s.result.Steps), 10)
		line = strconv.AppendUint(append(line, ','), uint64(m.ID), 10)
		for _, x := range m.At {
			line = strconv.AppendFloat(append(line, ','), x, 'f', -1, 64)
		}
		if _, err := w.Write(append(line, '\n')); err != nil {
			return err
		}
	}
	return nil
}

// removeArrivals measures in plan, on the goal's own storey, since a goal's height need not be the ground's.
func (s *simulation) removeArrivals(ctx context.Context) error {
	if s.leave == 0 {
		return nil
	}
	level := s.config.Level
	var gone []msg.AgentID
	s.present = slices.DeleteFunc(s.present, func(m *simulated) bool {
		at, goal := level.Up().In(m.At), level.Up().In(m.goal)
		sameStorey := math.Abs(at.Y-goal.Y) <= max(s.leave, level.Metre()) || m.State == msg.MoverArrived
		if at.DistXZ(goal) > s.leave || !sameStorey {
			return false
		}
		gone = append(gone, m.ID)
		return true
	})
	if s.result.Arrived += len(gone); len(gone) == 0 {
		return nil
	}
	return msg.FirstError(s.world.Remove(ctx, gone))
}
