package main

import (
	"cmp"
	"container/heap"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	baselineTime = 5 * time.Second // each baseline repeats for this long
	plainSample  = 2000            // agents in one tick of the plain method
)

// baselines are what one agent-tick costs by two other methods, in CPU
// microseconds. Neither answers queries or moves a byte.
type baselines struct {
	// Plain floods every map afresh through hash maps. It is 0 for agents
	// whose influence doesn't spread by walking.
	Plain float64 `json:"plain_us"`
	// Floor only adds maps that are at hand, in node order.
	Floor float64 `json:"floor_us"`
}

// A source is an agent with its names looked up.
type source struct {
	at      graph.Vec
	facing  uint16
	faction int
	emits   []config.Emit
}

func sourcesOf(w *config.Config, agents []msg.Agent) ([]source, error) {
	sources := make([]source, len(agents))
	for i, a := range agents {
		faction, err := w.Faction(a.Faction)
		if err != nil {
			return nil, err
		}
		profile, err := w.Profile(a.Profile)
		if err != nil {
			return nil, err
		}
		sources[i] = source{w.Level.Up().In(a.At), uint16(a.Facing * 100), faction, w.Profiles[profile].Emits}
	}
	return sources, nil
}

func measureBaselines(w *config.Config, agents []msg.Agent) (b baselines, err error) {
	sources, err := sourcesOf(w, agents)
	if err != nil {
		return b, err
	}
	var sample []source
	for i := 0; i < len(sources); i += max(1, len(sources)/plainSample) {
		sample = append(sample, sources[i])
	}
	if !slices.ContainsFunc(sample, source.doesNotWalk) {
		if b.Plain, err = microsPerAgent(len(sample), func() { plainTick(w, sample) }); err != nil {
			return b, err
		}
	}
	b.Floor, err = microsPerAgent(len(sources), newFloor(w, sources).tick)
	return b, err
}

func (s source) doesNotWalk() bool {
	return slices.ContainsFunc(s.emits, func(e config.Emit) bool { return e.Spread != influence.Walk })
}

// microsPerAgent measures this process's CPU time, so that garbage collection
// counts, as it does for the services.
func microsPerAgent(agents int, tick func()) (float64, error) {
	self := loadtest.Process{PID: os.Getpid()}
	runtime.GC()
	before, err := self.Usage()
	if err != nil {
		return 0, err
	}
	ticks := 0
	for began := time.Now(); time.Since(began) < baselineTime; ticks++ {
		tick()
	}
	after, err := self.Usage()
	return (after.CPUSeconds - before.CPUSeconds) * 1e6 / float64(ticks*agents), err
}

type layerKey struct{ kind, faction int }

// plainTick is influence mapping as one would first write it: snap each agent,
// flood from its node, and add the result to its layer. It has Kehai's level
// and snapping, and spares itself the any-angle distances.
func plainTick(w *config.Config, sources []source) map[layerKey]map[graph.NodeID]float64 {
	layers := map[layerKey]map[graph.NodeID]float64{}
	for _, s := range sources {
		spot, ok := w.Level.Snap(s.at, w.Reach)
		if !ok {
			continue
		}
		for _, e := range s.emits {
			key := layerKey{e.Kind, s.faction}
			if layers[key] == nil {
				layers[key] = map[graph.NodeID]float64{}
			}
			layer := layers[key]
			for node, distance := range flood(w.Level, w.Level.NearestNode(spot), e.Range) {
				layer[node] += e.Curve.At(distance / e.Range)
			}
		}
	}
	return layers
}

// flood is Dijkstra's search. It returns the distance to each node within reach.
func flood(level *graph.Level, start graph.NodeID, reach float64) map[graph.NodeID]float64 {
	distances := map[graph.NodeID]float64{start: 0}
	open := &frontier{{start, 0}}
	for open.Len() > 0 {
		here := heap.Pop(open).(visit)
		if here.distance > distances[here.node] {
			continue
		}
		for _, cell := range level.NodeCells(here.node) {
			if cell == graph.NoCell {
				continue
			}
			for _, edge := range level.Edges(cell) {
				distance := here.distance + level.NodePos(here.node).Dist(level.NodePos(edge.Node))
				if known, seen := distances[edge.Node]; distance <= reach && (!seen || distance < known) {
					distances[edge.Node] = distance
					heap.Push(open, visit{edge.Node, distance})
				}
			}
		}
	}
	return distances
}

type visit struct {
	node     graph.NodeID
	distance float64
}

// A frontier is a heap of visits, the nearest on top.
type frontier []visit

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].distance < f[j].distance }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(v any)        { *f = append(*f, v.(visit)) }

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// A floor holds every agent's maps, already snapped, computed and sorted.
type floor struct {
	layers map[layerKey]*influence.Sums
	terms  []term
}

// A term is one map to add to one layer.
type term struct {
	sums    *influence.Sums
	weights influence.Map
}

func newFloor(w *config.Config, sources []source) *floor {
	type want struct {
		emit    *config.Emit
		anchor  influence.Pose
		faction int
	}
	var wants []want
	for _, s := range sources {
		_, node := w.Level.Locate(s.at, w.Reach, graph.NoCell)
		for i := range s.emits {
			if anchor, ok := s.emits[i].Anchor(influence.Pose{Pos: geom.Fix(s.at), Node: node, Facing: s.facing}); ok {
				wants = append(wants, want{&s.emits[i], anchor, s.faction})
			}
		}
	}
	slices.SortFunc(wants, func(a, b want) int {
		return cmp.Or(cmp.Compare(a.emit.Kind, b.emit.Kind), cmp.Compare(a.anchor.Node, b.anchor.Node))
	})

	f := &floor{layers: map[layerKey]*influence.Sums{}}
	propagator := influence.NewPropagator(w.Level)
	var weights influence.Map
	var buffer []byte
	for i, x := range wants {
		if i == 0 || x.emit != wants[i-1].emit || x.anchor != wants[i-1].anchor {
			buffer = propagator.AppendMap(buffer[:0], &x.emit.Emission, x.anchor)
			weights = slices.Clone(buffer)
		}
		key := layerKey{x.emit.Kind, x.faction}
		if f.layers[key] == nil {
			f.layers[key] = new(influence.Sums)
		}
		f.terms = append(f.terms, term{f.layers[key], weights})
	}
	return f
}

func (f *floor) tick() {
	for _, sums := range f.layers {
		sums.Reset()
	}
	for _, t := range f.terms {
		t.sums.Add(t.weights, influence.StrengthOne)
	}
}
