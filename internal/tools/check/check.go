// Package check finds what is wrong with a world's files before they are deployed.
package check

import (
	"context"
	"fmt"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Files are what is checked, with the paths that findings name. Only Config is needed.
type Files struct {
	Config        *config.Config
	Obstacles     []msg.ObstacleChange
	ObstacleLines []int
	Points        []csvfile.Point

	ConfigPath, ObstaclesPath, PointsPath string
}

// A Report says how much was checked, and what was found. A warning may be as intended, and a problem is not.
type Report struct {
	Gates     int       `json:"gates"`
	Obstacles int       `json:"obstacles"`
	Points    int       `json:"points"`
	Problems  []Finding `json:"problems"`
	Warnings  []Finding `json:"warnings"`
}

// A Finding is one thing that is, or may be, wrong.
type Finding struct {
	Kind    string `json:"kind"`           // one of those below, or a config.Warning's
	Name    string `json:"name,omitempty"` // of the gate, route, obstacle or point
	File    string `json:"file"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"` // complete in itself
}

// The kinds of finding about obstacles and points.
const (
	Refused    = "refused"
	OffMesh    = "off_mesh"
	Inside     = "inside"
	CutOff     = "cut_off"
	BehindGate = "behind_gate"
	Moved      = "moved"
)

// Run checks the files on a new world of their Config, which it changes.
func Run(ctx context.Context, world *inprocess.World, f Files) (*Report, error) {
	r := &Report{Gates: len(f.Config.Gates), Obstacles: len(f.Obstacles), Points: len(f.Points), Problems: []Finding{}, Warnings: []Finding{}}
	stopsFeet := map[string]bool{} // what stops only eyes may well hang in the air
	for _, gate := range f.Config.Gates {
		stopsFeet[gate.Name] = gate.Blocks&graph.BlocksWalk != 0
	}
	for _, w := range f.Config.Warnings() {
		r.add(w.Kind == config.NoGround && stopsFeet[w.Name], Finding{Kind: w.Kind, Name: w.Name, File: f.ConfigPath, Message: f.ConfigPath + ": " + w.Message})
	}
	if err := r.checkObstacles(ctx, world, &f); err != nil {
		return nil, err
	}
	if len(f.Points) == 0 {
		return r, nil
	}
	declared := world.Snapshot().Level
	opening := make([]msg.GateChange, len(f.Config.Gates))
	for i, gate := range f.Config.Gates {
		opening[i].Name = gate.Name
	}
	if err := msg.FirstError(world.SetGates(ctx, opening)); err != nil {
		return nil, err
	}
	r.checkPoints(&f, world.Snapshot().Level, declared)
	return r, nil
}

func (r *Report) add(isProblem bool, finding Finding) {
	if isProblem {
		r.Problems = append(r.Problems, finding)
	} else {
		r.Warnings = append(r.Warnings, finding)
	}
}

func (r *Report) checkObstacles(ctx context.Context, world *inprocess.World, f *Files) error {
	ack, err := world.SetObstacles(ctx, f.Obstacles)
	note := func(kind string, rows []msg.RowError) {
		for _, row := range rows {
			name, line := f.Obstacles[row.Row].Name, f.ObstacleLines[row.Row]
			r.add(kind == Refused || f.Obstacles[row.Row].Blocks != msg.BlocksSight, Finding{kind, name, f.ObstaclesPath, line, fmt.Sprintf("%s:%d: obstacle %.80q: %s", f.ObstaclesPath, line, name, row.Message)})
		}
	}
	note(Refused, ack.Errors)
	note(config.NoGround, ack.Warnings) // with no agents and no removals, there is no other warning
	return err
}
