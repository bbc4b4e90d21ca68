package loadtest

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Limits on one generator.
const (
	MaxNPCs          = 10_000_000
	MaxQPS           = 1_000_000
	MaxObstacleRate  = 10_000
	maxScenarioBytes = 16 << 10
)

//go:embed scenarios/*.yaml
var builtIn embed.FS

// A Scenario says what a load's agents do and ask. Lengths are in metres,
// whatever the level's unit, so that one scenario serves every level.
type Scenario struct {
	Name  string
	About string
	// NPCs and QPS are for a run that gives none of its own.
	NPCs float64
	QPS  float64
	// Instances and Lifetime are likewise, and 0 for a scenario that is played in the world itself.
	Instances float64
	Lifetime  time.Duration
	Groups    []Group
	Queries   []QuerySpec
}

// A Group is some agents that behave alike. The factions take turns in it.
type Group struct {
	// NPCs is its size, as far as the run's total goes. Groups without one
	// share what is left.
	NPCs float64
	// Profile names a profile. Emits picks one by its traits or kinds instead.
	Profile string
	Emits   []string
	// Speed is in metres a second. A group that stands still sends nothing.
	Speed float64
	// Orders makes the group movers, whose goals are within that distance, by Route. With
	// OrderEvery they also all get new goals at once, that often.
	Orders     float64
	Route      string
	OrderEvery time.Duration
	// Courtyard keeps the group within that radius of At, which is in the
	// level's own coordinates, or else of an open place.
	Courtyard     float64
	At            []float64
	TeleportEvery time.Duration
	// The group leaves after Present, and returns with new ids after Absent.
	Present time.Duration
	Absent  time.Duration
}

// A QuerySpec is one part of the mix of queries.
type QuerySpec struct {
	Type msg.QueryType
	// Share is its weight in the mix; left out, 1.
	Share float64
	// Within is how far off a path's goal may be, or a best-spot query's radius.
	Within float64
	// Formula is what to sample, avoid or flee; left out, the enemies' threat.
	Formula string
	// Route prices a path in place of Formula.
	Route string
}

var queryTypes = []string{string(msg.QueryPath), string(msg.QueryBest), string(msg.QuerySample)}

// shareOf returns the part of the queries that are of one entry of the mix.
func (s *Scenario) shareOf(spec *QuerySpec) float64 {
	shares := 0.0
	for _, q := range s.Queries {
		shares += q.Share
	}
	return spec.Share / shares
}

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
func ParseScenario(name string, src []byte) (*Scenario, error) {
	text, err := textfile.Decode(src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	root, err := yamlfile.Parse(name, text)
	if err != nil {
		return nil, err
	}
	f := root.Fields("about", "npcs", "qps", "instances", "lifetime", "groups", "queries")
	s := &Scenario{Name: name, About: optional(f.Get("about")), NPCs: readCount(f, 10_000), QPS: 1000}
	f.SetNumber(&s.QPS, "qps", 0, MaxQPS)
	f.SetNumber(&s.Instances, "instances", 0, MaxInstances)
	f.Get("instances").Must(s.Instances == math.Trunc(s.Instances), "a whole number")
	s.Lifetime = readPeriod(f.Get("lifetime"))
	for _, item := range f.Get("groups").Items() {
		s.Groups = append(s.Groups, readGroup(item))
	}
	for _, item := range f.Get("queries").Items() {
		s.Queries = append(s.Queries, readQuery(item))
	}
	if len(s.Groups) == 0 {
		root.Refuse("there are no groups; the least is `groups: [{speed: 5}]`")
	}
	if len(s.Queries) == 0 {
		s.QPS = 0
	}
	return s, root.Err()
}

func readGroup(v *yamlfile.Value) Group {
	f := v.Fields("npcs", "profile", "emits", "speed", "courtyard", "at", "teleport_every", "present", "absent", "orders", "route", "order_every")
	g := Group{NPCs: readCount(f, 0), Profile: optional(f.Get("profile"))}
	for _, item := range f.Get("emits").Items() {
		g.Emits = append(g.Emits, item.Text("a trait or a kind"))
	}
	f.SetNumber(&g.Speed, "speed", 0, 1000)
	f.SetNumber(&g.Courtyard, "courtyard", 0, 1e6)
	if at := f.Get("at"); !at.IsNull() {
		g.At = make([]float64, 3)
		at.Numbers(g.At, "[10, 0, 4.5]")
	}
	g.TeleportEvery, g.Present, g.Absent = readPeriod(f.Get("teleport_every")), readPeriod(f.Get("present")), readPeriod(f.Get("absent"))
	f.SetNumber(&g.Orders, "orders", 0, 1e6)
	g.Route, g.OrderEvery = optional(f.Get("route")), readPeriod(f.Get("order_every"))
	switch {
	case g.Orders == 0 && (g.Route != "" || g.OrderEvery != 0):
		v.Refuse("route and order_every are for movers; give orders, the distance of their goals")
	case g.Orders > 0 && (g.Speed == 0 || g.TeleportEvery != 0 || g.Present != 0):
		v.Refuse("a group with orders needs a speed, and neither teleports nor leaves")
	case g.Profile != "" && len(g.Emits) > 0:
		v.Refuse("give profile or emits, not both")
	case g.At != nil && g.Courtyard == 0:
		v.Refuse("at is the middle of a courtyard; give its radius as courtyard")
	case (g.Present == 0) != (g.Absent == 0):
		v.Refuse("present and absent go together, as in `present: 4s, absent: 1s`")
	}
	return g
}

func readQuery(v *yamlfile.Value) QuerySpec {
	f := v.Fields("type", "share", "within", "formula", "route")
	q := QuerySpec{Type: msg.QueryType(queryTypes[f.Get("type").Choice("type", queryTypes...)]), Formula: optional(f.Get("formula")), Route: optional(f.Get("route"))}
	f.SetNumber(&q.Share, "share", 0, 1e6)
	f.SetNumber(&q.Within, "within", 0, 1e6)
	switch q.Share = cmp.Or(q.Share, 1); {
	case q.Route != "" && (q.Type != msg.QueryPath || q.Formula != ""):
		v.Refuse("route is for a path, in place of formula")
	case q.Type != msg.QuerySample && q.Within == 0:
		v.Refuse("a %s query needs within, in metres", q.Type)
	}
	return q
}

func optional(v *yamlfile.Value) string {
	if v.IsNull() {
		return ""
	}
	return v.Text("text")
}

func readCount(f yamlfile.Fields, npcs float64) float64 {
	f.SetNumber(&npcs, "npcs", 0, MaxNPCs)
	f.Get("npcs").Must(npcs == math.Trunc(npcs), "a whole number")
	return npcs
}

func readPeriod(v *yamlfile.Value) (period time.Duration) {
	if !v.IsNull() {
		period = v.Duration()
	}
	v.Must(period >= 0, "a time that is not negative")
	return period
}
