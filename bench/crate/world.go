//go:build linux || darwin

package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A world is Kehai's side, in this process.
type world struct {
	*engine.Engine
	level  *graph.Level
	query  msg.PathQuery // without its ends
	agents int
}

// openWorld returns the paths scene of a folder, whose paths go by its route. With no folder it
// returns a world of just the level.
func openWorld(level *graph.Level, scenes string) *world {
	// With the clock stopped, only a write makes a tick.
	now := time.Now()
	options := engine.Options{Now: func() time.Time { return now }}
	w := &world{level: level}
	if scenes == "" {
		w.Engine = fatal.Must(engine.New([]byte("world: crate\nlevel: crate.kehai\n"), level, options))
	} else {
		w.Engine = fatal.Must(engine.New(fatal.Must(os.ReadFile(filepath.Join(scenes, "paths.yaml"))), level, options))
		agents, _, err := csvfile.Agents(filepath.Join(scenes, "paths.agents.csv"), nil)
		fatal.Check(err)
		// The scene's agents stand on aurora. On another level each goes to the nearest ground.
		for i := range agents {
			if spot, ok := level.Snap(graph.UpY.In(agents[i].At), graph.Reach{Side: 500, Vertical: 500}); ok {
				agents[i].At = graph.UpY.Out(spot.Pos)
			}
		}
		fatal.Check(msg.FirstError(w.Put(context.Background(), agents)))
		w.query, w.agents = msg.PathQuery{Asker: msg.Asker{Faction: "red"}, Route: "careful"}, len(agents)
	}
	// One crate stays, so that removing another does not just give back the level as it was loaded.
	start := msg.Point(graph.UpY.Out(level.NodePos(0)))
	stays := msg.ObstacleChange{Name: "stays", Min: &start, Max: &msg.Point{start[0] + 1, start[1] + 1, start[2] + 1}}
	fatal.Check(msg.FirstError(w.SetObstacles(context.Background(), []msg.ObstacleChange{stays})))
	// The first path of all sets the router up.
	start = graph.UpY.Out(level.NodePos(graph.NodeID(level.NumNodes() / 2)))
	w.find(start, start)
	return w
}

func (w *world) find(from, to msg.Point) (points []msg.Point, complete bool) {
	q := w.query
	q.From, q.To = &from, to
	answer := fatal.Must(w.Path(context.Background(), []msg.PathQuery{q}))[0]
	if answer.Error != nil {
		log.Fatalf("the path from %v to %v: %v", from, to, answer.Error)
	}
	return answer.Points, answer.Status == msg.PathComplete
}

func (w *world) run(t *trial) (added, removed outcome) {
	low, high := msg.Point(graph.UpY.Out(t.crate.Min)), msg.Point(graph.UpY.Out(t.crate.Max))
	added = w.change(t, msg.ObstacleChange{Name: "crate", Min: &low, Max: &high})
	removed = w.change(t, msg.ObstacleChange{Name: "crate", Remove: true})
	// The crate was stood on the plain path. A route may prefer another way.
	if w.query.Route == "" && !t.crosses(removed.points) {
		log.Fatalf("the path from %v to %v is not back where the crate was, in %v", t.from, t.to, t.crate)
	}
	return added, removed
}

func (w *world) change(t *trial, change msg.ObstacleChange) (o outcome) {
	began := cpu.Micros()
	fatal.Check(msg.FirstError(w.SetObstacles(context.Background(), []msg.ObstacleChange{change})))
	changed := cpu.Micros()
	o.points, o.complete = w.find(t.from, t.to)
	o.change, o.path = changed-began, cpu.Micros()-changed
	return o
}
