package render

import (
	"image"
	"image/color"
	"image/draw"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A point is a place on the page, in pixels, with Z downward. Pixel (x, y) has its middle at (x+0.5, y+0.5).
type point = geom.Vec2

// A canvas draws on an opaque image. Whatever falls outside it is left out, at no cost.
type canvas struct{ img *image.RGBA }

func (c canvas) rect(r image.Rectangle, ink color.RGBA) {
	draw.Draw(c.img, r, image.NewUniform(ink), image.Point{}, draw.Src)
}

func (c canvas) blend(x, y int, ink color.RGBA, cover float64) {
	if cover > 0 {
		c.img.SetRGBA(x, y, mix(c.img.RGBAAt(x, y), ink, min(cover, 1)))
	}
}

// pixelsBetween returns the pixels from first up to limit whose middles lie between two places.
func pixelsBetween(low, high float64, first, limit int) (from, to int) {
	if !(low <= high) {
		return 0, 0
	}
	clamp := func(v float64) int { return int(max(float64(first), min(math.Ceil(v-0.5), float64(limit)))) }
	return clamp(low), clamp(high)
}

// scan visits the pixels whose middles are in a convex outline. Outlines that share an edge
// leave no pixel out between them.
func (c canvas) scan(outline []point, visit func(x, y int)) {
	top, bottom := math.Inf(1), math.Inf(-1)
	for _, p := range outline {
		top, bottom = min(top, p.Z), max(bottom, p.Z)
	}
	const overlap = 0.02
	bounds := c.img.Rect
	y, lastY := pixelsBetween(top-overlap, bottom+overlap, bounds.Min.Y, bounds.Max.Y)
	for ; y < lastY; y++ {
		row := max(top, min(float64(y)+0.5, bottom))
		left, right := math.Inf(1), math.Inf(-1)
		for i, a := range outline {
			if b := outline[(i+1)%len(outline)]; a.Z != b.Z && min(a.Z, b.Z) <= row && row <= max(a.Z, b.Z) {
				x := a.Lerp(b, (row-a.Z)/(b.Z-a.Z)).X
				left, right = min(left, x), max(right, x)
			}
		}
		for x, lastX := pixelsBetween(left-overlap, right+overlap, bounds.Min.X, bounds.Max.X); x < lastX; x++ {
			visit(x, y)
		}
	}
}

// trace visits the pixels of a smooth line with round ends, with how much of each it covers and
// how far along the line that is.
func (c canvas) trace(a, b point, width float64, visit func(x, y int, cover, share float64)) {
	length, along := a.Dist(b), point{X: 1}
	if length > 0 {
		along = b.Sub(a).Scale(1 / length)
	}
	reach := width/2 + 0.5
	ahead, left := along.Scale(reach), along.Left().Scale(reach)
	start, end := a.Sub(ahead), b.Add(ahead)
	c.scan([]point{start.Add(left), start.Sub(left), end.Sub(left), end.Add(left)}, func(x, y int) {
		middle := point{X: float64(x) + 0.5, Z: float64(y) + 0.5}
		share := middle.Project(a, b)
		visit(x, y, min(reach-middle.Dist(a.Lerp(b, share)), width), share)
	})
}

func (c canvas) line(a, b point, width float64, ink color.RGBA) {
	c.trace(a, b, width, func(x, y int, cover, _ float64) { c.blend(x, y, ink, cover) })
}

func (c canvas) dashes(a, b point, width float64, ink color.RGBA) {
	length := a.Dist(b)
	c.trace(a, b, width, func(x, y int, cover, share float64) {
		if math.Mod(share*length, 7) < 4 {
			c.blend(x, y, ink, cover)
		}
	})
}

// dot draws a disc with a white rim.
func (c canvas) dot(at point, radius float64, ink color.RGBA) {
	c.line(at, at, 2*radius+2, paper)
	c.line(at, at, 2*radius, ink)
}

// ring draws a white disc with a rim.
func (c canvas) ring(at point, radius float64, ink color.RGBA) {
	c.line(at, at, 2*radius, ink)
	c.line(at, at, 1.2*radius, paper)
}

// arrowhead draws the head of an arrow from a to b, no longer than size.
func (c canvas) arrowhead(a, b point, size, width float64, ink color.RGBA) {
	if length := a.Dist(b); length > 0 {
		back := b.Lerp(a, min(size/length, 0.3))
		left := b.Sub(back).Scale(0.6).Left()
		c.line(b, back.Add(left), width, ink)
		c.line(b, back.Sub(left), width, ink)
	}
}
