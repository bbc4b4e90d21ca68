package links

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var seeds = flag.Int("seeds", 4, "how many levels each property is tried on")

// terraces returns a level of floors at many heights, some joined, some with gaps, and some turned.
func terraces(t *testing.T, rng *rand.Rand) *graph.Level {
	m := &graph.Mesh{AgentRadius: []float64{0, 0.4}[rng.IntN(2)]}
	turn := float64(rng.IntN(2)) * rng.Float64()
	for x := 0.0; x < 96; x += 12 {
		for z := 0.0; z < 36; z += 12 {
			gap := func() float64 { return float64(rng.IntN(2)) * 3 * rng.Float64() }
			floor := tl.Rect(x+gap(), x+12, z+gap(), z+12, []float64{0, 0, 0, 1.2, 3}[rng.IntN(5)])
			for i, p := range floor.Corners {
				floor.Corners[i] = tl.At(p.X*math.Cos(turn)-p.Z*math.Sin(turn), p.Y, p.X*math.Sin(turn)+p.Z*math.Cos(turn))
			}
			m.Polygons = append(m.Polygons, floor)
		}
	}
	if rng.IntN(2) == 0 {
		m.Geometry = tl.Floor(m.Polygons...)
	}
	return tl.BuildMesh(t, []float64{1, 2.5, 4}[rng.IntN(3)], m)
}

// eachLevel runs a test on seeded levels that have links.
func eachLevel(t *testing.T, test func(*testing.T, *graph.Level, *rand.Rand)) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng := rand.New(rand.NewPCG(seed, 14))
			l := terraces(t, rng)
			if seed%4 == 3 {
				l = tl.BuildMesh(t, 4, tl.Realistic(seed))
			}
			test(t, generate(t, l, func(o *Options) { o.Divisions = []int{0, 0, 0, 3}[rng.IntN(4)] }), rng)
		})
	}
}

// everywhere is a linker for which every tile is near every change.
type everywhere struct{ *linker }

func (everywhere) Margin() float64 { return 200 }

func TestAnyHistoryGivesTheLinksOfABuildFromScratch(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *graph.Level, rng *rand.Rand) {
		made := 0
		for step := range 20 {
			l = apply(t, l, tl.RandomEdit(t, l, rng))
			all := graph.Edit{Add: slices.Collect(l.Solids()), AddPatches: slices.Collect(l.Patches())}
			scratch, err := l.Base().Apply(all, everywhere{newLinker(l.Base(), newFileLinks(l.Base()))})
			if err != nil {
				t.Fatal(err)
			}
			arcs := arcsOf(l, graph.MasterKey)
			if want := arcsOf(scratch, graph.MasterKey); !slices.Equal(arcs, want) {
				t.Fatalf("step %d: there are %v, and are not %v", step, onlyIn(arcs, want), onlyIn(want, arcs))
			}
			for i := range arcs {
				checkArc(t, l, &arcs[i], arcs[:i])
			}
			made += len(newArcs(l))
		}
		t.Logf("%d new arcs were checked", made)
	})
}

func onlyIn(arcs, others []graph.Arc) []graph.Arc {
	return slices.DeleteFunc(slices.Clone(arcs), func(a graph.Arc) bool { return slices.Contains(others, a) })
}

// checkArc checks a generated arc against every solid that its keys do not all open, in small steps,
// and a new one against the arcs before it.
func checkArc(t *testing.T, l *graph.Level, a *graph.Arc, before []graph.Arc) {
	if math.Abs(a.Cost/a.From.Pos.Dist(a.To.Pos)-2) > 0.01 {
		return // a patch's own
	}
	keys := a.Closed &^ graph.MasterKey
	for _, end := range []graph.Vec{a.From.Pos, a.To.Pos} {
		if _, ok := l.SnapWith(end, graph.Reach{Side: 1e-3, Vertical: 1e-3}, keys); !ok {
			t.Fatalf("%+v has an end off open ground", a)
		}
	}
	top, bottom := a.From.Pos, a.To.Pos
	if bottom.Y > top.Y {
		top, bottom = bottom, top
	}
	route := []graph.Vec{top, tl.At(bottom.X, top.Y, bottom.Z), bottom}
	if a.Kind == graph.Leap {
		route = []graph.Vec{top, bottom}
	}
	for s := range l.Solids() {
		if s.Blocks&graph.BlocksWalk == 0 || keys != 0 && keys&^s.Keys == 0 || !s.Bounds().Grown(3, 3).Overlaps(geom.BoxOf(route...)) {
			continue
		}
		for k := range route[1:] {
			for share := 0.0; share <= 1; share += 0.02 {
				for _, offset := range []graph.Vec{{Y: 0.7}, {Y: 1.5}, {X: 0.5, Y: 1.1}, {X: -0.5, Y: 1.1}, {Y: 1.1, Z: 0.5}, {Y: 1.1, Z: -0.5}} {
					if holds(s.Shape, route[k].Lerp(route[k+1], share).Add(offset)) {
						t.Fatalf("%+v passes through %+v", a, s)
					}
				}
			}
		}
	}
	for _, b := range before {
		twin := b.From.Pos != a.To.Pos && a.Kind == graph.Leap && b.Kind == a.Kind && b.Closed == a.Closed && a.From.Pos.Dist(b.From.Pos) < 0.3 && a.To.Pos.Dist(b.To.Pos) < 0.3
		if twin && a.Link == graph.NoLink && math.Abs(b.Cost/a.Cost-1) < 0.3 {
			t.Fatalf("%+v repeats %+v", a, b)
		}
	}
}

// holds reports whether a point is in a shape, with no code in common with the level's.
func holds(s graph.Shape, p graph.Vec) bool {
	half, d := s.Box.Max.Sub(s.Box.Min).Scale(0.5), p.Sub(s.Box.Centre())
	sin, cos := math.Sincos(s.Yaw * math.Pi / 180)
	if s.Round {
		return math.Abs(d.Y) < half.Y && math.Hypot(d.X, d.Z) < min(half.X, half.Z)
	}
	return math.Abs(d.Y) < half.Y && math.Abs(d.X*cos+d.Z*sin) < half.X && math.Abs(d.Z*cos-d.X*sin) < half.Z
}

func TestACrateLeavesOtherLinksAsTheyWere(t *testing.T) {
	eachLevel(t, func(t *testing.T, l *graph.Level, rng *rand.Rand) {
		for range 4 {
			l = apply(t, l, graph.Edit{AddPatches: []*graph.Patch{tl.RandomPatch(t, l, rng)}})
		}
		before := arcsOf(l, 0)
		for range 30 {
			at := tl.RandomSpot(l.Base(), rng).Pos
			after := arcsOf(withSolid(t, l, box(at.X-0.5, at.X+0.5, at.Y, at.Y+1, at.Z-0.5, at.Z+0.5), 0), 0)
			for _, a := range append(onlyIn(after, before), onlyIn(before, after)...) {
				// One of the file's must be in the crate's way. A new one may give way to, or stand in for, one that is.
				near := 1.5
				if a.Link == graph.NoLink {
					near = 5
				}
				nearest, _ := at.ClosestXZ(a.From.Pos, a.To.Pos)
				if nearest.DistXZ(at) > near {
					t.Fatalf("a crate at %v brings %v and takes %v", at, onlyIn(after, before), onlyIn(before, after))
				}
			}
		}
	})
}
