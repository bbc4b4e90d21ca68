package loadtest

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const testWorld = `
world: test
tick_rate: 20
factions: {red: {enemies: [blue]}, blue: {enemies: [red]}}
profiles:
  ant: {proximity: {range: 2}}
  guard: {vision: {range: 8, spread: sight, anchor: exact, cone: 120}, threat: {range: 3}, proximity: {range: 3}}
  soldier: {proximity: {range: 12}, threat: {range: 10}}
`

func newWorld(tb testing.TB, text string) *config.Config {
	tb.Helper()
	w, err := config.Parse("test.yaml", []byte(text), testlevel.Build(tb, 8, testlevel.Rect(0, 160, 0, 120, 0)))
	if err != nil {
		tb.Fatal(err)
	}
	return w
}

func scenario(tb testing.TB, text string) *Scenario {
	tb.Helper()
	s, err := ParseScenario("mine.yaml", []byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func TestBadScenariosAreExplained(t *testing.T) {
	world := newWorld(t, testWorld)
	for text, want := range map[string]string{
		"":                                                     "no groups",
		"groups:\n  - speed: 5\n    sped: 2":                   `mine.yaml:3: groups: unknown key "sped": did you mean "speed"?`,
		"groups: [{}]\nspeed: 5":                               `mine.yaml:2: unknown key "speed"`,
		"groups: [{speed: fast}]":                              "mine.yaml:1:",
		"groups: [{speed: .nan}]":                              "mine.yaml:1: groups.speed",
		"groups: [{npcs: 1.7}]":                                "whole number",
		"groups: [{present: 1s}]":                              "go together",
		"groups: [{teleport_every: 5}]":                        "mine.yaml",
		"groups: [{courtyard: 5, at: [1, 2]}]":                 "needs 3",
		"groups: [{courtyard: 5, at: [900, 0, 0]}]":            "off the mesh",
		"groups: [{profile: solder}]":                          `did you mean "soldier"?`,
		"groups: [{emits: [cnoe]}]":                            `did you mean "cone"?`,
		"groups: [{emits: [radial]}]":                          "no profile of the world file emits [radial]",
		"groups: [{}]\nqueries: [{type: pth}]":                 `mine.yaml:2: queries.type: unknown type "pth": did you mean "path"?`,
		"groups: [{}]\nqueries: [{type: best}]":                "needs within",
		"groups: [{}]\nqueries: [{type: sample, route: safe}]": "route is for a path",
	} {
		s, err := ParseScenario("mine.yaml", []byte(text))
		if err == nil {
			_, err = NewPopulation(world, s, 10, 1, 1)
		}
		testenv.ErrorHas(t, err, want)
	}
	_, err := LoadScenario("sieje")
	testenv.ErrorHas(t, err, `did you mean "siege"?`)
}

func TestAScenarioFileAsWindowsSavesIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.yaml")
	if err := os.WriteFile(path, []byte("\ufeffnpcs: 7\r\ngroups:\r\n  - speed: 1.5\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := LoadScenario(path)
	if err != nil || s.NPCs != 7 || s.Groups[0].Speed != 1.5 || s.QPS != 0 {
		t.Errorf("got %+v, %v", s, err)
	}
}

func FuzzParseScenario(f *testing.F) {
	for _, name := range Scenarios() {
		src, _ := builtIn.ReadFile("scenarios/" + name + ".yaml")
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		if s, err := ParseScenario("fuzz", src); err == nil && (len(s.Groups) == 0 || !(s.NPCs >= 0 && s.QPS >= 0)) {
			t.Errorf("accepted %+v", s)
		}
	})
}

func TestProfilesArePickedByWhatTheyEmit(t *testing.T) {
	world := newWorld(t, testWorld)
	for want, group := range map[string]Group{"soldier": {}, "guard": {Emits: []string{"cone", "vision"}}, "ant": {Profile: "ant"}} {
		if got, err := pickProfile(world, &group); err != nil || got.Name != want {
			t.Errorf("%+v picks %v, %v; want %s", group, got, err, want)
		}
	}
	lone := newWorld(t, "factions: {folk: {}}\nprofiles: {p: {noise: {range: 9}, smell: {range: 4}}}")
	_, err := pickProfile(lone, &Group{Emits: []string{"cone", "exact"}})
	testenv.ErrorHas(t, err, "add one such as `guard:")
	if got := danger(lone, &lone.Profiles[0], lone.Factions[0]); got != "noise(all)" {
		t.Errorf("with no threat and no enemies, agents fear %s", got)
	}
	if got := danger(world, &world.Profiles[2], world.Factions[0]); got != "threat(enemies)" {
		t.Errorf("soldiers fear %s", got)
	}
}

func TestGroupsShareTheAgents(t *testing.T) {
	groups := []Group{{NPCs: 50}, {}, {}}
	for npcs, want := range map[int][]int{20: {20, 0, 0}, 61: {50, 5, 6}} {
		if got := groupSizes(groups, npcs); !slices.Equal(got, want) {
			t.Errorf("%d agents are split %v, want %v", npcs, got, want)
		}
	}
	if got := groupSizes(groups[:1], 70); got[0] != 70 {
		t.Errorf("the only group has %d of 70 agents", got[0])
	}
}

func TestACastWalksTeleportsAndRespawns(t *testing.T) {
	s := scenario(t, "groups: [{speed: 5, teleport_every: 500ms, present: 1s, absent: 250ms}]")
	c, err := NewPopulation(newWorld(t, testWorld), s, 200, 1, 1000)
	if err != nil {
		t.Fatal(err)
	}
	at := func(frame int) []msg.Agent {
		for _, s := range c.batches {
			c.advance(s, frame)
		}
		return c.AppendAgents(nil)
	}
	meanMove := func(from, to []msg.Agent) (mean float64) {
		for i := range from {
			mean += graph.UpY.In(from[i].At).Dist(graph.UpY.In(to[i].At)) / float64(len(from))
		}
		return mean
	}
	start, walked, jumped, gone, back := at(0), at(4), at(10), at(20), at(25)
	if d := meanMove(start, walked); math.Abs(d-1) > 0.05 {
		t.Errorf("in a fifth of a second at 5 m/s the agents went %.2f", d)
	}
	if d := meanMove(walked, jumped); d < 50 {
		t.Errorf("a teleport moved the agents %.1f", d)
	}
	if len(gone) != 0 || len(back) != 200 || start[0].ID != 1000 || back[0].ID != 1200 {
		t.Errorf("%d agents stayed and %d came back", len(gone), len(back))
	}
	if start[0].Faction == start[1].Faction {
		t.Error("the factions don't take turns")
	}
	frame := 25
	if n := testing.AllocsPerRun(3, func() { frame++; c.advance(c.batches[0], frame) }); n != 0 {
		t.Errorf("a frame allocates %v times", n)
	}
}
