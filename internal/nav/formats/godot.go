package formats

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A godotMap gathers the regions and links of a Godot 3 or 4 scene, as the engine's navigation map does.
type godotMap struct {
	*reader
	project   *godotProject
	regions   int
	enterCost error // about the first region that has one
}

func (r *reader) godot(text string) error {
	project, err := openGodotProject(r)
	if err != nil {
		return err
	}
	file, err := newGodotFile("", text)
	if err != nil {
		return err
	}
	if mesh := file.navigationMesh(); mesh != nil {
		return r.addGodotMesh(mesh, &identity, defaultArea)
	}
	root := &godotNode{}
	if err := project.instantiate(file, root); err != nil {
		return err
	}
	m := godotMap{reader: r, project: project}
	r.mesh.RegionMargin = project.margin
	for _, node := range append([]*godotNode{root}, project.nodes...) {
		if err := m.add(node); err != nil {
			return err
		}
	}
	switch {
	case m.regions == 0:
		return fmt.Errorf("%w: this Godot file has no 3D NavigationMesh in use; import the scene with the NavigationRegion3D, or the mesh's .tres", ErrNoNavmesh)
	case m.enterCost != nil && m.regions+len(r.mesh.Links) > 1: // no path enters a region that is alone
		return r.unreadable(m.enterCost)
	}
	return nil
}

// add places a node, whose parent has been placed, and adds it if it is a region or a link.
func (m *godotMap) add(node *godotNode) error {
	if err := node.locate(); err != nil {
		return err
	}
	if p := node.property("bake_navigation"); p.value == "true" {
		return m.unreadable(p.fault(fmt.Errorf("%w: a GridMap with a navmesh in each cell; put it under a NavigationRegion3D, bake that, and turn bake_navigation off", ErrUnsupported)))
	}
	reference := node.property("navigation_mesh", "navmesh")
	isLink := node.kind == "NavigationLink3D"
	if (!isLink && !reference.isResource()) || node.property("enabled").value == "false" {
		return nil
	}
	layers, err1 := node.property("navigation_layers").number(1, math.MaxUint32)
	travel, err2 := node.property("travel_cost").number(1, graph.MaxAreaCost)
	enter, err3 := node.property("enter_cost").number(0, 1e9)
	if err := cmp.Or(err1, err2, err3); err != nil || layers < 1 { // no path uses what is on no layer
		return err
	}
	if node.lost != nil {
		return m.unreadable(node.lost)
	}
	own := graph.AreaDefaults{Cost: max(travel, graph.MinAreaCost), Layers: graph.Layers(layers)}
	if isLink {
		return m.addLinkNode(node, own, enter)
	}
	if enter > 0 && m.enterCost == nil {
		m.enterCost = node.property("enter_cost").fault(fmt.Errorf("%w: a region's enter_cost, since ground is priced by length; use travel_cost", ErrUnsupported))
	}
	return m.addRegion(node, reference, own)
}

func (m *godotMap) addLinkNode(node *godotNode, own graph.AreaDefaults, enter float64) error {
	var ends [2]graph.Vec
	for i, name := range []string{"start_position", "end_position"} {
		if p := node.property(name); p.value != "" {
			xyz, err := p.tuple(3)
			if err != nil {
				return p.file.within(err)
			}
			ends[i] = graph.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]}
		}
	}
	link := graph.Link{From: node.place.apply(ends[0]), To: node.place.apply(ends[1]), TwoWay: node.property("bidirectional").value != "false", Layers: own.Layers}
	link.Cost = enter + float64(own.Cost*link.From.Dist(link.To))
	return m.addLink(link, graph.LinkReach{Radius: m.project.linkRadius, Height: m.project.linkRadius, Sphere: true})
}

func (m *godotMap) addRegion(node *godotNode, reference godotValue, own graph.AreaDefaults) error {
	mesh, err := reference.resource()
	if err != nil {
		return err
	}
	file := reference.file
	if mesh.kind == "ext_resource" {
		path, _ := mesh.attribute("path")
		external, err := m.project.open(file, path)
		if err == nil && external.navigationMesh() == nil {
			err = damaged("it is not a NavigationMesh resource")
		}
		if err != nil {
			return file.within(&lineError{mesh.line, fmt.Errorf("its navmesh is in %s: %w", textfile.Quote(path), err)})
		}
		file, mesh = external, external.navigationMesh()
	}
	area, err := m.area(own)
	if err != nil {
		return err
	}
	first := len(m.mesh.Polygons)
	if err := m.addGodotMesh(mesh, &node.place, area); err != nil {
		return file.within(err)
	}
	m.regions++
	if node.property("use_edge_connections").value != "false" {
		for i := first; i < len(m.mesh.Polygons); i++ {
			m.mesh.Polygons[i].Region = m.regions
		}
	}
	return nil
}

// area records the area of regions with this cost and these layers, and returns its name: such as
// cost10, layer2 or cost0.5_layer1_layer2.
func (m *godotMap) area(own graph.AreaDefaults) (string, error) {
	var words []string
	if own.Cost != 1 {
		words = append(words, "cost"+strconv.FormatFloat(own.Cost, 'f', -1, 64))
	}
	if own.Layers != graph.DefaultLayers {
		for _, number := range own.Layers.Numbers() {
			words = append(words, "layer"+strconv.Itoa(number))
		}
	}
	name := cmp.Or(strings.Join(words, "_"), defaultArea)
	id, err := m.areaID(name)
	if err != nil {
		return "", err
	}
	if int(id) == len(m.mesh.AreaDefaults) {
		m.mesh.AreaDefaults = append(m.mesh.AreaDefaults, own)
	}
	if m.mesh.AreaDefaults[id] != own {
		return "", fmt.Errorf("--area-names: %q would have regions of different costs or layers; give %s a name of its own", m.mesh.Areas[id], name)
	}
	return name, nil
}

// addGodotMesh adds the polygons of one NavigationMesh.
func (r *reader) addGodotMesh(mesh *godotSection, place *transform, area string) error {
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
		if err := r.addFace(corners, area); err != nil {
			return &lineError{polygons.line, err}
		}
	}
	if corners == nil {
		r.warn("the NavigationMesh at line %d has no polygons; bake it and save the scene", mesh.line)
	}
	return nil
}
