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

// A godotProject holds the settings and the other files that a scene depends on.
type godotProject struct {
	reader *reader
	// root is the folder of project.godot, or the scene's if that was copied out of its project.
	root               string
	copied             bool
	margin, linkRadius float64

	files        map[string]*godotFile  // by path
	skipped      map[*godotSection]bool // scenes that could not be read
	nodes        []*godotNode           // all but the root, each after its parent
	steps, depth int
}

// A godotFile is a .tscn or a .tres. That of an imported model is empty.
type godotFile struct {
	path      string // empty for the file being imported
	sections  []*godotSection
	resources map[string]*godotSection // by kind and id, such as "sub_resource 1", or "resource " for one with no id
}

func newGodotFile(path, text string) (*godotFile, error) {
	sections, err := parseGodot(text)
	f := &godotFile{path: path, sections: sections, resources: map[string]*godotSection{}}
	for _, section := range sections {
		id, _ := section.attribute("id")
		f.resources[section.kind+" "+id] = section
	}
	return f, f.within(err)
}

// navigationMesh returns the mesh if that is what the file is, or else nil.
func (f *godotFile) navigationMesh() *godotSection {
	if len(f.sections) == 0 || !f.sections[0].is("NavigationMesh") {
		return nil
	}
	return f.resources["resource "]
}

// within names the file in an error, unless it is the one being imported.
func (f *godotFile) within(err error) error {
	if err == nil || f.path == "" {
		return err
	}
	return &fileError{f.path, err}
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
	file, err := p.read(filepath.Join(p.root, "project.godot"))
	if err != nil {
		return nil, err
	}
	settings := godotNode{}
	if section := file.resources["navigation "]; section != nil {
		settings.entries = []godotEntry{{section, file}}
	}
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
	if err != nil {
		return nil, err
	}
	file := p.files[path]
	if file != nil {
		return file, nil
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tscn", ".escn", ".tres":
		file, err = p.read(path)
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
	beside, err := filepath.Abs(filepath.Dir(cmp.Or(from.path, p.reader.path)))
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

func (p *godotProject) read(path string) (*godotFile, error) {
	data, err := p.reader.readAnother(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, &fileError{path, refuseBinary(data)}
	}
	return newGodotFile(path, text)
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
