package formats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

const (
	maxGodotSteps = 1_000_000 // nodes and their entries, counted each time that a scene is instanced
	maxGodotDepth = 64        // of scenes within scenes
)

// A godotNode is a node of the scene tree, once instanced scenes are put in.
type godotNode struct {
	kind     string
	parent   *godotNode
	children map[string]*godotNode
	// entries describe it: first that of the scene that made it, then those of scenes that change it.
	entries []*godotSection
	place   transform     // in the world; set by locate
	inModel *godotSection // set if it is under a part of an imported model: the entry that names the part
}

func (n *godotNode) property(names ...string) godotProperty {
	for _, entry := range slices.Backward(n.entries) {
		if p := entry.property(names...); p.value != "" {
			return p
		}
	}
	return godotProperty{}
}

// locate works out a node's place from its parent's.
func (n *godotNode) locate() error {
	n.place = identity
	// A node that is not in 3D space has no transform, and does not pass on its parent's.
	if n.kind == "Node" || n.kind == "WorldEnvironment" {
		return nil
	}
	p := n.property("transform")
	if p.value != "" {
		n.inModel = nil
	}
	if n.parent != nil && n.property("top_level").value != "true" {
		n.place, n.inModel = n.parent.place, cmp.Or(n.inModel, n.parent.inModel)
	}
	if p.value == "" || strings.HasPrefix(p.value, "Transform2D") {
		return nil
	}
	m, err := p.tuple(12)
	if err != nil {
		return err
	}
	n.place = n.place.after(transform{{m[0], m[1], m[2], m[9]}, {m[3], m[4], m[5], m[10]}, {m[6], m[7], m[8], m[11]}})
	return nil
}

// instantiate puts a scene's nodes in the tree, with root as the first of them.
func (p *godotProject) instantiate(file *godotFile, root *godotNode) error {
	for _, section := range file.sections {
		if p.bytesLeft -= int64(1 + len(section.properties)); p.bytesLeft < 0 {
			return tooMany("MiB of scenes, with each instance counted", MaxBytes>>20)
		}
		if section.kind != "node" {
			continue
		}
		node := root
		kind, _ := section.attribute("type")
		instance, isInstance := section.attribute("instance")
		if parent, found := section.attribute("parent"); found {
			name, _ := section.attribute("name")
			for step := range strings.SplitSeq(parent+"/"+name, "/") {
				node = p.child(node, step, section)
			}
		}
		if p.steps++; p.steps > maxGodotSteps {
			return tooMany("nodes", maxGodotSteps/2)
		}
		if kind != "" || isInstance {
			node.kind, node.inModel = kind, nil
		}
		if isInstance {
			if err := p.instance(godotProperty{section.godotLine, "instance", instance}, node); err != nil {
				return err
			}
		}
		node.entries = append(node.entries, section)
	}
	return nil
}

// child returns a node's child. A new one is taken to be part of a scene that was not read, until
// an entry gives its type.
func (p *godotProject) child(parent *godotNode, name string, by *godotSection) *godotNode {
	if name == "." {
		return parent
	}
	if parent.children[name] == nil {
		if parent.children == nil {
			parent.children = map[string]*godotNode{}
		}
		node := &godotNode{parent: parent, inModel: by}
		parent.children[name], p.nodes = node, append(p.nodes, node)
		p.steps++
	}
	return parent.children[name]
}

// instance reads the scene that a node is an instance of.
func (p *godotProject) instance(reference godotProperty, node *godotNode) error {
	resource, err := reference.resource()
	if err != nil || p.skipped[resource] {
		return err
	}
	path, _ := resource.attribute("path")
	scene, err := p.open(reference.file, path)
	if err == nil && scene.path != "" && scene.resources["node "] == nil {
		err = damaged("it has no nodes")
	}
	if err != nil {
		p.skipped[resource] = true
		return p.unreadable(reference.fault(fmt.Errorf("it instances %s: %w", textfile.Quote(path), err)))
	}
	if p.depth++; p.depth > maxGodotDepth {
		return reference.fault(fmt.Errorf("%w: scenes are instanced more than %d deep; check that %s does not include itself", ErrTooLarge, maxGodotDepth, textfile.Quote(path)))
	}
	defer func() { p.depth-- }()
	return p.instantiate(scene, node)
}
