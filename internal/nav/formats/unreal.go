package formats

import (
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Unreal's export plug-ins dump the engine's altered Detour structs under the stock magic and
// version, so each layout is recognised by whether its numbers make sense.
const (
	unreal4TileHeaderSize = 116
	unreal5TileHeaderSize = 88
	unrealTwoWay          = 0x80
	// The other flag snaps a link to the cheapest area. Later engines add one that reverses it.
	unrealKnownFlags = unrealTwoWay | 0x40
)

// unreal5HeaderSizes are the file header with one BV quantisation factor, and with three.
var unreal5HeaderSizes = []int{96, 112}

// parseUnreal4Tile reads t, whose first counts are known, as either of Unreal 4's layouts.
func (r *reader) parseUnreal4Tile(t *tile) bool {
	if len(t.data) < unreal4TileHeaderSize {
		return false
	}
	// The word at 72 is either the cluster count or the agent's height. As an integer, any
	// real height is far larger than any count.
	floats, clusters := 76, t.i32(72)
	t.offMeshBase, t.segmentLinks = t.i32(56), t.i32(60)
	if clusters >= 1<<20 {
		floats, clusters = 72, t.i32(112)
		t.segmentLinks, t.offMeshBase = t.i32(56), t.i32(60)
	}
	t.unreal, t.headerSize = true, unreal4TileHeaderSize
	t.size[secLinks], t.size[secOffMesh] = 16, 40
	if !t.fitsUnreal(clusters, 20) {
		return false
	}
	r.setAgent(t.real(floats), t.real(floats+4), t.real(floats+8))
	t.bounds = graph.Box{Min: t.point(floats + 12), Max: t.point(floats + 24)}
	r.mesh.Metre = unitsPerMetre["cm"]
	return true
}

// fitsUnreal lays the tile out, and checks that the bytes after the sections we read are no
// more than its segment links, its clusters and a cluster number for each polygon could take.
func (t *tile) fitsUnreal(clusters, clusterSize int) bool {
	const segmentSize, padding = 128, 24
	end, ok := t.layOut()
	polygons := t.count[secPolygons]
	if !ok || min(t.offMeshBase, t.segmentLinks, clusters) < 0 || t.offMeshBase > polygons-t.count[secOffMesh] {
		return false
	}
	most := int64(t.segmentLinks)*segmentSize + int64(clusters)*int64(clusterSize) + 2*int64(polygons) + padding
	return int64(len(t.data)-end) <= most
}

func (r *reader) findUnreal5Layout(data []byte, layout setLayout) (setLayout, error) {
	for _, layout.headerSize = range unreal5HeaderSizes {
		first := layout.headerSize + layout.recordSize
		if len(data) < first+2 || layout.order.Uint16(data[first:]) != tileStock {
			continue
		}
		// In the longer header, this is where a small tile ref could pass for a version.
		if size := layout.order.Uint32(data[first-8:]); size < unreal5TileHeaderSize || size%4 != 0 || size > 1<<24 {
			continue
		}
		header := tile{data: data, order: layout.order, realSize: 8}
		r.setAgent(header.real(16), header.real(24), header.real(32))
		r.mesh.Metre = unitsPerMetre["cm"]
		layout.parse = func(data []byte) (*tile, int, error) {
			return parseUnreal5Tile(&tile{data: data, order: layout.order})
		}
		return layout, nil
	}
	return layout, fmt.Errorf("%w: a Detour tile set with no tile where any known layout has its first; "+
		"it is cut short, or comes from an engine with altered structs, so export it again or as OBJ", ErrDamaged)
}

func parseUnreal5Tile(t *tile) (*tile, int, error) {
	if len(t.data) < unreal5TileHeaderSize || t.u16(0) != tileStock {
		return nil, 0, damaged("the tile's header is missing or cut short")
	}
	t.unreal, t.headerSize, t.align, t.realSize = true, unreal5TileHeaderSize, 8, 8
	t.maxCorners, t.firstLink = stockCorners, 4
	t.count = tileSections{t.u16(6), t.u16(4), t.u16(16), t.u16(18), t.u16(20), t.u16(22), t.u16(24), t.u16(26)}
	t.offMeshBase, t.segmentLinks = t.u16(28), t.u16(30)
	t.bounds = graph.Box{Min: t.point(40), Max: t.point(64)}
	// An off-mesh connection is longer in the engines that give it a 64-bit user id, and from 5.8 a
	// vertex is three 32-bit offsets. Clusters can make up a difference in size, so contents decide too.
	for _, size := range []struct{ vertex, offMesh int }{{24, 72}, {24, 80}, {12, 80}} {
		t.size = tileSections{size.vertex, 32, 16, 6, size.vertex, 4, 16, size.offMesh}
		if t.fitsUnreal(t.u16(36), 32) && t.offMeshInOrder() && t.polygonsAreValid() {
			if size.vertex == 12 {
				t.offset = t.bounds.Min
			}
			return t, len(t.data), nil
		}
	}
	return nil, 0, fmt.Errorf("%w: the tile's counts do not fit any known Unreal 5 layout; export it again, or as OBJ", ErrDamaged)
}

// polygonsAreValid reports whether each polygon before those of links has corners that the tile has.
func (t *tile) polygonsAreValid() bool {
	for index := range t.offMeshBase {
		if _, err := t.corners(index, t.polygon(index)); err != nil {
			return false
		}
	}
	return true
}

// offMeshInOrder reports whether each connection names the polygon that was made for it.
func (t *tile) offMeshInOrder() bool {
	for index := range t.count[secOffMesh] {
		if polygon, _ := t.unrealOffMesh(index); polygon != t.offMeshBase+index {
			return false
		}
	}
	return true
}

// unrealOffMesh reads the fields after a connection's ends, radius, height and user id.
func (t *tile) unrealOffMesh(index int) (polygon int, flags byte) {
	at := t.entry(secOffMesh, index) + 8*t.realSize + 4
	if t.size[secOffMesh] == 80 {
		at += 4
	}
	return t.u16(at), t.data[at+3]
}

// placeOffsetTiles handles the engines that store vertices as 64-bit offsets from their tile's low
// corner. A tile at the origin looks the same either way, so all the tiles vote.
func placeOffsetTiles(tiles []*tile) {
	votes := 0
	for _, t := range tiles {
		if t.size[secVertices] != 24 {
			return
		}
		for index := range t.count[secVertices] {
			p := t.vertex(secVertices, index)
			if t.holds(p) {
				votes--
			}
			if t.holds(p.Add(t.bounds.Min)) {
				votes++
			}
		}
	}
	if votes > 0 {
		for _, t := range tiles {
			t.offset = t.bounds.Min
		}
	}
}
