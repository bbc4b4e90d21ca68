package csvfile

import (
	"math"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const twoAgents = "id,x,y,z,faction,profile,strength,facing\n1,1.5,0,-2.125,red,tank,0.5,90\n18446744073709551615,3,4,5,blue,scout,,\n"

func write(t *testing.T, text string) string {
	t.Helper()
	return testenv.File(t, "a.csv", text)
}

func edit(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(twoAgents) }

var variants = map[string]string{
	"plain":                    twoAgents,
	"byte order mark and CRLF": "\ufeff" + edit("\n", "\r\n"),
	"semicolons":               edit(",", ";"),
	"decimal commas":           "sep=;\n" + edit(",", ";", ".", ","),
	"tabs":                     edit(",", "\t"),
	"spaces":                   edit(",", " , "),
	"letter case":              edit("id,x", "ID,X", "faction", "Faction"),
	"quotes":                   edit("red", `"red"`, "1.5", `"1.5"`, "id", `"id"`),
	"blank rows":               edit("\n", "\n\n,,,\n"),
	"a title":                  "Agents, \"north\" side\n\n" + twoAgents,
	"comments":                 edit("90\n", "90\n# the \"scouts\n"),
	"other columns":            edit("id,", "note,id,", "\n1", "\n\"a,\nb\",1"),
	"rows that start with #":   edit("id,", "colour,id,", "\n1,", "\n# red, \"first\n#ff0000,1,", "\n18", "\n#N/A,18"),
	"a column named #":         edit("id,", "#,id,", "\n1", "\n#7,1"),
	"a header after #":         "# " + twoAgents,
	"a header in a comment":    "# profile,faction,z,y,x,id\n" + twoAgents,
	"a row in a comment":       twoAgents + "#3,0,0,0,red,tank\n",
	"# inside quotes":          edit("id,", "note,id,", "\n1", "\n\"a\n#b\",1"),
	"trailing separators":      edit("\n", ",,\n"),
	"short rows":               edit(",,", ""),
	"two files joined":         edit("90\n", "90\nid,x,y,z,faction,profile,strength,facing\n"),
	"other numbers":            edit("\n1,", "\n1.0,", "-2.125", "\u22122.125", "90", "+9E1"),
}

func TestVariantsReadLikeTheCleanFile(t *testing.T) {
	want := []msg.Agent{
		{ID: 1, At: msg.Point{1.5, 0, -2.125}, Faction: "red", Profile: "tank", Strength: new(0.5), Facing: 90},
		{ID: math.MaxUint64, At: msg.Point{3, 4, 5}, Faction: "blue", Profile: "scout"},
	}
	for name, text := range variants {
		t.Run(name, func(t *testing.T) {
			agents, _, err := Agents(write(t, text), nil)
			testenv.Equal(t, err, nil)
			testenv.Equal(t, agents, want)
		})
	}
	_, lines, _ := Agents(write(t, "title\n"+variants["blank rows"]), nil)
	testenv.Equal(t, lines, []int{5, 8})
}

func TestRefusals(t *testing.T) {
	for _, c := range [][2]string{
		{"", "a.csv:1: there is no header"},
		{"1,2,3,4,red,tank\n", "start the file with the line id,x,y,z,faction,profile"},
		{edit("faction", "factoin"), `a.csv:1: the header has no column "faction" (is it "factoin"?)`},
		{edit("strength", "strngth"), `did you mean "strength"?`},
		{edit("facing", "X"), `"x" twice`},
		{edit("1.5", "1,5"), "a.csv:2: the row has 9 cells and the header 8"},
		{edit("1.5", `"1,500"`), "a.csv:2: column x: \"1,500\" has a decimal comma or a thousands separator"},
		{edit(",", ";", "0.5", "0,5"), "both points and commas"},
		{edit(",", "\t", "1.5", "1,500"), "thousands separator"},
		{edit("\n1,", "\n#DIV/0!,"), `a.csv:2: "#DIV/0!" is a spreadsheet's error`},
		{"colour," + edit("\n1,1.5,0,-2.125,red,tank,0.5,90", "\n#ff0000,1"), "a.csv:2: column x: the cell is empty"},
		{edit("1.5", "NaN"), "not a finite number"},
		{edit("1.5", "1e12"), "too far out"},
		{edit("1.5", "1.5 m"), "not a number"},
		{edit("blue", ""), "a.csv:3: column faction: the cell is empty"},
		{edit("blue", `"blue`), "a.csv:3: "},
		{edit("615", "616"), "is not an id"},
		{edit("18446744073709551615", "1.84467E+19"), "rounded by a spreadsheet"},
		{edit("18446744073709551615", "1"), "a.csv:3: column id: agent 1 is also at line 2"},
		{"PK\x03\x04\x00", "save it as CSV"},
		{twoAgents + strings.Repeat(",", maxLineBytes+1), "a.csv:4: too large"},
	} {
		_, _, err := Agents(write(t, c[0]), nil)
		testenv.ErrorHas(t, err, c[1])
	}
}

func TestQueriesIgnoreOtherColumns(t *testing.T) {
	queries, err := Queries(write(t, "ex,ey,ez,reachable,sx,sy,sz,length\n4,5,6,0,1,2,3,\n"), nil)
	testenv.Equal(t, err, nil)
	testenv.Equal(t, queries, []Query{{From: msg.Point{1, 2, 3}, To: msg.Point{4, 5, 6}, Line: 2}})
}

func TestIgnoredColumnsAreNamed(t *testing.T) {
	var warnings []string
	warn := func(warning string) { warnings = append(warnings, warning) }
	_, _, err := Agents(write(t, variants["trailing separators"]), warn)
	testenv.Check(t, err)
	_, _, err = Agents(write(t, edit("strength", "Strength (0-10)")), warn)
	testenv.Check(t, err)
	links, _, err := Links(write(t, "#,sx,sy,sz,ex,ey,ez,bidirectional\n#1,0,0,0,1,1,1,true\n"), graph.UpY, warn)
	testenv.Check(t, err)
	queries := testenv.Must(Queries(write(t, ",sx,sy,sz,ex,ey,ez\n#1,0,0,0,1,1,1\n"), warn))(t)
	testenv.Equal(t, []int{len(links), len(queries), len(warnings)}, []int{1, 1, 3})
	for i, want := range []string{`a.csv:1: ignored columns: "Strength (0-10)" (`, `: "#", "bidirectional" (`, "number 1, which has no name"} {
		if !strings.Contains(warnings[i], want) {
			t.Errorf("%q lacks %q", warnings[i], want)
		}
	}
}

func TestLinksSurviveARoundTrip(t *testing.T) {
	links := []graph.Link{
		{From: graph.Vec{X: 1, Y: 2, Z: 3}, To: graph.Vec{X: 4, Y: 5, Z: 6}, Kind: graph.Custom, TwoWay: true, Cost: 7},
		{From: graph.Vec{X: 1.0 / 3}, To: graph.Vec{Z: -1e-7}, Kind: graph.Custom, Cost: math.Pi},
	}
	var text strings.Builder
	testenv.Equal(t, WriteLinks(&text, links, graph.UpZ), nil)
	testenv.Equal(t, strings.Split(text.String(), "\n")[1], "1,3,2,4,6,5,1,7")
	got, _, err := Links(write(t, text.String()), graph.UpZ, nil)
	testenv.Equal(t, err, nil)
	testenv.Equal(t, got, links)

	_, _, err = Links(write(t, "sx,sy,sz,ex,ey,ez,Two Way\n0,0,0,1,1,1,maybe\n"), graph.UpY, nil)
	testenv.ErrorHas(t, err, "a.csv:2: column two_way")
	_, _, err = Links(write(t, "sx,sy,sz,ex,ey,ez,cost\n0,0,0,1,1,1,-1\n"), graph.UpY, nil)
	testenv.ErrorHas(t, err, "a.csv:2: column cost")
}

func FuzzRows(f *testing.F) {
	for _, text := range variants {
		f.Add(text)
	}
	f.Add("sx,sy,sz,ex,ey,ez,two_way,cost\n1,2,3,4,5,6,true,2\n")
	f.Add(obstacleHeader + obstacleRows)
	f.Fuzz(func(t *testing.T, text string) {
		check := func(row *table, values ...float64) {
			for _, v := range values {
				if row.err == nil && (math.IsNaN(v) || math.IsInf(v, 0)) {
					t.Fatalf("line %d gave %g", row.line, v)
				}
			}
		}
		for _, err := range []error{
			eachRowOf("a", []byte(text), agentSchema, nil, func(row *table) {
				agent := row.agent()
				check(row, append(agent.At[:], agent.Facing)...)
			}),
			eachRowOf("a", []byte(text), obstacleSchema, nil, func(row *table) {
				o := row.obstacle(msg.ObstacleChange{})
				check(row, append(append(o.Min[:], o.Max[:]...), o.Yaw)...)
			}),
			eachRowOf("a", []byte(text), linkSchema, nil, func(row *table) {
				link := row.link(graph.UpY)
				check(row, link.From.Dist(link.To), link.Cost)
			}),
		} {
			if err != nil && !strings.HasPrefix(err.Error(), "a:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
		}
	})
}
