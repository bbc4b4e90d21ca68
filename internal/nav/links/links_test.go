package links

import (
	"bytes"
	"math"
	"slices"
	"strings"
	"testing"

	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func slab(x0, x1, y0, y1, z0, z1 float64) [][3]graph.Vec {
	return tl.Block(graph.Box{Min: tl.At(x0, y0, z0), Max: tl.At(x1, y1, z1)})
}

// A style is one of the ways in which a scene can be handed to Generate.
type style struct {
	margin                float64
	knownMargin, geometry bool
}

var styles = map[string]style{
	"hand-made":                  {geometry: true},
	"hand-made, no geometry":     {},
	"eroded":                     {margin: 0.6, knownMargin: true, geometry: true},
	"eroded, no geometry":        {margin: 0.6, knownMargin: true},
	"eroded by an unknown width": {margin: 0.6, geometry: true},
}

// twoFloors has a floor at a height that ends at x = 10, and one at 0 that starts a gap later.
func (s style) twoFloors(t *testing.T, height, gap, length float64, obstacles ...[3]graph.Vec) *graph.Level {
	m := &graph.Mesh{Polygons: []graph.Polygon{tl.Rect(0, 10-s.margin, 0, length, height), tl.Rect(10+gap+s.margin, 25, 0, length, 0)}}
	if s.knownMargin {
		m.AgentRadius = s.margin
	}
	if s.geometry {
		m.Geometry = slices.Concat(slab(0, 10, -9, height, 0, length), slab(10+gap, 25, -9, 0, 0, length), obstacles)
	}
	return tl.BuildMesh(t, 3, m)
}

func generate(t *testing.T, l *graph.Level, change func(*Options)) *graph.Level {
	t.Helper()
	o := Defaults(l)
	if change != nil {
		change(&o)
	}
	linked, err := Generate(l, o)
	if err != nil {
		t.Fatal(err)
	}
	return linked
}

func kindsOf(l *graph.Level) string {
	var kinds []string
	for _, arc := range l.Arcs() {
		kinds = append(kinds, arc.Kind.String())
	}
	slices.Sort(kinds)
	return strings.Join(slices.Compact(kinds), " ")
}

func TestKindsOfLink(t *testing.T) {
	for name, c := range map[string]struct {
		height, gap float64
		obstacles   [][3]graph.Vec
		change      func(*Options)
		want        string
	}{
		"3 m ledge":            {height: 3, change: func(o *Options) { o.Climb = 1 }, want: "drop"},
		"5 m ledge":            {height: 5, want: "drop"},
		"6 m ledge":            {height: 6},
		"low ledge":            {height: 1.5, want: "climb drop"},
		"low ledge, no drops":  {height: 1.2, change: func(o *Options) { o.Drop = 0 }, want: "climb"},
		"low ledge, no climbs": {height: 1.2, change: func(o *Options) { o.Climb = 0 }, want: "drop"},
		"ledge, no slant":      {height: 3, change: func(o *Options) { o.Slant = 0 }, want: "drop"},
		"ledge over a moat":    {height: 4, gap: 3, want: "drop"},
		"moat, little slant":   {height: 4, gap: 3, change: func(o *Options) { o.Slant = 10 }},
		"ledge with a rail":    {height: 3, obstacles: slab(9.9, 10, 3.8, 3.9, -1, 9)},
		"ledge over a canopy":  {height: 4, obstacles: slab(10, 25, 2.5, 2.6, -1, 9)},
		"2 m gap":              {gap: 2, want: "leap"},
		"3 m gap":              {gap: 3, want: "leap"},
		"3.2 m gap":            {gap: 3.2},
		"gap, no leaps":        {gap: 2, change: func(o *Options) { o.Leap = 0 }},
		"gap with a wall":      {gap: 2, obstacles: slab(10.95, 11.05, 0, 3, 0, 8)},
		"gap with a ceiling":   {gap: 2, obstacles: slab(10, 12, 1.8, 2, 0, 8)},
		"gap, short agent":     {gap: 2, obstacles: slab(10, 12, 1.8, 2, 0, 8), change: func(o *Options) { o.AgentHeight = 1 }, want: "leap"},
		"gap with a slit":      {gap: 2, obstacles: append(slab(11, 11.1, 0, 3, -1, 2.6), slab(11, 11.1, 0, 3, 3.4, 9)...)},
	} {
		for styleName, s := range styles {
			if c.obstacles != nil && !s.geometry {
				continue
			}
			l := generate(t, s.twoFloors(t, c.height, c.gap, 8, c.obstacles...), c.change)
			if got := kindsOf(l); got != c.want {
				t.Errorf("%s, %s: got %q, want %q", name, styleName, got, c.want)
			}
			for _, arc := range l.Arcs() {
				if rise := arc.To.Pos.Y - arc.From.Pos.Y; (arc.Kind == graph.Drop) != (rise < 0) || (arc.Kind == graph.Climb) != (rise > 0) {
					t.Errorf("%s, %s: a %v rises by %g", name, styleName, arc.Kind, rise)
				}
			}
		}
	}
}

func TestLinksAreEvenlySpaced(t *testing.T) {
	for name, s := range styles {
		for _, c := range []struct {
			height, gap, length float64
			divisions, want     int
		}{{3, 0, 1, 0, 1}, {3, 0, 40, 0, 20}, {0, 2, 40, 0, 20}, {3, 0, 40, 5, 5}} {
			l := generate(t, s.twoFloors(t, c.height, c.gap, c.length), func(o *Options) { o.Divisions = c.divisions })
			if len(l.Links()) != c.want {
				t.Fatalf("%s, %+v: %d links", name, c, len(l.Links()))
			}
			for i, link := range l.Links()[1:] {
				if apart := link.From.Dist(l.Links()[i].From); math.Abs(apart-c.length/float64(c.want)) > 1e-6 {
					t.Errorf("%s, %+v: links %d and %d are %g apart", name, c, i, i+1, apart)
				}
			}
		}
	}
}

func TestDropsStopAtTheFirstFloor(t *testing.T) {
	l := generate(t, tl.Build(t, 4, tl.Rect(0, 4, 0, 4, 4.5), tl.Rect(-8, 12, -8, 12, 2.2), tl.Rect(-8, 12, -8, 12, 0)), nil)
	if len(l.Links()) != 8 || slices.ContainsFunc(l.Links(), func(link graph.Link) bool { return link.To.Y != 2.2 }) {
		t.Errorf("links: %v", l.Links())
	}
}

func TestNoLinkWhereAShortWalkWillDo(t *testing.T) {
	// A slot 1 wide and 20 long, whose sides meet at z = 0.
	for _, spacing := range []float64{0.5, 4, 50} {
		l := generate(t, tl.Build(t, spacing, tl.Rect(0, 11, -5, 0, 0), tl.Rect(0, 5, 0, 20, 0), tl.Rect(6, 11, 0, 20, 0)), nil)
		if len(l.Links()) != 9 || slices.ContainsFunc(l.Links(), func(link graph.Link) bool { return link.From.Z < 2 }) {
			t.Errorf("spacing %g: links %v", spacing, l.Links())
		}
	}
}

func TestGeneratingAgainChangesNothing(t *testing.T) {
	ladder := graph.Link{From: tl.At(11, 0, 1), To: tl.At(9, 3, 1), Kind: graph.Custom, Cost: 7}
	l, err := styles["eroded"].twoFloors(t, 3, 0, 8).WithLinks([]graph.Link{ladder})
	if err != nil {
		t.Fatal(err)
	}
	once := generate(t, l, nil)
	loaded, err := graph.Decode(generate(t, once, func(o *Options) { o.Climb = 4 }).Encode())
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(once.Encode(), generate(t, loaded, nil).Encode()) {
		t.Error("the file changed")
	}
	if links := once.Links(); len(links) != 5 || links[0] != ladder || links[1].Cost != 2*links[1].From.Dist(links[1].To) {
		t.Errorf("links: %v", links)
	}
}

func TestLinksOnARealisticMesh(t *testing.T) {
	for seed := range uint64(3) {
		l := generate(t, tl.BuildMesh(t, 4, tl.Realistic(seed)), nil)
		checkClear(t, l)
		ground, platform := tl.Snap(t, l, 10, 1, 18), tl.Snap(t, l, 18, 1, 53)
		if !strings.Contains(kindsOf(l), "drop leap") || l.Component(ground.Cell) != l.Component(platform.Cell) {
			t.Errorf("seed %d: the links are %q; want drops, and a leap to the platform", seed, kindsOf(l))
		}
	}
}

func TestCentimetresGiveTheSameLinks(t *testing.T) {
	l := generate(t, tl.BuildMesh(t, 300, &graph.Mesh{
		Metre:    100,
		Polygons: []graph.Polygon{tl.Rect(0, 1000, 0, 800, 300), tl.Rect(1000, 2500, 0, 800, 0)},
		Geometry: append(slab(0, 1000, -900, 300, 0, 800), slab(1000, 2500, -900, 0, 0, 800)...),
	}), nil)
	want := generate(t, styles["hand-made"].twoFloors(t, 3, 0, 8), nil).Links()
	if !slices.EqualFunc(l.Links(), want, func(a, b graph.Link) bool { return a.To.Dist(b.To.Scale(100)) < 0.01 }) {
		t.Errorf("got %v, want a hundred times %v", l.Links(), want)
	}
}

func TestWarningsAndRefusals(t *testing.T) {
	l, warning := tl.Build(t, 4, tl.Rect(0, 4, 0, 4, 0)), ""
	generate(t, l, func(o *Options) { o.Warn = func(w string) { warning = w } })
	if !strings.Contains(warning, "walls") {
		t.Errorf("warned %q", warning)
	}
	for want, o := range map[string]Options{
		"drop":         {Drop: -1, AgentHeight: 2},
		"slant":        {Slant: 90, AgentHeight: 2},
		"leap":         {Leap: math.NaN(), AgentHeight: 2},
		"agent height": {},
	} {
		if _, err := Generate(l, o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about the %s", err, want)
		}
	}
}
