package importer

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func write[T string | []byte](t *testing.T, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustImport(t *testing.T, path string, o Options) *graph.Level {
	t.Helper()
	level, err := Import(path, o)
	if err != nil {
		t.Fatal(err)
	}
	return level
}

// quad writes a face of four corners, each as x, y, z.
func quad(c ...float64) string {
	text := ""
	for i := 0; i < len(c); i += 3 {
		text += fmt.Sprintf("v %g %g %g\n", c[i], c[i+1], c[i+2])
	}
	return text + "f -4 -3 -2 -1\n"
}

func floor(x0, x1, z0, z1, y float64) string { return quad(x0, y, z0, x0, y, z1, x1, y, z1, x1, y, z0) }

// A platform 3 m up, and the ground beside it. The geometry adds the face of the ledge.
var (
	ledge         = floor(0, 9.4, 0, 10, 3) + floor(10.6, 20, 0, 10, 0)
	ledgeGeometry = floor(-1, 10, -1, 11, 3) + floor(10, 21, -1, 11, 0) + quad(10, 0, -1, 10, 0, 11, 10, 3, 11, 10, 3, -1)
)

func TestTheWrongAxisAndLevelGeometryAreNamed(t *testing.T) {
	_, err := Import(write(t, "a.obj", quad(0, 0, 0, 9, 0, 0, 9, 9, 0, 0, 9, 0)), Options{})
	testenv.ErrorHas(t, err, "a.obj: ", "--up z")
	_, err = Import(write(t, "a.obj", ledge), Options{Up: "z"})
	testenv.ErrorHas(t, err, "--up y")
	_, err = Import(write(t, "a.obj", ledgeGeometry), Options{})
	testenv.ErrorHas(t, err, "level geometry", "--geometry")

	sliver := quad(0, 3, 0, 0, 3, 1, 0, 4, 1, 0, 4, 0)
	testenv.Equal(t, mustImport(t, write(t, "a.obj", ledge+sliver), Options{}).NumPolygons(), 2)
}

func TestGeometryTakesTheNavmeshsAxes(t *testing.T) {
	navmesh := write(t, "a.obj", quad(0, 0, 0, 900, 0, 0, 900, 900, 0, 0, 900, 0))
	wall := write(t, "wall.obj", quad(400, 0, 0, 400, 900, 0, 400, 900, 300, 400, 0, 300))
	level := mustImport(t, navmesh, Options{Up: "z", Units: "cm", Geometry: wall})
	testenv.Equal(t, level.Spacing(), 400)
	seesAt := func(height float64) bool {
		return level.Sees(graph.UpZ.In([3]float64{100, 800, height}), graph.UpZ.In([3]float64{800, 800, height}))
	}
	testenv.Equal(t, [2]bool{seesAt(200), seesAt(400)}, [2]bool{false, true})

	bare := write(t, "a.kehai", mustImport(t, navmesh, Options{Up: "z", Units: "cm"}).Encode())
	testenv.Equal(t, mustImport(t, bare, Options{Geometry: wall}).Hash(), level.Hash())

	var warnings []string
	mustImport(t, write(t, "a.obj", ledge), Options{Geometry: wall, Warn: func(w string) { warnings = append(warnings, w) }})
	testenv.Equal(t, len(warnings) == 1 && strings.Contains(warnings[0], "none of it is near the navmesh"), true)
}

const twoLinks = "sx,sy,sz,ex,ey,ez,two_way,cost\n1,3,1,19,0,1,1,50\n1,3,9,19,0,9,0,\n"

func TestAddedLinksAreNotDoubled(t *testing.T) {
	first := mustImport(t, write(t, "a.obj", ledge), Options{AddLinks: write(t, "a.csv", twoLinks)})
	testenv.Equal(t, first.NumComponents(), 1)
	testenv.Equal(t, first.Links()[1].Cost, first.Links()[1].From.Dist(first.Links()[1].To))
	saved := write(t, "a.kehai", first.Encode())

	// The first link again, from its other end and with a new cost; and the second's way back.
	more := write(t, "b.csv", "sx,sy,sz,ex,ey,ez,two_way,cost\n19,0,1,1,3,1,1,7\n19,0,9,1,3,9,0,9\n")
	links := mustImport(t, saved, Options{AddLinks: more}).Links()
	testenv.Equal(t, len(links), 3)
	testenv.Equal(t, [2]float64{links[0].Cost, links[2].Cost}, [2]float64{7, 9})

	_, err := Import(saved, Options{AddLinks: write(t, "c.csv", twoLinks+"1,3,1,50,0,1,0,\n")})
	testenv.ErrorHas(t, err, "c.csv:4: ", "off the mesh")
	_, err = Import(saved, Options{Spacing: 1})
	testenv.ErrorHas(t, err, "--spacing cannot change it")
}

func TestRedoingLinksGivesTheSameBytes(t *testing.T) {
	o := Options{Geometry: write(t, "g.obj", ledgeGeometry), AddLinks: write(t, "a.csv", twoLinks), Links: &LinkOptions{}}
	first := mustImport(t, write(t, "a.obj", ledge), o)
	if links := first.Links(); len(links) < 3 || links[1].Generated || !links[2].Generated {
		t.Fatalf("want two added links and then generated ones, got %v", links)
	}
	saved := write(t, "a.kehai", first.Encode())
	for _, again := range []Options{o, {Links: o.Links}, {AddLinks: o.AddLinks}, {}} {
		if !bytes.Equal(mustImport(t, saved, again).Encode(), first.Encode()) {
			t.Errorf("importing again with %+v changed the file", again)
		}
	}
	noDrops := mustImport(t, saved, Options{Links: &LinkOptions{Drop: new(0.0)}})
	testenv.Equal(t, noDrops.Links(), first.Links()[:2])
}

func TestLinkSettingsLastThroughImports(t *testing.T) {
	first := mustImport(t, write(t, "a.obj", ledge), Options{Links: &LinkOptions{Leap: new(4.5)}})
	saved := write(t, "a.kehai", first.Encode())
	for _, again := range []Options{{}, {AddLinks: write(t, "a.csv", twoLinks)}, {Geometry: write(t, "g.obj", ledgeGeometry)}, {AgentRadius: new(0.3)}} {
		if s := links.Settings(mustImport(t, saved, again)); s == nil || s.Leap != 4.5 || s.AgentRadius != 0.6 {
			t.Errorf("after an import with %+v the settings are %+v", again, s)
		}
	}
	testenv.Equal(t, links.Settings(mustImport(t, saved, Options{Links: &LinkOptions{}})).Leap, 3)
	testenv.Equal(t, links.Settings(mustImport(t, write(t, "a.obj", ledge), Options{})) == nil, true)
}

func TestAgentRadius(t *testing.T) {
	navmesh := write(t, "a.obj", ledge)
	plain, stated := mustImport(t, navmesh, Options{}), mustImport(t, navmesh, Options{AgentRadius: new(0.5)})
	testenv.Equal(t, [2]float64{plain.AgentRadius(), stated.AgentRadius()}, [2]float64{0, 0.5})
	testenv.Equal(t, mustImport(t, write(t, "a.kehai", plain.Encode()), Options{AgentRadius: new(0.5)}).Hash(), stated.Hash())
	testenv.Equal(t, mustImport(t, write(t, "a.kehai", stated.Encode()), Options{}).Hash(), stated.Hash())
	testenv.Equal(t, mustImport(t, navmesh, Options{Links: &LinkOptions{}}).AgentRadius(), 0)

	linked := mustImport(t, navmesh, Options{AgentRadius: new(0.5), Links: &LinkOptions{}})
	testenv.Equal(t, [2]float64{linked.AgentRadius(), links.Settings(linked).AgentRadius}, [2]float64{0.5, 0.5})
	_, err := Import(navmesh, Options{AgentRadius: new(-1.0)})
	testenv.ErrorHas(t, err, "agent radius is -1")
}
