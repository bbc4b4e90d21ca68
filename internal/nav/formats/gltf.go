package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// A glTF's JSON is decoded whole, so its values are counted first.
	maxJSONValues = 2_000_000

	modeTriangles = 4
	modeStrip     = 5
	modeFan       = 6
)

// A gltfFile is the part of a glTF 2.0 document that places triangles.
type gltfFile struct {
	Asset              struct{ Version string }
	ExtensionsRequired []string
	Scene              int
	Scenes             []struct{ Nodes []int }
	Nodes              []gltfNode
	Meshes             []struct{ Primitives []gltfPrimitive }
	Materials          []struct{ Name string }
	Accessors          []gltfAccessor
	BufferViews        []gltfView
	Buffers            []struct{ URI string }

	reader   *reader
	loaded   map[int][]byte // by buffer
	unpacked map[*meshoptView][]byte
	drawn    int // primitives so far, instances included
	skipped  int // of those, points and lines
}

type gltfNode struct {
	Children    []int
	Mesh        *int
	Matrix      *[16]float64 // column after column
	Translation [3]float64
	Rotation    *[4]float64
	Scale       *[3]float64
	Extensions  struct {
		Instances *struct{} `json:"EXT_mesh_gpu_instancing"`
	}
}

type gltfPrimitive struct {
	Attributes struct {
		Position *int `json:"POSITION"`
	}
	Indices  *int
	Material *int
	Mode     *int
}

// glb reads the binary container: a JSON chunk, then perhaps the first buffer.
func (r *reader) glb(data []byte) error {
	const headerSize, chunkHeaderSize = 12, 8
	if len(data) < headerSize {
		return damaged("it is cut short within its header")
	}
	if version := binary.LittleEndian.Uint32(data[4:]); version != 2 {
		return fmt.Errorf("%w: GLB version %d; export it as glTF 2.0", ErrUnsupported, version)
	}
	size := int64(binary.LittleEndian.Uint32(data[8:]))
	if size > int64(len(data)) || size < headerSize {
		return damaged("it is cut short, with %d of its %d bytes", len(data), size)
	}
	var document, buffer []byte
	for rest := data[headerSize:size]; len(rest) >= chunkHeaderSize; {
		length, kind := int64(binary.LittleEndian.Uint32(rest)), string(rest[4:chunkHeaderSize])
		if rest = rest[chunkHeaderSize:]; length > int64(len(rest)) {
			return damaged("its %q chunk is cut short", kind)
		}
		switch kind {
		case "JSON":
			document = bytes.TrimRight(rest[:length], "\x00")
		case "BIN\x00":
			buffer = rest[:length]
		}
		rest = rest[length:]
	}
	return r.gltf(document, buffer)
}

// gltf reads the default scene of a document. The embedded buffer is a GLB's, or nil.
func (r *reader) gltf(document, embedded []byte) error {
	if bytes.Count(document, []byte(",")) > maxJSONValues {
		return tooMany("values in its JSON", maxJSONValues)
	}
	f := &gltfFile{reader: r, loaded: map[int][]byte{}, unpacked: map[*meshoptView][]byte{}}
	err := json.Unmarshal(document, f)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		line := 1 + bytes.Count(document[:syntax.Offset], []byte("\n"))
		return &lineError{line, damaged("its JSON is cut short or broken: %v", err)}
	case f.Asset.Version == "":
		return fmt.Errorf("%w: JSON that is not glTF; %s", ErrUnsupported, formatsRead)
	case !strings.HasPrefix(f.Asset.Version, "2"):
		return fmt.Errorf("%w: glTF version %.10q; export it as glTF 2.0", ErrUnsupported, f.Asset.Version)
	case err != nil:
		return damaged("%v", err)
	}
	for _, name := range f.ExtensionsRequired {
		if strings.HasSuffix(name, "_compression") && !strings.Contains(name, "texture") && name != meshoptExtension {
			return fmt.Errorf("%w: compressed glTF (%.60q); export it again with mesh compression (Draco or meshopt) turned off", ErrUnsupported, name)
		}
	}
	if embedded != nil && len(f.Buffers) > 0 && f.Buffers[0].URI == "" {
		f.loaded[0] = embedded
	}
	if err := f.addScene(); err != nil {
		return err
	}
	if f.skipped > 0 {
		r.warn("skipped %d primitives of points or lines", f.skipped)
	}
	return nil
}

// roots returns the top nodes of the default scene, or with no scenes all that have no parent.
func (f *gltfFile) roots() []int {
	if len(f.Scenes) > 0 {
		return f.Scenes[f.Scene].Nodes
	}
	if len(f.Nodes) == 0 { // a bare library of meshes
		for mesh := range f.Meshes {
			f.Nodes = append(f.Nodes, gltfNode{Mesh: &mesh})
		}
	}
	isChild := map[int]bool{}
	for _, node := range f.Nodes {
		for _, child := range node.Children {
			isChild[child] = true
		}
	}
	var roots []int
	for index := range f.Nodes {
		if !isChild[index] {
			roots = append(roots, index)
		}
	}
	return roots
}

func inRange[T any](index int, list []T) bool { return index >= 0 && index < len(list) }

// addScene walks the node tree breadth first, so that its depth cannot overflow the stack.
func (f *gltfFile) addScene() error {
	if len(f.Scenes) > 0 && !inRange(f.Scene, f.Scenes) {
		return damaged("there is no scene %d", f.Scene)
	}
	roots := f.roots() // first, as it may add nodes
	var queue []int
	placed := make([]*transform, len(f.Nodes))
	enqueue := func(nodes []int, parent *transform) error {
		for _, index := range nodes {
			if !inRange(index, f.Nodes) {
				return damaged("there is no node %d", index)
			}
			if placed[index] != nil {
				return damaged("node %d has two parents, or is its own ancestor", index)
			}
			placed[index] = new(parent.after(f.Nodes[index].local()))
			queue = append(queue, index)
		}
		return nil
	}
	if err := enqueue(roots, &identity); err != nil {
		return err
	}
	for ; len(queue) > 0; queue = queue[1:] {
		index := queue[0]
		if err := f.addMesh(&f.Nodes[index], placed[index]); err != nil {
			return fmt.Errorf("node %d: %w", index, err)
		}
		if err := enqueue(f.Nodes[index].Children, placed[index]); err != nil {
			return err
		}
	}
	return nil
}

func (n *gltfNode) local() transform {
	if m := n.Matrix; m != nil {
		return transform{{m[0], m[4], m[8], m[12]}, {m[1], m[5], m[9], m[13]}, {m[2], m[6], m[10], m[14]}}
	}
	return compose(n.Translation, *cmp.Or(n.Rotation, &[4]float64{0, 0, 0, 1}), *cmp.Or(n.Scale, &[3]float64{1, 1, 1}))
}

func (f *gltfFile) addMesh(node *gltfNode, place *transform) error {
	switch {
	case node.Mesh == nil:
		return nil
	case !inRange(*node.Mesh, f.Meshes):
		return damaged("there is no mesh %d", *node.Mesh)
	case node.Extensions.Instances != nil:
		return fmt.Errorf("%w: GPU instancing (EXT_mesh_gpu_instancing); export it again with instancing turned off", ErrUnsupported)
	}
	for _, primitive := range f.Meshes[*node.Mesh].Primitives {
		if f.drawn++; f.drawn > MaxTriangles {
			return tooMany("primitives", MaxTriangles)
		}
		if err := f.addPrimitive(primitive, place); err != nil {
			return err
		}
	}
	return nil
}

func (f *gltfFile) addPrimitive(p gltfPrimitive, place *transform) error {
	mode := *cmp.Or(p.Mode, new(modeTriangles))
	if p.Attributes.Position == nil || mode < modeTriangles || mode > modeFan {
		f.skipped++
		return nil
	}
	positions, err := f.open(*p.Attributes.Position, "VEC3", 3)
	if err != nil {
		return err
	}
	count, vertexAt := positions.count, func(i int) float64 { return float64(i) }
	if p.Indices != nil {
		indices, err := f.open(*p.Indices, "SCALAR", 1)
		if err != nil {
			return err
		}
		count, vertexAt = indices.count, func(i int) float64 { return indices.at(i, 0) }
	}
	area := DefaultArea
	if p.Material != nil && inRange(*p.Material, f.Materials) && f.Materials[*p.Material].Name != "" {
		area = f.Materials[*p.Material].Name
	}
	step, mirrored := 1, isMirror(place.apply)
	if mode == modeTriangles {
		step = 3
	}
	for last := 2; last < count; last += step {
		slots := [3]int{last - 2, last - 1, last}
		if mode == modeFan {
			slots[0] = 0
		}
		// A mirror turns faces inside out, and so does every other step along a strip.
		if f.reader.withAreas && mirrored != (mode == modeStrip && last%2 == 1) {
			slots[1], slots[2] = slots[2], slots[1]
		}
		var corners [3]graph.Vec
		for k, slot := range slots {
			vertex := vertexAt(slot)
			if !(vertex >= 0 && vertex < float64(positions.count)) {
				return damaged("no such vertex: %g of %d", vertex, positions.count)
			}
			corners[k] = place.apply(positions.point(int(vertex)))
		}
		if err := f.reader.addFace(corners[:], area); err != nil {
			return err
		}
	}
	return nil
}
