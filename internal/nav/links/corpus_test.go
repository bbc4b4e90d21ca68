package links

import (
	"math/rand/v2"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func corpusLevel(tb testing.TB, navmesh, geometry string, spacing float64) *graph.Level {
	tb.Helper()
	m, err := formats.Read(testenv.Corpus(tb, navmesh), formats.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	if m.Geometry, err = formats.ReadGeometry(testenv.Corpus(tb, geometry), formats.Options{}); err != nil {
		tb.Fatal(err)
	}
	return tl.BuildMesh(tb, spacing, m)
}

// reachablePairs counts the rows of a query file whose end can be got to from their start.
func reachablePairs(t *testing.T, l *graph.Level, file string) int {
	queries, err := csvfile.Queries(testenv.Corpus(t, file), nil)
	if err != nil {
		t.Fatal(err)
	}
	bare, err := l.WithLinks(nil)
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, q := range queries {
		from, to := tl.Snap(t, l, q.From[0], q.From[1], q.From[2]), tl.Snap(t, l, q.To[0], q.To[1], q.To[2])
		reached := make([]bool, bare.NumComponents())
		reached[bare.Component(from.Cell)] = true
		for grew := true; grew; {
			grew = false
			for _, arc := range l.Arcs() {
				if next := bare.Component(arc.To.Cell); reached[bare.Component(arc.From.Cell)] && !reached[next] {
					reached[next], grew = true, true
				}
			}
		}
		if reached[bare.Component(to.Cell)] {
			count++
		}
	}
	return count
}

// pierces tests a segment against a triangle by signed volumes, with no code in common with Generate.
func pierces(a, b graph.Vec, tri [3]graph.Vec) bool {
	above := func(p, q, r, s graph.Vec) bool { return q.Sub(p).Cross(r.Sub(p)).Dot(s.Sub(p)) > 0 }
	winding := above(a, b, tri[0], tri[1])
	return above(tri[0], tri[1], tri[2], a) != above(tri[0], tri[1], tri[2], b) &&
		above(a, b, tri[1], tri[2]) == winding && above(a, b, tri[2], tri[0]) == winding
}

// checkClear follows each link at knee, waist and head height, in the middle and at each shoulder,
// level from its higher end and then straight down, against every triangle.
func checkClear(t *testing.T, l *graph.Level) {
	for i, link := range l.Links() {
		top, bottom := link.From, link.To
		if bottom.Y > top.Y {
			top, bottom = bottom, top
		}
		route := []graph.Vec{top, tl.At(bottom.X, top.Y, bottom.Z), bottom}
		if link.Kind == graph.Leap {
			route = []graph.Vec{top, bottom}
		}
		shoulder := tl.At(bottom.Z-top.Z, 0, top.X-bottom.X).Scale(0.5 / top.DistXZ(bottom))
		for _, offset := range []graph.Vec{{Y: 0.3}, {Y: 1}, {Y: 1.95}, lifted(shoulder, 1), lifted(shoulder.Scale(-1), 1)} {
			for k := range route[1:] {
				for _, tri := range l.Geometry() {
					if pierces(route[k].Add(offset), route[k+1].Add(offset), tri) {
						t.Fatalf("link %d, %+v, passes through %v", i, link, tri)
					}
				}
			}
		}
	}
}

// The level is three plates between 4 and 5 m apart, so only the longer leap can join them.
func TestNavTest(t *testing.T) {
	const queries = "detour/nav_test.queries.csv"
	// The OBJ does not say how high a step is, and by the default of 0.5 m one gap is not level.
	for navmesh, withLongLeap := range map[string]int{"detour/nav_test.mset": 800, "obj/nav_test.navmesh.obj": 550} {
		bare := corpusLevel(t, navmesh, "levels/nav_test.obj", 4)
		if got := reachablePairs(t, bare, queries); got != 284 {
			t.Errorf("%s: %d pairs are reachable without links, want 284", navmesh, got)
		}
		for _, c := range []struct {
			leap  float64
			least int
		}{{3, 335}, {5, withLongLeap}} {
			l := generate(t, bare, func(o *Options) { o.Leap = c.leap })
			got := reachablePairs(t, l, queries)
			t.Logf("%s, leap %g: %d links, %d components, %d reachable pairs", navmesh, c.leap, len(l.Links()), l.NumComponents(), got)
			if got < c.least {
				t.Errorf("%s, leap %g: %d pairs are reachable, want %d or more", navmesh, c.leap, got, c.least)
			}
			if !testing.Short() {
				checkClear(t, l)
			}
		}
	}
}

func TestNoLinkPassesThroughTheDungeon(t *testing.T) {
	if testing.Short() {
		t.Skip("tests every link against 10,000 triangles")
	}
	l := generate(t, corpusLevel(t, "detour/dungeon.mset", "levels/dungeon.obj", 4), func(o *Options) { o.Drop, o.Leap = 12, 6 })
	if len(l.Links()) == 0 {
		t.Fatal("no links")
	}
	checkClear(t, l)
}

func BenchmarkGenerate(b *testing.B) {
	l := corpusLevel(b, "detour/aurora_t128.mset.gz", "levels/aurora.obj.gz", 8)
	for b.Loop() {
		linked, err := Generate(l, Defaults(l))
		if err != nil {
			b.Fatal(err)
		}
		b.ReportMetric(float64(len(linked.Links())), "links")
	}
}

// BenchmarkCrate adds one crate, at another place each time, with and without generating links again.
func BenchmarkCrate(b *testing.B) {
	for _, c := range []struct {
		name, navmesh, geometry string
		spacing                 float64
	}{
		{"aurora", "detour/aurora.mset.gz", "levels/aurora.obj.gz", 4},
		{"aurora at spacing 8", "detour/aurora_t128.mset.gz", "levels/aurora.obj.gz", 8},
		{"nav_test", "detour/nav_test.mset", "levels/nav_test.obj", 4},
	} {
		b.Run(c.name, func(b *testing.B) {
			bare := corpusLevel(b, c.navmesh, c.geometry, c.spacing)
			linked := testenv.Must(Generate(bare, Defaults(bare)))(b)
			for _, how := range []string{"ground alone", "first visit", "with links"} {
				b.Run(how, func(b *testing.B) {
					rng := rand.New(rand.NewPCG(1, 2))
					for b.Loop() {
						at := tl.RandomSpot(linked, rng).Pos
						edit := graph.Edit{Add: []graph.Solid{tl.Solid(box(at.X-0.5, at.X+0.5, at.Y, at.Y+1, at.Z-0.5, at.Z+0.5))}}
						switch how {
						case "ground alone":
							tl.Apply(b, linked, edit)
						case "first visit":
							fileLinksOf(linked).sampled.Clear()
							fallthrough
						default:
							apply(b, linked, edit)
						}
					}
				})
			}
		})
	}
}

// An engine's own update of a tile has much the same ground as before, and the same walls and ledges.
// These patches lack the detail triangles, so a ledge on the limit of a climb may change its kind.
func TestAPatchOfMuchTheSameGroundKeepsLinksAndWalls(t *testing.T) {
	for _, name := range []string{"nav_test", "dungeon"} {
		l := generate(t, corpusLevel(t, "detour/"+name+".mset", "levels/"+name+".obj", 4), func(o *Options) { o.Leap = 5 })
		tiles := map[graph.Tile][]graph.Polygon{}
		for c := range l.Cells() {
			at := l.TileAt(l.CellBounds(c).Centre())
			b := l.TileBounds(at)
			var face graph.Polygon
			for _, e := range l.Edges(c) {
				face.Corners = append(face.Corners, tl.At(geom.Clamp(e.A.X, b.Min.X, b.Max.X), e.A.Y, geom.Clamp(e.A.Z, b.Min.Z, b.Max.Z)))
			}
			tiles[at] = append(tiles[at], face)
		}
		for at, faces := range tiles {
			b := l.TileBounds(at)
			b.Min.Y, b.Max.Y = l.Bounds().Min.Y, l.Bounds().Max.Y
			patched := withPatch(t, l, b, faces...)
			var came []graph.Link
			for _, a := range newArcs(patched) {
				came = append(came, graph.Link{From: a.From.Pos, To: a.To.Pos, Kind: a.Kind})
			}
			checkClear(t, testenv.Must(l.WithLinks(came))(t))
			if went := len(l.Arcs()) - (len(arcsOf(patched, 0)) - len(came)); went > 2 {
				t.Errorf("%s, tile %v: %d of the file's arcs went", name, at, went)
			}
		}
	}
}
