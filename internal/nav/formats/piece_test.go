package formats

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestAPieceHasTheBoundsOfItsTiles(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			var warning string
			_, bounds, err := ReadPiece(testenv.File(t, "tiles", string(d.sampleSet())), Options{Coords: "trinity", Warn: func(w string) { warning = w }})
			testenv.Check(t, err)
			testenv.Equal(t, bounds, &graph.Box{Min: graph.Vec{Y: 1}, Max: graph.Vec{X: 4, Y: 2, Z: 88}})
			testenv.Equal(t, strings.Contains(warning, "do not fill the box"), true)
		})
	}
	_, bounds, err := ReadPiece(testenv.File(t, "a.obj", "v 0 0 0\nv 1 0 0\nv 0 0 1\nf 1 2 3\n"), Options{})
	testenv.Check(t, err)
	testenv.Equal(t, bounds, nil)
}
