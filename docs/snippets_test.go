package docs

import (
	"errors"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

const public = "github.com/kehai-mesh/kehai/pkg/"

// imports are what a fragment may use without saying so.
var imports = []string{"fmt", "log", "time", "github.com/nats-io/nats.go", public + "bake", public + "client", public + "engine", public + "graph", public + "msg"}

// compiled imports those packages from the build cache.
var compiled = sync.OnceValues(func() (types.Importer, error) {
	out, err := exec.Command("go", append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, imports...)...).Output()
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	return importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) }), err
})

func isProgram(b block) bool { return strings.HasPrefix(b.text, "package ") }

// compile type-checks a fragment as a function's body, beside testdata/snippets.go. It may leave a variable unused.
func compile(t *testing.T, b block) (err error) {
	source := "package snippets\n"
	for _, path := range imports {
		source += fmt.Sprintf("import %q\n", path)
	}
	source += "func _() error {\n//line " + b.where + "\n\n" + b.text + "return nil\n}\n"

	set := token.NewFileSet()
	fragment, err := parser.ParseFile(set, "", source, 0)
	if err != nil {
		return err
	}
	config := types.Config{Importer: testenv.Must(compiled())(t), Error: func(fault error) {
		if !strings.Contains(fault.Error(), "and not used") {
			err = errors.Join(err, fault)
		}
	}}
	given := testenv.Must(parser.ParseFile(set, "testdata/snippets.go", nil, 0))(t)
	_, _ = config.Check("snippets", set, []*ast.File{given, fragment}, nil) // Error has had each fault
	return err
}

func TestFragmentsOfGoCompile(t *testing.T) {
	for _, p := range manual(t) {
		for _, b := range p.blocks {
			if b.language == "go" && !isProgram(b) {
				if err := compile(t, b); err != nil {
					t.Error(err)
				}
			}
		}
	}
	testenv.ErrorHas(t, compile(t, block{where: "page.md:7", text: "world.Paths(ctx, nil)\n"}), "page.md:8", "Paths")
}

var (
	goName        = regexp.MustCompile(`^(?:(bake|client|engine|graph|msg)\.)?([A-Z]\w*)(?:\.([A-Z]\w*))?$`)
	qualifiedName = regexp.MustCompile(`^[a-z]+\.`)
)

// exists reports whether the public packages have a name, such as Path, msg.Frame or PathQuery.Budget.
func exists(t *testing.T, name string) bool {
	parts := goName.FindStringSubmatch(name)
	if parts == nil {
		return false
	}
	packages := []string{parts[1]}
	if parts[1] == "" {
		packages = []string{"client", "engine", "msg"}
	}
	for _, short := range packages {
		pkg := testenv.Must(testenv.Must(compiled())(t).Import(public + short))(t)
		has := func(owner, member string) bool {
			object := pkg.Scope().Lookup(owner)
			if object != nil && member != "" {
				object, _, _ = types.LookupFieldOrMethod(object.Type(), true, pkg, member)
			}
			return object != nil
		}
		if has(parts[2], parts[3]) || name == parts[2] && has("AsyncAPI", name) {
			return true
		}
	}
	return false
}

func TestTheGoNamesInProseExist(t *testing.T) {
	for _, p := range manual(t) {
		if p.path == "CHANGELOG.md" { // it names what has gone
			continue
		}
		for _, code := range spans(p.prose) {
			if qualifiedName.MatchString(code) && goName.MatchString(code) && !exists(t, code) {
				t.Errorf("%s: there is no %s", p.path, code)
			}
		}
	}
	if exists(t, "msg.PathQuery.Radius") || exists(t, "FindPath") {
		t.Error("a name that was made up exists")
	}
}
