package engine_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const groundWorld = `
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles:
  walker: {threat: {range: 12, links: true}}
  watcher: {threat: {range: 9, spread: sight_or_walk}, gaze: {range: 14, spread: sight, anchor: exact}}
  beacon: {threat: {range: 7, spread: radial}}
maps: {calm: "invert(threat(enemies))"}
routes:
  careful: {avoid: "3 * threat(enemies)"}
  ogre: {radius: 1.2}
`

// A scene is all that has been sent to an engine, from which another can be made in one go.
type scene struct {
	agents    []msg.Agent
	obstacles map[string]msg.ObstacleChange
	patches   map[string]msg.PatchChange
}

func pointOf(v graph.Vec) *msg.Point { return &msg.Point{v.X, v.Y, v.Z} }

func vecOf(p msg.Point) graph.Vec { return tl.At(p[0], p[1], p[2]) }

func accepted(t *testing.T) func(msg.Ack, error) {
	return func(ack msg.Ack, err error) {
		t.Helper()
		if err != nil || ack.Refused > 0 {
			t.Fatalf("%+v, %v", ack, err)
		}
	}
}

func (s *scene) open(t *testing.T, level *graph.Level) *engine.Engine {
	e, err := engine.New([]byte(groundWorld), level, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	accepted(t)(e.SetPatches(t.Context(), slices.Collect(maps.Values(s.patches))))
	accepted(t)(e.SetObstacles(t.Context(), slices.Collect(maps.Values(s.obstacles))))
	accepted(t)(e.Upsert(t.Context(), s.agents))
	return e
}

// change adds, moves or removes an obstacle or a patch, and moves an agent.
func (s *scene) change(t *testing.T, e *engine.Engine, level *graph.Level, rng *rand.Rand) {
	obstacle, patch := fmt.Sprint("o", rng.IntN(25)), fmt.Sprint("p", rng.IntN(4))
	switch kind := rng.IntN(10); kind {
	case 0, 1:
		delete(s.obstacles, obstacle)
		accepted(t)(e.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: obstacle, Remove: true}}))
	case 2:
		delete(s.patches, patch)
		accepted(t)(e.SetPatches(t.Context(), []msg.PatchChange{{Name: patch, Remove: true}}))
	case 3:
		b := tl.RandomPatch(t, level, rng).Bounds().Box
		change := msg.PatchChange{Name: patch, Min: pointOf(b.Min), Max: pointOf(b.Max)}
		if rng.IntN(4) > 0 {
			change.Polygons = [][]uint32{{0, 1, 2, 3}}
			for _, corner := range tl.Ramp(b.Min.X, b.Max.X, b.Min.Z, b.Max.Z, b.Min.Y, b.Max.Y).Corners {
				change.Vertices = append(change.Vertices, corner.X, corner.Y, corner.Z)
			}
		}
		s.patches[patch] = change
		accepted(t)(e.SetPatches(t.Context(), []msg.PatchChange{change}))
	default:
		// On a level that has the others, a random solid often touches or holds one.
		var others []graph.Box
		for _, name := range slices.Sorted(maps.Keys(s.obstacles)) {
			others = append(others, graph.Box{Min: vecOf(*s.obstacles[name].Min), Max: vecOf(*s.obstacles[name].Max)})
		}
		solid := tl.RandomSolid(tl.WithBoxes(t, level, others[:min(len(others), 3)]...), rng)
		s.obstacles[obstacle] = msg.ObstacleChange{
			Name: obstacle, Min: pointOf(solid.Box.Min), Max: pointOf(solid.Box.Max), Yaw: solid.Yaw, Round: solid.Round,
			Blocks: map[graph.Blocks]msg.Blocks{graph.BlocksWalk: msg.BlocksWalk, graph.BlocksSight: msg.BlocksSight}[solid.Blocks],
		}
		accepted(t)(e.SetObstacles(t.Context(), []msg.ObstacleChange{s.obstacles[obstacle]}))
	}
	moved := s.agents[rng.IntN(len(s.agents)):][:1]
	moved[0].At = *pointOf(tl.RandomSpot(level, rng).Pos)
	accepted(t)(e.Upsert(t.Context(), moved))
}

// depth returns how far a point is inside the deepest obstacle that does not just stop the other
// thing. below is how far under an obstacle a point still counts as in it.
func (s *scene) depth(p graph.Vec, other msg.Blocks, grow, below float64) float64 {
	deepest := math.Inf(-1)
	for _, o := range s.obstacles {
		b := graph.Box{Min: vecOf(*o.Min), Max: vecOf(*o.Max)}
		if o.Blocks != other {
			deepest = max(deepest, min(grow-tl.Gap(graph.Shape{Box: b, Yaw: o.Yaw, Round: o.Round}, p), b.Max.Y-p.Y, p.Y-b.Min.Y+below))
		}
	}
	return deepest
}

type answers struct {
	checksum string
	paths    []msg.PathAnswer
	samples  []msg.SampleAnswer
	spots    []msg.BestAnswer
}

func ask(t *testing.T, e *engine.Engine, ends [][2]graph.Vec) (a answers) {
	var (
		paths   []msg.PathQuery
		samples []msg.SampleQuery
		spots   []msg.BestQuery
	)
	for i, end := range ends {
		asker := msg.Asker{Faction: "red", Points: map[string]msg.Point{"t": *pointOf(end[0])}}
		path := msg.PathQuery{Asker: asker, From: pointOf(end[0]), To: *pointOf(end[1]), Ground: true, Route: []string{"", "careful", "ogre", ""}[i%4]}
		if i%4 == 3 {
			path.Avoid = "2 * threat(enemies)"
		}
		paths = append(paths, path)
		samples = append(samples, msg.SampleQuery{Asker: asker, At: pointOf(end[1]), Formula: "visible(t)"}, msg.SampleQuery{Asker: asker, At: pointOf(end[1]), Formula: "calm + gaze(enemies)"})
		spots = append(spots, msg.BestQuery{Asker: asker, At: pointOf(end[1]), Formula: "calm", Radius: 8, Count: 3, Random: i%2 == 0, Seed: uint64(i)})
	}
	status, err := e.Status(t.Context())
	a.checksum = status.Checksum
	if err == nil {
		a.paths, err = e.Path(t.Context(), paths)
	}
	if err == nil {
		a.samples, err = e.Sample(t.Context(), samples)
	}
	if err == nil {
		a.spots, err = e.Best(t.Context(), spots)
	}
	if err != nil {
		t.Fatal(err)
	}
	timeless := func(s *msg.Stamp) { *s = msg.Stamp{Error: s.Error, Snapped: s.Snapped} }
	for i := range ends {
		a.paths[i].Micros = 0
		timeless(&a.paths[i].Stamp)
		timeless(&a.samples[2*i].Stamp)
		timeless(&a.samples[2*i+1].Stamp)
		timeless(&a.spots[i].Stamp)
	}
	return a
}

func changingLevel(t *testing.T, seed uint64) *graph.Level {
	mesh := tl.Random(seed)
	if seed%3 == 2 {
		mesh = tl.Maze(seed, 7, 7)
	}
	mesh.AgentRadius = []float64{0, 0.4}[seed/2%2]
	level := tl.BuildMesh(t, []float64{4, 2, 8}[seed/4%3], mesh)
	level, err := links.Generate(level, links.Defaults(level))
	if err != nil {
		t.Fatal(err)
	}
	return level
}

func TestAnyHistoryOfChangesEqualsABuildFromScratch(t *testing.T) {
	walks, sights, seeds := 0, 0, testenv.Seeds(12)
	for seed := range seeds {
		rng, level := rand.New(rand.NewPCG(seed, 14)), changingLevel(t, seed)
		s := &scene{obstacles: map[string]msg.ObstacleChange{}, patches: map[string]msg.PatchChange{}}
		for id := range 30 {
			s.agents = append(s.agents, msg.Agent{
				ID: msg.AgentID(id + 1), At: *pointOf(tl.RandomSpot(level, rng).Pos), Faction: []string{"red", "blue"}[id%2], Profile: []string{"walker", "watcher", "beacon"}[id%3],
			})
		}
		e := s.open(t, level)
		for round := range 5 {
			for range 10 {
				s.change(t, e, level, rng)
			}
			ends := make([][2]graph.Vec, 40)
			for i := range ends {
				ends[i] = [2]graph.Vec{tl.RandomSpot(level, rng).Pos, tl.RandomSpot(level, rng).Pos}
			}
			what := fmt.Sprintf("seed %d, round %d", seed, round)
			got, want := ask(t, e, ends), ask(t, s.open(t, level), ends)
			if got.checksum != want.checksum {
				t.Fatalf("%s: the layers differ from a build from scratch", what)
			}
			for i, end := range ends {
				if a, b := []any{got.paths[i], got.samples[2*i : 2*i+2], got.spots[i]}, []any{want.paths[i], want.samples[2*i : 2*i+2], want.spots[i]}; !reflect.DeepEqual(a, b) {
					t.Fatalf("%s, query %d:\n%+v\nfrom scratch\n%+v", what, i, a, b)
				}
				// One who starts in a solid must cross it to get out.
				path := got.paths[i]
				if len(path.Points) < 2 || s.depth(vecOf(path.Points[0]), msg.BlocksSight, level.AgentRadius(), 1) > -0.06 {
					continue
				}
				walks++
				for k := 1; k < len(path.Points); k++ {
					s.checkLine(t, what+", a path", vecOf(path.Points[k-1]), vecOf(path.Points[k]), msg.BlocksSight, level.AgentRadius(), 0.2)
				}
				// Snapping would move an end that is in a solid or on a patch.
				if seen := got.samples[2*i]; seen.Value == 1 && !seen.Snapped && vecOf(path.Points[0]).Dist(end[0]) < 1e-3 {
					sights++
					s.checkLine(t, what+", a line of sight", end[0].Add(tl.At(0, 1.6, 0)), end[1].Add(tl.At(0, 1, 0)), msg.BlocksWalk, 0, 0)
				}
			}
		}
	}
	if walks < 100*int(seeds) || sights < 10*int(seeds) {
		t.Errorf("only %d paths and %d lines of sight were checked", walks, sights)
	}
}

func (s *scene) checkLine(t *testing.T, what string, a, b graph.Vec, other msg.Blocks, grow, below float64) {
	t.Helper()
	for along := 0.0; along < a.Dist(b); along += 0.05 {
		// A path keeps within 0.1 of the ground, which may be just over an obstacle's top.
		if p := a.Lerp(b, along/a.Dist(b)); min(s.depth(p, other, grow, below), s.depth(p.Add(tl.At(0, below, 0)), other, grow, below)) > 0.012 {
			t.Fatalf("%s from %v to %v passes through a solid at %v", what, a, b, p)
		}
	}
}
