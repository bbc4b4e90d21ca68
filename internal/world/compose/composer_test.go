package compose

import (
	"math"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const worldFile = `
world: w
factions:
  blue: {enemies: [red]}
  red: {enemies: [blue]}
profiles:
  soldier:
    threat: {range: 5}
maps:
  danger: 1 + threat(enemies)
  share: normalize(danger)
  total: threat(all)
`

const blue, red = 0, 1

func newWorld(t *testing.T) *config.Config {
	t.Helper()
	cfg, err := config.Parse("w.yaml", []byte(worldFile), testlevel.Build(t, 1, testlevel.Rect(0, 40, 0, 40, 0)))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

// withThreat returns the tick after prev, in which red's threat at a node is v.
func withThreat(prev *snapshot.Snapshot, node int, v float64) *snapshot.Snapshot {
	next := *prev
	next.Layers = slices.Clone(prev.Layers)
	sums := &next.Layer(0, red).Sums
	*sums = slices.Clone(*sums)
	var values [column.ChunkLen]int64
	(*sums)[node/column.ChunkLen].Unpack(&values)
	values[node%column.ChunkLen] = int64(v / snapshot.Unit)
	(*sums)[node/column.ChunkLen] = column.Pack(&values, nil)
	return &next
}

func TestComposeWorksOnlyWhereInputsChanged(t *testing.T) {
	cfg := newWorld(t)
	danger, share := MapIndex(cfg, "danger"), MapIndex(cfg, "share")
	var c Composer
	first := withThreat(snapshot.New(cfg), 5, 3)
	c.Compose(nil, first)
	if got := first.Map(share, blue).Value(3000); got != 0.25 {
		t.Fatalf("share is %v", got)
	}

	// A chunk that is composed again would lose this wrong value.
	var wrong [column.ChunkLen]int64
	wrong[0] = snapshot.MapBits(99)
	first.Map(share, blue).Bits[2] = column.Pack(&wrong, nil)
	second := withThreat(first, 1500, 1)
	c.Compose(first, second)
	if got := second.Map(share, blue); got.Value(1500) != 0.5 || got.Value(2*column.ChunkLen) != 99 {
		t.Errorf("with the same peak, share is %v where threat changed and %v far away", got.Value(1500), got.Value(2*column.ChunkLen))
	}
	if !slices.Equal(second.Map(danger, red).Bits, first.Map(danger, red).Bits) || first.Map(danger, blue).Value(1500) != 1 {
		t.Error("red's own threat changed its danger, or the tick before was changed")
	}

	// A new peak changes every chunk, also for a Composer that has not seen the old.
	for _, composer := range []*Composer{&c, new(Composer)} {
		third := withThreat(second, 5, 7)
		composer.Compose(second, third)
		if got := third.Map(share, blue).Value(2 * column.ChunkLen); got != 0.125 {
			t.Errorf("with a new peak, share is %v far away", got)
		}
	}
}

func TestAnalysisLooksThroughNamedMaps(t *testing.T) {
	cfg := newWorld(t)
	for src, want := range map[string]struct {
		partisan bool
		lowest   float64
	}{
		"2 * danger": {true, 2}, "-3 * share": {true, -3}, "total + threat(red)": {false, 0}, "-total": {false, -formula.MaxValue},
	} {
		p, err := formula.Parse(src, cfg.Names())
		if err != nil {
			t.Fatal(err)
		}
		partisan, lowest := NeedsFaction(cfg, p) != nil, Lowest(cfg, p)
		if partisan != want.partisan || math.Abs(lowest-want.lowest) > 1e-6*math.Abs(lowest) {
			t.Errorf("%s needs a faction: %v; is at least %v", src, partisan, lowest)
		}
	}
}

func TestReaderAllocatesNothing(t *testing.T) {
	cfg := newWorld(t)
	p, err := formula.Parse("invert(threat(enemies)) * danger", cfg.Names())
	if err != nil {
		t.Fatal(err)
	}
	var r Reader
	s, nodes, dst := snapshot.New(cfg), []graph.NodeID{3, 1500, 3000}, make([]float64, 3)
	if n := testing.AllocsPerRun(5, func() {
		r.Bind(s, p, blue, nil)
		r.LevelMaxima()
		r.Values(dst, nodes)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
