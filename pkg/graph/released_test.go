package graph_test

import (
	"os"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The first release wrote the file, of a ledge 3 m high with geometry, an added link and generated ones.
func TestVersion1OpensWhole(t *testing.T) {
	data := testenv.Must(os.ReadFile("testdata/version1.kehai"))(t)
	l := testenv.Must(graph.Decode(data))(t)
	checkArea(t, l, 188)
	testenv.Equal(t, l.Areas(), []string{"stone", "mud"})
	testenv.Equal(t, l.AreaCosts(graph.DefaultLayers), []float64{1, 1})
	testenv.Equal(t, len(l.Geometry()), 6)
	testenv.Equal(t, l.Links()[0], graph.Link{From: graph.Vec{X: 1, Y: 3, Z: 1}, To: graph.Vec{X: 19, Z: 1}, Kind: graph.Custom, TwoWay: true, Cost: 50})
	testenv.Equal(t, l.Links()[1].Generated, true)
	testenv.Equal(t, l.Encode(), data)
}
