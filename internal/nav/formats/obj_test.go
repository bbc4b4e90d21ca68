package formats

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	squareVertices = "v 0 0 0\nv 0 0 2.5\nv 1.5 0 2.5\nv 1.5 0 0\n"
	square         = squareVertices + "f 1 2 3 4\n"
)

var squarePolygons = []graph.Polygon{{Corners: []graph.Vec{vec(0, 0, 0), vec(0, 0, 2.5), vec(1.5, 0, 2.5), vec(1.5, 0, 0)}}}

func objVariants() map[string]string {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, mark).NewEncoder().String(square)
		return text
	}
	return map[string]string{
		"plain":              square,
		"byte order mark":    "\ufeff" + square,
		"CRLF":               strings.ReplaceAll(square, "\n", "\r\n"),
		"CR":                 strings.ReplaceAll(square, "\n", "\r"),
		"tabs":               strings.ReplaceAll(square, " ", "\t "),
		"upper case":         strings.ToUpper(square),
		"no last line end":   strings.TrimSpace(square),
		"UTF-16":             utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, big-endian": utf16(unicode.BigEndian, unicode.UseBOM),
		"a stray byte":       "# caf\xe9\n" + square,
		"decimal commas":     strings.ReplaceAll(square, ".", ","),
		"comments":           "# a \\\n" + strings.ReplaceAll(square, "\n", " # note\n\n"),
		"continuations":      squareVertices + "f 1 \\\n 2 3\\\n4\n",
		"weights, colours":   "v 0 0 0 1\nv 0 0 2.5 0.5\nv 1.5 0 2.5 1 0 0\nv +15e-1 0. .0 1 0 0 1\nf 1 2 3 4\n",
		"textures, normals":  squareVertices + "vt 0 0\nvn 0 1 0\nvp 1\nf 1/1 2/1/1 3//1 -1/-1/-1\n",
		"groups and others":  "mtllib C:\\maps\\\no room\ng a b\ns off\n" + square + "l 1 2\np 3\n",
		"faces first":        "f 1 2 3 4\n" + squareVertices,
		"a title":            "Exported navmesh\n" + square,
	}
}

func TestFreeFormSurfacesAreRefused(t *testing.T) {
	text := square + "cstype bezier\ndeg 1 1\nsurf 0 1 0 1 1 2 3 4\nend\n"
	_, err := Decode("a.obj", []byte(text), Options{})
	testenv.ErrorHas(t, err, "a.obj:8: ", "free-form surface", "--skip-unreadable")
	testenv.Equal(t, mustDecode(t, text, Options{SkipUnreadable: true}).Polygons, squarePolygons)
}

func TestAnyValidOBJLoads(t *testing.T) {
	for name, text := range objVariants() {
		t.Run(name, func(t *testing.T) { testenv.Equal(t, mustDecode(t, text, Options{}).Polygons, squarePolygons) })
	}
}

func TestNegativeIndicesCountFromTheLatestVertex(t *testing.T) {
	const face = "f -4//1 -3//1 -2//1 -1//1\n"
	mesh := mustDecode(t, squareVertices+face+"v 5 0 0\nv 5 0 1\nv 6 0 1\nv 6 0 0\n"+face, Options{})
	second := graph.Polygon{Corners: []graph.Vec{vec(5, 0, 0), vec(5, 0, 1), vec(6, 0, 1), vec(6, 0, 0)}}
	testenv.Equal(t, mesh.Polygons, []graph.Polygon{squarePolygons[0], second})
}

func TestMaterialsAreAreas(t *testing.T) {
	mesh := mustDecode(t, square+"usemtl deep water\nf 1 2 3\nusemtl Material #25\nf 1 2 3\nusemtl deep water # again\nf 1 2 3\n", Options{})
	testenv.Equal(t, mesh.Areas, []string{"default", "deep water", "Material #25"})
	for i, want := range []graph.AreaID{0, 1, 2, 1} {
		testenv.Equal(t, mesh.Polygons[i].Area, want)
	}
}

func TestGzipIsKnownByContent(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, square)
	testenv.Equal(t, w.Close(), nil)
	path := filepath.Join(writeFiles(t, "misnamed.glb", packed.String()), "misnamed.glb")
	mesh, err := Read(path, Options{})
	testenv.Equal(t, err, nil)
	testenv.Equal(t, mesh.Polygons, squarePolygons)
	triangles, err := ReadGeometry(path, Options{})
	testenv.Equal(t, err, nil)
	testenv.Equal(t, len(triangles), 2)
}

func TestRefusalsNameThePlaceAndTheCause(t *testing.T) {
	var manyAreas strings.Builder
	for i := range MaxAreas + 1 {
		fmt.Fprintf(&manyAreas, "usemtl m%d\nf 1 2 3\n", i)
	}
	for _, c := range []struct {
		text, want string
		kind       error
	}{
		{squareVertices + "f 1 2 5", "a:5: damaged file: no such vertex: 5 of 4", ErrDamaged},
		{squareVertices + "f 0 1 2", "a:5: damaged file: no such vertex: 0", ErrDamaged},
		{squareVertices + "f -5 1 2", "a:5: damaged file: no such vertex: -5", ErrDamaged},
		{squareVertices + "f 1 2", "a:5: damaged file: a face has 2 corners", ErrDamaged},
		{squareVertices + "f 1 2 99999999999", "not a vertex number", ErrDamaged},
		{squareVertices, "no faces", ErrDamaged},
		{"v 1.5 0 0\nv 1,5 0 2,5", "a:2: damaged file: at \"1,5\", the file has both decimal points and decimal commas", ErrDamaged},
		{"v 1,0,2", "a:1: damaged file: a vertex needs x, y and z", ErrDamaged},
		{"v;1;0;2", "separate them with spaces", ErrDamaged},
		{"\nv 0 nan 0", "a:2: damaged file: \"nan\" is not a finite number", ErrDamaged},
		{"v 1e30 0 0\n" + square, "not within", ErrDamaged},
		{squareVertices + "f" + strings.Repeat(" 1", MaxFaceCorners+1), "corners in one face", ErrTooLarge},
		{squareVertices + manyAreas.String(), "255 areas", ErrTooLarge},
		{" \n", "empty", ErrDamaged},
		{"id,x,y\n1,2,3", "Kehai reads", ErrUnsupported},
		{"\x00\x01\x02", "00 01 02", ErrUnsupported},
		{"TEST\x01\x00\x00\x00", "tile cache", ErrUnsupported},
		{"RSCC\x02\x00\x00\x00", ".tres", ErrUnsupported},
		{"Kaydara FBX Binary  \x00", "FBX", ErrUnsupported},
		{"PK\x03\x04\x14\x00", "unpack", ErrUnsupported},
		{"%YAML 1.1\n", "CalculateTriangulation", ErrUnsupported},
		{"version https://git-lfs.github.com/spec/v1\n", "git lfs pull", ErrUnsupported},
		{`{"polygons": []}`, "not glTF", ErrUnsupported},
	} {
		_, err := Decode("a", []byte(c.text), Options{})
		testenv.ErrorHas(t, err, c.want)
		if !errors.Is(err, c.kind) {
			t.Errorf("%v is not %v", err, c.kind)
		}
	}
}

// Triangles that cover a simple polygon and nothing else add up to its area.
func TestConcaveGeometryKeepsItsOutline(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		corners := make([]graph.Vec, 4+random.IntN(20))
		direction := float64(1 - 2*random.IntN(2))
		for i := range corners {
			sin, cos := math.Sincos(direction * 2 * math.Pi * float64(i) / float64(len(corners)))
			radius := 1 + 9*random.Float64()
			u, v := radius*cos, radius*sin
			corners[i] = []graph.Vec{vec(u, v, 3), vec(3, u, v), vec(u, u/2, v)}[seed%3]
		}
		var r reader
		err := r.triangulate(corners)
		covered := 0.0
		for _, triangle := range r.mesh.Geometry {
			covered += geom.Normal(triangle[:]).Len()
		}
		if want := geom.Normal(corners).Len(); err != nil || math.Abs(covered-want) > 1e-9*want {
			t.Fatalf("seed %d: the triangles cover %g of %g (%v)", seed, covered, want, err)
		}
	}
}
