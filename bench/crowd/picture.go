//go:build linux || darwin

package main

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd/crowdtest"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A picture shows a run from above: the movers' traces, and then the bodies at five moments.
// A nil picture draws nothing.
type picture struct {
	level  *graph.Level
	steps  [][]sighting
	canvas *image.RGBA
	scale  float64     // pixels in a unit
	corner image.Point // of the panel that is being drawn
}

type sighting struct {
	id     uint64
	at     geom.Vec2
	radius float64
	ink    color.RGBA
}

const (
	panelPixels = 760
	panels      = 6
	tracedSteps = 900
)

func newPicture(l *graph.Level, first bool) *picture {
	if *draw == "" || !first {
		return nil
	}
	return &picture{level: l}
}

// add notes where the movers are. One whose goal is to the right is blue, and any other orange.
func (p *picture) add(r *crowdtest.Run) {
	if p == nil {
		return
	}
	var step []sighting
	for _, m := range r.Movers {
		ink := color.RGBA{217, 95, 2, 255}
		if m.Goal.X > p.level.Bounds().Centre().X {
			ink = color.RGBA{31, 98, 180, 255}
		}
		step = append(step, sighting{m.ID, m.At.XZ(), m.Body.Radius, ink})
	}
	p.steps = append(p.steps, step)
}

func (p *picture) save(name string) {
	if p == nil {
		return
	}
	size := p.level.Bounds().Max.Sub(p.level.Bounds().Min).Add(graph.Vec{X: 2, Z: 2})
	columns := 2
	if size.X > 4*size.Z {
		columns = 1
	} else if size.X < 1.5*size.Z {
		columns = 3
	}
	width := 2 * panelPixels / columns
	p.scale = float64(width) / size.X
	height := int(size.Z * p.scale)
	p.canvas = image.NewRGBA(image.Rect(0, 0, columns*width, panels/columns*height))
	for i := range p.canvas.Pix {
		p.canvas.Pix[i] = 255
	}
	for panel := range panels {
		p.corner = image.Pt(panel%columns*width, panel/columns*height)
		if p.walls(); panel == 0 {
			p.traces()
			continue
		}
		for _, s := range p.steps[len(p.steps)*(panel+1)/(panels+3)] {
			p.disc(s)
		}
	}
	var file bytes.Buffer
	fatal.Check(png.Encode(&file, p.canvas))
	fatal.Check(os.MkdirAll(*draw, 0o750))
	fatal.Check(os.WriteFile(filepath.Join(*draw, name+".png"), file.Bytes(), 0o600))
}

func (p *picture) walls() {
	for c := range p.level.Cells() {
		edges := p.level.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell {
				p.line(e.A.XZ(), edges[(i+1)%len(edges)].A.XZ(), color.RGBA{A: 255}, 1)
			}
		}
	}
}

func (p *picture) traces() {
	last := map[uint64]geom.Vec2{}
	for _, step := range p.steps[:min(len(p.steps), tracedSteps)] {
		for _, s := range step {
			if from, ok := last[s.id]; ok {
				p.line(from, s.at, s.ink, 0.25)
			}
			last[s.id] = s.at
		}
	}
}

func (p *picture) line(a, b geom.Vec2, ink color.RGBA, opacity float64) {
	pixels := math.Ceil(a.Dist(b) * p.scale)
	for i := 0.0; i < pixels; i++ {
		p.dot(a.Lerp(b, i/pixels), ink, opacity)
	}
}

func (p *picture) disc(s sighting) {
	pixels := int(s.radius*p.scale) + 1
	for x := -pixels; x <= pixels; x++ {
		for z := -pixels; z <= pixels; z++ {
			if out := (geom.Vec2{X: float64(x), Z: float64(z)}).Scale(1 / p.scale); out.Len() <= s.radius {
				p.dot(s.at.Add(out), s.ink, 0.7)
			}
		}
	}
}

func (p *picture) dot(at geom.Vec2, ink color.RGBA, opacity float64) {
	at = at.Sub(p.level.Bounds().Min.XZ()).Add(geom.Vec2{X: 1, Z: 1}).Scale(p.scale)
	x, y := p.corner.X+int(at.X), p.corner.Y+int(at.Z)
	under := p.canvas.RGBAAt(x, y)
	mix := func(under, over uint8) uint8 { return uint8(float64(under)*(1-opacity) + float64(over)*opacity) }
	p.canvas.SetRGBA(x, y, color.RGBA{mix(under.R, ink.R), mix(under.G, ink.G), mix(under.B, ink.B), 255})
}
