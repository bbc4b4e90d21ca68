package formats

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Decode is Read for a file that is in memory and not compressed.
func Decode(path string, data []byte, o Options) (*graph.Mesh, error) {
	r := newReader(path, o)
	return r.read(func() error { return r.decode(data) })
}

func decodeGeometry(path string, data []byte, o Options) ([][3]graph.Vec, error) {
	r := newReader(path, o)
	r.forGeometry = true
	if _, err := r.read(func() error { return r.decode(data) }); err != nil {
		return nil, err
	}
	return r.mesh.Geometry, nil
}

// checkAnyInput holds for every file: it is refused by name, or gives a mesh that is sound.
func checkAnyInput(t *testing.T, data []byte) {
	const path = "no-such-folder/input"
	triangles, _ := decodeGeometry(path, data, Options{})
	for _, triangle := range triangles {
		if err := checkPoints(triangle[:]...); err != nil {
			t.Fatal(err)
		}
	}
	mesh, err := Decode(path, data, Options{})
	if err != nil {
		if !strings.HasPrefix(err.Error(), path+":") {
			t.Fatalf("the error does not name the file: %v", err)
		}
		return
	}
	if len(mesh.Polygons) == 0 || !(mesh.Metre > 0 && mesh.Climb >= 0) {
		t.Fatalf("accepted %d polygons, with a metre of %g and a climb of %g", len(mesh.Polygons), mesh.Metre, mesh.Climb)
	}
	for _, p := range mesh.Polygons {
		if len(p.Corners) < 3 || int(p.Area) >= len(mesh.Areas) || checkPoints(p.Corners...) != nil {
			t.Fatalf("accepted the polygon %v", p)
		}
	}
	for _, link := range mesh.Links {
		if checkPoints(link.From, link.To) != nil {
			t.Fatalf("accepted the link %v", link)
		}
	}
}

func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(checkAnyInput)
}

// FuzzDetour covers all that shares the tile reader: Detour, recast4j, Unreal and .mmtile.
func FuzzDetour(f *testing.F) {
	seeds := []string{string(sampleMMTile(0, 0)), string(dialects[0].sampleTile(0))}
	for _, d := range dialects {
		seeds = append(seeds, string(d.sampleSet()))
	}
	fuzz(f, seeds...)
}

func FuzzOBJ(f *testing.F) {
	seeds := []string{"usemtl a\nv 0 0 0\nv 4 0 0\nv 1 0 1\nv 0 0 4\nv -1 0 2\nf 1 2 3 4 5\n"}
	for _, text := range objVariants() {
		seeds = append(seeds, text)
	}
	fuzz(f, seeds...)
}

func FuzzGLTF(f *testing.F) {
	fuzz(f, embeddedGLTF(), embeddedGLTF(`"count": 4,`, sparseEdit), string(sampleGLB()))
}

func FuzzGodot(f *testing.F)    { fuzz(f, godot3Scene, godot4Scene, godotResource) }
func FuzzPolyanya(f *testing.F) { fuzz(f, polyanya2, polyanya3) }
