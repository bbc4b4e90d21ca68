package render

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// drawOverlays draws what lies on top of the ground, and the labels last.
func (p *picture) drawOverlays(face *typeface) {
	p.drawObstacles()
	p.drawLinks()
	gates := slices.DeleteFunc(slices.Clone(p.Gates), func(g Gate) bool { return !p.shows(g.Shape) })
	markers := slices.DeleteFunc(slices.Clone(p.Markers), func(m Marker) bool { return !p.Band.has(m.At) })
	for _, g := range gates {
		p.drawGate(g)
	}
	p.drawTracks()
	for i, path := range p.Paths {
		p.drawPath(path, cmp.Or(path.Color, Palette(i)))
	}
	for _, m := range markers {
		radius := max(1.5, min(0.5*p.level.Metre()*p.scale, 4))
		if m.Label != "" {
			radius = 5
		}
		p.plan.dot(p.project(m.At), radius, cmp.Or(m.Color, ink))
	}
	p.labelTracks(face)
	for _, g := range gates {
		box := g.Shape.Bounds()
		face.label(p.plan, p.project(graph.Vec{X: box.Max.X, Z: box.Centre().Z}), g.Label)
	}
	for _, m := range markers {
		face.label(p.plan, p.project(m.At), m.Label)
	}
}

// shownKind returns the kind that a link is drawn as. A ledge that can be climbed shows as a climb.
func shownKind(link graph.Link) graph.LinkKind {
	if link.TwoWay && link.Kind == graph.Drop {
		return graph.Climb
	}
	return link.Kind
}

// openLinks returns the links that can be crossed, the one-way drops last.
func openLinks(l *graph.Level) (links []graph.Link) {
	twoWay := map[[2]graph.Vec]bool{}
	for _, arc := range l.Arcs() {
		if arc.Back {
			twoWay[[2]graph.Vec{arc.To.Pos, arc.From.Pos}] = true
		}
	}
	var drops []graph.Link
	for _, arc := range l.Arcs() {
		switch link := (graph.Link{From: arc.From.Pos, To: arc.To.Pos, Kind: arc.Kind, TwoWay: twoWay[[2]graph.Vec{arc.From.Pos, arc.To.Pos}]}); {
		case arc.Back:
		case shownKind(link) == graph.Drop:
			drops = append(drops, link)
		default:
			links = append(links, link)
		}
	}
	return append(links, drops...)
}

func (p *picture) drawLinks() {
	// Backward, so that the many one-way drops lie under the other links.
	for _, link := range slices.Backward(p.links) {
		if !p.Band.has(link.From) && !p.Band.has(link.To) {
			continue
		}
		a, b, c := p.project(link.From), p.project(link.To), linkColors[shownKind(link)]
		// A link too short to make out is stretched about its middle.
		const shortest = 11
		if length := a.Dist(b); length > 0 && length < shortest {
			extra := (shortest/length - 1) / 2
			a, b = a.Lerp(b, -extra), a.Lerp(b, 1+extra)
		}
		p.plan.line(a, b, 1.6, c)
		p.plan.arrowhead(a, b, 5, 1.4, c)
		if link.TwoWay {
			p.plan.arrowhead(b, a, 5, 1.4, c)
		}
	}
}

// shows reports whether a shape is in the band.
func (p *picture) shows(s graph.Shape) bool { return p.Band.touches(s.Box.Min.Y, s.Box.Max.Y) }

func (p *picture) drawObstacles() {
	for _, look := range obstacleLooks {
		for _, s := range p.Obstacles {
			if s.Blocks == look.blocks && p.shows(s.Shape) {
				p.drawShape(s.Shape, look.color, look.cover, 1)
			}
		}
	}
}

const shutGateCover = 0.7

func (p *picture) drawGate(g Gate) {
	if g.Shut {
		p.drawShape(g.Shape, shutGate, shutGateCover, 1.6)
	} else {
		p.drawShape(g.Shape, openGate, 0, 1.6)
	}
}

// drawShape fills a shape at its own size, and outlines it. It is faint where it is under a higher floor.
func (p *picture) drawShape(s graph.Shape, c color.RGBA, cover, width float64) {
	var outline []point
	for _, v := range p.level.Outline(s, 0) {
		outline = append(outline, p.project(v))
	}
	blend := func(x, y int, cover float64) {
		if float64(p.surface[p.pixel(x, y)]) > s.Box.Max.Y+p.level.Climb() {
			cover *= 0.25
		}
		p.plan.blend(x, y, c, cover)
	}
	p.plan.scan(outline, func(x, y int) { blend(x, y, cover) })
	for i, a := range outline {
		p.plan.trace(a, outline[(i+1)%len(outline)], width, func(x, y int, cover, _ float64) { blend(x, y, min(cover, 1)) })
	}
}

func (p *picture) drawPath(path Path, c color.RGBA) {
	if len(path.Points) == 0 {
		return
	}
	points := make([]point, len(path.Points))
	for i, v := range path.Points {
		points[i] = p.project(v)
	}
	for i, b := range points[1:] {
		p.plan.line(points[i], b, 5, paper)
	}
	for i, b := range points[1:] {
		if slices.Contains(path.Links, i) {
			p.plan.dashes(points[i], b, 2.6, c)
		} else {
			p.plan.line(points[i], b, 2.6, c)
		}
	}
	// It runs from a ring to a disc.
	p.plan.dot(points[0], 4.5, c)
	p.plan.line(points[0], points[0], 4.5, paper)
	p.plan.dot(points[len(points)-1], 4.5, c)
}
