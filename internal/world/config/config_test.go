package config

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const harbor = `world: harbor
level: harbor.kehai          # relative to this file
tick_rate: 12.5
snap: {side: 1}
factions:
  red: {enemies: [blue], allies: [green]}
  blue: {enemies: red}
  green:
profiles:
  soldier:
    threat: {range: 30, curve: {power: 4}, links: true, exclude: [water]}
    proximity: {range: 1.7}
  tank:
    threat: {range: 60, spread: sight, eye: 3, curve: {points: [[0, 0], [0.5, 1], [1, 0]]}}
  guard:
    vision: {range: 25, spread: sight, curve: flat, anchor: exact, cone: 120}
kinds:
  vision: {half_life: 30s}
maps:
  front: tension / 2
  tension: threat(allies) * threat(enemies)
routes:
  careful:
    avoid: 4 * threat(enemies)
    areas: {water: 3}
    links: [drop]
  dry: {exclude: [water, 7]}
  plain:
gates:
  north_door: {min: [10, 0, 4], max: [12, 3, 5], shut: true}
`

func sampleLevel(tb testing.TB, up graph.Axis, metre float64) *graph.Level {
	floor := testlevel.Rect(0, 20*metre, 0, 20*metre, 0)
	return testlevel.BuildMesh(tb, 4*metre, &graph.Mesh{Polygons: []graph.Polygon{floor}, Areas: []string{"ground", "water", "7"}, Up: up, Metre: metre})
}

func mustParse(t *testing.T, text string, level *graph.Level) *Config {
	t.Helper()
	w, err := Parse("w.yaml", []byte(text), level)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestEveryField(t *testing.T) {
	w := mustParse(t, harbor, sampleLevel(t, graph.UpY, 1))
	reach := graph.Reach{Side: 1, Vertical: 4}
	testenv.Equal(t, w.Name, "harbor")
	testenv.Equal(t, w.TickRate, 12.5)
	testenv.Equal(t, w.Reach, reach)
	testenv.Equal(t, w.Factions, []Faction{{"blue", []int{0}, []int{2}}, {"green", []int{1}, nil}, {"red", []int{1, 2}, []int{0}}})
	halfLives := map[string]time.Duration{}
	for _, kind := range w.Kinds {
		halfLives[kind.Name] = kind.HalfLife
	}
	testenv.Equal(t, w.Names().Kinds, []string{"proximity", "threat", "vision"})
	testenv.Equal(t, halfLives, map[string]time.Duration{"proximity": 0, "threat": 0, "vision": 30 * time.Second})
	peak := influence.Curve{Shape: influence.Points, Points: [][2]float64{{0, 0}, {0.5, 1}, {1, 0}}}
	body := Body{Radius: 0.4, Speed: 3.5, Acceleration: 8}
	testenv.Equal(t, w.Profiles, []Profile{
		{"guard", []Emit{{2, influence.Emission{
			Range: 25, Spread: influence.Sight, Curve: influence.Curve{Shape: influence.Flat}, Exact: true, Cone: 120, Eye: 1.6, Reach: reach,
		}}}, body},
		{"soldier", []Emit{
			{0, influence.Emission{Range: 1.7, Eye: 1.6, Reach: reach}},
			{1, influence.Emission{
				Range: 30, Curve: influence.Curve{Shape: influence.Power, Power: 4}, Links: graph.AllLinks, Exclude: []graph.AreaID{1}, Eye: 1.6, Reach: reach,
			}},
		}, body},
		{"tank", []Emit{{1, influence.Emission{Range: 60, Spread: influence.Sight, Curve: peak, Eye: 3, Reach: reach}}}, body},
	})
	testenv.Equal(t, w.Names().Maps, []string{"tension", "front"})
	testenv.Equal(t, w.Maps[1].Formula.String(), "tension / 2")
	testenv.Equal(t, w.Routes[0].Avoid.String(), "4 * threat(enemies)")
	testenv.Equal(t, w.Routes[0].Rules, route.Rules{AreaCosts: []float64{1, 3, 1}, Links: 1 << graph.Drop, Layers: 1})
	testenv.Equal(t, w.Routes[1:], []Route{
		{Name: "dry", Rules: route.Rules{AreaCosts: []float64{1, math.Inf(1), math.Inf(1)}, Links: graph.AllLinks, Layers: 1}},
		{Name: "plain", Rules: route.Rules{AreaCosts: []float64{1, 1, 1}, Links: graph.AllLinks, Layers: 1}},
	})
	testenv.Equal(t, w.Gates, []Gate{{"north_door", graph.Shape{Box: graph.Box{Min: testlevel.At(10, 0, 4), Max: testlevel.At(12, 3, 5)}}, graph.BlocksAll, true}})

	index, err := w.Profile("tank")
	testenv.Equal(t, index, 2)
	testenv.Equal(t, err, nil)
	_, err = w.Faction("rde")
	testenv.ErrorHas(t, err, `did you mean "red"`)
	testenv.Equal(t, errors.Is(err, msg.CodeUnknownName), true)
}

func TestDefaultsScaleAndGatesTurnWithTheLevel(t *testing.T) {
	w := mustParse(t, harbor, sampleLevel(t, graph.UpZ, 100))
	testenv.Equal(t, w.Reach, graph.Reach{Side: 1, Vertical: 400})
	testenv.Equal(t, w.Profiles[0].Emits[0].Eye, 160)
	testenv.Equal(t, w.Profiles[0].Emits[0].Range, 25)
	testenv.Equal(t, w.Gates[0].Shape.Box.Max, testlevel.At(12, 5, 3))
}

func TestGateShapes(t *testing.T) {
	w := mustParse(t, `gates:
  fence: {min: [0, 1, 2], max: [3, 4, 5], yaw: -30, blocks: walk}
  smoke: {min: [0, 1, 2], max: [3, 4, 5], round: true, blocks: [Sight]}
`, sampleLevel(t, graph.UpZ, 1))
	box := graph.Box{Min: testlevel.At(0, 2, 1), Max: testlevel.At(3, 5, 4)}
	testenv.Equal(t, w.Gates, []Gate{
		{"fence", graph.Shape{Box: box, Yaw: -30}, graph.BlocksWalk, false},
		{"smoke", graph.Shape{Box: box, Round: true}, graph.BlocksSight, false},
	})
}

func TestRoutesHoldKeys(t *testing.T) {
	w := mustParse(t, `routes:
  a: {passes: [vault, gaol]}
  b: {passes: []}
  c: {passes: [gaol, vault, gaol]}
  d: {passes: [vault, valut]}
gates:
  gaol: &door {min: [0, 0, 0], max: [1, 1, 1]}
  vault: *door
  front: *door
`, sampleLevel(t, graph.UpY, 1))
	for i, want := range []graph.Keys{1, 0, 1, 2} {
		testenv.Equal(t, w.Routes[i].Rules.Keys, want)
	}
	for gate, want := range map[string]graph.Keys{"gaol": 1, "vault": 3, "valut": 2, "front": 0} {
		testenv.Equal(t, w.KeysFor(gate), want)
	}
}

func TestWarnings(t *testing.T) {
	w := mustParse(t, `routes: {thief: {passes: [vault, valut]}}
gates:
  vault: {min: [0, 0, 0], max: [1, 1, 1]}
  attic: {min: [0, 9, 0], max: [1, 12, 1]}
`, sampleLevel(t, graph.UpY, 1))
	testenv.Equal(t, w.Warnings(), []Warning{
		{NoGround, "attic", "gates.attic: it touches no ground and no link; check its corners against the level's axes and unit"},
		{UndeclaredGate, "valut", `routes.thief.passes: the file declares no gate "valut", so that opens nothing until a client adds one; did you mean "vault"?`},
	})
}

func TestARouteKeepsWhatItsRadiusExceedsTheLevelsBy(t *testing.T) {
	level := testlevel.BuildMesh(t, 4, &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 20, 0, 20, 0)}, AgentRadius: 0.5})
	w := mustParse(t, "routes: {ogre: {radius: 2}, rat: {radius: 0.1}}", level)
	testenv.Equal(t, [2]float64{w.Routes[0].Rules.Radius, w.Routes[1].Rules.Radius}, [2]float64{1.5, 0})
}

func TestBareIsWhatItsSourceSays(t *testing.T) {
	level := sampleLevel(t, graph.UpY, 1)
	bare := Bare(level)
	parsed := mustParse(t, string(bare.Text), level)
	testenv.Equal(t, fmt.Sprint(parsed), fmt.Sprint(bare))
}

func variants() map[string]string {
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(harbor) }
	return map[string]string{
		"byte order mark and CRLF": "\ufeff" + edit("\n", "\r\n"),
		"document marks":           "%YAML 1.2\n---\n" + harbor + "...\n",
		"blank lines":              edit("\n", "  \n\n"),
		"pasted spaces":            edit("  ", "\u00a0\u00a0"),
		"letter case":              edit("range", "Range", "sight", "SIGHT", "true", "Yes", "factions", "FACTIONS", "30s", "30 S"),
		"quotes and tags":          edit("range: 30", `"range": "30"`, "12.5", "!!float 1.25e1", "[drop]", "'drop'"),
		"block text":               edit("avoid: 4", "avoid: >\n      4"),
		"anchors":                  edit("[water]}", "&wet [water]}", "{range: 60, spread: sight,", "{<<: &far {range: 60, spread: sight},", "{range: 25, spread: sight,", "{range: 25, <<: [*far],"),
	}
}

func TestVariantsReadLikeTheCleanFile(t *testing.T) {
	level := sampleLevel(t, graph.UpY, 1)
	want := mustParse(t, harbor, level)
	for name, text := range variants() {
		t.Run(name, func(t *testing.T) {
			got := mustParse(t, text, level)
			if got.Hash == want.Hash {
				t.Error("different files have one hash")
			}
			got.Text, got.Hash = want.Text, want.Hash
			testenv.Equal(t, got, want)
		})
	}
}

func TestRefusals(t *testing.T) {
	level := sampleLevel(t, graph.UpY, 1)
	for _, c := range [][3]string{
		{"tick_rate", "tickrate", `w.yaml:3: unknown key "tickrate": did you mean "tick_rate"?`},
		{"{range: 1.7}", "{rnage: 1.7}", `w.yaml:12: profiles.soldier.proximity: unknown key "rnage": did you mean "range"?`},
		{"[blue]", "[bleu]", `w.yaml:6: factions.red.enemies: unknown faction "bleu": did you mean "blue"?`},
		{"{water: 3}", "{watr: 3}", `w.yaml:25: routes.careful.areas.watr: unknown area "watr": did you mean "water"?`},
		{"[drop]", "[dorp]", `w.yaml:26: routes.careful.links: unknown link kind "dorp": did you mean "drop"?`},
		{"spread: sight, eye", "spread: site, eye", `did you mean "sight"?`},
		{"vision: {half", "vison: {half", `w.yaml:18: kinds.vison: no profile gives off this kind; did you mean "vision"?`},
		{"threat(allies)", "threat(rde)", `"red"`},
		{"threat(allies)", "threat(me)", "w.yaml:21: maps.tension: "},
		{"threat(allies)", "front", "cycle (front -> tension -> front)"},
		{"green", "enemies", `w.yaml:8: factions.enemies: "enemies" is reserved`},
		{"front", "min", "reserved"},
		{"green", "dark-green", "formulas use the name"},
		{"world: harbor", "world: a.>", "cannot name a world"},
		{"allies: [green]", "allies: [blue]", "both an ally and an enemy"},
		{"enemies: red", "enemies: blue", "its own ally"},
		{"  tank:", "  soldier:", "w.yaml:13: profiles.soldier: this duplicate key is also at line 10"},
		{"{range: 1.7}", "{range: 1, Range: 2}", "duplicate key"},
		{"1.7", ".nan", "not a number"},
		{"1.7", "NaN", "not a finite number"},
		{"1.7", "1e12", "out of range"},
		{"1.7", "0", "out of range"},
		{"1.7", "15m", "with no unit"},
		{"1.7", "1,7", "write decimals with a point"},
		{"12.5", "12,5", "decimal comma"},
		{"12.5", "", "w.yaml:3: tick_rate: this must be a number, but it is empty"},
		{"{range: 1.7}", "{range=1.7}", "a colon and a space"},
		{"{range: 1.7}", "{}", "range is missing"},
		{"proximity: {range: 1.7}", "range: 5", "belongs under a kind"},
		{"curve: flat", "curve: power", "{power: 4}"},
		{"[0.5, 1], [1, 0]", "[1, 1], [0.5, 0]", "rising x"},
		{"eye: 3", "links: true", "only walking influence"},
		{"cone: 120", "cone: 400", "out of range"},
		{"30s", "30", "with its unit"},
		{"{water: 3}", "{water: .inf}", "under exclude"},
		{"{water: 3}", "{water: -1}", "out of range"},
		{"plain:", "plain: {avoid: min(1, threat(red))}", "w.yaml:28: routes.plain.avoid: inside { }, YAML ends a value at the first comma"},
		{"[10, 0, 4]", "[13, 0, 4]", "min is above max in x"},
		{"[10, 0, 4]", "[10, 0]", "has 2 numbers and needs 3"},
		{"shut: true", "shut: 2", "true or false"},
		{"shut: true", "round: 2", "w.yaml:30: gates.north_door.round: this must be true or false"},
		{"shut: true", "yaw: 1e8", "w.yaml:30: gates.north_door: its yaw must be"},
		{"shut: true", "blocks: []", "gates.north_door.blocks: the list is empty"},
		{"shut: true", "blocks: [walk, site]", `did you mean "sight"?`},
		{"plain:", "plain: {passes: [a b]}", `w.yaml:28: routes.plain.passes: "a b" cannot name a gate`},
		{"plain:", "plain: {radius: 60}", "routes.plain.radius: 60 is out of range"},
		{"  green:", "\tgreen:", "w.yaml:8: the line is indented with a tab"},
		{"{side: 1}", "{side: 1", "not valid YAML"},
		{"{side: 1}", "*lost", "no anchor"},
		{"{side: 1}", "&self {side: *self}", "no anchor"},
		{"gates:", "---\ngates:", "second YAML document"},
		{harbor, "# nothing\n", "empty"},
		{harbor, "\x00\x01\x02", "not a text file"},
	} {
		_, err := Parse("w.yaml", []byte(strings.ReplaceAll(harbor, c[0], c[1])), level)
		testenv.ErrorHas(t, err, c[2])
	}
}

func repeatLines(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i, i+1)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	level := sampleLevel(t, graph.UpY, 1)
	for _, c := range [][2]string{
		{"a0: &a0 [x, x]\n" + repeatLines("a%[2]d: &a%[2]d [*a%[1]d, *a%[1]d, *a%[1]d]\n", 25), "aliases expand"},
		{"a: " + strings.Repeat("[", 5000), "nested"},
		{strings.Repeat("- ", 5000), "nested"},
		{strings.Repeat("? a\n", 8001), "keys"},
		{"a: {" + strings.Repeat("b,", 60_000), "words and marks"},
		{strings.Repeat("#\n", MaxBytes), "over the limit"},
		{"factions:\n" + repeatLines("  f%d_%d:\n", MaxFactions+1), "the limit is 255"},
		{"routes:\n" + repeatLines("  r%d: {passes: g%d}\n", MaxKeys+1), "at most 63 different lists"},
		{"factions:\n" + repeatLines("  f%d_%d:\n", 100) + "kinds:\n" + repeatLines("  k%d_%d:\n", 11), "1100 layers"},
	} {
		_, err := Parse("w.yaml", []byte(c[0]), level)
		testenv.ErrorHas(t, err, c[1])
	}
}

func TestLoadFindsTheLevel(t *testing.T) {
	folder := t.TempDir()
	path, other := filepath.Join(folder, "w.yaml"), filepath.Join(folder, "other.kehai")
	testenv.Equal(t, os.WriteFile(path, []byte(harbor), 0o644), nil)
	_, err := Load(path, "")
	testenv.ErrorHas(t, err, "w.yaml:2: level: there is no file")

	testenv.Equal(t, sampleLevel(t, graph.UpY, 1).Save(filepath.Join(folder, "harbor.kehai")), nil)
	testenv.Equal(t, sampleLevel(t, graph.UpZ, 1).Save(other), nil)
	for override, want := range map[string]graph.Axis{"": graph.UpY, other: graph.UpZ} {
		w, err := Load(path, override)
		if err != nil {
			t.Fatal(err)
		}
		testenv.Equal(t, w.Level.Up(), want)
	}
}

func FuzzParse(f *testing.F) {
	level := sampleLevel(f, graph.UpY, 1)
	f.Add(harbor)
	for _, text := range variants() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := Parse("w.yaml", []byte(text), level)
		if err != nil {
			testenv.Equal(t, strings.HasPrefix(err.Error(), "w.yaml:"), true)
			return
		}
		testenv.Equal(t, msg.ValidName(w.Name) && w.TickRate > 0, true)
		for _, profile := range w.Profiles {
			for _, emit := range profile.Emits {
				testenv.Equal(t, emit.Check(level), nil)
				testenv.Equal(t, emit.Kind >= 0 && emit.Kind < len(w.Kinds), true)
			}
		}
	})
}

func TestTheManualsExampleLoads(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "world-file.md"))
	testenv.Equal(t, err, nil)
	_, example, _ := strings.Cut(string(manual), "```yaml\n")
	example, _, _ = strings.Cut(example, "```")
	testenv.Equal(t, len(mustParse(t, example, sampleLevel(t, graph.UpY, 1)).Profiles), 4)
}

func TestBodies(t *testing.T) {
	level := testlevel.BuildMesh(t, 400, &graph.Mesh{Polygons: []graph.Polygon{testlevel.Rect(0, 1000, 0, 1000, 0)}, Metre: 100, AgentRadius: 35})
	parse := func(bodies string) (*Config, error) {
		return Parse("w.yaml", []byte("profiles: {mine: {}, tank: {}}\nbodies: "+bodies), level)
	}
	w := testenv.Must(parse("{mine: {radius: 0, speed: 50}}"))(t)
	testenv.Equal(t, []Body{w.Profiles[0].Body, w.Profiles[1].Body}, []Body{{0, 50, 800}, {35, 350, 800}})
	for bodies, want := range map[string]string{
		"{tnak: {}}": `did you mean "tank"`, "{tank: {speed: 0}}": "bodies.tank.speed", "{tank: {radius: 1601}}": "bodies.tank.radius",
		"{tank: {raduis: 1}}": `did you mean "radius"`, "[tank]": "mapping",
	} {
		_, err := parse(bodies)
		testenv.ErrorHas(t, err, "w.yaml:2", want)
	}
}
