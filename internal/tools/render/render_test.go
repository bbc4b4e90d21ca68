package render

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// scene is 40 x 20: a floor with a notch at its north-east corner, a deck above it and a link down.
func scene(t *testing.T) *graph.Level {
	return tl.BuildMesh(t, 2, &graph.Mesh{
		Polygons: []graph.Polygon{tl.Rect(0, 30, 0, 20, 0), tl.Rect(30, 40, 10, 20, 0), tl.Rect(4, 12, 4, 12, 4)},
		Links:    []graph.Link{{From: tl.At(11, 4, 5.05), To: tl.At(16, 0, 5.05)}},
		Geometry: tl.Block(graph.Box{Min: tl.At(30, 0, 0), Max: tl.At(35, 3, 10)}),
	})
}

// drawn returns the colour of a picture at each place. The scale is 10 pixels a metre.
func drawn(t *testing.T, l *graph.Level, o Options) func(x, z float64) color.RGBA {
	t.Helper()
	o.Width, o.View = 400+2*margin, &graph.Box{Max: tl.At(40, 0, 20)}
	img, err := Draw(l, o)
	if err != nil {
		t.Fatal(err)
	}
	return func(x, z float64) color.RGBA { return img.RGBAAt(margin+int(10*x), margin+int(10*z)) }
}

func TestGroundAndBand(t *testing.T) {
	l := scene(t)
	at := drawn(t, l, Options{})
	if at(21, 5) != lowGround || at(7, 7) != highGround || at(33, 5) != void {
		t.Errorf("floor %v, deck %v, notch %v", at(21, 5), at(7, 7), at(33, 5))
	}
	at = drawn(t, l, Options{Band: &Band{math.Inf(-1), 2}, Geometry: true})
	if at(7, 7) != at(21, 5) || at(12, 7) != at(21, 5) || at(33, 5) != highSolid || at(38, 5) != void {
		t.Errorf("below the deck: floor %v, deck %v, block %v", at(21, 5), at(7, 7), at(33, 5))
	}
	if at = drawn(t, l, Options{Band: &Band{2, 9}}); at(21, 5) != void || at(7, 7) == void {
		t.Errorf("above the floor: floor %v, deck %v", at(21, 5), at(7, 7))
	}
}

func TestEachLayerShowsOnlyWhenAsked(t *testing.T) {
	l := scene(t)
	plain := drawn(t, l, Options{})
	for name, c := range map[string]struct {
		o    Options
		x, z float64
	}{
		"cells":      {Options{Cells: true}, 20, 14.5},
		"nodes":      {Options{Nodes: true}, 20, 15},
		"components": {Options{Components: true}, 21, 15},
		"links":      {Options{Links: true}, 14, 5},
		"paths":      {Options{Paths: []Path{{}, {Points: []graph.Vec{tl.At(-1e9, 0, 15), tl.At(1e9, 0, 15)}}}}, 21, 15},
		"markers":    {Options{Markers: []Marker{{At: tl.At(21, 0, 15), Label: "here"}, {At: tl.At(math.NaN(), 0, 0)}}}, 21, 15},
		"gates":      {Options{Gates: []Gate{{Shape: graph.Shape{Box: graph.Box{Min: tl.At(20, 0, 14), Max: tl.At(22, 3, 16)}}, Shut: true}}}, 21, 15},
	} {
		if at := drawn(t, l, c.o); at(c.x, c.z) == plain(c.x, c.z) || at(38, 5) != void {
			t.Errorf("%s did not show in the right place", name)
		}
	}
}

func TestHeatIsSmooth(t *testing.T) {
	l := scene(t)
	heat := make([]float64, l.NumNodes())
	for n := range heat {
		heat[n] = l.NodePos(graph.NodeID(n)).X - 10
	}
	at, scale := drawn(t, l, Options{Heat: heat, HeatLabel: "x - 10"}), heatScale{-10, 30}
	for x := 3.05; x < 37; x += 0.1 {
		if got, want := at(x, 16.1), scale.color(x-10); math.Abs(float64(got.G)-float64(want.G)) > 1 {
			t.Fatalf("at x = %g the colour is %v, want %v", x, got, want)
		}
	}
	clear(heat)
	heat[0], heat[1] = math.NaN(), math.Inf(1)
	if got := drawn(t, l, Options{Heat: heat})(21, 15); got != warm[0] {
		t.Errorf("no heat shows as %v", got)
	}
}

func TestChangedGroundIsDrawnWithItsHeatAndShapes(t *testing.T) {
	beam := graph.Solid{Blocks: graph.BlocksAll, Shape: graph.Shape{Box: graph.Box{Min: tl.At(16, 0, 13.5), Max: tl.At(24, 2, 14.5)}, Yaw: 45}}
	drum := graph.Solid{Blocks: graph.BlocksWalk, Shape: graph.Shape{Box: graph.Box{Min: tl.At(13, 0, 2), Max: tl.At(19, 2, 8)}, Round: true}}
	l, err := links.Apply(scene(t), graph.Edit{Add: []graph.Solid{beam, drum}})
	if err != nil {
		t.Fatal(err)
	}
	heat := slices.Repeat([]float64{1e9}, l.NumNodes()) // shows if a hole is read
	for n := range l.Nodes() {
		heat[n] = l.NodePos(n).X
	}
	bare := drawn(t, l, Options{Heat: heat, Links: true})
	if bare(22, 16) != void || bare(16.5, 5) != void {
		t.Errorf("there is ground inside the solids: %v and %v", bare(22, 16), bare(16.5, 5))
	}
	at := drawn(t, l, Options{Heat: heat, Obstacles: []graph.Solid{beam, drum}})
	if at(22, 16) == void || at(16.5, 5) == void {
		t.Error("the obstacles are not drawn")
	}
	// Across the beam's turn, and in the corner of the drum's box.
	for _, p := range [][2]float64{{22.05, 12.05}, {18.85, 7.85}} {
		if got, want := at(p[0], p[1]), (heatScale{0, 40}).color(p[0]); math.Abs(float64(got.G)-float64(want.G)) > 4 {
			t.Errorf("at %v the colour is %v, want %v", p, got, want)
		}
	}
}

func TestATrackRunsFromARingToADiscInTheColoursOfItsSteps(t *testing.T) {
	track := Track{Places: []Place{{1, tl.At(15.05, 0, 15.05)}, {3, tl.At(20.05, 0, 15.05)}, {5, tl.At(25.05, 0, 15.05)}}}
	onDeck := Track{Places: []Place{{1, tl.At(6.05, 4, 8.05)}, {5, tl.At(10.05, 4, 8.05)}}}
	at := drawn(t, scene(t), Options{Tracks: []Track{track, onDeck}, Band: &Band{-1, 1}})
	got := []color.RGBA{at(15, 15), at(18, 15), at(23, 15), at(25, 15.1), at(8, 8), at(10, 8)}
	if want := []color.RGBA{paper, stepRamp[2], stepRamp[4], stepRamp[4], at(21, 5), at(21, 5)}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheDefaultSize(t *testing.T) {
	img, err := Draw(scene(t), Options{Title: "A title"})
	if err != nil {
		t.Fatal(err)
	}
	if img.Bounds().Size() != image.Pt(1200, 672) {
		t.Errorf("got %v", img.Bounds())
	}
}

func TestRefusals(t *testing.T) {
	for want, o := range map[string]Options{
		"width":       {Width: 1 << 20},
		"values":      {Heat: []float64{1}},
		"view":        {View: &graph.Box{}},
		"height band": {Band: &Band{10, 20}},
	} {
		if _, err := Draw(scene(t), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
