package render

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// typeface draws text in one face.
type typeface struct{ face font.Face }

func newTypeface() (*typeface, error) {
	parsed, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsed, &opentype.FaceOptions{Size: 14, DPI: 72, Hinting: font.HintingFull})
	return &typeface{face}, err
}

func (t *typeface) width(text string) int { return font.MeasureString(t.face, text).Ceil() }

// write draws text from x, centred on y.
func (t *typeface) write(c canvas, x, y int, text string, colour color.RGBA) {
	d := font.Drawer{Dst: c.img, Src: image.NewUniform(colour), Face: t.face, Dot: fixed.P(x, y+5)}
	d.DrawString(text)
}

// label draws text with a white halo beside a point, on the side that has room.
func (t *typeface) label(c canvas, at point, text string) {
	x, y := int(at.X), int(at.Z)
	if text == "" || !image.Pt(x, y).In(c.img.Rect) {
		return
	}
	if x += 9; x+t.width(text) > c.img.Rect.Max.X {
		x -= 18 + t.width(text)
	}
	for i := range 9 {
		t.write(c, x+i%3-1, y+i/3-1, text, paper)
	}
	t.write(c, x, y, text, ink)
}

// A key is one entry of the legend: a swatch between two texts.
type key struct {
	before, after string
	width, height int
	color         func(share float64) color.RGBA // along the swatch
	mark          func(c canvas, at point)       // or else draws it
}

func plainKey(text string, width, height int, c color.RGBA) key {
	return key{after: text, width: width, height: height, color: func(float64) color.RGBA { return c }}
}

func (p *picture) keys() []key {
	keys := []key{p.scaleBar()}
	switch {
	case p.Heat != nil:
		keys = append(keys, key{
			before: fmt.Sprintf("%s  %.3g", p.HeatLabel, p.heat.low), after: fmt.Sprintf("%.3g", p.heat.high),
			width: min(160, p.Width/4), height: 12,
			color: func(share float64) color.RGBA { return p.heat.color(p.heat.low*(1-share) + p.heat.high*share) },
		})
	case !p.Components:
		keys = append(keys, p.areaKeys()...)
	}
	for kind, c := range linkColors {
		isKind := func(link graph.Link) bool { return shownKind(link) == graph.LinkKind(kind) }
		if slices.ContainsFunc(p.links, isKind) {
			keys = append(keys, plainKey(graph.LinkKind(kind).String(), 20, 3, c))
		}
	}
	for _, look := range obstacleLooks {
		if slices.ContainsFunc(p.Obstacles, func(s graph.Solid) bool { return s.Blocks == look.blocks }) {
			keys = append(keys, plainKey(look.name, 14, 12, mix(paper, look.color, look.cover)))
		}
	}
	if slices.ContainsFunc(p.Gates, func(g Gate) bool { return g.Shut }) {
		keys = append(keys, plainKey("shut gate", 14, 12, mix(void, shutGate, shutGateCover)))
	}
	if slices.ContainsFunc(p.Gates, func(g Gate) bool { return !g.Shut }) {
		keys = append(keys, key{after: "open gate", width: 14, mark: func(c canvas, at point) {
			box := image.Rect(-7, -6, 7, 6).Add(image.Pt(int(at.X), int(at.Z)))
			c.rect(box, openGate)
			c.rect(box.Inset(2), paper)
		}})
	}
	keys = append(keys, p.trackKeys()...)
	const mostPaths = 24
	for i, path := range p.Paths[:min(len(p.Paths), mostPaths)] {
		if path.Label != "" {
			keys = append(keys, plainKey(path.Label, 20, 3, cmp.Or(path.Color, Palette(i))))
		}
	}
	return keys
}

func (p *picture) areaKeys() []key {
	shown := make([]bool, len(p.level.Areas()))
	for _, c := range p.cells {
		shown[p.level.CellArea(c)] = true
	}
	shown[p.plain] = false
	var keys []key
	for id, name := range p.level.Areas() {
		if shown[id] {
			keys = append(keys, plainKey(name, 14, 12, mix(highGround, areaTint(name, graph.AreaID(id)), 0.45)))
		}
	}
	return keys
}

// scaleBar is a round number of metres long, and up to 100 pixels.
func (p *picture) scaleBar() key {
	perMetre := p.scale * p.level.Metre()
	metres := math.Pow(10, math.Floor(math.Log10(100/perMetre)))
	for _, times := range []float64{5, 2} {
		if times*metres*perMetre <= 100 {
			metres *= times
			break
		}
	}
	return plainKey(fmt.Sprintf("%.4g m", metres), int(metres*perMetre+0.5), 3, ink)
}

const keyGap = 6 // pixels between a swatch and its text

// placeKeys returns each key's x and line, and the number of lines.
func (p *picture) placeKeys(face *typeface) (places []image.Point, lines int) {
	at := image.Pt(margin, 0)
	for _, k := range p.keys() {
		width := face.width(k.before) + k.width + face.width(k.after) + 2*keyGap
		if at.X > margin && at.X+width > p.Width-margin {
			at = image.Pt(margin, at.Y+1)
		}
		places = append(places, at)
		at.X += width + 3*keyGap
	}
	return places, at.Y + 1
}

// drawLegend draws the title above the map and the keys below it.
func (p *picture) drawLegend(face *typeface) {
	face.write(p.page, margin, margin+lineHeight/2-2, p.Title, ink)
	places, _ := p.placeKeys(face)
	for i, k := range p.keys() {
		x, y := places[i].X, p.plan.img.Rect.Max.Y+margin+places[i].Y*lineHeight+lineHeight/2
		if k.before != "" {
			face.write(p.page, x, y, k.before, ink)
			x += face.width(k.before) + keyGap
		}
		if k.mark != nil {
			k.mark(p.page, point{X: float64(x + k.width/2), Z: float64(y)})
		} else {
			for column := range k.width {
				p.page.rect(image.Rect(x+column, y-k.height/2, x+column+1, y-k.height/2+k.height), k.color(float64(column)/float64(k.width)))
			}
		}
		face.write(p.page, x+k.width+keyGap, y, k.after, ink)
	}
}
