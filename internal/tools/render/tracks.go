package render

import (
	"fmt"
	"image/color"
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Track is where one mover has been. Its line is coloured by the step, so that a wait shows as a jump in colour.
type Track struct {
	Places []Place // in order of step; at least one
	Label  string  // shown beside its start, if there are few tracks
}

// A Place is a point of a Track.
type Place struct {
	Step int
	At   graph.Vec
}

const (
	mostLabelledTracks = 16
	// A track's line leaves out places that are nearer than this many pixels to the one before.
	trackStride = 1.5
)

// stepRange returns the first and last step of any track.
func stepRange(tracks []Track) (first, last int) {
	first, last = math.MaxInt, math.MinInt
	for _, t := range tracks {
		first, last = min(first, t.Places[0].Step), max(last, t.Places[len(t.Places)-1].Step)
	}
	return first, last
}

// drawTracks draws every line, thinner the more there are, and then a ring at each start and a disc at each end.
func (p *picture) drawTracks() {
	first, last := stepRange(p.Tracks)
	colorAt := func(step int) color.RGBA {
		return along(stepRamp, shareOf(float64(step), float64(first), float64(last)))
	}
	width := max(0.7, min(10/math.Sqrt(float64(len(p.Tracks))), 2.4))
	for _, t := range p.Tracks {
		from := t.Places[0]
		for i, to := range t.Places {
			a, b := p.project(from.At), p.project(to.At)
			if a.Dist(b) < trackStride && i < len(t.Places)-1 {
				continue
			}
			if p.Band.has(from.At) || p.Band.has(to.At) {
				p.plan.line(a, b, width, colorAt(to.Step))
			}
			from = to
		}
	}
	radius := max(2.5, min(0.3*p.level.Metre()*p.scale, 4.5))
	for _, t := range p.Tracks {
		if start := t.Places[0].At; p.Band.has(start) {
			p.plan.ring(p.project(start), radius, ink)
		}
	}
	for _, t := range p.Tracks {
		if end := t.Places[len(t.Places)-1]; p.Band.has(end.At) {
			p.plan.dot(p.project(end.At), radius-0.5, colorAt(end.Step))
		}
	}
}

func (p *picture) labelTracks(face *typeface) {
	if len(p.Tracks) > mostLabelledTracks {
		return
	}
	for _, t := range p.Tracks {
		if start := t.Places[0].At; p.Band.has(start) {
			face.label(p.plan, p.project(start), t.Label)
		}
	}
}

func (p *picture) trackKeys() []key {
	if len(p.Tracks) == 0 {
		return nil
	}
	first, last := stepRange(p.Tracks)
	movers := fmt.Sprint(len(p.Tracks), " movers")
	if len(p.Tracks) == 1 {
		movers = "1 mover"
	}
	return []key{
		{
			before: fmt.Sprintf("%s, from step %d", movers, first), after: fmt.Sprint(last), width: min(160, p.Width/4), height: 6,
			color: func(share float64) color.RGBA { return along(stepRamp, share) },
		},
		{after: "start", width: 10, mark: func(c canvas, at point) { c.ring(at, 4.5, ink) }},
		{after: "end", width: 10, mark: func(c canvas, at point) { c.dot(at, 4, along(stepRamp, 1)) }},
	}
}
