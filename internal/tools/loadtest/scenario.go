package loadtest

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Limits on one generator.
const (
	MaxNPCs          = 10_000_000
	MaxQPS           = 1_000_000
	maxScenarioBytes = 16 << 10
)

//go:embed scenarios/*.yaml
var builtIn embed.FS

// A Scenario says what a load's agents do and ask. Lengths are in metres,
// whatever the level's unit, so that one scenario serves every level.
type Scenario struct {
	Name  string `yaml:"-"`
	About string `yaml:"about"`
	// NPCs and QPS are for a run that gives none of its own. Counts are read as
	// floats because the YAML decoder would turn 1.7 into 1.
	NPCs    float64     `yaml:"npcs"`
	QPS     float64     `yaml:"qps"`
	Groups  []Group     `yaml:"groups"`
	Queries []QuerySpec `yaml:"queries"`
}

// A Group is some agents that behave alike. The factions take turns in it.
type Group struct {
	// NPCs is its size, as far as the run's total goes. Groups without one
	// share what is left.
	NPCs float64 `yaml:"npcs"`
	// Profile names a profile. Emits picks one by its traits or kinds instead.
	Profile string   `yaml:"profile"`
	Emits   []string `yaml:"emits"`
	// Speed is in metres a second. A group that stands still sends nothing.
	Speed float64 `yaml:"speed"`
	// Courtyard keeps the group within that radius of At, which is in the
	// level's own coordinates, or else of an open place.
	Courtyard     float64       `yaml:"courtyard"`
	At            []float64     `yaml:"at"`
	TeleportEvery time.Duration `yaml:"teleport_every"`
	// The group leaves after Present, and returns with new ids after Absent.
	Present time.Duration `yaml:"present"`
	Absent  time.Duration `yaml:"absent"`
}

// A QuerySpec is one part of the mix of queries.
type QuerySpec struct {
	Type msg.QueryType `yaml:"type"`
	// Share is its weight in the mix; left out, 1.
	Share float64 `yaml:"share"`
	// Within is how far off a path's goal may be, or a best-spot query's radius.
	Within float64 `yaml:"within"`
	// Formula is what to sample, avoid or flee; left out, the enemies' threat.
	Formula string `yaml:"formula"`
	// Route prices a path in place of Formula.
	Route string `yaml:"route"`
}

var (
	scenarioKeys = []string{
		"about", "npcs", "qps", "groups", "queries",
		"profile", "emits", "speed", "courtyard", "at", "teleport_every", "present", "absent",
		"type", "share", "within", "formula", "route",
	}
	queryTypes = []string{string(msg.QueryPath), string(msg.QueryBest), string(msg.QuerySample)}
)

// Scenarios returns the names of the built-in scenarios.
func Scenarios() []string {
	files, _ := builtIn.ReadDir("scenarios") // embedded, so it is there
	var names []string
	for _, f := range files {
		names = append(names, strings.TrimSuffix(f.Name(), ".yaml"))
	}
	return names
}

// LoadScenario returns the built-in scenario of that name, or else reads the file.
func LoadScenario(name string) (*Scenario, error) {
	if src, err := builtIn.ReadFile("scenarios/" + name + ".yaml"); err == nil {
		return ParseScenario(name, src)
	}
	src, err := textfile.ReadBytes(name, maxScenarioBytes)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, errors.New(suggest.Unknown("scenario", name, Scenarios()))
	}
	if err != nil {
		return nil, err
	}
	return ParseScenario(name, src)
}

// ParseScenario reads a scenario's YAML. Errors start with name.
func ParseScenario(name string, src []byte) (s *Scenario, err error) {
	text, err := textfile.Decode(src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	defer func() {
		// The YAML library indexes past its tokens on some malformed input.
		if recover() != nil {
			s, err = nil, fmt.Errorf("%s: this is not valid YAML; check its brackets, quotes and indentation", name)
		}
	}()
	s = &Scenario{NPCs: 10_000, QPS: 1000}
	if err := decodeYAML(text, s); err != nil {
		return nil, placeYAMLError(name, err)
	}
	s.Name = name
	if err := s.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}

// decodeYAML reads 010 as ten, as a world file does, where the library would read eight.
func decodeYAML(text string, s *Scenario) error {
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return err
	}
	for _, document := range file.Docs {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		for _, node := range ast.Filter(ast.IntegerType, document.Body) {
			if n, err := strconv.ParseInt(strings.ReplaceAll(node.GetToken().Value, "_", ""), 10, 64); err == nil {
				node.(*ast.IntegerNode).Value = n
			}
		}
		return yaml.NodeToValue(document.Body, s, yaml.Strict())
	}
	return nil
}

func placeYAMLError(name string, err error) error {
	placed, ok := errors.AsType[yaml.Error](err)
	if !ok || placed.GetToken() == nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	token, cause := placed.GetToken(), placed.GetMessage()
	if _, ok := errors.AsType[*yaml.UnknownFieldError](err); ok {
		cause = suggest.Unknown("key", token.Value, scenarioKeys)
		if slices.Contains(scenarioKeys, token.Value) {
			cause = fmt.Sprintf("the key %q doesn't belong here; check the indentation", token.Value)
		}
	}
	return fmt.Errorf("%s:%d: %s", name, token.Position.Line, cause)
}

func (s *Scenario) check() error {
	if len(s.Groups) == 0 {
		return errors.New("there are no groups; the least is `groups: [{speed: 5}]`")
	}
	if err := errors.Join(checkCount(s.NPCs), checkRange("qps", s.QPS, MaxQPS)); err != nil {
		return err
	}
	if len(s.Queries) == 0 {
		s.QPS = 0
	}
	for i := range s.Groups {
		if err := s.Groups[i].check(); err != nil {
			return fmt.Errorf("group %d: %w", i+1, err)
		}
	}
	for i := range s.Queries {
		if err := s.Queries[i].check(); err != nil {
			return fmt.Errorf("query %d: %w", i+1, err)
		}
	}
	return nil
}

func (g *Group) check() error {
	switch {
	case g.Profile != "" && len(g.Emits) > 0:
		return errors.New("give profile or emits, not both")
	case g.At != nil && (len(g.At) != 3 || g.Courtyard == 0):
		return errors.New("at is the [x, y, z] of a courtyard; give three numbers, and the radius as courtyard")
	case g.TeleportEvery < 0 || g.Present < 0 || g.Absent < 0:
		return errors.New("teleport_every, present and absent can't be negative")
	case (g.Present == 0) != (g.Absent == 0):
		return errors.New("present and absent go together, as in `present: 4s, absent: 1s`")
	}
	return errors.Join(checkCount(g.NPCs), checkRange("speed", g.Speed, 1000), checkRange("courtyard", g.Courtyard, 1e6))
}

func (q *QuerySpec) check() error {
	switch {
	case !slices.Contains(queryTypes, string(q.Type)):
		return errors.New(suggest.Unknown("type", string(q.Type), queryTypes))
	case q.Route != "" && (q.Type != msg.QueryPath || q.Formula != ""):
		return errors.New("route is for a path, in place of formula")
	case q.Type != msg.QuerySample && q.Within == 0:
		return fmt.Errorf("a %s query needs within, in metres", q.Type)
	}
	if q.Share == 0 {
		q.Share = 1
	}
	return errors.Join(checkRange("share", q.Share, 1e6), checkRange("within", q.Within, 1e6))
}

func checkCount(npcs float64) error {
	if npcs != math.Trunc(npcs) {
		return fmt.Errorf("npcs is %v; give a whole number", npcs)
	}
	return checkRange("npcs", npcs, MaxNPCs)
}

func checkRange(name string, value, most float64) error {
	if !(value >= 0 && value <= most) {
		return fmt.Errorf("%s is %v; give 0 to %.0f", name, value, most)
	}
	return nil
}
