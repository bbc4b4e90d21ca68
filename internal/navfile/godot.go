package navfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A godotScene is a .tscn or .tres file being read, from Godot 3 or 4.
type godotScene struct {
	reader    *reader
	resources map[string]*godotSection // by kind and id, such as "sub_resource 1"
	placed    map[string]transform     // by node path; the root is "."
	regions   int
	instances int // other scenes that this one includes, which are not opened
}

func (r *reader) godot(text string) error {
	sections, err := parseGodot(text)
	if err != nil {
		return err
	}
	scene := godotScene{reader: r, resources: map[string]*godotSection{}, placed: map[string]transform{}}
	for _, section := range sections {
		switch section.kind {
		case "sub_resource", "ext_resource":
			id, _ := section.attribute("id")
			scene.resources[section.kind+" "+id] = section
		case "node":
			err = scene.addNode(section)
		case "resource":
			if sections[0].is("NavigationMesh") {
				scene.regions++
				err = r.addGodotMesh(section, &identity)
			}
		}
		if err != nil {
			return err
		}
	}
	switch {
	case scene.regions == 0 && scene.instances > 0:
		return fmt.Errorf("%w: no enabled node of this Godot scene has a 3D NavigationMesh; if an instanced scene has it, import that scene or make the instance local", ErrNoNavmesh)
	case scene.regions == 0:
		return fmt.Errorf("%w: this Godot file has no 3D NavigationMesh in use; import the scene with the NavigationRegion3D, or the mesh's .tres", ErrNoNavmesh)
	}
	return nil
}

func (s *godotScene) addNode(node *godotSection) error {
	place, err := s.place(node)
	if err != nil {
		return err
	}
	if _, found := node.attribute("instance"); found {
		s.instances++
	}
	if node.property("enabled").value == "false" {
		return nil
	}
	if node.is("NavigationLink3D") {
		return s.addLink(node, &place)
	}
	reference := node.property("navigation_mesh", "navmesh")
	id, _ := arguments(reference.value)
	id = strings.Trim(id, `"`)
	var resource *godotSection
	switch {
	case strings.HasPrefix(reference.value, "SubResource"):
		resource = s.resources["sub_resource "+id]
	case strings.HasPrefix(reference.value, "ExtResource"):
		resource = s.resources["ext_resource "+id]
	default:
		return nil
	}
	if resource == nil {
		return &lineError{reference.line, damaged("there is no resource %s", textfile.Quote(id))}
	}
	s.regions++
	if resource.kind == "sub_resource" {
		return s.reader.addGodotMesh(resource, &place)
	}
	path, _ := resource.attribute("path")
	if err := s.addExternalMesh(path, &place); err != nil {
		return &lineError{resource.line, fmt.Errorf("its navmesh is in %s: %w", textfile.Quote(path), err)}
	}
	return nil
}

// place works out and records a node's transform in the world.
func (s *godotScene) place(node *godotSection) (transform, error) {
	path, above := ".", identity
	if parent, found := node.attribute("parent"); found {
		path, _ = node.attribute("name")
		if parent != "." {
			path = parent + "/" + path
		}
		above = s.nearestPlaced(parent)
	}
	// A plain Node has no transform, and does not pass on its parent's.
	if node.is("Node") || node.property("top_level").value == "true" {
		above = identity
	}
	local := identity
	if p := node.property("transform"); p.value != "" && !strings.HasPrefix(p.value, "Transform2D") {
		m, err := p.tuple(12)
		if err != nil {
			return identity, err
		}
		local = transform{{m[0], m[1], m[2], m[9]}, {m[3], m[4], m[5], m[10]}, {m[6], m[7], m[8], m[11]}}
	}
	s.placed[path] = above.after(local)
	return s.placed[path], nil
}

// nearestPlaced returns the transform of the node at path. A node inside an instanced scene
// may not be listed; then that of its nearest listed ancestor serves.
func (s *godotScene) nearestPlaced(path string) transform {
	const deepest = 256
	for range deepest {
		if place, found := s.placed[path]; found {
			return place
		}
		if slash := strings.LastIndexByte(path, '/'); slash >= 0 {
			path = path[:slash]
		} else {
			path = "."
		}
	}
	return identity
}

func (s *godotScene) addLink(node *godotSection, place *transform) error {
	var ends [2]graph.Vec
	for i, name := range []string{"start_position", "end_position"} {
		if p := node.property(name); p.value != "" {
			xyz, err := p.tuple(3)
			if err != nil {
				return err
			}
			ends[i] = graph.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]}
		}
	}
	return s.reader.addLink(place.apply(ends[0]), place.apply(ends[1]), node.property("bidirectional").value != "false")
}

func (s *godotScene) addExternalMesh(resource string, place *transform) error {
	if strings.HasSuffix(resource, ".res") {
		return fmt.Errorf("%w: this is %s", ErrUnsupported, godotBinary)
	}
	path, err := findGodotResource(s.reader.path, resource)
	if err != nil {
		return err
	}
	data, err := s.reader.readAnother(path)
	if err != nil {
		return err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return refuseBinary(data)
	}
	sections, err := parseGodot(text)
	if err != nil {
		return err
	}
	for _, section := range sections {
		if section.kind == "resource" && sections[0].is("NavigationMesh") {
			return s.reader.addGodotMesh(section, place)
		}
	}
	return damaged("it is not a NavigationMesh resource")
}

// findGodotResource resolves a res:// path from the project that holds the scene. If the scene
// was copied out of its project, the resource is looked for beside it.
func findGodotResource(scene, resource string) (string, error) {
	name := filepath.FromSlash(strings.TrimPrefix(resource, "res://"))
	home, err := filepath.Abs(filepath.Dir(scene))
	if err != nil {
		return "", err
	}
	exists := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.Mode().IsRegular()
	}
	if filepath.IsLocal(name) {
		for folder := home; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			if path := filepath.Join(folder, name); exists(filepath.Join(folder, "project.godot")) && exists(path) {
				return path, nil
			}
		}
		for _, path := range []string{filepath.Join(home, name), filepath.Join(home, filepath.Base(name))} {
			if exists(path) {
				return path, nil
			}
		}
	}
	return "", errors.New("no such file; import the scene from within its project, or put the resource beside it")
}

// addGodotMesh adds the polygons of one NavigationMesh.
func (r *reader) addGodotMesh(mesh *godotSection, place *transform) error {
	vertices, polygons := mesh.property("vertices"), mesh.property("polygons")
	// Many nodes may share one mesh, and each reads it anew.
	if r.bytesLeft -= int64(len(vertices.value) + len(polygons.value) + len(mesh.properties)); r.bytesLeft < 0 {
		return tooMany("MiB of meshes", MaxBytes>>20)
	}
	list, _ := arguments(vertices.value)
	xyz, err := vertices.numbers(list, 3*MaxVertices)
	if err != nil {
		return err
	}
	if len(xyz)%3 != 0 {
		return &lineError{vertices.line, damaged("vertices has %d numbers, which is not three for each", len(xyz))}
	}
	setting := func(names ...string) float64 {
		value, _ := textfile.Number(mesh.property(names...).value) // 0, or unknown, if not set
		return value
	}
	r.setAgent(setting("agent_height", "agent/height"), setting("agent_radius", "agent/radius"), setting("agent_max_climb", "agent/max_climb"))

	var corners []graph.Vec
	_, rest, _ := strings.Cut(strings.TrimPrefix(polygons.value, "Array[PackedInt32Array]"), "[")
	for strings.Contains(rest, "(") {
		list, rest = arguments(rest)
		indices, err := polygons.numbers(list, MaxFaceCorners)
		if err != nil {
			return err
		}
		corners = corners[:0]
		for _, index := range indices {
			if index < 0 || index >= float64(len(xyz)/3) || index != float64(int(index)) {
				return &lineError{polygons.line, damaged("no such vertex: %g of %d", index, len(xyz)/3)}
			}
			at := 3 * int(index)
			corners = append(corners, place.apply(graph.Vec{X: xyz[at], Y: xyz[at+1], Z: xyz[at+2]}))
		}
		if err := r.addFace(corners, defaultArea); err != nil {
			return &lineError{polygons.line, err}
		}
	}
	if corners == nil {
		r.warn("the NavigationMesh at line %d has no polygons; bake it and save the scene", mesh.line)
	}
	return nil
}
