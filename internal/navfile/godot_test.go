package navfile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testenv"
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
		Polygons: []graph.Polygon{{Corners: []graph.Vec{vec(10, 1, 0), vec(10, 1, -2), vec(11, 1, 0)}}},
		Links:    []graph.Link{{From: vec(10, 1, 0), To: vec(10, 1, -1), Kind: graph.Custom}},
		Areas:    []string{"default"}, Metre: 1, AgentRadius: 0.25,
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
