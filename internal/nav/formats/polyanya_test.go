package formats

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	polyanya2 = "mesh\n2\n3 1\n0 0 2 0 -1\n2 0 2 0 -1\n0 1.5 2 0 -1\n3 0 1 2 -1 -1 -1\n"
	polyanya3 = "mesh\n3\n4 2\n0 0\n2 0\n0 1.5\n2 2\n1 3 1 2 3 0 0 -2\n0 3 2 4 3 -1 0 0\n"
)

func TestPolyanya(t *testing.T) {
	want := []graph.Polygon{{Corners: []graph.Vec{vec(0, 0, 0), vec(2, 0, 0), vec(0, 0, 1.5)}}}
	for _, text := range []string{polyanya2, polyanya3} {
		testenv.Equal(t, mustDecode(t, text, Options{}).Polygons, want)
		testenv.Equal(t, mustDecode(t, text, Options{Up: "z"}).Polygons, want)
	}
	for _, c := range [][3]string{
		{"mesh\n3", "mesh\n1", "version 1"},
		{"4 2", "4 3", "cut short"},
		{"4 2", "4000000000 2", "a:3: "},
		{"1.5", "1,5", "a:6: damaged file: a vertex's y: \"1,5\" has a decimal comma"},
		{"1 3 1 2", "1 3 0 2", "a:8: damaged file: a face's vertex is \"0\""},
	} {
		_, err := Decode("a", []byte(strings.Replace(polyanya3, c[0], c[1], 1)), Options{})
		testenv.ErrorHas(t, err, c[2])
	}
}
