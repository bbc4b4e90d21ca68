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

// godot gathers the regions and links of a scene, as the engine's navigation map does.
func (r *reader) godot(text string) error {
	project, err := openGodotProject(r)
	if err != nil {
		return err
	}
	file, err := parseGodot("", text)
	if err != nil {
		return err
	}
	if mesh := file.navigationMesh(); mesh != nil {
		return r.addGodotMesh(mesh, &identity, DefaultArea)
	}
	root := &godotNode{}
	if err := project.instantiate(file, root); err != nil {
		return err
	}
	r.mesh.RegionMargin = project.margin
	for _, node := range append([]*godotNode{root}, project.nodes...) {
		if err := project.add(node); err != nil {
			return err
		}
	}
	switch {
	case project.regions == 0:
		return fmt.Errorf("%w: this Godot file has no 3D NavigationMesh in use; import the scene with the NavigationRegion3D, or the mesh's .tres", ErrNoNavmesh)
	case project.enterCost != nil && project.regions+len(r.mesh.Links) > 1: // no path enters a region that is alone
		return r.unreadable(project.enterCost)
	}
	return nil
}

// add places a node, whose parent has been placed, and adds it if it is a region or a link.
func (p *godotProject) add(node *godotNode) error {
	if err := node.locate(); err != nil {
		return err
	}
	if bake := node.property("bake_navigation"); bake.value == "true" {
		return p.unreadable(bake.fault(fmt.Errorf("%w: a GridMap with a navmesh in each cell; put it under a NavigationRegion3D, bake that, and turn bake_navigation off", ErrUnsupported)))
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
	if node.inModel != nil {
		return p.unreadable(node.inModel.fault(fmt.Errorf("%w: a region or link is under a part of an imported model, whose place is not read; move it out of the model", ErrUnsupported)))
	}
	own := graph.AreaDefaults{Cost: max(travel, graph.MinAreaCost), Layers: graph.Layers(layers)}
	if isLink {
		return p.addLinkNode(node, own, enter)
	}
	if enter > 0 && p.enterCost == nil {
		p.enterCost = node.property("enter_cost").fault(fmt.Errorf("%w: a region's enter_cost, since ground is priced by length; use travel_cost", ErrUnsupported))
	}
	return p.addRegion(node, reference, own)
}

func (p *godotProject) addLinkNode(node *godotNode, own graph.AreaDefaults, enter float64) error {
	var ends [2]graph.Vec
	for i, name := range []string{"start_position", "end_position"} {
		if position := node.property(name); position.value != "" {
			xyz, err := position.tuple(3)
			if err != nil {
				return err
			}
			ends[i] = graph.Vec{X: xyz[0], Y: xyz[1], Z: xyz[2]}
		}
	}
	link := graph.Link{From: node.place.apply(ends[0]), To: node.place.apply(ends[1]), TwoWay: node.property("bidirectional").value != "false", Layers: own.Layers}
	link.Cost = enter + float64(own.Cost*link.From.Dist(link.To))
	return p.addLink(link, graph.LinkReach{Radius: p.linkRadius, Height: p.linkRadius, Sphere: true})
}

func (p *godotProject) addRegion(node *godotNode, reference godotProperty, own graph.AreaDefaults) error {
	mesh, err := reference.resource()
	if err != nil {
		return err
	}
	if mesh.kind == "ext_resource" {
		path, _ := mesh.attribute("path")
		external, err := p.open(mesh.file, path)
		if err == nil && external.navigationMesh() == nil {
			err = damaged("it is not a NavigationMesh resource")
		}
		if err != nil {
			return mesh.fault(fmt.Errorf("its navmesh is in %s: %w", textfile.Quote(path), err))
		}
		mesh = external.navigationMesh()
	}
	area, err := p.area(own)
	if err != nil {
		return err
	}
	first := len(p.mesh.Polygons)
	if err := p.addGodotMesh(mesh, &node.place, area); err != nil {
		return err
	}
	p.regions++
	if node.property("use_edge_connections").value != "false" {
		for i := first; i < len(p.mesh.Polygons); i++ {
			p.mesh.Polygons[i].Region = p.regions
		}
	}
	return nil
}

// area records the area of regions with this cost and these layers, and returns its name: such as
// cost10, layer2 or cost0.5_layer1_layer2.
func (p *godotProject) area(own graph.AreaDefaults) (string, error) {
	var words []string
	if own.Cost != 1 {
		words = append(words, "cost"+strconv.FormatFloat(own.Cost, 'f', -1, 64))
	}
	if own.Layers != graph.DefaultLayers {
		for _, number := range own.Layers.Numbers() {
			words = append(words, "layer"+strconv.Itoa(number))
		}
	}
	name := cmp.Or(strings.Join(words, "_"), DefaultArea)
	id, err := p.areaID(name)
	if err != nil {
		return "", err
	}
	if int(id) == len(p.mesh.AreaDefaults) {
		p.mesh.AreaDefaults = append(p.mesh.AreaDefaults, own)
	}
	if p.mesh.AreaDefaults[id] != own {
		return "", fmt.Errorf("--area-names: %q would have regions of different costs or layers; give %s a name of its own", p.mesh.Areas[id], name)
	}
	return name, nil
}

// addGodotMesh adds the polygons of one NavigationMesh.
func (r *reader) addGodotMesh(mesh *godotSection, place *transform, area string) error {
	vertices, polygons := mesh.property("vertices"), mesh.property("polygons")
	// Many nodes may share one mesh, and each reads it anew.
	if r.bytesLeft -= int64(len(vertices.value) + len(polygons.value) + len(mesh.properties)); r.bytesLeft < 0 {
		return mesh.file.within(tooMany("MiB of meshes", MaxBytes>>20))
	}
	list, _ := arguments(vertices.value)
	xyz, err := vertices.numbers(list, 3*MaxVertices)
	if err != nil {
		return err
	}
	if len(xyz)%3 != 0 {
		return vertices.fault(damaged("vertices has %d numbers, which is not three for each", len(xyz)))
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
				return polygons.fault(damaged("no such vertex: %g of %d", index, len(xyz)/3))
			}
			at := 3 * int(index)
			corners = append(corners, place.apply(graph.Vec{X: xyz[at], Y: xyz[at+1], Z: xyz[at+2]}))
		}
		if err := r.addFace(corners, area); err != nil {
			return polygons.fault(err)
		}
	}
	if corners == nil {
		r.warn("the NavigationMesh at line %d has no polygons; bake it and save the scene", mesh.line)
	}
	return nil
}
