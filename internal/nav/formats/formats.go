// Package formats reads the navmeshes and collision geometry that game engines export. It
// tells formats apart by content, and returns them in mesh axes.
package formats

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Limits on one navmesh or one geometry file. Past any of them the file is refused.
const (
	MaxBytes       = 256 << 20 // decompressed; a folder's tiles or a glTF's buffers together
	MaxPolygons    = 2_000_000
	MaxVertices    = 4_000_000
	MaxTriangles   = 4_000_000 // of geometry, or of detail meshes
	MaxFaceCorners = 10_000
	MaxAreas       = 255
	MaxLinks       = 1_000_000
	MaxCoordinate  = 1e9 // in the file's units
)

// The kinds of refusal, for errors.Is.
var (
	ErrUnsupported = errors.New("unsupported format")
	ErrDamaged     = errors.New("damaged file")
	ErrNoNavmesh   = errors.New("no navmesh")
	ErrTooLarge    = textfile.ErrTooLarge
)

// Options say how to understand a file. The zero value takes it as it is.
type Options struct {
	// Up is the file's vertical axis, "y" or "z". Empty means "y".
	Up string
	// Units is the file's unit of length, "m" or "cm". Empty means "cm" for Unreal, else "m".
	Units string
	// Coords turns the file's coordinates into a game's: "unreal", "trinity" or "mirror-x".
	Coords string
	// AreaNames renames areas, by Detour number or material name.
	AreaNames map[string]string
	// SkipUnreadable leaves out, with a warning, the parts that would otherwise refuse the file.
	SkipUnreadable bool
	// Warn is told of whatever was left out or assumed. It may be nil.
	Warn func(string)
}

// Read reads the navmesh at path: a file, gzipped or not, or a folder of .mmtile files.
func Read(path string, o Options) (*graph.Mesh, error) { return newReader(path, o).readNavmesh() }

// ReadPiece is Read that also returns the bounds that the file gives its Detour tiles, in mesh
// axes. They are nil if it gives none.
func ReadPiece(path string, o Options) (*graph.Mesh, *graph.Box, error) {
	r := newReader(path, o)
	mesh, err := r.readNavmesh()
	if err != nil || len(r.tileCorners) == 0 {
		return mesh, nil, err
	}
	area := func(a, b graph.Vec) float64 { return math.Abs((b.X - a.X) * (b.Z - a.Z)) }
	bounds, covered := geom.BoxOf(r.tileCorners...), 0.0
	for tile := range slices.Chunk(r.tileCorners, 2) {
		covered += area(tile[0], tile[1])
	}
	if covered < 0.999*area(bounds.Min, bounds.Max) {
		r.warn("its tiles do not fill the box round them, so the ground between them is replaced too; to keep that, send each tile by itself")
	}
	return mesh, &bounds, nil
}

func (r *reader) readNavmesh() (*graph.Mesh, error) {
	if IsTileFolder(r.path) {
		return r.read(r.tileFolder)
	}
	return r.readFile()
}

// ReadGeometry reads collision triangles from an OBJ or glTF file, gzipped or not. The file
// has the same axes as the navmesh's, so Up and Coords apply to it too.
func ReadGeometry(path string, o Options) ([][3]graph.Vec, error) {
	r := newReader(path, o)
	r.forGeometry = true
	mesh, err := r.readFile()
	if err != nil {
		return nil, err
	}
	return mesh.Geometry, nil
}

// IsTileFolder reports whether path stands for a set of .mmtile files: it is a folder, or the
// .mmap file of one map in a folder.
func IsTileFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (info.IsDir() || strings.EqualFold(filepath.Ext(path), ".mmap"))
}

func (r *reader) readFile() (*graph.Mesh, error) {
	data, err := textfile.ReadBytes(r.path, MaxBytes)
	if err != nil {
		return nil, err
	}
	return r.read(func() error { return r.decode(data) })
}

// read returns the mesh that fill adds to the reader, in mesh axes.
func (r *reader) read(fill func() error) (*graph.Mesh, error) {
	if err := r.options.Check(); err != nil {
		return nil, err
	}
	if err := cmp.Or(fill(), r.finish()); err != nil {
		return nil, withPath(r.path, err)
	}
	r.convertAxes()
	return &r.mesh, nil
}

// decode hands data to the reader of its format.
func (r *reader) decode(data []byte) error {
	starts := func(magic string) bool { return bytes.HasPrefix(data, []byte(magic)) }
	var order binary.ByteOrder = binary.LittleEndian
	if starts("MSET") || starts("DNAV") { // Detour's magic numbers read forwards only in a big-endian file
		order = binary.BigEndian
	}
	switch {
	case starts("glTF"):
		return r.glb(data)
	case starts("TESM"), starts("MSET"):
		return r.navmeshOnly(func() error { return r.tileSet(data, order) })
	case starts("VAND"), starts("DNAV"):
		return r.navmeshOnly(func() error { return r.singleTile(data, order) })
	case starts("PAMM"):
		return r.navmeshOnly(func() error { return r.mmtile(data) })
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return refuseBinary(data)
	}
	first := firstLine(text, "")
	switch {
	case first == "":
		return fmt.Errorf("%w: it is empty; export it again", ErrDamaged)
	case strings.HasPrefix(first, "{"):
		return r.gltf([]byte(text), nil)
	case strings.HasPrefix(firstLine(text, ";"), "[gd_"):
		return r.navmeshOnly(func() error { return r.godot(text) })
	case strings.EqualFold(strings.Fields(first)[0], "mesh"):
		return r.navmeshOnly(func() error { return r.polyanya(text) })
	}
	if err := refuseText(first); err != nil {
		return err
	}
	return r.obj(text)
}

func (r *reader) navmeshOnly(read func() error) error {
	if r.forGeometry {
		return fmt.Errorf("%w: this is a navmesh; collision geometry is the level's own meshes, as OBJ or glTF", ErrUnsupported)
	}
	return read()
}

// firstLine returns the start of the first line that is neither blank nor a comment.
func firstLine(text, comment string) string {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && (comment == "" || !strings.HasPrefix(line, comment)) {
			return line[:min(len(line), 200)]
		}
	}
	return ""
}
