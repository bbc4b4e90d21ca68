package viewer

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	detailWork = 30_000 // for one frame; see query.DetailScope
	// detailAcross is how many of the smallest triangles span the view.
	detailAcross = 600
)

// A detailStream sends the fine mesh that shows short ranges over the ground.
type detailStream struct {
	sent      [3][]byte
	low, high float64 // of its values, and 0
}

var detailSections = [3]string{"detail.points", "detail.triangles", "detail.areas"}

// addChanges adds the detail of a view unless the page has it, and reports whether it did. The
// sections are x, y, z and heat for each point, three points for each triangle, and its area.
func (d *detailStream) addChanges(f *frame, a *query.Answerer, s *snapshot.Snapshot, scene *scene, view graph.Box, r reading) bool {
	box, bounds := graph.Box{Min: scene.out(view.Min), Max: scene.out(view.Max)}, s.Level.Bounds()
	box.Min.Y, box.Max.Y = bounds.Min.Y, bounds.Max.Y
	detail := new(query.Detail)
	if r.Formula != "" {
		scope := query.DetailScope{View: box, Finest: box.Min.DistXZ(box.Max) / detailAcross, Work: detailWork}
		if found, err := a.Detail(s, r.Formula, r.asker(), scope); err == nil { // the heat reports an error
			detail = found
		}
	}
	var points, triangles, areas []byte
	d.low, d.high = 0, 0
	for i, v := range detail.Values {
		points = appendFloats(scene.appendPoints(points, detail.Points[i]), v)
		d.low, d.high = min(d.low, v), max(d.high, v)
	}
	for _, cell := range detail.Cells {
		for _, t := range cell.Triangles {
			for _, point := range t {
				triangles = binary.LittleEndian.AppendUint32(triangles, point)
			}
			areas = append(areas, uint8(s.Level.CellArea(cell.ID)))
		}
	}
	if bytes.Equal(points, d.sent[0]) && bytes.Equal(triangles, d.sent[1]) && bytes.Equal(areas, d.sent[2]) {
		return false
	}
	d.sent = [3][]byte{points, triangles, areas}
	for i, name := range detailSections {
		f.add(name, d.sent[i])
	}
	return true
}

// widen returns a description of the nodes' heat that covers the detail too.
func (d *detailStream) widen(info heatInfo) *heatInfo {
	low, high := decodeHeat(encodeHeat(d.low)), decodeHeat(encodeHeat(d.high))
	if low < 0 {
		info.Low = min(info.Low, low)
	}
	if high > 0 {
		info.High = max(info.High, high)
	}
	if info.Typical == 0 {
		info.Typical = math.Max(-low, high)
	}
	return &info
}
