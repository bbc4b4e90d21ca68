package importer

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func worldOf(t *testing.T, level *graph.Level, routes string) *inprocess.World {
	t.Helper()
	saved := testenv.Must(graph.Decode(level.Encode()))(t)
	w := inprocess.New(testenv.Must(config.Parse("w.yaml", []byte("world: w\nroutes: {"+routes+"}\n"), saved))(t), time.Now)
	t.Cleanup(func() { w.Close() })
	return w
}

// wantCost checks the path from (1, 2) to (x, 2), with and without a field to avoid. A cost of 0 is for no path.
func wantCost(t *testing.T, w *inprocess.World, route string, x, cost float64) {
	t.Helper()
	queries := []msg.PathQuery{{From: &msg.Point{1, 0, 2}, To: msg.Point{x, 0, 2}, Route: route}}
	if route == "" {
		queries = append(queries, queries[0])
		queries[1].Avoid = "0"
	}
	for _, a := range testenv.Must(w.Path(t.Context(), queries))(t) {
		if (cost == 0 && a.Status != msg.PathPartial) || (cost != 0 && (a.Status != msg.PathComplete || math.Abs(a.Cost-cost) > 1e-4)) {
			t.Errorf("by route %q the path is %s and costs %g, want %g (%v)", route, a.Status, a.Cost, cost, a.Error)
		}
	}
}

func TestFacesThatTouchOrOverlap(t *testing.T) {
	eight := "v 0 0 0\nv 4 0 0\nv 4 0 4\nv 8 0 4\nv 8 0 8\nv 4 0 8\nv 0 0 4\n"
	for first := range 8 {
		face := "f " + strings.Repeat("1 2 3 4 5 6 3 7 ", 2)[2*first:][:16]
		testenv.Equal(t, mustImport(t, write(t, "a.obj", eight+face), Options{}).GroundArea(), 32)
	}
	level := mustImport(t, write(t, "a.obj", floor(0, 5, 0, 4, 0)+floor(4.9, 9, 0, 4, 0)), Options{})
	testenv.Equal(t, math.Round(level.GroundArea()*1e6), 36e6)
	wantCost(t, worldOf(t, level, ""), "", 8, 7)
}

const sceneStart = "[gd_scene format=3]\n[node name=\"Root\" type=\"Node3D\"]\n"

// region is a Godot region over [x0, x1] x [0, 4].
func region(x0, x1 float64, settings string) string {
	return fmt.Sprintf(`[sub_resource type="NavigationMesh" id="%[1]g"]
vertices = PackedVector3Array(%[1]g, 0, 0, %[2]g, 0, 0, %[2]g, 0, 4, %[1]g, 0, 4)
polygons = [PackedInt32Array(0, 1, 2, 3)]
[node name="At%[1]g" type="NavigationRegion3D" parent="."]
navigation_mesh = SubResource("%[1]g")
%[3]s
`, x0, x1, settings)
}

func godotLink(x0, x1 float64, settings string) string {
	return fmt.Sprintf("[node name=\"Link\" type=\"NavigationLink3D\" parent=\".\"]\nstart_position = Vector3(%g, 0, 2)\nend_position = Vector3(%g, 0, 2)\n%s\n", x0, x1, settings)
}

func TestGodotPathsAreGodots(t *testing.T) {
	const other = "[ext_resource type=\"PackedScene\" path=\"res://b.tscn\" id=\"1\"]\n[node name=\"B\" parent=\".\" instance=ExtResource(\"1\")]\n"
	far := region(8, 12, "")
	for name, c := range map[string]struct {
		scene, project, route string
		plain, byRoute        float64
	}{
		"within the margin":    {scene: region(4.2, 12, ""), plain: 10},
		"beyond the margin":    {scene: region(4.3, 12, "")},
		"the project's margin": {scene: region(4.9, 12, ""), project: "3d/default_edge_connection_margin=1.0", plain: 10},
		"no edge connections":  {scene: region(4.2, 12, ""), project: "3d/use_edge_connections=false"},
		"none for the region":  {scene: region(4.2, 12, "use_edge_connections = false")},
		"an instance":          {scene: other + far, plain: 10},
		"a region's cost":      {scene: region(4, 8, "travel_cost = 10.0") + far, plain: 46, route: "{areas: {cost10: 2}}", byRoute: 14},
		"a route keeps it":     {scene: region(4, 8, "travel_cost = 10.0") + far, plain: 46, route: "{areas: {default: 2}}", byRoute: 52},
		"a region's layers":    {scene: region(4, 8, "navigation_layers = 2") + far, route: "{layers: [1, 2]}", byRoute: 10},
		"on two layers":        {scene: region(4, 8, "navigation_layers = 3") + far, plain: 10},
		"on no layer":          {scene: region(4, 8, "navigation_layers = 0") + far},
		"a link's costs":       {scene: godotLink(4, 8, "enter_cost = 100.0\ntravel_cost = 2.0") + far, plain: 114},
		"a link's layers":      {scene: godotLink(4, 8, "navigation_layers = 4") + far, route: "{layers: [1, 3]}", byRoute: 10},
		"a link out of reach":  {scene: godotLink(4, 6.5, "") + far},
		"the project's reach":  {scene: godotLink(4, 6.5, "") + far, project: "3d/default_link_connection_radius=2.0", plain: 8.5},
	} {
		t.Run(name, func(t *testing.T) {
			path := write(t, "a.tscn", sceneStart+region(0, 4, "")+c.scene)
			for name, text := range map[string]string{"project.godot": "config_version=5\n[navigation]\n" + c.project, "b.tscn": sceneStart + region(4, 8, "")} {
				testenv.Check(t, os.WriteFile(filepath.Join(filepath.Dir(path), name), []byte(text), 0o644))
			}
			level := mustImport(t, path, Options{})
			wantCost(t, worldOf(t, level, ""), "", 11, c.plain)
			w := worldOf(t, level, "any: {avoid: '0'}")
			wantCost(t, w, "any", 11, c.plain)
			q := msg.BestQuery{Asker: msg.Asker{Points: map[string]msg.Point{"t": {11, 0, 2}}}, At: &msg.Point{1, 0, 2}, Formula: "ring(t, 0, 2)", Radius: 200}
			if a := testenv.Must(w.Best(t.Context(), []msg.BestQuery{q}))(t)[0]; a.Error != nil || (a.Status == msg.BestNone) != (c.plain == 0) {
				t.Errorf("the best spots are %+v", a)
			}
			if c.route != "" {
				wantCost(t, worldOf(t, level, "r: "+c.route), "r", 11, c.byRoute)
			}
		})
	}
}

func TestRoutesNameLayersByNumber(t *testing.T) {
	level := mustImport(t, write(t, "a.tscn", sceneStart+region(0, 4, "navigation_layers = 2")), Options{})
	for route, want := range map[string]string{"layers: [0]": "1 to 32", "layers: [1.5]": "1 to 32", "areas: {layer2: 3}": "add one of [2] to layers"} {
		_, err := config.Parse("w.yaml", []byte("routes: {r: {"+route+"}}\n"), level)
		testenv.ErrorHas(t, err, want)
	}
}

// The files in testdata were written from the engine's structs.
func TestUnreal58IsTheSameLevelAs57(t *testing.T) {
	level := mustImport(t, "testdata/unreal_5_8.bin", Options{})
	testenv.Equal(t, len(level.Links()), 1)
	testenv.Equal(t, level.Hash(), mustImport(t, "testdata/unreal_5_7.bin", Options{}).Hash())
}

func TestALinkLivesWithinItsRadius(t *testing.T) {
	for file, components := range map[string]int{"link_in_radius.bin": 1, "link_out_of_radius.bin": 2} {
		warnings := ""
		level := mustImport(t, "testdata/"+file, Options{Warn: func(w string) { warnings += w }})
		testenv.Equal(t, testenv.Must(graph.Decode(level.Encode()))(t).NumComponents(), components)
		testenv.Equal(t, strings.Contains(warnings, "link's radius"), components == 2)
	}
}
