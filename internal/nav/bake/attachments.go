package bake

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The attachments of a baked level. docs/level-file.md describes them.
const (
	inputAttachment = "bake.input"
	// TilesAttachment holds each tile's result, and a hash of what it was baked from.
	TilesAttachment = "bake.tiles"

	inputVersion = 1
	// tilesVersion goes up with any change to what a tile is baked to, so that no older result is reused.
	tilesVersion = 1
)

// Attach returns the level with what is needed to bake any of its tiles again.
func (r *Result) Attach(l *graph.Level) *graph.Level {
	return l.WithAttachment(inputAttachment, r.encodeInput()).WithAttachment(TilesAttachment, r.encodeTiles())
}

// IsBaked reports whether a level was baked from its geometry.
func IsBaked(l *graph.Level) bool { return len(l.Attachment(inputAttachment)) > 0 }

// Carry returns a level with the attachments of a baked one, which has the same ground and geometry.
func Carry(from, to *graph.Level) *graph.Level {
	for _, name := range []string{inputAttachment, TilesAttachment} {
		if data := from.Attachment(name); len(data) > 0 {
			to = to.WithAttachment(name, data)
		}
	}
	return to
}

// Forget returns a level that no longer counts as baked, for one whose geometry has been replaced.
func Forget(l *graph.Level) *graph.Level {
	return l.WithAttachment(inputAttachment, nil).WithAttachment(TilesAttachment, nil)
}

func (s *Settings) fields() []*float64 {
	b := &s.Bounds
	return []*float64{&s.Metre, &s.Spacing, &s.Radius, &s.Height, &s.Climb, &s.Slope, &s.Voxel, &s.MinIsland, &b.Min.X, &b.Min.Y, &b.Min.Z, &b.Max.X, &b.Max.Y, &b.Max.Z}
}

func header(version byte, s Settings) writer {
	w := writer{version}
	for _, v := range s.fields() {
		w.fixed(math.Float64bits(*v))
	}
	return w
}

const ceilingCode = 256

// code packs a triangle's area and whether it is a ceiling.
func (t *Triangle) code() int {
	if t.ceiling {
		return ceilingCode + int(t.Area)
	}
	return int(t.Area)
}

func (r *Result) encodeInput() []byte {
	w := header(inputVersion, r.grid.Settings)
	w.int(len(r.triangles))
	numbers := map[*solid]int{nil: 0}
	for _, t := range r.triangles {
		number, met := numbers[t.solid]
		if !met {
			number = len(numbers)
			numbers[t.solid] = number
		}
		w.int(t.code())
		if w.int(number); !met {
			w.int(int(t.solid.base))
		}
	}
	return w
}

// tilesHeader is the same for settings that give the same tiles.
func (g *grid) tilesHeader() writer {
	s := g.Settings
	s.MinIsland, s.Spacing = 0, float64(g.side)
	return header(tilesVersion, s)
}

func (r *Result) encodeTiles() []byte {
	w := r.grid.tilesHeader()
	var body writer
	for i := range r.tiles {
		t := &r.tiles[i]
		w.int(int(t.X))
		w.int(int(t.Z))
		w.fixed(t.input)
		body = body[:0]
		for part := range int32(numParts(t.polygons)) {
			if body = append(body, 0); r.isDropped(t, part) {
				body[part] = 1
			}
		}
		w.blob(body)
		body = body[:0]
		for _, p := range t.polygons {
			body.int(int(p.area))
			body.int(int(p.part))
			body.vertices(p.corners)
			body.vertices(p.detail)
		}
		w.blob(body)
	}
	return w
}

// A storedTile is a tile of an earlier bake. Its slices are parts of the attachment.
type storedTile struct {
	input    uint64
	dropped  []byte // by part: 1 or 0
	polygons []byte
}

// readTiles returns nil for an attachment that is damaged, or was made with other settings.
func (g *grid) readTiles(data []byte) map[Tile]storedTile {
	data, ok := bytes.CutPrefix(data, g.tilesHeader())
	r, tiles := reader{data: data, failed: !ok}, map[Tile]storedTile{}
	for len(r.data) > 0 && !r.failed {
		at := Tile{r.int(-maxVoxels, maxVoxels), r.int(-maxVoxels, maxVoxels)}
		tiles[at] = storedTile{r.fixed(), r.blob(), r.blob()}
	}
	if r.failed {
		return nil
	}
	return tiles
}

func (g *grid) decodePolygons(data []byte) (polygons []polygon, ok bool) {
	r, parts := reader{data: data}, int32(0)
	for len(r.data) > 0 && !r.failed {
		p := polygon{area: uint8(r.int(0, math.MaxUint8)), part: r.int(0, parts), corners: r.vertices(g.side), detail: r.vertices(g.side)}
		r.failed = r.failed || len(p.corners) < 3 || len(p.detail)%3 != 0
		polygons, parts = append(polygons, p), max(parts, p.part+1)
	}
	return polygons, !r.failed
}

type writer []byte

func (w *writer) int(v int)      { *w = binary.AppendVarint(*w, int64(v)) }
func (w *writer) fixed(v uint64) { *w = binary.LittleEndian.AppendUint64(*w, v) }

func (w *writer) blob(data []byte) {
	w.int(len(data))
	*w = append(*w, data...)
}

func (w *writer) vertices(list []vertex) {
	w.int(len(list))
	var last vertex
	for _, v := range list {
		w.int(int(v.x))
		w.int(int(v.y) - int(last.y))
		w.int(int(v.z))
		last = v
	}
}

// A reader gives zeros once it has failed.
type reader struct {
	data   []byte
	failed bool
}

func (r *reader) take(n int) []byte {
	if r.failed = r.failed || n > len(r.data); r.failed {
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

func (r *reader) int(low, high int32) int32 {
	v, n := binary.Varint(r.data)
	if r.failed = r.failed || n <= 0 || v < int64(low) || v > int64(high); r.failed {
		return 0
	}
	r.data = r.data[n:]
	return int32(v)
}

// count reads the length of a list, which cannot be more than the bytes that are left.
func (r *reader) count() int { return int(r.int(0, int32(min(len(r.data), math.MaxInt32)))) }

func (r *reader) blob() []byte { return r.take(r.count()) }

func (r *reader) fixed() uint64 {
	if data := r.take(8); data != nil {
		return binary.LittleEndian.Uint64(data)
	}
	return 0
}

func (r *reader) vertices(side int32) []vertex {
	count := r.count()
	if count == 0 {
		return nil
	}
	list, y := make([]vertex, count), int32(0)
	for i := range list {
		list[i].x = r.int(0, side*subvoxel)
		y += r.int(-maxMillimetres-y, maxMillimetres-y)
		list[i].y, list[i].z = y, r.int(0, side*subvoxel)
	}
	return list
}
