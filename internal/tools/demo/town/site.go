package town

import (
	"cmp"
	"math"

	"github.com/kehai-mesh/kehai/pkg/bake"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	width, depth = 300, 240
	// square is the side of the squares that the town is painted on.
	square        = 0.5
	columns, rows = int(width / square), int(depth / square)

	bedrock       = -4
	deckThickness = 0.4
)

// A rect is [x0,x1] x [z0,z1], in multiples of square.
type rect struct{ x0, x1, z0, z1 float64 }

func (r rect) mirrored() rect   { return rect{width - r.x1, width - r.x0, r.z0, r.z1} }
func (r rect) longest() float64 { return max(r.x1-r.x0, r.z1-r.z0) }

// divided cuts r across its longer side, a share of the way along, and leaves a gap.
func (r rect) divided(share, gap float64) (a, b rect) {
	a, b = r, r
	first := math.Round((r.longest() - gap) * share)
	if r.x1-r.x0 >= r.z1-r.z0 {
		a.x1, b.x0 = r.x0+first, r.x0+first+gap
	} else {
		a.z1, b.z0 = r.z0+first, r.z0+first+gap
	}
	return a, b
}

// A heading is the way that a ramp runs.
type heading bool

const (
	eastward  heading = false
	southward heading = true
)

// A surface is the top of something: level, or sloping from y0 to y1 across its rect.
type surface struct {
	rect
	heading  heading
	y0, y1   float64
	material string // empty for ground
}

func (f *surface) at(x, z float64) graph.Vec {
	share := (x - f.x0) / (f.x1 - f.x0)
	if f.heading == southward {
		share = (z - f.z0) / (f.z1 - f.z0)
	}
	return graph.Vec{X: x, Y: f.y0 + float64((f.y1-f.y0)*share), Z: z}
}

func (f *surface) corners(r rect) []graph.Vec {
	return []graph.Vec{f.at(r.x0, r.z0), f.at(r.x1, r.z0), f.at(r.x1, r.z1), f.at(r.x0, r.z1)}
}

// A layer holds each square's index in site.surfaces, row by row. 0 is nothing.
type layer []uint16

// A site has two layers: the ground, which is solid down to bedrock, and thin decks above it.
type site struct {
	surfaces      []surface
	ground, decks layer
}

func newSite() *site {
	return &site{surfaces: []surface{{}}, ground: make(layer, columns*rows), decks: make(layer, columns*rows)}
}

func (s *site) paint(on layer, f surface) {
	s.surfaces = append(s.surfaces, f)
	on.fill(f.rect, uint16(len(s.surfaces)-1))
}

func (s *site) floor(r rect, y float64, material string) {
	s.paint(s.ground, surface{rect: r, y0: y, y1: y, material: material})
}

func (s *site) ramp(r rect, h heading, y0, y1 float64) {
	s.paint(s.ground, surface{rect: r, heading: h, y0: y0, y1: y1})
}

func (s *site) solid(r rect, top float64) { s.paint(s.ground, surface{rect: r, y0: top, y1: top}) }

func (s *site) deck(r rect, y float64) {
	s.paint(s.decks, surface{rect: r, y0: y, y1: y})
}

func (l layer) fill(r rect, id uint16) {
	for row := int(r.z0 / square); row < int(r.z1/square); row++ {
		for column := int(r.x0 / square); column < int(r.x1/square); column++ {
			l[row*columns+column] = id
		}
	}
}

// drain covers the layer with rectangles that each hold one surface, and leaves it empty.
func (l layer) drain(visit func(r rect, id uint16)) {
	run := func(start, limit int, id uint16) int {
		n := 0
		for n < limit && l[start+n] == id {
			n++
		}
		return n
	}
	for i := range l {
		id, column, row := l[i], i%columns, i/columns
		if id == 0 {
			continue
		}
		across, down := run(i, columns-column, id), 1
		for row+down < rows && run(i+down*columns, across, id) == across {
			down++
		}
		r := rect{float64(column) * square, float64(column+across) * square, float64(row) * square, float64(row+down) * square}
		l.fill(r, 0)
		visit(r, id)
	}
}

// geometry returns everything as prisms. It empties the site.
func (s *site) geometry() []bake.Triangle {
	var triangles []bake.Triangle
	prism := func(f *surface, r rect, bottom float64) {
		top, out, area := f.corners(r), graph.UpY.Out, cmp.Or(f.material, ground)
		under := func(i int) graph.Vec { return graph.Vec{X: top[i].X, Y: bottom, Z: top[i].Z} }
		quad := func(a, b, c, d graph.Vec) {
			triangles = append(triangles,
				bake.Triangle{Corners: [3][3]float64{out(a), out(b), out(c)}, Area: area},
				bake.Triangle{Corners: [3][3]float64{out(a), out(c), out(d)}, Area: area})
		}
		quad(top[3], top[2], top[1], top[0])
		for i := range top {
			quad(top[i], top[(i+1)%4], under((i+1)%4), under(i))
		}
		if bottom > bedrock {
			quad(under(0), under(1), under(2), under(3))
		}
	}
	s.ground.drain(func(r rect, id uint16) { prism(&s.surfaces[id], r, bedrock) })
	s.decks.drain(func(r rect, id uint16) { prism(&s.surfaces[id], r, s.surfaces[id].y0-deckThickness) })
	return triangles
}
