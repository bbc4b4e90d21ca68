package formats

import (
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// sampleGLTF has a unit square in a child node that doubles x, under a parent that turns a
// quarter about y and moves by (10, 1, 0). The second scene is not the default.
const sampleGLTF = `{"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}, {"nodes": [2]}],
"nodes": [{"children": [1], "translation": [10, 1, 0], "rotation": [0, 1, 0, 1]}, {"mesh": 0, "scale": [2, 1, 1]}, {"mesh": 0}],
"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}], "materials": [{"name": "mud"}],
"accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
  {"bufferView": 1, "byteOffset": 2, "componentType": 5123, "count": 6, "type": "SCALAR"}],
"bufferViews": [{"buffer": 0, "byteLength": 64, "byteStride": 16}, {"buffer": 0, "byteOffset": 64, "byteLength": 16}],
"buffers": [{"uri": "URI"}]}`

func sampleBuffer() []byte {
	p := &packer{}
	pack[float32](p, 0, 0, 0, 9, 0, 0, 1, 9, 1, 0, 1, 9, 1, 0, 0, 9)
	pack[uint16](p, 9, 0, 1, 2, 0, 2, 3, 9)
	return p.Bytes()
}

// embeddedGLTF returns the sample with its buffer inside, after replacing pairs of strings.
func embeddedGLTF(edits ...string) string {
	uri := "data:application/octet-stream;base64," + base64.StdEncoding.EncodeToString(sampleBuffer())
	return strings.NewReplacer(append(edits, "URI", uri)...).Replace(sampleGLTF)
}

func sampleGLB() []byte {
	document, buffer := strings.Replace(sampleGLTF, `"uri": "URI"`, "", 1), sampleBuffer()
	p := &packer{}
	pack[uint32](p, 0x46546C67, 2, uint32(28+len(document)+len(buffer)), uint32(len(document)), 0x4E4F534A)
	p.WriteString(document)
	pack[uint32](p, uint32(len(buffer)), 0x004E4942)
	p.Write(buffer)
	return p.Bytes()
}

const sparseEdit = `"count": 4, "sparse": {"count": 1, "indices": {"bufferView": 1, "byteOffset": 12, "componentType": 5123}, "values": {"bufferView": 0, "byteOffset": 16}},`

func TestGLTF(t *testing.T) {
	a, b, c, d := vec(10, 1, 0), vec(11, 1, 0), vec(11, 1, -2), vec(10, 1, -2)
	faces := func(first, second []graph.Vec) *graph.Mesh {
		return &graph.Mesh{Polygons: []graph.Polygon{{Corners: first}, {Corners: second}}, Areas: []string{"mud"}, Metre: 1}
	}
	want := faces([]graph.Vec{a, b, c}, []graph.Vec{a, c, d})
	testenv.Equal(t, mustDecode(t, embeddedGLTF(), Options{}), want)
	testenv.Equal(t, mustDecode(t, sampleGLB(), Options{}), want)
	matrix := embeddedGLTF(`"translation": [10, 1, 0], "rotation": [0, 1, 0, 1]`, `"matrix": [0,0,-1,0, 0,1,0,0, 1,0,0,0, 10,1,0,1]`)
	testenv.Equal(t, mustDecode(t, matrix, Options{}), want)
	testenv.Equal(t, mustDecode(t, embeddedGLTF(`"indices": 1`, `"mode": 6`), Options{}), want)
	testenv.Equal(t, mustDecode(t, embeddedGLTF(`"indices": 1`, `"mode": 5`), Options{}), faces([]graph.Vec{a, b, c}, []graph.Vec{b, c, d}))
	testenv.Equal(t, mustDecode(t, embeddedGLTF(`"count": 4,`, sparseEdit), Options{}), faces([]graph.Vec{a, b, c}, []graph.Vec{a, c, b}))

	folder := writeFiles(t, "a.gltf", embeddedGLTF("URI", "data/my%20mesh.bin"), "data/my mesh.bin", string(sampleBuffer()))
	mesh, err := Read(filepath.Join(folder, "a.gltf"), Options{})
	testenv.Equal(t, err, nil)
	testenv.Equal(t, mesh, want)
}

func TestBadGLTF(t *testing.T) {
	for _, c := range [][3]string{
		{`"scene": 0`, `"extensionsRequired": ["KHR_draco_mesh_compression"]`, "compression (Draco or meshopt) turned off"},
		{`"2.0"`, `"1.0"`, "export it as glTF 2.0"},
		{`"children": [1]`, `"children": [0]`, "its own ancestor"},
		{`"children": [1]`, `"children": [7]`, "no node 7"},
		{`"count": 4`, `"count": 3`, "no such vertex: 3 of 3"},
		{`"count": 4`, `"count": 5`, "do not fit"},
		{`"count": 6`, `"count": 4000000000`, "too large"},
		{`"byteLength": 16`, `"byteLength": 9223372036854775807`, "cut short"},
		{`[0, 1, 0, 1]`, `[0, 0, 0, 0]`, "NaN"},
		{`"materials": [`, `"materials": `, "a.gltf:3: "},
		{"URI", "lost.bin", "keep a .gltf and its .bin together"},
		{"URI", "../a.bin", "outside the file's folder"},
		{"URI", "https://example.invalid/a.bin", "outside the file's folder"},
	} {
		_, err := Decode(filepath.Join(t.TempDir(), "a.gltf"), []byte(embeddedGLTF(c[0], c[1])), Options{})
		testenv.ErrorHas(t, err, c[2])
	}
	_, err := Decode("a.glb", sampleGLB()[:300], Options{})
	testenv.ErrorHas(t, err, "cut short")
}
