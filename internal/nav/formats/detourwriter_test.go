package formats

import (
	"bytes"
	"encoding/binary"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A dialect describes one way of writing tiles. The writer follows the formats' descriptions
// field by field, and shares no code with the reader.
type dialect struct {
	name        string
	bigEndian   bool
	setVersion  int
	tileVersion int
	corners     int
	ref32       bool
	unreal4     int // 1 or 2: the order of the header's fields
	unreal5     int // the number of BV quantisation factors
	wideUserID  bool
	offsets     bool
	narrow      bool // vertices are 32-bit in a tile of 64-bit numbers
}

var dialects = []dialect{
	{name: "stock 32-bit", setVersion: 1, tileVersion: 7, corners: 6, ref32: true},
	{name: "stock 64-bit", setVersion: 1, tileVersion: 7, corners: 6},
	{name: "stock big-endian", setVersion: 1, tileVersion: 7, corners: 6, bigEndian: true},
	{name: "recast4j 1", setVersion: 0x8801, tileVersion: 0x8807, corners: 6, bigEndian: true},
	{name: "recast4j 2", setVersion: 0x8802, tileVersion: 0x8808, corners: 4},
	{name: "recast4j 3", setVersion: 0x8802, tileVersion: 0x8809, corners: 9, bigEndian: true},
	{name: "Unreal 4, floats first", setVersion: 1, tileVersion: 7, corners: 6, unreal4: 1},
	{name: "Unreal 4, clusters first", setVersion: 1, tileVersion: 7, corners: 6, unreal4: 2},
	{name: "Unreal 5", setVersion: 1, tileVersion: 7, corners: 6, unreal5: 1},
	{name: "Unreal 5.2", setVersion: 1, tileVersion: 7, corners: 6, unreal5: 3},
	{name: "later Unreal 5", setVersion: 1, tileVersion: 7, corners: 6, unreal5: 3, wideUserID: true, offsets: true},
	{name: "Unreal 5.8", setVersion: 1, tileVersion: 7, corners: 6, unreal5: 3, wideUserID: true, offsets: true, narrow: true},
}

type packer struct {
	bytes.Buffer
	dialect
}

func pack[T any](p *packer, values ...T) {
	var order binary.ByteOrder = binary.LittleEndian
	if p.bigEndian {
		order = binary.BigEndian
	}
	if err := binary.Write(p, order, values); err != nil {
		panic(err)
	}
}

func (p *packer) reals(values ...float64) {
	for _, v := range values {
		if p.unreal5 > 0 {
			pack(p, v)
		} else {
			pack(p, float32(v))
		}
	}
}

func (p *packer) junk(count int) { p.Write(bytes.Repeat([]byte{0xcd}, count)) }

func (p *packer) endSection() {
	if p.unreal5 > 0 {
		p.junk(-p.Len() & 7)
	}
}

// sampleTile writes the tile [x, x+8] x [0, 4] at height 1. It has a square of area 5 with a
// bump in the middle, a disabled square, and two off-mesh connections, one of them two-way.
func (d dialect) sampleTile(x float64) []byte {
	p := &packer{dialect: d}
	const polygons, vertices, links, meshes, extra, triangles, nodes, offMesh, ground = 4, 6, 3, 2, 1, 5, 2, 2, 2
	bounds := []float64{x, 1, 0, x + 8, 2, 4}
	if d.unreal5 > 0 {
		pack[uint16](p, 7, 0, polygons, vertices)
		pack[int32](p, int32(x/8), 0)
		pack[uint16](p, links, meshes, extra, triangles, nodes, offMesh, ground, 0, polygons, vertices, 1, 0xcdcd)
		p.reals(bounds...)
	} else {
		pack[int32](p, 0x444E4156, int32(d.tileVersion), int32(x/8), 0, 0, 0, polygons, vertices, links, meshes, extra, triangles, nodes, offMesh)
		pack(p, [][]int32{{ground}, {0, ground, polygons, vertices}, {ground, 0, polygons, vertices, 1}}[d.unreal4]...)
		p.reals(2, 0.5, 0.75)
		p.reals(append(bounds, 8)...)
		if d.unreal4 == 1 {
			pack[int32](p, 1)
		}
	}
	vertex := func(dx, y, z float64) {
		if d.narrow {
			pack(p, float32(dx), float32(y-1), float32(z))
		} else if d.offsets {
			p.reals(dx, y-1, z)
		} else {
			p.reals(x+dx, y, z)
		}
	}
	for _, at := range [vertices][2]float64{{0, 0}, {0, 4}, {4, 4}, {4, 0}, {8, 4}, {8, 0}} {
		vertex(at[0], 1, at[1])
	}
	polygon := func(flags uint16, areaAndType uint8, corners ...uint16) {
		if d.tileVersion < 0x8808 {
			p.junk(4)
		}
		pack(p, corners...)
		pack(p, make([]uint16, 2*d.corners-len(corners))...)
		pack(p, flags)
		pack(p, uint8(len(corners)), areaAndType)
	}
	polygon(1, 5, 0, 1, 2, 3)
	polygon(0, 9, 3, 2, 4, 5)
	polygon(1, 1<<6, 0, 1)
	polygon(1, 1<<6, 0, 1)
	if d.ref32 {
		p.junk(12 * links)
	} else if d.tileVersion == 7 {
		p.junk(16 * links)
	}
	for _, mesh := range [meshes][4]uint16{{0, 1, 1, 4}, {1, 0, 0, 1}} {
		if d.unreal5 > 0 {
			pack(p, mesh[0], mesh[1])
		} else {
			pack(p, uint32(mesh[0]), uint32(mesh[1]))
		}
		pack(p, uint8(mesh[2]), uint8(mesh[3]))
		if d.tileVersion == 7 && d.unreal5 == 0 {
			p.junk(2)
		}
	}
	p.endSection()
	vertex(2, 1.5, 2)
	p.endSection()
	pack[uint8](p, 0, 1, 2, 0, 0, 1, 4, 0, 1, 2, 4, 0, 2, 3, 4, 0, 3, 0, 4, 0)
	p.endSection()
	p.junk(16 * nodes)
	if d.tileVersion == 0x8809 {
		p.junk(12 * nodes)
	}
	for i := range offMesh {
		p.offMesh(x, uint16(ground+i), uint8(i))
	}
	if d.unreal4 > 0 {
		p.junk(20 + 2*ground)
	} else if d.unreal5 > 0 {
		p.junk(32 + 2*ground)
		p.endSection()
	}
	return p.Bytes()
}

func (p *packer) offMesh(x float64, polygon uint16, twoWay uint8) {
	p.reals(x+1, 1, 1, x+3, 1, 3, 0.5)
	if p.unreal4 == 0 && p.unreal5 == 0 {
		pack(p, polygon)
		pack(p, twoWay, 0xff)
		p.junk(4)
		return
	}
	p.reals(1)
	p.junk(4)
	if p.wideUserID {
		p.junk(4)
	}
	pack(p, polygon)
	pack(p, 0xff, twoWay<<7|0x40)
	p.endSection()
}

// sampleSet writes a tile set of the sample tile at 0 and at 80.
func (d dialect) sampleSet() []byte {
	p := &packer{dialect: d}
	pack[int32](p, 0x4D534554, int32(d.setVersion), 2)
	if d.unreal5 > 0 {
		p.junk(4)
		p.reals(2, 0.5, 0.75)
		p.reals(make([]float64, d.unreal5)...)
	}
	p.reals(0, 0, 0, 8, 8)
	pack[int32](p, 16, 1024)
	if d.setVersion == 0x8802 {
		pack(p, int32(d.corners))
	}
	for _, x := range []float64{0, 80} {
		tile := d.sampleTile(x)
		if d.ref32 {
			pack[uint32](p, 7)
		} else {
			pack[uint64](p, 7)
		}
		pack(p, int32(len(tile)))
		if !d.ref32 && d.setVersion == 1 {
			p.junk(4)
		}
		p.Write(tile)
	}
	return p.Bytes()
}

func sampleMMTile(x float64, settingsSize int) []byte {
	tile := dialects[1].sampleTile(x)
	p := &packer{}
	pack[uint32](p, 0x4D4D4150, 7, 15, uint32(len(tile)), 1)
	p.junk(settingsSize)
	p.Write(tile)
	return p.Bytes()
}

func vec(x, y, z float64) graph.Vec { return graph.Vec{X: x, Y: y, Z: z} }

// sampleMesh is what the two sample tiles hold.
func sampleMesh(metre float64) *graph.Mesh {
	m := &graph.Mesh{Areas: []string{"5"}, Metre: metre, AgentHeight: 2, AgentRadius: 0.5, Climb: 0.75}
	for _, x := range []float64{0, 80} {
		polygon := graph.Polygon{Corners: []graph.Vec{vec(x, 1, 0), vec(x, 1, 4), vec(x+4, 1, 4), vec(x+4, 1, 0)}}
		for i, corner := range polygon.Corners {
			polygon.Detail = append(polygon.Detail, [3]graph.Vec{corner, polygon.Corners[(i+1)%4], vec(x+2, 1.5, 2)})
		}
		m.Polygons = append(m.Polygons, polygon)
		for _, twoWay := range []bool{false, true} {
			m.Links = append(m.Links, graph.Link{From: vec(x+1, 1, 1), To: vec(x+3, 1, 3), Kind: graph.Custom, TwoWay: twoWay})
			m.LinkReach = append(m.LinkReach, graph.LinkReach{Radius: 0.5, Height: 1})
		}
	}
	return m
}
