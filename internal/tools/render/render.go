// Package render draws a level from above, with x to the right and z down the picture, and with
// whatever plain data it is given on top: heat, paths, tracks, markers, obstacles and gates. Everything is in mesh axes.
package render

import (
	"errors"
	"fmt"
	"image"
	"image/color"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The sizes, in pixels, that a picture's width may have. The map in it is at most MaxWidth high.
const (
	MinWidth = 200
	MaxWidth = 8192
)

// Options say what to draw. The zero value draws the ground, shaded by height and tinted by area.
type Options struct {
	Width int        // in pixels; 0 means 1,200
	View  *graph.Box // the part of the plan to show; nil shows it all
	Band  *Band      // the heights to show; nil shows all, with higher floors over lower ones
	Title string

	Cells      bool // outline the cells
	Nodes      bool
	Components bool // colour the ground by component, unless there is heat
	Links      bool
	Geometry   bool // draw the collision geometry behind the mesh

	// Heat is a value for every node of the level that is drawn, by NodeID. It is blended smoothly between nodes.
	Heat      []float64
	HeatLabel string
	// Detail, unless it is nil, gives finer heat for some cells in a view, down to a length.
	Detail func(view graph.Box, finest float64) ([]HeatTriangle, error)

	Paths     []Path
	Tracks    []Track
	Markers   []Marker
	Gates     []Gate
	Obstacles []graph.Solid
}

// A Band is a range of heights. Either end may be infinite.
type Band struct{ Low, High float64 }

func (b *Band) touches(low, high float64) bool { return b == nil || (low <= b.High && high >= b.Low) }
func (b *Band) has(p graph.Vec) bool           { return b.touches(p.Y, p.Y) }

// A Path is drawn whole, whatever the band.
type Path struct {
	Points []graph.Vec
	Links  []int      // segment i runs from point i to point i+1; those listed here are dashed
	Color  color.RGBA // zero takes the next of the palette
	Label  string     // for the legend; optional
}

// A Marker is a dot, such as an agent. One with a label is larger, and has the label beside it.
type Marker struct {
	At    graph.Vec
	Color color.RGBA // zero is dark grey
	Label string
}

// A Gate is drawn as an outline, and filled if it is shut.
type Gate struct {
	Shape graph.Shape
	Shut  bool
	Label string
}

// Draw returns a picture of a level, with a legend below the map.
func Draw(l *graph.Level, o Options) (*image.RGBA, error) {
	if o.Width == 0 {
		o.Width = 1200
	}
	if o.Width < MinWidth || o.Width > MaxWidth {
		return nil, fmt.Errorf("the width is %d pixels; use %d to %d", o.Width, MinWidth, MaxWidth)
	}
	if o.Heat != nil && len(o.Heat) != l.NumNodes() {
		return nil, fmt.Errorf("the heat has %d values and the level has %d nodes", len(o.Heat), l.NumNodes())
	}
	view, whole := l.Bounds(), l.Bounds()
	if o.View != nil {
		view.Min.X, view.Min.Z, view.Max.X, view.Max.Z = o.View.Min.X, o.View.Min.Z, o.View.Max.X, o.View.Max.Z
		if size := view.Max.Sub(view.Min); !(min(size.X, size.Z) > 0 && size.Len() < 1e10) {
			return nil, errors.New("the view is empty or endless; give its lowest corner and then its highest")
		}
	} else if o.Geometry {
		room := graph.Vec{X: 1, Z: 1}.Scale(min(3*l.Metre(), view.Min.DistXZ(view.Max)/20))
		view = graph.Box{Min: view.Min.Sub(room), Max: view.Max.Add(room)}
	}
	if o.Band != nil {
		view.Min.Y, view.Max.Y = max(view.Min.Y, o.Band.Low), min(view.Max.Y, o.Band.High)
	}
	cells := l.AppendCellsIn(nil, view)
	if len(cells) == 0 || !(view.Min.Y <= view.Max.Y) {
		return nil, fmt.Errorf("no ground is within the view and the height band; the level runs from %.6g to %.6g",
			l.Up().Out(whole.Min), l.Up().Out(whole.Max))
	}

	p := &picture{level: l, Options: o, view: view, cells: cells}
	p.plain = commonestArea(l.Base())
	if o.Links {
		p.links = openLinks(l)
	}
	if o.Heat != nil && o.Detail != nil {
		var err error
		if p.detail, err = o.Detail(view, detailPixels/p.pixelsPerUnit()); err != nil {
			return nil, err
		}
	}
	p.heat = p.newHeatScale()
	face, err := newTypeface()
	if err != nil {
		return nil, err
	}
	p.layOut(face)
	p.drawGround()
	p.drawOutlines()
	p.drawOverlays(face)
	p.drawLegend(face)
	return p.page.img, nil
}

// A picture is one drawing in progress.
type picture struct {
	Options
	level  *graph.Level
	view   graph.Box
	cells  []graph.CellID // those in view
	plain  graph.AreaID   // left untinted
	links  []graph.Link
	heat   heatScale
	detail []HeatTriangle

	page    canvas // the whole image
	plan    canvas // the map's part of it
	scale   float64
	surface []float32 // by pixel of the plan: the height of the ground that shows there
}

const (
	margin     = 12 // pixels round the page
	lineHeight = 22
)

func (p *picture) pixelsPerUnit() float64 {
	size, room := p.view.Max.Sub(p.view.Min), float64(p.Width-2*margin)
	return min(room/size.X, min(2*room, MaxWidth)/size.Z)
}

// layOut sizes the page: a title, the map and the legend, from the top.
func (p *picture) layOut(face *typeface) {
	size := p.view.Max.Sub(p.view.Min)
	p.scale = p.pixelsPerUnit()
	top := margin
	if p.Title != "" {
		top += lineHeight + 4
	}
	w, h := max(1, int(size.X*p.scale+0.5)), max(1, int(size.Z*p.scale+0.5))
	frame := image.Rect(0, 0, w, h).Add(image.Pt((p.Width-w)/2, top))
	_, lines := p.placeKeys(face)
	p.page = canvas{image.NewRGBA(image.Rect(0, 0, p.Width, frame.Max.Y+lines*lineHeight+2*margin))}
	p.page.rect(p.page.img.Rect, paper)
	p.plan = canvas{p.page.img.SubImage(frame).(*image.RGBA)}
	p.plan.rect(frame, void)
}

// project returns the place of a point on the page.
func (p *picture) project(v graph.Vec) point {
	corner := p.plan.img.Rect.Min
	return point{X: float64(corner.X) + (v.X-p.view.Min.X)*p.scale, Z: float64(corner.Y) + (v.Z-p.view.Min.Z)*p.scale}
}

// unproject returns the point, at height 0, in the middle of a pixel.
func (p *picture) unproject(x, y int) graph.Vec {
	corner := p.plan.img.Rect.Min
	return graph.Vec{X: p.view.Min.X + (float64(x-corner.X)+0.5)/p.scale, Z: p.view.Min.Z + (float64(y-corner.Y)+0.5)/p.scale}
}
