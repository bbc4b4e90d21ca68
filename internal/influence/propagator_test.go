package influence

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A field is the map of one agent, to be read at points.
type field struct {
	t     *testing.T
	level *graph.Level
	Map
}

func poseAt(l *graph.Level, v graph.Vec, facing float64) Pose {
	_, node := l.Locate(v, l.DefaultReach(), graph.NoCell)
	return Pose{Pos: geom.Fix(v), Node: node, Facing: uint16(facing * 100)}
}

func emit(t *testing.T, l *graph.Level, e Emission, v graph.Vec, facing float64, gates ...graph.Box) field {
	t.Helper()
	e.Reach, e.Eye = l.DefaultReach(), max(e.Eye, DefaultEye)
	if err := e.Check(l); err != nil {
		t.Fatal(err)
	}
	l = testlevel.WithBoxes(t, l, gates...)
	f := field{t: t, level: l}
	if anchor, ok := e.Anchor(poseAt(l, v, facing)); ok {
		f.Map = NewPropagator(l).AppendMap(nil, &e, anchor)
	}
	if err := f.Check(l.NumNodes()); err != nil {
		t.Fatal(err)
	}
	return f
}

// want checks the value at a point: within 0.05, or exactly if it should be 0.
func (f field) want(what string, x, y, z, want float64) {
	f.t.Helper()
	got := 0.0
	for _, w := range f.level.AppendWeights(nil, testlevel.Snap(f.t, f.level, x, y, z)) {
		got += w.Share * float64(f.At(w.Node)) / WeightOne
	}
	if math.Abs(got-want) > 0.05 || want == 0 && got != 0 {
		f.t.Errorf("%s: (%.4g, %.4g, %.4g) reads %.4f, want %.4f", what, x, y, z, got, want)
	}
}

func TestOpenFloorMatchesTheClosedForm(t *testing.T) {
	l := testlevel.Build(t, 0.5, rect(0, 50, 0, 50, 0))
	source := at(25.1, 0, 24.8)
	for name, c := range map[string]struct {
		curve Curve
		form  func(x float64) float64
	}{
		"linear":    {Curve{}, func(x float64) float64 { return 1 - x }},
		"power 4":   {Curve{Shape: Power, Power: 4}, func(x float64) float64 { return 1 - math.Pow(x, 4) }},
		"power 1.5": {Curve{Shape: Power, Power: 1.5}, func(x float64) float64 { return 1 - math.Pow(x, 1.5) }},
		"flat":      {Curve{Shape: Flat}, func(float64) float64 { return 1 }},
		"points":    {hill, func(x float64) float64 { return 1 - math.Abs(2*x-1) }},
	} {
		if testing.Short() && name != "power 4" {
			continue
		}
		for spread := range Radial + 1 {
			// Read between the nodes, from the agent's node.
			f := emit(t, l, Emission{Range: 20, Curve: c.curve, Spread: spread}, source, 0)
			for degrees := 0.0; degrees < 360; degrees += 7 {
				way := direction(degrees)
				for _, d := range []float64{1, 5, 10, 15, 19} {
					f.want(name+" by "+spread.String(), source.X+d*way.X, 0, source.Z+d*way.Z, c.form(d/20))
				}
				f.want("out of range", source.X+21*way.X, 0, source.Z+21*way.Z, 0)
			}
			// At the nodes, from the agent itself, only the rounding is left.
			f = emit(t, l, Emission{Range: 20, Curve: c.curve, Spread: spread, Exact: true}, source, 0)
			for n, weight := range f.All() {
				if want := c.form(source.Dist(l.NodePos(n)) / 20); math.Abs(float64(weight)/WeightOne-want) > 1.0/WeightOne {
					t.Fatalf("%s by %v: %v has weight %d, want %.5f", name, spread, l.NodePos(n), weight, want)
				}
			}
		}
	}
}

// walledRoom has a wall from z = 0 to 15 at x = 10, so that the way from (9, 0.5)
// to (11, 0.5) is about 30 long.
func walledRoom(height float64) *graph.Mesh {
	floors := []graph.Polygon{rect(0, 9.5, 0, 15, 0), rect(10.5, 20, 0, 15, 0), rect(0, 20, 15, 20, 0)}
	m := &graph.Mesh{Polygons: floors}
	if height > 0 {
		m.Geometry = append(testlevel.Floor(floors...), testlevel.Block(graph.Box{Min: at(9.6, 0, 0), Max: at(10.4, height, 14.9)})...)
	}
	return m
}

func TestAWall(t *testing.T) {
	source := at(9, 0, 0.5)
	for _, height := range []float64{0, 3} { // 0: the mesh's edge stands for it
		l := testlevel.BuildMesh(t, 0.5, walledRoom(height))
		for spread, want := range map[Spread]float64{Walk: 0, Sight: 0, SightOrWalk: 0, Radial: 0.8} {
			emit(t, l, Emission{Range: 10, Spread: spread}, source, 0).want(spread.String(), 11, 0, 0.5, want)
		}
		for spread, want := range map[Spread]float64{Walk: 0.5, Sight: 0, SightOrWalk: 0.5} {
			emit(t, l, Emission{Range: 60, Spread: spread}, source, 0).want("the way round", 11, 0, 0.5, want)
		}
	}
	low := testlevel.BuildMesh(t, 0.5, walledRoom(0.8))
	emit(t, low, Emission{Range: 10, Spread: SightOrWalk}, source, 0).want("over a low wall", 11, 0, 0.5, 0.8)
	high := testlevel.BuildMesh(t, 0.5, walledRoom(3))
	emit(t, high, Emission{Range: 20, Spread: Sight, Eye: 9}, source, 0).want("from a tower", 19, 0, 0.5, 0.5)
}

func TestAChasm(t *testing.T) {
	floors := []graph.Polygon{rect(0, 8, 0, 8, 0), rect(12, 20, 0, 8, 0)}
	leap := graph.Link{From: at(7.9, 0, 4), To: at(12.1, 0, 4), Kind: graph.Leap, Cost: 5}
	l := testlevel.BuildMesh(t, 0.5, &graph.Mesh{Polygons: floors, Geometry: testlevel.Floor(floors...), Links: []graph.Link{leap}})
	for spread, want := range map[Spread]float64{Walk: 0, Sight: 0.4, SightOrWalk: 0.4, Radial: 0.4} {
		emit(t, l, Emission{Range: 10, Spread: spread}, at(7, 0, 4), 0).want(spread.String(), 13, 0, 4, want)
	}
	leaping := Emission{Range: 10, Links: 1 << graph.Leap, Exact: true}
	emit(t, l, leaping, at(7, 0, 4), 0).want("through the link", 13, 0, 4, 0.32)
	emit(t, l, leaping, at(13, 0, 4), 0).want("against the link", 7, 0, 4, 0)
	emit(t, l, Emission{Range: 10, Links: 1 << graph.Drop}, at(7, 0, 4), 0).want("another kind of link", 13, 0, 4, 0)
}

func TestInfluenceFollowsJoins(t *testing.T) {
	e := Emission{Range: 10}
	for _, far := range []float64{0, 1e6} {
		l := testlevel.Build(t, 0.5, rect(far, far+4, far, far+4, 0), rect(far+4, far+8, far, far+2, 0), rect(far+4, far+8, far+2, far+4, 0))
		emit(t, l, e, at(far+1, 0, far+1), 0).want("a T-junction", far+7, 0, far+1, 0.4)
	}
	for name, c := range map[string]struct {
		other graph.Polygon
		want  float64
	}{
		"a hair apart": {rect(4.000001, 8, 0, 4, 0), 0.7},
		"0.3 apart":    {rect(4.3, 8, 0, 4, 0), 0},
		"at a corner":  {rect(4, 8, 4, 8, 0), 0},
		"3 higher":     {rect(4, 8, 0, 4, 3), 0},
		"overhead":     {rect(0, 4, 0, 4, 3), 0},
	} {
		middle := c.other.Corners[0].Lerp(c.other.Corners[2], 0.5)
		emit(t, testlevel.Build(t, 0.5, rect(0, 4, 0, 4, 0), c.other), e, at(3, 0, 2), 0).want(name, middle.X, middle.Y, middle.Z, c.want)
	}
	storeys := testlevel.Build(t, 0.5, rect(0, 4, 0, 4, 0), rect(0, 4, 0, 4, 3))
	between := emit(t, storeys, e, at(2, 2, 2), 0)
	between.want("an agent between storeys", 2, 0, 2, 1)
	between.want("the storey above it", 2, 3, 2, 0)
}

func TestOffTheMesh(t *testing.T) {
	l := testlevel.Build(t, 0.5, rect(0, 20, 0, 20, 0))
	emit(t, l, Emission{Range: 20}, at(10, 6, 2), 0).want("walk", 10, 0, 10, 0)
	emit(t, l, Emission{Range: 20, Spread: Radial}, at(10, 6, 2), 0).want("a flyer", 10, 0, 10, 0.5)
}

func TestCone(t *testing.T) {
	floor := rect(0, 20, 0, 20, 0)
	l := testlevel.BuildMesh(t, 0.5, &graph.Mesh{Polygons: []graph.Polygon{floor}, Geometry: testlevel.Floor(floor)})
	for spread := range Radial + 1 {
		for _, cone := range []float64{60, 200} {
			f := emit(t, l, Emission{Range: 9, Curve: Curve{Shape: Flat}, Spread: spread, Exact: true, Cone: cone}, at(10, 0, 10), 90)
			for off, want := range map[float64]float64{0: 1, cone/2 - 6: 1, 6 - cone/2: 1, cone/2 + 6: 0, -6 - cone/2: 0, 180: 0} {
				way := direction(math.Mod(450+off, 360))
				f.want(fmt.Sprint(spread, " at ", off), 10+7*way.X, 0, 10+7*way.Z, want)
			}
		}
	}
}

func TestExcludedAreas(t *testing.T) {
	river := rect(8, 10, 0, 12, 0)
	river.Area = 1
	floors := []graph.Polygon{rect(0, 8, 0, 12, 0), river, rect(10, 20, 0, 12, 0), rect(0, 20, 12, 16, 0)}
	for _, geometry := range [][][3]graph.Vec{nil, testlevel.Floor(floors...)} {
		l := testlevel.BuildMesh(t, 0.5, &graph.Mesh{Polygons: floors, Areas: []string{"ground", "water"}, Geometry: geometry})
		for spread, across := range map[Spread]float64{Walk: 0.44, SightOrWalk: 0.44, Sight: 0, Radial: 0} {
			e := Emission{Range: 40, Spread: spread, Exclude: []graph.AreaID{1}}
			f := emit(t, l, e, at(6, 0, 2), 0)
			f.want(spread.String()+" on the near bank", 6, 0, 10, 0.8)
			f.want(spread.String()+" in the water", 9, 0, 2, 0)
			f.want(spread.String()+" on the far bank", 12, 0, 2, across)
			emit(t, l, e, at(9, 0, 2), 0).want(spread.String()+" from the water", 6, 0, 2, 0)
		}
	}
}

func TestShutGates(t *testing.T) {
	floor, door := rect(0, 20, 0, 4, 0), graph.Box{Min: at(10.1, 0, -1), Max: at(10.3, 3, 5)}
	for _, geometry := range [][][3]graph.Vec{nil, testlevel.Floor(floor)} {
		l := testlevel.BuildMesh(t, 0.5, &graph.Mesh{Polygons: []graph.Polygon{floor}, Geometry: geometry})
		for spread, behind := range map[Spread]float64{Walk: 0, Sight: 0, SightOrWalk: 0, Radial: 0.5} {
			f := emit(t, l, Emission{Range: 10, Spread: spread}, at(8, 0, 2), 0, door)
			f.want(spread.String()+" in front", 9, 0, 2, 0.9)
			f.want(spread.String()+" behind", 13, 0, 2, behind)
		}
	}
	// A gate blocks whole cells, but whoever stands beside it in one stays on that side.
	coarse := testlevel.Build(t, 4, floor)
	beside := emit(t, coarse, Emission{Range: 20, Exact: true}, at(9, 0, 2), 0, door)
	beside.want("its own side", 4, 0, 2, 0.75)
	beside.want("the other side", 14, 0, 2, 0)
}

// Without geometry, sight must agree with a ray along the mesh, but for grazing.
func TestSightWithoutGeometry(t *testing.T) {
	for seed := range testenv.Seeds(12) {
		rng := rand.New(rand.NewPCG(seed, 5))
		l := testlevel.BuildMesh(t, 1.3, testlevel.Random(2*seed))
		source := testlevel.RandomSpot(l, rng).Pos
		f := emit(t, l, Emission{Range: 100, Spread: Sight, Exact: true}, source, 0)
		from := testlevel.Snap(t, l, poseAt(l, source, 0).Vec().X, 0, poseAt(l, source, 0).Vec().Z)
		walked := NewWalker(l).Walk(from, 100, Filter{})
		for n := range graph.NodeID(l.NumNodes()) {
			lit, seen := f.At(n) > 0, Sees(l, from, 0, l.NodePos(n))
			if grazes := walked.to(n)-from.Pos.Dist(l.NodePos(n)) < 0.01; seen && !lit || lit && !grazes {
				t.Fatalf("seed %d: from %v, %v is lit: %v, seen: %v", seed, from, l.NodePos(n), lit, seen)
			}
		}
	}
}

// randomCase returns a level, with geometry or with links, some of them cheap.
func randomCase(t *testing.T, seed uint64) *graph.Level {
	mesh := testlevel.Random(seed | 1)
	if seed%2 == 0 {
		mesh = testlevel.Maze(seed, 8, 8)
	} else if seed%4 == 1 {
		mesh.Links[1].Cost = 0.5
	}
	return testlevel.BuildMesh(t, []float64{0.9, 2, 5}[seed%3], mesh)
}

func randomEmission(l *graph.Level, rng *rand.Rand) Emission {
	e := Emission{
		Range: 1 + float64(rng.IntN(120))/8, Curve: []Curve{{}, {Shape: Flat}, {Shape: Power, Power: 2.3}, hill}[rng.IntN(4)],
		Spread: Spread(rng.IntN(4)), Exact: rng.IntN(2) == 0, Eye: DefaultEye, Reach: l.DefaultReach(),
		Cone: []float64{0, 0, 100}[rng.IntN(3)], Links: []graph.LinkKinds{0, graph.AllLinks}[rng.IntN(2)],
	}
	if rng.IntN(4) == 0 {
		e.Exclude = []graph.AreaID{1}
	}
	return e
}

// The map cache rests on this: a map depends on its key alone, and not on the
// changes outside its extent, nor on what its Propagator did before.
func TestAMapDependsOnlyOnItsKey(t *testing.T) {
	unfelt, changed := 0, 0
	for seed := range testenv.Seeds(24) {
		rng, l := rand.New(rand.NewPCG(seed, 9)), randomCase(t, seed)
		used := NewPropagator(l)
		for range 15 {
			next := testlevel.Apply(t, l, testlevel.RandomEdit(t, l, rng))
			used.SetLevel(next)
			fresh := NewPropagator(l)
			for range 10 {
				e := randomEmission(l, rng)
				e.Range /= 2
				anchor, _ := e.Anchor(poseAt(l, randomStart(l, rng).Pos, 359*rng.Float64()))
				centre, radius := e.Extent(l, anchor)
				same := bytes.Equal(used.AppendMap(nil, &e, anchor), fresh.AppendMap(nil, &e, anchor))
				switch {
				case l.HashNear(centre, radius) != next.HashNear(centre, radius):
					if !same {
						changed++
					}
				case !same:
					t.Fatalf("seed %d: %+v at %v changed with ground that it does not feel", seed, e, anchor)
				default:
					unfelt++
				}
			}
			l = next
		}
	}
	if unfelt == 0 || changed == 0 {
		t.Errorf("%d changes were not felt and %d were; the test needs both", unfelt, changed)
	}
}

// Maps must come out the same on every architecture, and in every release of
// one Version.
func TestMapsAreStable(t *testing.T) {
	const want = "3:e2379ed4c3f46b8b"
	l, rng, hash := testlevel.BuildMesh(t, 0.7, testlevel.Maze(4, 6, 6)), rand.New(rand.NewPCG(1, 1)), uint64(0)
	p := NewPropagator(l)
	for range 200 {
		e := randomEmission(l, rng)
		anchor, _ := e.Anchor(poseAt(l, at(float64(rng.IntN(23000))/1000, 0, float64(rng.IntN(23000))/1000), float64(rng.IntN(360))))
		for n, weight := range Map(p.AppendMap(nil, &e, anchor)).All() {
			pos := geom.Fix(l.NodePos(n)) // and not n, which is the level's to choose
			hash += rand.NewPCG(uint64(pos[0]<<32+pos[2]), uint64(weight)).Uint64()
		}
	}
	if got := fmt.Sprintf("%d:%x", Version, hash); got != want {
		t.Errorf("the maps hash to %s, want %s; if the change is meant, raise Version", got, want)
	}
}

func TestAppendMapAllocatesNothing(t *testing.T) {
	l := testlevel.BuildMesh(t, 1, testlevel.Maze(1, 5, 5))
	l = testlevel.WithBoxes(t, l, graph.Box{Min: at(4, 0, 4), Max: at(5, 2, 5)})
	p := NewPropagator(l)
	for spread := range Radial + 1 {
		e := elaborate
		e.Spread = spread
		anchor, _ := e.Anchor(poseAt(l, at(9, 0, 9), 45))
		m := p.AppendMap(nil, &e, anchor)
		if n := testing.AllocsPerRun(5, func() { m = p.AppendMap(m[:0], &e, anchor) }); n != 0 {
			t.Errorf("%v allocates %v times", spread, n)
		}
	}
}
