package formats

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A tile is one Detour tile in any of its layouts. A header parser fills in the counts and
// sizes; from there on all layouts are read alike.
type tile struct {
	data  []byte
	order binary.ByteOrder

	count tileSections // how many entries each section has
	size  tileSections // the bytes in one entry
	start tileSections // where each section begins; set by layOut

	headerSize   int
	align        int // each section is padded to a multiple of this
	realSize     int // 4 or 8: the bytes in a coordinate, though a vertex's may have fewer
	maxCorners   int // the length of a polygon's vertex list
	firstLink    int // 4 or 0: the bytes before that list
	offMeshBase  int // the first polygon that stands for an off-mesh connection
	segmentLinks int // Unreal's edge-to-edge links, which are not read
	disabled     int // polygons of ground that were left out; set by addTile
	unreal       bool

	bounds graph.Box
	offset graph.Vec // added to every vertex
	// linkHeight is how far above or below a polygon Detour lets a link end. Unreal's links have their own.
	linkHeight float64
}

// tileSections has a number for each section, in the order in which they are stored.
type tileSections [numSections]int

const (
	secVertices = iota
	secPolygons
	secLinks
	secDetailMeshes
	secDetailVertices
	secDetailTriangles
	secTree
	secOffMesh
	numSections
)

// layOut places the sections and returns where the last one ends. It is false if they do not
// fit the data; if they do, every entry can be read without further checks.
func (t *tile) layOut() (end int, ok bool) {
	at := int64(t.headerSize)
	for section, count := range t.count {
		t.start[section] = int(at)
		align := int64(t.align)
		at += (int64(count)*int64(t.size[section]) + align - 1) / align * align
		if count < 0 || at > int64(len(t.data)) {
			return 0, false
		}
	}
	return int(at), true
}

func (t *tile) entry(section, index int) int { return t.start[section] + index*t.size[section] }
func (t *tile) u16(at int) int               { return int(t.order.Uint16(t.data[at:])) }
func (t *tile) i32(at int) int               { return int(int32(t.order.Uint32(t.data[at:]))) }

func (t *tile) real(at int) float64 {
	if t.realSize == 8 {
		return math.Float64frombits(t.order.Uint64(t.data[at:]))
	}
	return float64(math.Float32frombits(t.order.Uint32(t.data[at:])))
}

func (t *tile) point(at int) graph.Vec {
	return graph.Vec{X: t.real(at), Y: t.real(at + t.realSize), Z: t.real(at + 2*t.realSize)}
}

// vertex reads an entry of the vertices or of the detail vertices.
func (t *tile) vertex(section, index int) graph.Vec {
	vertices := tile{data: t.data, order: t.order, realSize: t.size[section] / 3}
	return vertices.point(t.entry(section, index)).Add(t.offset)
}

// A tilePolygon is the part of Detour's polygon record that matters here.
type tilePolygon struct {
	vertexList int // where its vertex numbers are
	corners    int
	area       int
	ground     bool // as opposed to an off-mesh connection
	enabled    bool // flags of 0 pass no filter
}

func (t *tile) polygon(index int) tilePolygon {
	list := t.entry(secPolygons, index) + t.firstLink
	tail := list + 4*t.maxCorners
	return tilePolygon{
		vertexList: list,
		enabled:    t.u16(tail) != 0,
		corners:    int(t.data[tail+2]),
		area:       int(t.data[tail+3] & 0x3f),
		ground:     t.data[tail+3]>>6 == 0,
	}
}

// addTile adds a tile's ground and links, and counts its disabled polygons.
func (r *reader) addTile(t *tile) error {
	for index := range t.count[secPolygons] {
		switch polygon := t.polygon(index); {
		case polygon.ground && !polygon.enabled:
			t.disabled++
		case polygon.ground:
			corners, err := t.corners(index, polygon)
			if err != nil {
				return err
			}
			detail, err := t.detail(index, corners)
			if err := cmp.Or(err, r.addPolygon(corners, detail, strconv.Itoa(polygon.area))); err != nil {
				return err
			}
		}
	}
	return r.addOffMesh(t)
}

func (t *tile) corners(index int, polygon tilePolygon) ([]graph.Vec, error) {
	if polygon.corners < 3 || polygon.corners > t.maxCorners {
		return nil, damaged("polygon %d has %d corners", index, polygon.corners)
	}
	corners := make([]graph.Vec, polygon.corners)
	for i := range corners {
		vertex := t.u16(polygon.vertexList + 2*i)
		if vertex >= t.count[secVertices] {
			return nil, damaged("polygon %d uses vertex %d of %d", index, vertex, t.count[secVertices])
		}
		corners[i] = t.vertex(secVertices, vertex)
	}
	return corners, nil
}

// detail returns the triangles of a polygon's true ground, or nil if the tile has none.
func (t *tile) detail(index int, corners []graph.Vec) ([][3]graph.Vec, error) {
	if index >= t.count[secDetailMeshes] {
		return nil, nil
	}
	var firstVertex, firstTriangle, count int
	if at := t.entry(secDetailMeshes, index); t.realSize == 8 {
		firstVertex, firstTriangle, count = t.u16(at), t.u16(at+2), int(t.data[at+5])
	} else {
		firstVertex, firstTriangle, count = t.i32(at), t.i32(at+4), int(t.data[at+9])
	}
	if firstVertex < 0 || firstTriangle < 0 || firstTriangle > t.count[secDetailTriangles]-count {
		return nil, damaged("the detail mesh of polygon %d lies outside the tile", index)
	}
	triangles := make([][3]graph.Vec, count)
	for i := range triangles {
		at := t.entry(secDetailTriangles, firstTriangle+i)
		for k, number := range t.data[at : at+3] {
			extra := int(number) - len(corners)
			switch {
			case extra < 0:
				triangles[i][k] = corners[number]
			case firstVertex < t.count[secDetailVertices]-extra:
				triangles[i][k] = t.vertex(secDetailVertices, firstVertex+extra)
			default:
				return nil, damaged("the detail mesh of polygon %d uses a vertex that the tile lacks", index)
			}
		}
	}
	return triangles, nil
}

func (r *reader) addOffMesh(t *tile) error {
	for index := range t.count[secOffMesh] {
		at := t.entry(secOffMesh, index)
		link := graph.Link{From: t.point(at), To: t.point(at + 3*t.realSize)}
		reach := graph.LinkReach{Radius: t.real(at + 6*t.realSize), Height: t.linkHeight}
		var polygon int
		var flags byte
		if t.unreal {
			polygon, flags = t.unrealOffMesh(index)
			link.TwoWay, reach.Height = flags&unrealTwoWay != 0, t.real(at+7*t.realSize)
		} else {
			polygon, link.TwoWay = t.u16(at+28), t.data[at+30]&1 != 0
		}
		if polygon >= t.count[secPolygons] {
			return damaged("off-mesh connection %d belongs to polygon %d of %d", index, polygon, t.count[secPolygons])
		}
		if !t.polygon(polygon).enabled {
			continue
		}
		if t.offset != (graph.Vec{}) && !t.holds(link.From) {
			link.From, link.To = link.From.Add(t.offset), link.To.Add(t.offset)
		}
		var err error
		if unknown := flags &^ unrealKnownFlags; unknown != 0 && !link.TwoWay {
			err = r.unreadable(fmt.Errorf("%w: the one-way link at %.6g has the unknown flag %#x, so it may be reversed; "+
				"make it two-way, or swap its ends and make it left to right", ErrUnsupported, graph.UpY.Out(link.From), unknown))
		} else {
			err = r.addLink(link, reach)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// holds reports whether p lies in the tile, in plan, give or take a little.
func (t *tile) holds(p graph.Vec) bool {
	low, high := t.bounds.Min, t.bounds.Max
	margin := (high.X - low.X) / 20
	return p.X >= low.X-margin && p.X <= high.X+margin && p.Z >= low.Z-margin && p.Z <= high.Z+margin
}
