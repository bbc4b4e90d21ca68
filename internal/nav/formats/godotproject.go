package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

// A godotProject reads a Godot 3 or 4 scene, with the settings and the other files that it depends on.
type godotProject struct {
	*reader
	// root is the folder of project.godot, or the scene's if that was copied out of its project.
	root               string
	copied             bool
	margin, linkRadius float64

	files        map[string]*godotFile  // by path
	skipped      map[*godotSection]bool // scenes that could not be read
	nodes        []*godotNode           // all but the root, each after its parent
	steps, depth int
	regions      int
	enterCost    error // about the first region that has one
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// openGodotProject finds the project that holds the file being imported, and reads its settings.
func openGodotProject(r *reader) (*godotProject, error) {
	home, err := filepath.Abs(filepath.Dir(r.path))
	if err != nil {
		return nil, err
	}
	p := &godotProject{reader: r, root: home, margin: 0.25, linkRadius: 1, files: map[string]*godotFile{}, skipped: map[*godotSection]bool{}}
	for !isFile(filepath.Join(p.root, "project.godot")) {
		if p.root == filepath.Dir(p.root) {
			p.root, p.copied = home, true
			return p, nil
		}
		p.root = filepath.Dir(p.root)
	}
	file, err := p.parse(filepath.Join(p.root, "project.godot"))
	if err != nil {
		return nil, err
	}
	settings := cmp.Or(file.resources["navigation "], &godotSection{})
	var err1, err2 error
	p.margin, err1 = settings.property("3d/default_edge_connection_margin").number(p.margin, 100)
	p.linkRadius, err2 = settings.property("3d/default_link_connection_radius").number(p.linkRadius, MaxCoordinate)
	if settings.property("3d/use_edge_connections").value == "false" {
		p.margin = 0
	}
	return p, cmp.Or(err1, err2)
}

// open returns the scene or resource that a file refers to.
func (p *godotProject) open(from *godotFile, resource string) (*godotFile, error) {
	path, err := p.find(from, resource)
	file := p.files[path]
	if file != nil || err != nil {
		return file, err
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tscn", ".escn", ".tres":
		file, err = p.parse(path)
	case ".scn", ".res":
		err = errGodotBinary
	default:
		file, err = &godotFile{}, checkGodotModel(path)
	}
	if err == nil {
		p.files[path] = file
	}
	return file, err
}

var errGodotBinary = fmt.Errorf("%w: this is %s", ErrUnsupported, godotBinary)

// find resolves a res:// path, or one that is relative to the file that has it.
func (p *godotProject) find(from *godotFile, resource string) (string, error) {
	name, absolute := strings.CutPrefix(resource, "res://")
	name = filepath.FromSlash(name)
	beside, err := filepath.Abs(filepath.Dir(cmp.Or(from.path, p.path)))
	if err != nil {
		return "", err
	}
	paths := []string{filepath.Join(beside, name)}
	if absolute {
		paths[0] = filepath.Join(p.root, name)
	}
	if p.copied {
		paths = append(paths, filepath.Join(beside, filepath.Base(name)))
	}
	for _, path := range paths {
		if inside, err := filepath.Rel(p.root, path); err == nil && filepath.IsLocal(inside) && isFile(path) {
			return path, nil
		}
	}
	if strings.HasSuffix(name, ".res") {
		return "", errGodotBinary
	}
	return "", errors.New("no such file; import the scene from within its project, or put the file beside it")
}

func (p *godotProject) parse(path string) (*godotFile, error) {
	data, err := p.readAnother(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, withPath(path, refuseBinary(data))
	}
	return parseGodot(path, text)
}

// checkGodotModel refuses a model that Godot makes a region of, which it does for a part whose name
// has a navmesh suffix or whose import settings ask for one.
func checkGodotModel(path string) error {
	model, err := textfile.ReadBytes(path, MaxBytes)
	if err != nil {
		return err
	}
	settings, _ := textfile.ReadBytes(path+".import", MaxBytes) // there are none until the editor has seen it
	has := func(data []byte, text string) bool { return bytes.Contains(data, []byte(text)) }
	if model = bytes.ToLower(model); has(model, "-navmesh") || has(model, "_navmesh") || has(model, "$navmesh") ||
		has(settings, `"generate/navmesh": 1`) || has(settings, `"generate/navmesh": 2`) {
		return fmt.Errorf("%w: Godot makes a navmesh of part of this model; make the instance local, and save the scene", ErrUnsupported)
	}
	return nil
}
