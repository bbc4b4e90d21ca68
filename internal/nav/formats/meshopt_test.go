package formats

import (
	"bytes"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// These were packed by hand, from the extension's specification.
var meshoptSamples = []struct {
	view         meshoptView
	packed, want []byte
}{
	{
		meshoptView{Mode: "ATTRIBUTES", ByteStride: 4, Count: 2},
		slices.Concat(
			[]byte{0xa0},
			[]byte{1, 0b0011_0000, 0, 0, 0, 20},  // 2 bits: 0, and an escape to +10
			[]byte{0},                            // no differences
			[]byte{2, 0x43, 0, 0, 0, 0, 0, 0, 0}, // 4 bits: +2, -2
			[]byte{3, 200, 1}, make([]byte, 14),  // whole bytes: +100, -1
			make([]byte, 28), []byte{1, 2, 3, 4}), // the element before the first
		[]byte{1, 2, 5, 104, 11, 2, 3, 103},
	},
	{
		meshoptView{Mode: "TRIANGLES", ByteStride: 2, Count: 12},
		slices.Concat([]byte{0xe1, 0xf0, 0x10, 0x0f, 0x0e, 18}, make([]byte, 16)),
		[]byte{0, 0, 1, 0, 2, 0, 2, 0, 1, 0, 3, 0, 2, 0, 3, 0, 9, 0, 2, 0, 9, 0, 10, 0},
	},
	{meshoptView{Mode: "INDICES", ByteStride: 2, Count: 3}, []byte{0xd1, 5 << 2, 7<<2 | 1, 1 << 1, 0, 0, 0, 0}, []byte{5, 0, 7, 0, 4, 0}},
}

func TestMeshopt(t *testing.T) {
	for _, s := range meshoptSamples {
		if got, err := s.view.decode(s.packed); err != nil || !bytes.Equal(got, s.want) {
			t.Errorf("%s: got %v, %v; want %v", s.view.Mode, got, err, s.want)
		}
		_, err := s.view.decode(s.packed[:len(s.packed)-1])
		testenv.ErrorHas(t, err, "wrong length")
	}
}

// Wrong indices would join far corners, and leave most edges with one face.
func TestMeshoptFile(t *testing.T) {
	triangles := testenv.Must(ReadGeometry(testenv.Corpus(t, "gltf/tower-small.glb"), Options{}))(t)
	testenv.Equal(t, len(triangles), 3093)
	edges, paired := map[[2]geom.Vec]bool{}, 0
	for _, c := range triangles {
		for k := range c {
			edges[[2]geom.Vec{c[k], c[(k+1)%3]}] = true
		}
	}
	for e := range edges {
		if edges[[2]geom.Vec{e[1], e[0]}] {
			paired++
		}
	}
	if 10*paired < 8*len(edges) {
		t.Errorf("only %d of %d edges have a face on each side", paired, len(edges))
	}
}

func FuzzMeshopt(f *testing.F) {
	for _, s := range meshoptSamples {
		f.Add(s.view.Mode, uint8(s.view.ByteStride), uint16(s.view.Count), s.packed)
	}
	f.Fuzz(func(t *testing.T, mode string, stride uint8, count uint16, packed []byte) {
		v := meshoptView{Mode: mode, ByteStride: max(1, int(stride)), Count: int(count), Filter: "EXPONENTIAL"}
		if count%2 == 0 {
			v.Filter = ""
		}
		if out, err := v.decode(packed); err == nil && len(out) != v.Count*v.ByteStride {
			t.Errorf("%d bytes for %+v", len(out), v)
		}
	})
}
