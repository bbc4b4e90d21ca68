package render

import (
	"cmp"
	"image/color"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// drawOverlays draws what lies on top of the ground, and the labels last.
func (p *picture) drawOverlays(face *typeface) {
	if p.Links {
		p.drawLinks()
	}
	gates := slices.DeleteFunc(slices.Clone(p.Gates), func(g Gate) bool { return !p.Band.touches(g.Box.Min.Y, g.Box.Max.Y) })
	markers := slices.DeleteFunc(slices.Clone(p.Markers), func(m Marker) bool { return !p.Band.has(m.At) })
	for _, g := range gates {
		p.drawGate(g)
	}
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
	for _, g := range gates {
		face.label(p.plan, p.project(graph.Vec{X: g.Box.Max.X, Z: (g.Box.Min.Z + g.Box.Max.Z) / 2}), g.Label)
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

func (p *picture) drawLinks() {
	// Backward, so that the many one-way drops lie under the other links.
	for _, link := range slices.Backward(p.level.Links()) {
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

func (p *picture) drawGate(g Gate) {
	lo, hi := p.project(g.Box.Min), p.project(g.Box.Max)
	corners, c := []point{lo, {X: hi.X, Z: lo.Z}, hi, {X: lo.X, Z: hi.Z}}, openGate
	if g.Shut {
		c = shutGate
		p.plan.scan(corners, func(x, y int) { p.plan.blend(x, y, c, 0.7) })
	}
	for i, a := range corners {
		p.plan.line(a, corners[(i+1)%4], 1.6, c)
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
