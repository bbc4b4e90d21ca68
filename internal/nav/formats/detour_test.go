package formats

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func mustDecode[T string | []byte](t *testing.T, data T, o Options) *graph.Mesh {
	t.Helper()
	mesh, err := Decode("sample", []byte(data), o)
	if err != nil {
		t.Fatal(err)
	}
	return mesh
}

// writeFiles makes a folder of files, given as names and contents in turn.
func writeFiles(t *testing.T, namesAndContents ...string) string {
	t.Helper()
	folder := t.TempDir()
	for file := range slices.Chunk(namesAndContents, 2) {
		path := filepath.Join(folder, file[0])
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(file[1]), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestEveryTileLayoutGivesTheSameMesh(t *testing.T) {
	for _, d := range dialects {
		t.Run(d.name, func(t *testing.T) {
			metre := 1.0
			if d.unreal4+d.unreal5 > 0 {
				metre = 100
			}
			var warnings []string
			mesh := mustDecode(t, d.sampleSet(), Options{Warn: func(w string) { warnings = append(warnings, w) }})
			testenv.Equal(t, mesh, sampleMesh(metre))
			testenv.Equal(t, warnings, []string{"sample: left out 2 polygons whose flags are 0, as Detour does"})
		})
	}
}

func TestUnrealLinksWithUnknownFlags(t *testing.T) {
	data := dialects[len(dialects)-1].sampleSet()
	for _, flags := range []byte{0x40, 0xc0} {
		data = bytes.ReplaceAll(data, []byte{0xff, flags}, []byte{0xff, flags | 0x10})
	}
	_, err := Decode("a", data, Options{})
	testenv.ErrorHas(t, err, "one-way link at [1 1 1]", "0x10", "reversed", "--skip-unreadable")
	links := sampleMesh(100).Links
	testenv.Equal(t, mustDecode(t, data, Options{SkipUnreadable: true}).Links, []graph.Link{links[1], links[3]})
}

func TestUnrealSegmentLinksAreRefused(t *testing.T) {
	data := dialects[len(dialects)-1].sampleSet()
	data[112+16+30] = 1
	_, err := Decode("a", data, Options{})
	testenv.ErrorHas(t, err, "1 segment links")
	testenv.Equal(t, mustDecode(t, data, Options{SkipUnreadable: true}), sampleMesh(100))
}

func TestALoneTile(t *testing.T) {
	for _, d := range dialects[:3] {
		testenv.Equal(t, mustDecode(t, d.sampleTile(0), Options{}).Polygons, sampleMesh(1).Polygons[:1])
	}
}

func TestATruncatedTileSetIsRefusedAtEveryLength(t *testing.T) {
	for _, d := range dialects {
		data := d.sampleSet()
		for size := 4; size < len(data); size++ {
			if _, err := Decode("cut", data[:size], Options{}); !errors.Is(err, ErrDamaged) {
				t.Fatalf("%s, cut to %d of %d bytes: %v", d.name, size, len(data), err)
			}
		}
	}
}

func TestAbsurdWordsNeverPanic(t *testing.T) {
	for _, d := range dialects {
		data := d.sampleSet()
		for at := 4; at+4 <= len(data)/2; at += 2 {
			for _, word := range []uint32{0, 0x7fffffff, 0x80000000, 0xffffffff} {
				changed := bytes.Clone(data)
				binary.LittleEndian.PutUint32(changed[at:], word)
				checkAnyInput(t, changed)
			}
		}
	}
}

func TestGameCoordinates(t *testing.T) {
	// The link ends at Recast's (83, 1, 3).
	for coords, want := range map[string][3]float64{"": {83, 1, 3}, "unreal": {-83, -3, 1}, "trinity": {3, 83, 1}, "mirror-x": {-83, 1, 3}} {
		mesh := mustDecode(t, dialects[0].sampleSet(), Options{Coords: coords})
		testenv.Equal(t, mesh.Up.Out(mesh.Links[3].To), want)
		// The bump is one step back along both ground axes, and half a unit up.
		testenv.Equal(t, mesh.Polygons[1].Detail[0][2].Dist(mesh.Links[3].To), 1.5)
		testenv.Equal(t, mesh.Polygons[1].Corners[0].DistXZ(mesh.Links[3].From), vec(1, 0, 1).Len())
	}
}

func TestAreaNames(t *testing.T) {
	names := map[string]string{"5": "grass", "1": "water"}
	testenv.Equal(t, mustDecode(t, dialects[0].sampleSet(), Options{AreaNames: names}).Areas, []string{"grass", "water"})

	_, err := Decode("a.obj", []byte("usemtl Water\n"+square), Options{AreaNames: map[string]string{"Watr": "water"}})
	testenv.ErrorHas(t, err, "--area-names", `did you mean "Water"`)
}

func TestAFolderOfMMTiles(t *testing.T) {
	trinity, azeroth := string(sampleMMTile(0, 0)), string(sampleMMTile(80, 36))
	read := func(path ...string) (*graph.Mesh, error) { return Read(filepath.Join(path...), Options{}) }

	mesh, err := read(writeFiles(t, "0013232.mmtile", trinity, "0013233.mmtile", azeroth, "001.mmap", "", "notes.txt", "x"))
	testenv.Equal(t, err, nil)
	testenv.Equal(t, mesh, sampleMesh(1))

	twoMaps := writeFiles(t, "0001_32_32.mmtile", trinity, "0001_32_33.mmtile", azeroth, "0530_32_32.mmtile", trinity, "0001.mmap", "")
	_, err = read(twoMaps)
	testenv.ErrorHas(t, err, "2 maps", "0001.mmap")
	mesh, err = read(twoMaps, "0001.mmap")
	testenv.Equal(t, err, nil)
	testenv.Equal(t, mesh, sampleMesh(1))

	_, err = read(writeFiles(t, "0013232.mmtile", trinity, "0013233.mmtile", azeroth[:200]))
	testenv.ErrorHas(t, err, "0013233.mmtile", "cut short")
	older := []byte(trinity)
	older[mmtileHeaderSize+4] = 6
	_, err = read(writeFiles(t, "0013232.mmtile", string(older)))
	testenv.ErrorHas(t, err, "version 0x6")
	_, err = read(t.TempDir())
	testenv.ErrorHas(t, err, "no .mmtile files")
}
