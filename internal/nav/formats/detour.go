package formats

import (
	"encoding/binary"
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	tileMagic      = 'D'<<24 | 'N'<<16 | 'A'<<8 | 'V'
	setHeaderSize  = 40
	tileHeaderSize = 100
	stockCorners   = 6 // DT_VERTS_PER_POLYGON

	setStock           = 1
	setRecast4j        = 0x8801
	setRecast4jCorners = 0x8802 // the header also gives the corners a polygon may have

	tileStock       = 7
	tileRecast4j    = 0x8807 // no links, and unpadded detail meshes
	tileNoFirstLink = 0x8808
	tileWideTree    = 0x8809
)

// A setLayout says how the tiles of an MSET file are framed and read. Nothing in the file
// names most of this, so it is worked out from where the first tile lies.
type setLayout struct {
	order      binary.ByteOrder
	headerSize int
	refSize    int
	recordSize int  // of the header before each tile: its ref, its size and any padding
	unsized    bool // a tile ends where its sections do, whatever its record says
	// parse reads a tile's header, and returns the tile and how much of data it takes.
	parse func(data []byte) (*tile, int, error)
}

// tileSet reads an MSET file, as RecastDemo, recast4j and Unreal's export plug-ins write it.
func (r *reader) tileSet(data []byte, order binary.ByteOrder) error {
	if len(data) < setHeaderSize {
		return damaged("it is cut short within its header")
	}
	count := int(int32(order.Uint32(data[8:])))
	if count == 0 {
		return nil
	}
	if len(data) < setHeaderSize+tileHeaderSize {
		return damaged("it is cut short before the end of its first tile")
	}
	layout, err := r.findLayout(data, order)
	if err != nil {
		return err
	}
	if count < 0 || count > len(data)/layout.recordSize {
		return damaged("its %d bytes cannot hold the %d tiles that it declares, so it may be cut short", len(data), count)
	}
	tiles, err := layout.split(data, count)
	if err != nil {
		return err
	}
	if len(tiles) < count {
		r.warn("it declares %d tiles but ends after %d", count, len(tiles))
	}
	placeOffsetTiles(tiles)
	return r.addTiles(tiles)
}

func (r *reader) findLayout(data []byte, order binary.ByteOrder) (setLayout, error) {
	layout := setLayout{order: order, headerSize: setHeaderSize, refSize: 8, recordSize: 16}
	corners := stockCorners
	tileAt := func(at int) bool { return len(data) >= at+4 && order.Uint32(data[at:]) == tileMagic }
	switch version := order.Uint32(data[4:]); {
	case version == setRecast4jCorners:
		corners = int(order.Uint32(data[setHeaderSize:]))
		if corners < 3 || corners > 255 {
			return layout, damaged("its header allows %d corners a polygon", corners)
		}
		layout.headerSize += 4
		fallthrough
	case version == setRecast4j:
		layout.recordSize, layout.unsized = 12, true
	case version != setStock:
		return layout, fmt.Errorf("%w: a Detour tile set of version %#x; save it as RecastDemo does (version 1), or as OBJ", ErrUnsupported, version)
	case tileAt(setHeaderSize + 8):
		layout.refSize, layout.recordSize = 4, 8
	case tileAt(setHeaderSize + 12): // 64-bit refs from a compiler that does not pad
		layout.recordSize = 12
	case !tileAt(setHeaderSize + 16):
		return r.findUnreal5Layout(data, layout)
	}
	layout.parse = func(data []byte) (*tile, int, error) { return r.parseTile(data, order, corners, layout.unsized) }
	return layout, nil
}

// split finds the tiles. Like Detour's own loader, it stops at a record that is empty.
func (l setLayout) split(data []byte, count int) ([]*tile, error) {
	var tiles []*tile
	rest := data[l.headerSize:]
	for number := 1; number <= count; number++ {
		if len(rest) < l.recordSize {
			return nil, damaged("it is cut short before tile %d of %d", number, count)
		}
		size := int64(l.order.Uint32(rest[l.refSize:]))
		if size == 0 {
			break
		}
		if number > MaxPolygons {
			return nil, tooMany("tiles", MaxPolygons)
		}
		rest = rest[l.recordSize:]
		if l.unsized {
			size = int64(len(rest))
		}
		if size > int64(len(rest)) {
			return nil, damaged("it is cut short in tile %d of %d, which has %d of its %d bytes", number, count, len(rest), size)
		}
		t, used, err := l.parse(rest[:size])
		if err != nil {
			return nil, fmt.Errorf("tile %d of %d: %w", number, count, err)
		}
		tiles, rest = append(tiles, t), rest[used:]
	}
	return tiles, nil
}

func (r *reader) addTiles(tiles []*tile) error {
	r.numbered = true
	disabled, segments := 0, 0
	for i, t := range tiles {
		if err := r.addTile(t); err != nil {
			return fmt.Errorf("tile %d of %d: %w", i+1, len(tiles), err)
		}
		if low, high := t.bounds.Min, t.bounds.Max; checkPoints(low, high) == nil && low.X < high.X && low.Z < high.Z {
			r.tileCorners = append(r.tileCorners, low, high)
		}
		disabled += t.disabled
		segments += t.segmentLinks
	}
	if disabled > 0 && len(r.mesh.Polygons) == 0 {
		return fmt.Errorf("%w: all %d polygons have flags 0, which no Detour filter passes; set their flags when baking", ErrNoNavmesh, disabled)
	}
	if disabled > 0 {
		r.warn("left out %d polygons whose flags are 0, as Detour does", disabled)
	}
	if segments > 0 {
		return r.unreadable(fmt.Errorf("%w: it has %d segment links; put point links in their place", ErrUnsupported, segments))
	}
	return nil
}

// singleTile reads the output of dtCreateNavMeshData, saved with no header before it.
func (r *reader) singleTile(data []byte, order binary.ByteOrder) error {
	t, _, err := r.parseTile(data, order, stockCorners, false)
	if err != nil {
		return err
	}
	return r.addTiles([]*tile{t})
}

// parseTile reads the header of a tile with 32-bit floats: stock, recast4j's or Unreal 4's.
// Unless unsized is set, data is exactly the tile, and its size tells the layouts apart.
func (r *reader) parseTile(data []byte, order binary.ByteOrder, corners int, unsized bool) (*tile, int, error) {
	if len(data) < tileHeaderSize || order.Uint32(data) != tileMagic {
		return nil, 0, damaged("the tile's header is missing or cut short")
	}
	t := &tile{data: data, order: order, headerSize: tileHeaderSize, align: 1, realSize: 4, maxCorners: corners, firstLink: 4}
	t.count = tileSections{t.i32(28), t.i32(24), t.i32(32), t.i32(36), t.i32(40), t.i32(44), t.i32(48), t.i32(52)}
	t.size = tileSections{12, 8 + 4*corners, 16, 12, 12, 4, 16, 36}
	linkSizes := []int{16, 12}
	version := t.i32(4)
	switch version {
	case tileStock:
	case tileWideTree:
		t.size[secTree] = 28
		fallthrough
	case tileNoFirstLink:
		t.firstLink = 0
		t.size[secPolygons] -= 4
		fallthrough
	case tileRecast4j:
		t.size[secDetailMeshes], linkSizes = 10, []int{0}
	default:
		return nil, 0, fmt.Errorf("%w: Detour tile version %#x, where version 7 is read; bake it with a current Recast, or export it as OBJ", ErrUnsupported, version)
	}
	for _, t.size[secLinks] = range linkSizes {
		if end, ok := t.layOut(); ok && (unsized || end == len(data)) {
			r.setAgent(t.real(60), t.real(64), t.real(68))
			t.bounds, t.linkHeight = graph.Box{Min: t.point(72), Max: t.point(84)}, r.mesh.Climb
			if perUnit := t.real(96); t.count[secTree] > 0 && perUnit > 0 {
				t.linkHeight += 2 / perUnit // the tree's search rounds outward, by up to two voxels
			}
			return t, end, nil
		}
	}
	if version == tileStock && !unsized && r.parseUnreal4Tile(t) {
		return t, len(data), nil
	}
	return nil, 0, fmt.Errorf("%w: the tile's counts do not add up to its size; it is cut short, or comes from a Detour with altered structs, so export it again or as OBJ", ErrDamaged)
}
