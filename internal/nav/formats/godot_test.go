package formats

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const godotMesh = `vertices = PackedVector3Array(0, 0, 0, 2, 0, 0, 0, 0, 1)
polygons = [PackedInt32Array(0, 1, 2)]
agent_radius = 0.25
`

const godotResource = "[gd_resource type=\"NavigationMesh\" format=3]\n\n[resource]\n" + godotMesh

// The root turns a quarter about y and moves by 10 in x, and the region is lifted by 1.
const godotNodes = `
[sub_resource type="GDScript" id="s"]
script/source = "var s = \"(\"
[node name=\"Fake\" parent=\".\"]
navigation_mesh = SubResource(\"m\")
"

[node name="Root" type="Node3D"]
transform = Transform3D(0, 0, 1, 0, 1, 0, -1, 0, 0, 10, 0, 0)

; it's a "comment (
[node name="Floor [1]" type="Node3D" parent="."]

[node name="Region" type="NavigationRegion3D" parent="Floor [1]" groups=["a"]]
transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 0)
navigation_mesh = SubResource("m")

[node name="Off" type="NavigationRegion3D" parent="."]
navigation_mesh = SubResource("m")
enabled = false

[node name="Jump" type="NavigationLink3D" parent="Floor [1]/Region"]
bidirectional = false
end_position = Vector3(1, 0, 0)
`

const godot4Scene = "[gd_scene format=3]\n\n[sub_resource type=\"NavigationMesh\" id=\"m\"]\n" + godotMesh + godotNodes

const godot3Scene = `[gd_scene load_steps=2 format=2]
[sub_resource type="NavigationMesh" id=1]
vertices = PoolVector3Array( 0, 0, 0, 2, 0, 0, 0, 0, 1 )
polygons = [ PoolIntArray( 0, 1, 2 ) ]
[node name="Region" type="NavigationMeshInstance"]
transform = Transform( 0, 0, 1, 0, 1, 0, -1, 0, 0, 10, 1, 0 )
navmesh = SubResource( 1 )
`

func TestGodot(t *testing.T) {
	want := &graph.Mesh{
		Polygons:     []graph.Polygon{{Corners: []graph.Vec{vec(10, 1, 0), vec(10, 1, -2), vec(11, 1, 0)}, Region: 1}},
		Links:        []graph.Link{{From: vec(10, 1, 0), To: vec(10, 1, -1), Kind: graph.Custom, Cost: 1, Layers: 1}},
		LinkReach:    []graph.LinkReach{{Radius: 1, Height: 1, Sphere: true}},
		AreaDefaults: []graph.AreaDefaults{graph.PlainArea}, RegionMargin: 0.25,
		Areas: []string{"default"}, Metre: 1, AgentRadius: 0.25,
	}
	testenv.Equal(t, mustDecode(t, godot4Scene, Options{}), want)
	testenv.Equal(t, mustDecode(t, godot3Scene, Options{}).Polygons, want.Polygons)
	typed := strings.Replace(godotResource, "[PackedInt32Array(0, 1, 2)]", "Array[PackedInt32Array]([PackedInt32Array(0, 1, 2)])", 1)
	for _, resource := range []string{godotResource, typed} {
		testenv.Equal(t, mustDecode(t, resource, Options{}).Polygons[0].Corners, []graph.Vec{vec(0, 0, 0), vec(2, 0, 0), vec(0, 0, 1)})
	}

	readWith := func(resource string) (*graph.Mesh, error) {
		scene := "[gd_scene format=3]\n[ext_resource type=\"NavigationMesh\" path=\"res://" + resource + "\" id=\"m\"]\n" +
			strings.ReplaceAll(godotNodes, "SubResource", "ExtResource")
		project := writeFiles(t, "project.godot", "", "scenes/a.tscn", scene, "nav/a.tres", godotResource)
		return Read(filepath.Join(project, "scenes", "a.tscn"), Options{})
	}
	mesh, err := readWith("nav/a.tres")
	testenv.Equal(t, err, nil)
	testenv.Equal(t, mesh, want)
	_, err = readWith("nav/a.res")
	testenv.ErrorHas(t, err, "a.tscn:2: ", "binary Godot resource", ".tres")
	_, err = readWith("nav/lost.tres")
	testenv.ErrorHas(t, err, "lost.tres", "no such file")
}

func TestBadGodot(t *testing.T) {
	for _, c := range [][3]string{
		{"(0, 1, 2)", "(0, 1, 3)", "a:5: damaged file: no such vertex: 3 of 3"},
		{"0, 0, 0, 2,", "0, 0, 2,", "a:4: damaged file: vertices has 8 numbers"},
		{"0, 0, 0, 2,", "0, 0, inf, 2,", "not a finite number"},
		{"2)]", "2", "a:5: damaged file: a bracket or quote is never closed"},
		{"polygons", "other", "bake"},
		{"navigation_mesh", "other", "NavigationRegion3D"},
	} {
		_, err := Decode("a", []byte(strings.ReplaceAll(godot4Scene, c[0], c[1])), Options{})
		testenv.ErrorHas(t, err, c[2])
	}
}

// instancing is a scene that has the scene at path as the node A, and then more.
func instancing(path, more string) string {
	return "[gd_scene format=3]\n[ext_resource type=\"PackedScene\" path=\"" + path + "\" id=\"1\"]\n" +
		"[node name=\"Top\" type=\"Node3D\"]\n[node name=\"A\" parent=\".\" instance=ExtResource(\"1\")]\n" + more
}

func readProject(t *testing.T, o Options, scene string, files ...string) (*graph.Mesh, error) {
	t.Helper()
	project := writeFiles(t, append([]string{"project.godot", "", "a.tscn", scene, "parts/b.tscn", godot4Scene}, files...)...)
	return Read(filepath.Join(project, "a.tscn"), o)
}

func TestGodotInstances(t *testing.T) {
	const lifted = "transform = Transform3D(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 5, 0)\n"
	inherited := "[gd_scene format=3]\n[ext_resource path=\"b.tscn\" id=1]\n[node name=\"C\" instance=ExtResource( 1 )]\n" + lifted
	for name, c := range map[string]struct {
		scene string
		want  []graph.Vec // the first corner of each polygon
	}{
		"as it is":  {instancing("res://parts/b.tscn", ""), []graph.Vec{vec(10, 1, 0)}},
		"moved":     {instancing("res://parts/b.tscn", lifted), []graph.Vec{vec(0, 6, 0)}},
		"inherited": {instancing("res://parts/c.tscn", ""), []graph.Vec{vec(0, 6, 0)}},
		"twice":     {instancing("parts/b.tscn", "[node name=\"B\" parent=\"A\" instance=ExtResource(\"1\")]\n"), []graph.Vec{vec(10, 1, 0), vec(10, 1, -10)}},
		"with its children changed": {instancing("res://parts/b.tscn", "[node name=\"Off\" parent=\"A\"]\nenabled = true\n"+
			"[node name=\"Floor [1]\" parent=\"A\"]\n"+lifted), []graph.Vec{vec(10, 6, 0), vec(10, 0, 0)}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []graph.Vec
			for _, p := range testenv.Must(readProject(t, Options{}, c.scene, "parts/c.tscn", inherited))(t).Polygons {
				got = append(got, p.Corners[0])
			}
			testenv.Equal(t, got, c.want)
		})
	}
}

func TestWhatGodotHasAndIsNotReadIsRefused(t *testing.T) {
	const ground = "[ext_resource path=\"res://parts/b.tscn\" id=\"2\"]\n[node name=\"B\" parent=\".\" instance=ExtResource(\"2\")]\n"
	files := []string{"empty.tscn", "", "c.scn", "RSRC", "tree.gltf", "{}", "nav.gltf", `{"name": "Floor-navmesh"}`, "set.glb", "glTF", "set.glb.import", `"generate/navmesh": 2`}
	testenv.Must(readProject(t, Options{}, instancing("res://tree.gltf", ground), files...))(t)
	for want, scene := range map[string]string{
		`a.tscn:4: it instances "res://lost.tscn": no such file`: instancing("res://lost.tscn", ground),
		"it has no nodes":                   instancing("res://empty.tscn", ground),
		"binary Godot resource":             instancing("res://c.scn", ground),
		`nav.gltf": unsupported`:            instancing("res://nav.gltf", ground),
		`set.glb": unsupported`:             instancing("res://set.glb", ground),
		"under a part of an imported model": instancing("res://tree.gltf", ground+"[node name=\"L\" type=\"NavigationLink3D\" parent=\"A/Trunk\"]\n"),
		"GridMap":                           instancing("res://tree.gltf", ground+"[node name=\"G\" type=\"GridMap\" parent=\".\"]\nbake_navigation = true\n"),
		"enter_cost":                        instancing("res://tree.gltf", ground+"[node name=\"Region\" parent=\"B/Floor [1]\"]\nenter_cost = 5\n"),
	} {
		_, err := readProject(t, Options{}, scene, files...)
		testenv.ErrorHas(t, err, want, "--skip-unreadable")
		warnings := ""
		mesh := testenv.Must(readProject(t, Options{SkipUnreadable: true, Warn: func(w string) { warnings += w }}, scene, files...))(t)
		testenv.Equal(t, [2]int{len(mesh.Polygons), strings.Count(warnings, "skipped: ")}, [2]int{1, 1})
	}
}

func TestBadGodotProjects(t *testing.T) {
	_, err := readProject(t, Options{}, instancing("res://a.tscn", ""))
	testenv.ErrorHas(t, err, "include itself")
	_, err = readProject(t, Options{}, instancing("res://c.tscn", ""), "c.tscn", strings.Replace(godot4Scene, "(0, 1, 2)", "(0, 1, 3)", 1))
	testenv.ErrorHas(t, err, "c.tscn:5: damaged file: no such vertex")
	_, err = readProject(t, Options{}, godot4Scene, "project.godot", "[navigation]\n3d/default_edge_connection_margin=wide\n")
	testenv.ErrorHas(t, err, "project.godot:2: ", "use a number")
	_, err = readProject(t, Options{AreaNames: map[string]string{"cost2": "default"}}, strings.Replace(godot4Scene, "enabled = false", "travel_cost = 2.0", 1))
	testenv.ErrorHas(t, err, "--area-names", "different costs")
}
