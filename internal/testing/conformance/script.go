package conformance

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
	"github.com/goccy/go-yaml"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

//go:embed cases/*.yaml
var caseFiles embed.FS

// A script is one case.
type script struct {
	name    string
	Cluster clusterOptions `json:"cluster"`
	Steps   []step         `json:"steps"`
}

// A step is a call that the driver makes, or a fault that the harness does.
type step struct {
	Call  string `json:"call"`
	By    string `json:"by"`
	Args  any    `json:"args"`
	Rows  int    `json:"rows"`
	Start bool   `json:"start"`

	Want  any      `json:"want"`
	Error msg.Code `json:"error"`
	Held  bool     `json:"held"` // and the error must say so
	Until bool     `json:"until"`
	Vary  []string `json:"vary"`
	Save  string   `json:"save"`

	Fault string   `json:"fault"`
	Of    string   `json:"of"`
	Code  msg.Code `json:"code"`
	Times int      `json:"times"`
}

func (s *script) place(n int) string {
	return fmt.Sprintf("%s.yaml, step %d (%s%s)", s.name, n+1, s.Steps[n].Call, s.Steps[n].Fault)
}

func loadScripts() ([]*script, error) {
	entries, err := caseFiles.ReadDir("cases")
	if err != nil {
		return nil, err
	}
	var scripts []*script
	for _, entry := range entries {
		s := &script{name: strings.TrimSuffix(entry.Name(), ".yaml")}
		if err := s.load("cases/" + entry.Name()); err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		scripts = append(scripts, s)
	}
	return scripts, nil
}

// load goes through JSON, so that a case's values have the types that a driver's results have.
func (s *script) load(path string) error {
	text, err := caseFiles.ReadFile(path)
	if err != nil {
		return err
	}
	var tree any
	if err := yaml.Unmarshal(text, &tree); err != nil {
		return err
	}
	if text, err = json.Marshal(tree); err != nil {
		return err
	}
	return decodeStrictly(text, s)
}

func decodeStrictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// arguments returns a step's Args with its expressions worked out, once for each of its Rows if it has any.
func (s *step) arguments(saved map[string]any) (args any, err error) {
	if s.Rows == 0 {
		return expand(s.Args, saved)
	}
	rows, names := make([]any, s.Rows), maps.Clone(saved)
	for i := range rows {
		names["i"] = i
		if rows[i], err = expand(s.Args, names); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// expand returns a copy of a value in which each string that starts with "=" is replaced by what it comes to.
func expand(value any, names map[string]any) (copied any, err error) {
	switch value := value.(type) {
	case string:
		if source, ok := strings.CutPrefix(value, "="); ok {
			return evaluate(source, names)
		}
	case []any:
		list := make([]any, len(value))
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = expand(value[i], names)
		}
		return list, err
	case map[string]any:
		object := make(map[string]any, len(value))
		for key := range value {
			if object[key], err = expand(value[key], names); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return value, nil
}

var programs sync.Map // by source

func evaluate(source string, names map[string]any) (any, error) {
	program, known := programs.Load(source)
	if !known {
		var err error
		if program, err = expr.Compile(source); err != nil {
			return nil, err
		}
		programs.Store(source, program)
	}
	return expr.Run(program.(*vm.Program), names)
}
