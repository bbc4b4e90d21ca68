package formats

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"sort"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

type gltfView struct {
	Buffer     int
	ByteOffset int
	ByteLength int
	ByteStride int
	Extensions struct {
		Meshopt *meshoptView `json:"EXT_meshopt_compression"`
	}
}

// A gltfLocation says where a run of values lies.
type gltfLocation struct {
	BufferView    *int
	ByteOffset    int
	ComponentType int
}

type gltfAccessor struct {
	gltfLocation
	Normalized bool
	Count      int
	Type       string
	Sparse     *struct {
		Count           int
		Indices, Values gltfLocation
	}
}

// A component is one of glTF's number types.
type component struct {
	size int
	full float64 // the value that stands for 1 when normalized
	read func([]byte) float64
}

var components = map[int]component{
	5120: {1, math.MaxInt8, func(b []byte) float64 { return float64(int8(b[0])) }},
	5121: {1, math.MaxUint8, func(b []byte) float64 { return float64(b[0]) }},
	5122: {2, math.MaxInt16, func(b []byte) float64 { return float64(int16(binary.LittleEndian.Uint16(b))) }},
	5123: {2, math.MaxUint16, func(b []byte) float64 { return float64(binary.LittleEndian.Uint16(b)) }},
	5125: {4, math.MaxUint32, func(b []byte) float64 { return float64(binary.LittleEndian.Uint32(b)) }},
	5126: {4, 1, func(b []byte) float64 { return float64(math.Float32frombits(binary.LittleEndian.Uint32(b))) }},
}

// An accessorReader reads an accessor's elements where they lie. Its bounds have been checked.
type accessorReader struct {
	component
	data       []byte // nil: all zeros
	stride     int
	count      int
	normalized bool
	// A sparse accessor replaces some elements: their ascending numbers, and the new values.
	replaced, replacements *accessorReader
}

func (c *accessorReader) at(element, part int) float64 {
	if c.replaced != nil {
		i := sort.Search(c.replaced.count, func(i int) bool { return c.replaced.at(i, 0) >= float64(element) })
		if i < c.replaced.count && c.replaced.at(i, 0) == float64(element) {
			return c.replacements.at(i, part)
		}
	}
	if c.data == nil {
		return 0
	}
	value := c.read(c.data[element*c.stride+part*c.size:])
	if c.normalized {
		return max(value/c.full, -1)
	}
	return value
}

func (c *accessorReader) point(element int) graph.Vec {
	return graph.Vec{X: c.at(element, 0), Y: c.at(element, 1), Z: c.at(element, 2)}
}

// open prepares an accessor that must be of a kind, such as "VEC3", whose elements have so many parts.
func (f *gltfFile) open(index int, kind string, parts int) (*accessorReader, error) {
	if !inRange(index, f.Accessors) || f.Accessors[index].Type != kind {
		return nil, damaged("there is no accessor %d of type %s", index, kind)
	}
	a := f.Accessors[index]
	if a.BufferView == nil && a.Sparse == nil {
		return nil, damaged("accessor %d has no data", index)
	}
	c, err := f.openAt(a.gltfLocation, a.Count, parts, a.Normalized)
	if err == nil && a.Sparse != nil {
		values := a.Sparse.Values
		values.ComponentType = a.ComponentType
		if c.replaced, err = f.openAt(a.Sparse.Indices, a.Sparse.Count, 1, false); err == nil {
			c.replacements, err = f.openAt(values, a.Sparse.Count, parts, a.Normalized)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("accessor %d: %w", index, err)
	}
	return c, nil
}

func (f *gltfFile) openAt(place gltfLocation, count, parts int, normalized bool) (*accessorReader, error) {
	kind, known := components[place.ComponentType]
	switch {
	case !known:
		return nil, damaged("there is no component type %d", place.ComponentType)
	case count < 0:
		return nil, damaged("its count is %d", count)
	case count > 3*MaxTriangles:
		return nil, tooMany("triangles", MaxTriangles)
	}
	c := &accessorReader{component: kind, count: count, stride: parts * kind.size, normalized: normalized}
	if place.BufferView == nil {
		return c, nil
	}
	if !inRange(*place.BufferView, f.BufferViews) {
		return nil, damaged("there is no buffer view %d", *place.BufferView)
	}
	view := f.BufferViews[*place.BufferView]
	var buffer []byte
	var err error
	if packed := view.Extensions.Meshopt; packed != nil {
		buffer, err = f.unpack(packed)
		view.ByteOffset = 0
	} else {
		buffer, err = f.buffer(view.Buffer)
	}
	if err != nil {
		return nil, err
	}
	if min(view.ByteOffset, view.ByteLength) < 0 || view.ByteLength > len(buffer)-view.ByteOffset {
		return nil, damaged("buffer %d is cut short at %d bytes", view.Buffer, len(buffer))
	}
	const maxStride = 252
	c.stride = max(c.stride, view.ByteStride)
	needed := int64(count-1)*int64(c.stride) + int64(parts*kind.size)
	if c.stride > maxStride || place.ByteOffset < 0 || place.ByteOffset > view.ByteLength || needed > int64(view.ByteLength-place.ByteOffset) {
		return nil, damaged("its %d elements do not fit buffer view %d", count, *place.BufferView)
	}
	c.data = buffer[view.ByteOffset+place.ByteOffset : view.ByteOffset+view.ByteLength]
	return c, nil
}

// buffer loads a buffer on first use, from a data URI or a file.
func (f *gltfFile) buffer(index int) ([]byte, error) {
	if data, done := f.loaded[index]; done {
		return data, nil
	}
	if !inRange(index, f.Buffers) || f.Buffers[index].URI == "" {
		return nil, damaged("buffer %d is missing", index)
	}
	data, err := f.load(f.Buffers[index].URI)
	if err != nil {
		return nil, fmt.Errorf("buffer %d: %w", index, err)
	}
	f.loaded[index] = data
	return data, nil
}

// load reads only from the document's own folder and below: a file from elsewhere must not be
// able to copy this machine's other files into a level.
func (f *gltfFile) load(uri string) ([]byte, error) {
	if strings.HasPrefix(uri, "data:") {
		_, encoded, _ := strings.Cut(uri, ";base64,")
		data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
		if err != nil {
			return nil, damaged("%v", err)
		}
		return data, nil
	}
	name, err := url.PathUnescape(uri)
	if err != nil {
		name = uri
	}
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if strings.Contains(name, ":") || !filepath.IsLocal(name) {
		return nil, fmt.Errorf("%w: %s is outside the file's folder; put it there, or export as .glb", ErrUnsupported, textfile.Quote(uri))
	}
	data, err := f.reader.readAnother(filepath.Join(filepath.Dir(f.reader.path), name))
	if err != nil {
		return nil, fmt.Errorf("%w; keep a .gltf and its .bin together, or export as .glb", err)
	}
	return data, nil
}
