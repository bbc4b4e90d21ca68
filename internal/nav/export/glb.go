package export

import (
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// glTF's numbers for types of component and of primitive.
const (
	gltfUint32    = 5125
	gltfFloat32   = 5126
	gltfLines     = 1
	gltfTriangles = 4
)

type object = map[string]any

// A record is little-endian binary data being written.
type record []byte

func (r *record) u16(values ...int) {
	for _, v := range values {
		*r = binary.LittleEndian.AppendUint16(*r, uint16(v))
	}
}

func (r *record) u32(values ...int) {
	for _, v := range values {
		*r = binary.LittleEndian.AppendUint32(*r, uint32(v))
	}
}

func (r *record) f32(values ...float64) {
	for _, v := range values {
		*r = binary.LittleEndian.AppendUint32(*r, math.Float32bits(float32(v)))
	}
}

func (r *record) point(p graph.Vec) { r.f32(p.X, p.Y, p.Z) }

// A gltfBuffer is the binary chunk, with a view and an accessor for each array in it.
type gltfBuffer struct {
	data             record
	views, accessors []object
}

// add returns the number of an accessor for the data from start on.
func (b *gltfBuffer) add(start int, accessor object) int {
	accessor["bufferView"] = len(b.views)
	b.views = append(b.views, object{"buffer": 0, "byteOffset": start, "byteLength": len(b.data) - start})
	b.accessors = append(b.accessors, accessor)
	return len(b.accessors) - 1
}

func (b *gltfBuffer) positions(points [][3]float64, origin [3]float64) int {
	start := len(b.data)
	var low, high [3]float64
	for i, p := range points {
		for k := range p {
			v := float64(float32(p[k] - origin[k]))
			if b.data.f32(v); i == 0 {
				low[k], high[k] = v, v
			}
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
	}
	return b.add(start, object{"componentType": gltfFloat32, "type": "VEC3", "count": len(points), "min": low, "max": high})
}

// glb writes a primitive for each area, and the links as lines whose node's extras describe them.
func (m *mesh) glb(up graph.Axis) ([]byte, Summary, error) {
	o := m.model(up, true)
	// Far from the origin, float32 would open cracks, so the node carries the distance.
	var origin [3]float64
	for k, v := range up.Out(m.turn(m.level.Bounds().Centre())) {
		step := m.metres(4096)
		origin[k] = math.Trunc(v/step)*step + 0
	}
	var buffer gltfBuffer
	var materials, primitives []object
	positions := buffer.positions(o.vertices, origin)
	for area, faces := range o.faces {
		if len(faces) == 0 {
			continue
		}
		start := len(buffer.data)
		for _, f := range faces {
			buffer.data.u32(int(f[0]), int(f[1]), int(f[2]))
		}
		indices := buffer.add(start, object{"componentType": gltfUint32, "type": "SCALAR", "count": 3 * len(faces)})
		primitives = append(primitives, object{"attributes": object{"POSITION": positions}, "indices": indices, "material": len(materials), "mode": gltfTriangles})
		materials = append(materials, object{"name": m.level.Areas()[area]})
	}
	meshes, shown := []object{{"name": "navmesh", "primitives": primitives}}, []int{0}
	nodes := []object{{"name": "navmesh", "mesh": 0, "translation": origin}}
	if len(m.links) > 0 {
		var ends [][3]float64
		var described []object
		for _, k := range m.links {
			ends = append(ends, up.Out(k.From), up.Out(k.To))
			described = append(described, object{"kind": k.Kind.String(), "two_way": k.TwoWay, "cost": k.Cost})
		}
		lines := object{"attributes": object{"POSITION": buffer.positions(ends, origin)}, "mode": gltfLines}
		meshes, shown = append(meshes, object{"name": "links", "primitives": []object{lines}}), append(shown, 1)
		nodes = append(nodes, object{"name": "links", "mesh": 1, "translation": origin, "extras": object{"links": described}})
	}
	text, err := json.Marshal(object{
		"asset": object{"version": "2.0", "generator": "Kehai"}, "scene": 0, "scenes": []object{{"nodes": shown}},
		"nodes": nodes, "meshes": meshes, "materials": materials,
		"accessors": buffer.accessors, "bufferViews": buffer.views, "buffers": []object{{"byteLength": len(buffer.data)}},
	})
	for len(text)%4 != 0 {
		text = append(text, ' ')
	}
	file := record("glTF")
	file.u32(2, 12+8+len(text)+8+len(buffer.data), len(text))
	file = append(append(file, "JSON"...), text...)
	file.u32(len(buffer.data))
	file = append(append(file, "BIN\x00"...), buffer.data...)
	return file, Summary{Format: GLB, Polygons: o.count, Links: len(m.links)}, err
}
