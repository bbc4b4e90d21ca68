package probe

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// onEachGround runs a test on unchanged and changed levels, with and without excluded water.
func onEachGround(t *testing.T, test func(t *testing.T, p *Probe, rng *rand.Rand)) {
	for seed := range testenv.Seeds(12) {
		rng, mesh := rand.New(rand.NewPCG(seed, 7)), testlevel.Random(seed)
		if seed%4 == 3 {
			mesh = testlevel.Realistic(seed)
		}
		p := &Probe{Level: testlevel.BuildMesh(t, 4, mesh)}
		for range seed % 3 * 8 {
			p.Level = testlevel.Apply(t, p.Level, testlevel.RandomEdit(t, p.Level, rng))
		}
		if seed%5 < 2 {
			p.Filter.Exclude = new(graph.AreaSetOf([]graph.AreaID{1}))
		}
		if test(t, p, rng); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func (p *Probe) someSpot(rng *rand.Rand) graph.Spot {
	for {
		if s := testlevel.RandomSpot(p.Level, rng); p.Fits(s) {
			return s
		}
	}
}

func offset(rng *rand.Rand, size float64) graph.Vec {
	return graph.Vec{X: rng.NormFloat64(), Z: rng.NormFloat64()}.Scale(size)
}

func (p *Probe) onGround(s graph.Spot) bool {
	return p.Level.Allows(s.Cell, p.Filter) && p.Level.ClosestIn(s.Cell, s.Pos).Pos.Dist(s.Pos) < 1e-3
}

func TestNearestAgreesWithALookAtEveryCell(t *testing.T) {
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		for range 150 {
			size := []float64{0, 0.3, 3, 100}[rng.IntN(4)]
			to := testlevel.RandomSpot(p.Level, rng).Pos.Add(offset(rng, size)).Add(graph.Vec{Y: rng.NormFloat64() * size})
			least, within := math.Inf(1), []float64{1, math.Inf(1)}[rng.IntN(2)]
			for c := range p.Level.Cells() {
				if p.Level.Allows(c, p.Filter) {
					least = min(least, p.Level.ClosestIn(c, to).Pos.Dist(to))
				}
			}
			if got, ok := p.Nearest(to, within); ok != (least <= within) || ok && (!p.onGround(got) || math.Abs(got.Pos.Dist(to)-least) > 1e-9) {
				t.Errorf("nearest to %v is %v, %v; want a distance of %v", to, got, ok, least)
			}
		}
	})
}

func TestNoSpotWithRoomIsNearerThanNearest(t *testing.T) {
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		p.Radius = 0.2 + rng.Float64()
		roomy := make([]graph.Spot, 1500)
		new(Picker).Anywhere(roomy, p, p.Level.NewAreaTable(p.Filter.Exclude), 1, 0)
		for range 40 {
			to := testlevel.RandomSpot(p.Level, rng).Pos
			got, ok := p.Nearest(to, math.Inf(1))
			tight := Probe{Level: p.Level, Filter: p.Filter, Radius: p.Radius - seam}
			if !ok || !p.onGround(got) || !tight.Fits(got) || slices.ContainsFunc(roomy, func(s graph.Spot) bool { return s.Pos.Dist(to) < got.Pos.Dist(to)-0.1 }) {
				t.Errorf("with radius %v, nearest to %v is %v, %v", p.Radius, to, got, ok)
			}
		}
	})
}

func TestARayStopsWhereTheBodyFirstDoesNotFit(t *testing.T) {
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		for i := range 80 {
			p.Radius = float64(i%2) * (0.1 + 0.7*rng.Float64())
			from := p.someSpot(rng)
			to := from.Pos.Add(offset(rng, 5))
			end, normal, clear := p.Ray(from, to)
			const step = 0.01
			heading, at := to.Sub(from.Pos).XZ().Unit().At(0), from
			fits := func(distance float64) (ok bool) {
				at, ok = p.Level.Ray(at, from.Pos.Add(heading.Scale(distance)), 0)
				return ok && p.Fits(at)
			}
			gone := end.Pos.DistXZ(from.Pos)
			for d := step; d < gone-step; d += step {
				if !fits(d) {
					t.Fatalf("radius %v from %v to %v goes past %v", p.Radius, from, to, at)
				}
			}
			if clear != (end.Pos.DistXZ(to) < 1e-4) || !p.onGround(end) || !clear && (normal.Dot(heading.XZ()) >= 0 || math.Abs(normal.Len()-1) > 1e-9 ||
				fits(gone+0.001) && fits(gone+0.005) && fits(gone+2*step)) {
				t.Errorf("radius %v from %v to %v ends at %v with %v, %v", p.Radius, from, to, end, normal, clear)
			}
		}
	})
}

// creep is a slide in small steps. Each goes in whichever clear direction the push does most along.
func (p *Probe) creep(at graph.Spot, to graph.Vec) graph.Spot {
	const step = 0.02
	push := to.Sub(at.Pos).XZ().Unit()
	for left := at.Pos.DistXZ(to); left > 0; left -= step {
		for half := range 180 {
			sin, cos := math.Sincos(float64((half+1)/2*(half%2*2-1)) * math.Pi / 180)
			way := push.Scale(cos).Add(push.Left().Scale(sin)).Scale(min(step, left) * cos)
			if end, _, clear := p.Ray(at, at.Pos.Add(way.At(0))); clear {
				at = end
				break
			}
		}
	}
	return at
}

func TestASlideEndsWhereSmallStepsDo(t *testing.T) {
	slides, apart := 0, 0
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		for i := range 30 {
			p.Radius = float64(i%3/2) * (0.1 + 0.7*rng.Float64())
			from := p.someSpot(rng)
			to := from.Pos.Add(offset(rng, 3))
			got, want := p.Slide(from, to), p.creep(from, to)
			tight := Probe{Level: p.Level, Filter: p.Filter, Radius: max(0, p.Radius-0.002)}
			if !p.onGround(got) || !tight.Fits(got) || got.Pos.DistXZ(to) > from.Pos.DistXZ(to)+1e-6 {
				t.Errorf("radius %v from %v to %v ends at %v", p.Radius, from, to, got)
			}
			if slides++; got.Pos.Dist(want.Pos) > 0.15 {
				apart++
				t.Logf("radius %v from %v to %v ends at %v, and in steps at %v", p.Radius, from, to, got, want)
			}
		}
	})
	if apart*100 > slides { // a step may take the other side of a corner that it meets head on
		t.Errorf("%d of %d slides end elsewhere", apart, slides)
	}
}

func TestRayAndSlideAllocateNothing(t *testing.T) {
	p := &Probe{Level: testlevel.BuildMesh(t, 4, testlevel.Realistic(1))}
	from := p.someSpot(rand.New(rand.NewPCG(1, 1)))
	for _, p.Radius = range []float64{0, 0.3} {
		if n := testing.AllocsPerRun(5, func() { p.Ray(p.Slide(from, graph.Vec{X: 90, Z: 70}), graph.Vec{}) }); n != 0 {
			t.Errorf("radius %v: %v allocations", p.Radius, n)
		}
	}
}

// wantSameSpread compares two samples by the squares that they fall in, with a test of chi squared.
func wantSameSpread(t *testing.T, got, want []graph.Spot, side float64) {
	t.Helper()
	counts := map[[3]int][2]float64{}
	for k, spots := range [][]graph.Spot{got, want} {
		for _, s := range spots {
			square := [3]int{int(s.Pos.X / side), int(s.Pos.Y / 3), int(s.Pos.Z / side)}
			n := counts[square]
			n[k]++
			counts[square] = n
		}
	}
	chi, ratio, free := 0.0, math.Sqrt(float64(len(want))/float64(len(got))), float64(len(counts))
	for _, n := range counts {
		gap := n[0]*ratio - n[1]/ratio
		chi += gap * gap / (n[0] + n[1])
	}
	if !(chi <= free+5*math.Sqrt(2*free)) {
		t.Errorf("chi squared is %v over %v squares, for %d and %d points", chi, free, len(got), len(want))
	}
}

func TestRandomSpotsAreEven(t *testing.T) {
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		l := p.Level
		var even []graph.Spot // 12 to a unit of area
		for c := range l.Cells() {
			b := l.CellBounds(c)
			for range int(12*(b.Max.X-b.Min.X)*(b.Max.Z-b.Min.Z) + rng.Float64()) {
				at := geom.Vec2{X: b.Min.Lerp(b.Max, rng.Float64()).X, Z: b.Min.Lerp(b.Max, rng.Float64()).Z}
				if s := l.ClosestIn(c, at.At(0)); s.Pos.XZ() == at && p.Fits(s) {
					even = append(even, s)
				}
			}
		}
		var k Picker
		table, got, again := l.NewAreaTable(p.Filter.Exclude), make([]graph.Spot, 8000), make([]graph.Spot, 3)
		other := &Probe{Level: testlevel.FromScratch(t, l), Filter: p.Filter}
		samePlace := func(a, b graph.Spot) bool { return a.Pos == b.Pos }
		if !k.Anywhere(got, p, table, 5, 0) || !k.Anywhere(again, other, table, 5, 70) || !slices.EqualFunc(again, got[70:73], samePlace) {
			t.Error("the points depend on the count, or on history")
		}
		wantSameSpread(t, got, even, 3)

		for i, limit := range []float64{2, 7, 15} {
			walker := influence.NewWalker(l)
			walk := Walk{From: p.someSpot(rng), Limit: limit, Walker: func() *influence.Walker { return walker }}
			if walk.Filter.Links = graph.AllLinks * graph.LinkKinds(1-i%2); p.Filter.Exclude != nil {
				walk.Filter.Exclude = []graph.AreaID{1}
			}
			got = got[:3000]
			k.Around(got, p, table, &walk, 5, 0)
			var within []graph.Spot
			for i, d := range walker.AppendDistances(nil, walk.From, even, limit, walk.Filter) {
				if d <= limit {
					within = append(within, even[i])
				}
			}
			if wantSameSpread(t, got, within, limit/4); slices.Max(walker.AppendDistances(nil, walk.From, got, limit+1, walk.Filter)) > limit+0.05 {
				t.Errorf("a point is further than %v from %v", limit, walk.From)
			}
			walker.SetLevel(other.Level)
			walk.From, _ = other.Nearest(walk.From.Pos, 1)
			if k.Around(again, other, table, &walk, 5, 70); !slices.EqualFunc(again, got[70:73], samePlace) {
				t.Error("the points round a spot depend on the count, or on history")
			}
		}
	})
}

func TestSightAgreesWithTheLevel(t *testing.T) {
	onEachGround(t, func(t *testing.T, p *Probe, rng *rand.Rand) {
		l := p.Level
		for range 300 {
			under, to := testlevel.RandomSpot(l, rng), testlevel.RandomSpot(l, rng).Pos
			eye, target := under.Pos.Add(graph.Vec{Y: influence.DefaultEye}), to.Add(graph.Vec{Y: 1})
			share, normal, clear := p.Sight(under, eye, target, l.DefaultReach())
			if clear != influence.Sees(l, under, influence.DefaultEye, to) {
				t.Errorf("from %v to %v: clear is %v", eye, target, clear)
			}
			if !clear && (normal.Dot(eye.Sub(target)) < 0 || math.Abs(normal.Len()-1) > 1e-9 || share > 0.01 && l.HasGeometry() && !l.Sees(eye, eye.Lerp(target, share-0.01))) {
				t.Errorf("from %v to %v: stopped at %v by %v", eye, target, share, normal)
			}
		}
	})
}
