//go:build linux || darwin

package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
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

func loadScene(navmesh, scenes string, spacing float64) *scene {
	level := fatal.Must(importer.Import(navmesh, importer.Options{Spacing: spacing}))
	worldFile := filepath.Join(scenes, "paths.yaml")
	cfg := fatal.Must(config.Parse(worldFile, fatal.Must(os.ReadFile(worldFile)), level))
	if len(cfg.Routes) == 0 || cfg.Routes[0].Avoid == nil {
		log.Fatalf("%s has no route with a formula to avoid", worldFile)
	}
	// With the clock stopped, only a write makes a tick.
	now := time.Now()
	s := &scene{world: inprocess.New(cfg, func() time.Time { return now }), route: cfg.Routes[0].Name, avoid: cfg.Routes[0].Avoid.String()}
	agents, _, err := csvfile.Agents(filepath.Join(scenes, "paths.agents.csv"), nil)
	fatal.Check(err)
	s.agents = agents
	s.put(agents)
	s.weigh()
	s.reference.Level = level
	s.reference.Avoid = fatal.Must(s.world.Answerer().Field(s.world.Snapshot(), s.avoid, msg.Asker{Faction: faction}))
	return s
}

func (s *scene) put(agents []msg.Agent) {
	fatal.Check(msg.FirstError(s.world.Put(context.Background(), agents)))
}

// paths asks the queries one by one, as one of Kehai's sides does.
// It replaces each answer's Micros by the CPU time of the whole call, which other work on the
// machine disturbs much less.
func (s *scene) paths(queries []msg.PathQuery, side int) []msg.PathAnswer {
	answers := make([]msg.PathAnswer, len(queries))
	for i, q := range queries {
		if q.Faction = faction; side == named {
			q.Route = s.route
		} else if side == adHoc {
			q.Avoid = s.avoid
		}
		began := cpu.Micros()
		answers[i] = fatal.Must(s.world.Path(context.Background(), []msg.PathQuery{q}))[0]
		answers[i].Micros = cpu.Micros() - began
		if answers[i].Error != nil {
			log.Fatalf("query %d (%s): %v", i+1, sideNames[side], answers[i].Error)
		}
	}
	return answers
}

// weigh brings the route's weights up to date, and returns the CPU microseconds that it took.
func (s *scene) weigh() float64 {
	return s.paths([]msg.PathQuery{{From: &s.agents[0].At, To: s.agents[0].At}}, named)[0].Micros
}

// rows are the queries of one file, and which of them can be reached.
type rows struct {
	queries   []msg.PathQuery
	reachable []bool
}

func readRows(path string, most int) (r rows) {
	pairs := fatal.Must(csvfile.Queries(path, nil))
	table, err := csv.NewReader(bytes.NewReader(fatal.Must(os.ReadFile(path)))).ReadAll()
	if err != nil {
		log.Fatalf("%s: %v", path, err)
	}
	column := slices.Index(table[0], "reachable")
	if column < 0 || len(table) != len(pairs)+1 {
		log.Fatalf("%s must have a header with the column reachable, and then only queries", path)
	}
	for i, pair := range pairs[:min(most, len(pairs))] {
		r.queries = append(r.queries, msg.PathQuery{From: &pair.From, To: pair.To})
		r.reachable = append(r.reachable, table[i+1][column] == "1")
	}
	return r
}
