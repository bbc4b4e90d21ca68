package graph_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// smallLevel has something in every section of the file.
func smallLevel(tb testing.TB) *graph.Level {
	bent := tl.Rect(4, 7, 0, 2, 0)
	bent.Corners[2].Y, bent.Area = 0.4, 1
	return tl.BuildMesh(tb, 3, &graph.Mesh{
		Polygons: []graph.Polygon{tl.Rect(0, 4, 0, 3, 0), bent, tl.Ramp(0, 2, 0, 2, 3, 4)},
		Links:    []graph.Link{{From: tl.At(1, 3.5, 1), To: tl.At(3, 0, 1), TwoWay: true, Generated: true}},
		Geometry: tl.Block(graph.Box{Min: tl.At(4, 0, 2), Max: tl.At(7, 3, 3)})[:6],
		Up:       graph.UpZ, AgentRadius: 0.6,
	}).WithAttachment("b", []byte("two")).WithAttachment("a", []byte("one"))
}

func TestFileRoundTrip(t *testing.T) {
	for _, build := range []func() *graph.Level{
		func() *graph.Level { return smallLevel(t) },
		func() *graph.Level { return tl.BuildMesh(t, 2, tl.Random(5)) },
	} {
		l, path := build(), filepath.Join(t.TempDir(), "level.kehai")
		if err := l.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded, err := graph.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		if loaded.Hash() != l.Hash() || !bytes.Equal(loaded.Encode(), build().Encode()) {
			t.Error("the same mesh gave different files")
		}
		for c := range graph.CellID(l.NumCells()) {
			if !slices.Equal(l.Edges(c), loaded.Edges(c)) || l.Component(c) != loaded.Component(c) {
				t.Fatalf("cell %d changed", c)
			}
		}
		for n := range graph.NodeID(l.NumNodes()) {
			if l.NodePos(n) != loaded.NodePos(n) {
				t.Fatalf("node %d moved", n)
			}
		}
		if !reflect.DeepEqual(l.Arcs(), loaded.Arcs()) || !bytes.Equal(l.Attachment("a"), loaded.Attachment("a")) {
			t.Error("the arcs or attachments changed")
		}
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 1 {
			t.Errorf("saving left %v", files)
		}
	}
}

func TestBadFiles(t *testing.T) {
	good := smallLevel(t).Encode()
	changed := func(at int) []byte {
		data := bytes.Clone(good)
		data[at] += 2
		return data
	}
	for want, data := range map[string][]byte{
		"kehai import": []byte("v 0 0 0\n"),
		"cut short":    good[:len(good)-1],
		"version 3":    changed(8),
		"checksum":     changed(100),
		"as binary":    append(bytes.Clone(good), '\n'),
		"malformed":    seal(body(good)[:200]),
	} {
		if _, err := graph.Decode(data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	if err := smallLevel(t).Save(t.TempDir()); err == nil {
		t.Error("saved over a folder")
	}
}

const headerBytes = 20

func body(file []byte) []byte { return file[headerBytes : len(file)-sha256.Size] }

// seal gives a body the right header and checksum.
func seal(body []byte) []byte {
	data := binary.LittleEndian.AppendUint32([]byte("KEHAILVL"), 1)
	data = binary.LittleEndian.AppendUint64(data, uint64(headerBytes+len(body)+sha256.Size))
	data = append(data, body...)
	sum := sha256.Sum256(data)
	return append(data, sum[:]...)
}

// decodeAndUse reports whether a body decodes. If so, every query on the level must end without a panic.
func decodeAndUse(t *testing.T, body []byte) bool {
	l, err := graph.Decode(seal(body))
	if err != nil {
		return false
	}
	if carved, err := l.Apply(graph.Edit{Add: []graph.Solid{tl.Solid(graph.Box{Min: tl.At(1, 0, 1), Max: tl.At(2, 2, 2)})}}, nil); err == nil {
		l = carved
	}
	for c := range l.Cells() {
		_, _, _ = l.Areas()[l.CellArea(c)], l.Component(c), l.ArcsFrom(c)
		for _, e := range l.Edges(c) {
			s, target := graph.Spot{Pos: e.A, Cell: c}, l.NodePos((e.Node+3)%graph.NodeID(l.NumNodes()))
			l.Locate(e.A.Lerp(target, 0.3), l.DefaultReach(), e.Across)
			l.Ray(s, target, graph.MasterKey)
			l.AppendWeights(nil, s)
			l.AppendNodesWithin(nil, e.A, 3)
			l.Hit(e.A, target)
		}
	}
	if _, err := graph.Decode(l.Encode()); err != nil {
		t.Fatalf("a level that decoded does not survive encoding: %v", err)
	}
	return true
}

func TestCraftedFilesAreRefusedOrSafe(t *testing.T) {
	good, rng := body(smallLevel(t).Encode()), rand.New(rand.NewPCG(1, 0))
	accepted := 0
	for at := range good {
		data := bytes.Clone(good)
		data[at] ^= byte(1 + rng.IntN(255))
		if decodeAndUse(t, data) {
			accepted++
		}
	}
	if accepted == 0 || accepted == len(good) {
		t.Errorf("%d of %d changed files were accepted", accepted, len(good))
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(body(smallLevel(f).Encode()))
	f.Add(body(tl.Build(f, 4, tl.Rect(0, 1, 0, 1, 0)).Encode()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if l, err := graph.Decode(data); err == nil && l.NumCells() == 0 {
			t.Fatal("an empty level decoded")
		}
		decodeAndUse(t, data)
	})
}

// FuzzBuild makes faces from bytes, on a lattice coarse enough that they often touch and overlap.
func FuzzBuild(f *testing.F) {
	f.Add([]byte{4, 0, 0, 0, 32, 0, 0, 32, 0, 32, 0, 0, 32, 3, 32, 1, 8, 64, 2, 8, 32, 1, 41})
	f.Fuzz(func(t *testing.T, data []byte) {
		coordinate := func(b byte) float64 {
			return float64(b/8) + []float64{0, 1e-7, 0.0009, 0.004, 0.011, 0.05, 0.5, -0.002}[b%8]
		}
		var m graph.Mesh
		for len(data) > 0 && len(m.Polygons) < 16 {
			corners := int(data[0] % 8)
			var p graph.Polygon
			for data = data[1:]; len(p.Corners) < corners && len(data) >= 3; data = data[3:] {
				p.Corners = append(p.Corners, tl.At(coordinate(data[0]), float64(data[1]%8)/8, coordinate(data[2])))
			}
			m.Polygons = append(m.Polygons, p)
		}
		l, err := graph.Build(&m, graph.Options{Spacing: 8})
		if err != nil {
			return
		}
		checkStructure(t, l)
		checkSnaps(t, l, 0, 10)
		if !decodeAndUse(t, body(l.Encode())) {
			t.Fatal("the level's file does not decode")
		}
	})
}
