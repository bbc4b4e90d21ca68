package render

import (
	"image/color"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// pixel returns the index in picture.surface of a pixel of the plan.
func (p *picture) pixel(x, y int) int {
	r := p.plan.img.Rect
	return (y-r.Min.Y)*r.Dx() + x - r.Min.X
}

// drawGround fills the plan, keeping at each pixel the highest ground in the band.
func (p *picture) drawGround() {
	r := p.plan.img.Rect
	p.surface = slices.Repeat([]float32{float32(math.Inf(-1))}, r.Dx()*r.Dy())
	if p.Geometry {
		p.drawGeometry()
	}
	if p.Heat != nil {
		p.drawHeat()
		return
	}
	var outline []point
	for _, c := range p.cells {
		outline = outline[:0]
		for _, e := range p.level.Edges(c) {
			outline = append(outline, p.project(e.A))
		}
		p.fill(c, outline, func(at graph.Vec) color.RGBA { return p.groundColor(c, at.Y) })
	}
}

// fill colours the pixels of a convex part of a cell at which that cell's ground shows.
func (p *picture) fill(c graph.CellID, outline []point, colorAt func(graph.Vec) color.RGBA) {
	p.plan.scan(outline, func(x, y int) {
		at := p.unproject(x, y)
		at.Y = p.level.Height(c, at.X, at.Z)
		if i := p.pixel(x, y); p.Band.has(at) && float32(at.Y) >= p.surface[i] {
			p.surface[i] = float32(at.Y)
			p.plan.img.SetRGBA(x, y, colorAt(at))
		}
	})
}

func (p *picture) groundColor(c graph.CellID, height float64) color.RGBA {
	shade := mix(lowGround, highGround, shareOf(height, p.view.Min.Y, p.view.Max.Y))
	if p.Components {
		return mix(shade, Palette(int(p.level.Component(c))), 0.35)
	}
	if area := p.level.CellArea(c); area != p.plain {
		return mix(shade, areaTint(p.level.Areas()[area], area), 0.4)
	}
	return shade
}

// commonestArea returns the area that most of a level's cells have.
func commonestArea(l *graph.Level) graph.AreaID {
	counts := make([]int, len(l.Areas()))
	for c := range l.Cells() {
		counts[l.CellArea(c)]++
	}
	return graph.AreaID(slices.Index(counts, slices.Max(counts)))
}

// drawGeometry shades the collision triangles, darker the higher they are. The mesh is drawn over
// all of them, so a roof hides nothing.
func (p *picture) drawGeometry() {
	triangles := p.level.Geometry()
	low, high := math.Inf(1), math.Inf(-1)
	for _, t := range triangles {
		top := max(t[0].Y, t[1].Y, t[2].Y)
		low, high = min(low, top), max(high, top)
	}
	heights := slices.Clone(p.surface)
	for _, t := range triangles {
		normal := t[1].Sub(t[0]).Cross(t[2].Sub(t[0]))
		if math.Abs(normal.Y) <= 1e-3*normal.Len() {
			continue
		}
		p.plan.scan([]point{p.project(t[0]), p.project(t[1]), p.project(t[2])}, func(x, y int) {
			height := -normal.Dot(p.unproject(x, y).Sub(t[0])) / normal.Y
			if i := p.pixel(x, y); float32(height) > heights[i] {
				heights[i] = float32(height)
				p.plan.img.SetRGBA(x, y, mix(lowSolid, highSolid, shareOf(height, low, high)))
			}
		})
	}
}

// drawOutlines draws the mesh's boundary, and the cells and nodes if they are wanted.
func (p *picture) drawOutlines() {
	// Fine detail fades as it gets too small to make out.
	cellSize := p.scale * math.Sqrt(p.level.Base().GroundArea()/float64(p.level.Base().NumCells()))
	faint := max(0.25, min(cellSize/12, 1))
	for _, c := range p.cells {
		edges := p.level.Edges(c)
		for i, e := range edges {
			end := edges[(i+1)%len(edges)].A
			first := e.Across == graph.NoCell || p.level.CompareCells(c, e.Across) < 0 // of the sides that share the edge
			switch {
			case e.Across == graph.NoCell:
				p.groundLine(e.A, end, 1, 0.3+0.4*faint)
			case p.Cells && first:
				p.groundLine(e.A, end, 1, 0.22*faint)
			}
			if at := p.level.NodePos(e.Node); p.Nodes && first {
				p.groundLine(at, at, max(1, min(cellSize/7, 4)), 0.8*faint)
			}
		}
	}
}

// groundLine draws the parts of a line on the ground that are in the band and under no other floor.
func (p *picture) groundLine(a, b graph.Vec, width, strength float64) {
	headroom := 1.5*p.level.Metre() + width/p.scale
	p.plan.trace(p.project(a), p.project(b), width, func(x, y int, cover, share float64) {
		if at := a.Lerp(b, share); p.Band.has(at) && float64(p.surface[p.pixel(x, y)]) < at.Y+headroom {
			p.plan.blend(x, y, ink, min(cover, 1)*strength)
		}
	})
}
