//go:build linux || darwin

package main

import (
	"context"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// faction asks every query.
const faction = "red"

// A scene is the paths scene, running in this process.
type scene struct {
	world        *inprocess.World
	agents       []msg.Agent
	route, avoid string // the scene's route, and its formula
	reference    routetest.World
}

func loadScene(navmesh, scenes string, spacing float64) (*scene, error) {
	level, err := importer.Import(navmesh, importer.Options{Spacing: spacing})
	if err != nil {
		return nil, err
	}
	worldFile := filepath.Join(scenes, "paths.yaml")
	source, err := os.ReadFile(worldFile)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse(worldFile, source, level)
	if err != nil {
		return nil, err
	}
	if len(cfg.Routes) == 0 || cfg.Routes[0].Avoid == nil {
		return nil, fmt.Errorf("%s has no route with a formula to avoid", worldFile)
	}
	// With the clock stopped, only a write makes a tick.
	now := time.Now()
	s := &scene{world: inprocess.New(cfg, func() time.Time { return now }), route: cfg.Routes[0].Name, avoid: cfg.Routes[0].Avoid.String()}
	if s.agents, _, err = csvfile.Agents(filepath.Join(scenes, "paths.agents.csv"), nil); err != nil {
		return nil, err
	}
	if err := s.put(s.agents); err != nil {
		return nil, err
	}
	if _, err := s.weigh(); err != nil {
		return nil, err
	}
	s.reference.Level = level
	s.reference.Avoid, err = s.world.Answerer().Field(s.world.Snapshot(), s.avoid, msg.Asker{Faction: faction})
	return s, err
}

func (s *scene) put(agents []msg.Agent) error {
	return batch.FirstError(s.world.Put(context.Background(), agents))
}

// paths asks the queries one by one, by the scene's route or else with its formula ad hoc.
// It replaces each answer's Micros by the CPU time of the whole call, which other work on the
// machine disturbs much less.
func (s *scene) paths(queries []msg.PathQuery, byRoute bool) ([]msg.PathAnswer, error) {
	answers := make([]msg.PathAnswer, len(queries))
	for i, q := range queries {
		if q.Faction = faction; byRoute {
			q.Route = s.route
		} else {
			q.Avoid = s.avoid
		}
		began := cpuMicros()
		one, err := s.world.Path(context.Background(), []msg.PathQuery{q})
		took := cpuMicros() - began
		if err != nil {
			return nil, err
		}
		if one[0].Error != nil {
			return nil, one[0].Error
		}
		answers[i] = one[0]
		answers[i].Micros = took
	}
	return answers, nil
}

// weigh brings the route's weights up to date, and returns the CPU microseconds that it took.
func (s *scene) weigh() (float64, error) {
	answers, err := s.paths([]msg.PathQuery{{From: &s.agents[0].At, To: s.agents[0].At}}, true)
	if err != nil {
		return 0, err
	}
	return answers[0].Micros, nil
}

func cpuMicros() float64 {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now); err != nil {
		return math.NaN()
	}
	return float64(now.Nano()) / 1000
}

// rows are the queries of one file, and which of them can be reached.
type rows struct {
	queries   []msg.PathQuery
	reachable []bool
}

func readRows(path string, most int) (rows, error) {
	pairs, err := csvfile.Queries(path, nil)
	if err != nil {
		return rows{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return rows{}, err
	}
	defer file.Close()
	table, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return rows{}, fmt.Errorf("%s: %w", path, err)
	}
	column := slices.Index(table[0], "reachable")
	if column < 0 || len(table) != len(pairs)+1 {
		return rows{}, fmt.Errorf("%s must have a header with the column reachable, and then only queries", path)
	}
	var r rows
	for i, pair := range pairs[:min(most, len(pairs))] {
		r.queries = append(r.queries, msg.PathQuery{From: &pair.From, To: pair.To})
		r.reachable = append(r.reachable, table[i+1][column] == "1")
	}
	return r, nil
}
