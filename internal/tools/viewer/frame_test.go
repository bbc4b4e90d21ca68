package viewer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	walkers "github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestHeatCodesKeepEveryScale(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for range 10_000 {
		v := (2*rng.Float64() - 1) * formula.MaxValue / math.Pow(10, 50*rng.Float64())
		if got := decodeHeat(encodeHeat(v)); math.Abs(got-v) > 0.004*math.Abs(v) {
			t.Fatalf("%v came back as %v", v, got)
		}
	}
}

func TestTypicalHeatIgnoresZerosAndPeaks(t *testing.T) {
	level := testlevel.Build(t, 1, testlevel.Rect(0, 50, 0, 50, 0))
	field := slices.Concat(make([]float64, level.NumNodes()-201), slices.Repeat([]float64{-2, 1}, 100), []float64{1024})
	var info heatInfo
	if new(heat).encode(level, field, &info); info != (heatInfo{Low: -2, High: 1024, Typical: 2}) {
		t.Errorf("got %+v", info)
	}
}

func TestCornersAreWeldedOnlyWhereCellsAreJoined(t *testing.T) {
	// Two storeys of 3 by 2 cells, which have 4 by 3 corners each.
	storeys := testlevel.Build(t, 2, testlevel.Rect(0, 6, 0, 4, 0), testlevel.Rect(0, 6, 0, 4, 3))
	if corners := weld(storeys, slices.Collect(storeys.Cells())).corners; len(corners) != 24 {
		t.Errorf("got %d corners", len(corners))
	}
	for seed := range uint64(5) {
		level := testlevel.BuildMesh(t, 3, testlevel.Random(seed))
		w := weld(level, slices.Collect(level.Cells()))
		corners, cornerOf := w.corners, w.cornerOf
		ends := map[graph.NodeID][2]uint32{}
		for c := range level.Cells() {
			edges := level.Edges(c)
			for i, e := range edges {
				start, end := cornerOf[i], cornerOf[(i+1)%len(edges)]
				if corners[start].DistXZ(e.A) > 0.1 {
					t.Fatalf("seed %d: the corner at %v moved to %v", seed, e.A, corners[start])
				}
				if other, joined := ends[e.Node]; joined && other != [2]uint32{end, start} {
					t.Fatalf("seed %d: there is a crack at %v", seed, e.A)
				}
				ends[e.Node] = [2]uint32{start, end}
			}
			cornerOf = cornerOf[len(edges):]
		}
	}
}

func TestLevelUnderARoofIsIndoors(t *testing.T) {
	floor := testlevel.Rect(0, 20, 0, 20, 0)
	for roofTo, want := range map[float64]bool{5: false, 18: true} {
		level := testlevel.Build(t, 2, floor).WithGeometry(testlevel.Floor(floor, testlevel.Rect(-1, roofTo, -1, 21, 3)))
		if got := newScene(level).Indoors; got != want {
			t.Errorf("with a roof over %v of 20 m, indoors is %v", roofTo, got)
		}
	}
}

func TestLargeCrowdIsSampledEvenly(t *testing.T) {
	y := newYard(t)
	agents := make([]msg.Agent, 2000)
	for i := range agents {
		agents[i] = soldier(msg.AgentID(i), []string{"blue", "red"}[i%2], 0, 0, 0)
	}
	y.put(agents...)
	s := y.latest.Get()
	var c agentColumns
	c.gather(s, newScene(s.Config.Level), newScene(s.Config.Level).clip(s.Level, &whole), 300)
	reds := 0
	for look := range slices.Chunk(c.looks, 2) {
		reds += int(look[0])
	}
	if c.InView != 2000 || c.Shown > 300 || c.Shown < 150 || math.Abs(float64(2*reds-c.Shown)) > 20 {
		t.Errorf("shown %d of %d, %d of them red", c.Shown, c.InView, reds)
	}
}

func TestWorkersHaveRates(t *testing.T) {
	earlier := workersOf([]msg.Member{{ID: "a", Shards: 10, Maps: 100}, {ID: "gone"}}, nil, time.Second)
	got := workersOf([]msg.Member{{ID: "new", Shards: 99}, {ID: "a", Shards: 16, Maps: 300}}, earlier, 2*time.Second)
	if len(got) != 2 || got[0].ShardRate != 0 || got[1].ShardRate != 3 || got[1].MapRate != 100 {
		t.Errorf("got %+v", got)
	}
}

// BenchmarkFrame makes frames of 100,000 walking agents on aurora.
func BenchmarkFrame(b *testing.B) {
	level, err := importer.Import(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), importer.Options{Spacing: 8})
	testenv.Check(b, err)
	source, err := os.ReadFile(testenv.Scene(b, "crowd.yaml"))
	testenv.Check(b, err)
	y := &yard{tb: b}
	y.load(string(source), level)
	people := walkers.New(walkers.Everywhere(level), 100_000, 1)
	var ticks [2]*snapshot.Snapshot
	for t := range ticks {
		agents := make([]msg.Agent, people.Len())
		for i := range agents {
			at := people.Spot(i).Pos
			agents[i] = soldier(msg.AgentID(i), []string{"blue", "red"}[i%2], at.X, at.Y, at.Z)
		}
		y.put(agents...)
		ticks[t] = y.latest.Get()
		people.Step(5 / float64(config.DefaultTickRate))
	}
	// The last tick again, after five crates have been placed.
	crates := make([]msg.ObstacleChange, 5)
	for i := range crates {
		at := people.Spot(i).Pos
		crates[i] = msg.ObstacleChange{Name: fmt.Sprint(i), Min: &msg.Point{at.X, at.Y, at.Z}, Max: &msg.Point{at.X + 1, at.Y + 1, at.Z + 1}}
	}
	y.publish(y.world.SetObstacles(b.Context(), crates))
	for name, c := range map[string]struct {
		view  *rect
		ticks [2]*snapshot.Snapshot
	}{"level": {nil, ticks}, "200m": {&rect{-100, -100, 100, 100}, ticks}, "level, 5 crates": {nil, [2]*snapshot.Snapshot{ticks[0], y.latest.Get()}}} {
		b.Run(name, func(b *testing.B) {
			v := newViewer(b, y.options())
			m := frameMaker{viewer: v, source: testenv.Must(v.sources.acquire(b.Context(), Address{}))(b)}
			q := &subscription{reading: balance, View: c.view, Agents: true}
			_, err := m.make(b.Context(), c.ticks[1], q)
			testenv.Check(b, err)
			var data []byte
			for i := 0; b.Loop(); i++ {
				data, err = m.make(b.Context(), c.ticks[i%2], q)
				testenv.Check(b, err)
			}
			b.ReportMetric(float64(len(data))/1000, "kB/frame")
		})
	}
}
