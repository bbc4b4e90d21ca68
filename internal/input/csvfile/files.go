package csvfile

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	agentSchema = schema{required: []string{"id", "x", "y", "z", "faction", "profile"}, optional: []string{"strength", "facing"}}
	querySchema = schema{required: []string{"sx", "sy", "sz", "ex", "ey", "ez"}}
	linkSchema  = schema{required: querySchema.required, optional: []string{"two_way", "cost"}}
	pointSchema = schema{required: []string{"x", "y", "z"}, optional: []string{"name"}, aliases: map[string][]string{"name": {"id"}}}
)

// Agents reads a file with the columns id, x, y, z, faction and profile, and optionally
// strength and facing. It also returns the line of each agent, so that whoever refuses one can
// say where it is: whether names and strengths are valid is for the world to judge.
func Agents(path string, warn func(string)) (agents []msg.Agent, lines []int, err error) {
	seen := map[msg.AgentID]int{}
	err = eachRow(path, agentSchema, warn, func(t *table) {
		agent := t.agent()
		if first, repeated := seen[agent.ID]; repeated {
			t.fail("id", "agent %d is also at line %d; give each agent its own id", agent.ID, first)
		}
		seen[agent.ID] = t.line
		agents, lines = append(agents, agent), append(lines, t.line)
	})
	return agents, lines, err
}

func (t *table) agent() msg.Agent {
	agent := msg.Agent{ID: t.id(), At: t.point("x", "y", "z"), Faction: t.text("faction"), Profile: t.text("profile")}
	if t.cell("strength") != "" {
		agent.Strength = new(t.number("strength"))
	}
	if t.cell("facing") != "" {
		agent.Facing = t.number("facing")
	}
	return agent
}

// id takes 12.0 for 12, as data tools write it, but not 1.2E+17, which has lost digits.
func (t *table) id() msg.AgentID {
	text := t.text("id")
	whole := strings.TrimSuffix(strings.TrimSuffix(text, ".00"), ".0")
	id, err := strconv.ParseUint(whole, 10, 64)
	switch {
	case err != nil && strings.Contains(strings.ToUpper(text), "E+"):
		t.fail("id", "%s has been rounded by a spreadsheet; format the column as text and enter the ids again", textfile.Quote(text))
	case err != nil:
		t.fail("id", "%s is not an id; use a whole number from 0 to 18446744073709551615, in plain digits", textfile.Quote(text))
	}
	return msg.AgentID(id)
}

// A Query is one row of a queries file, in the level's own axes.
type Query struct {
	From, To msg.Point
	Line     int
}

// Queries reads a file with the columns sx, sy, sz, ex, ey and ez.
func Queries(path string, warn func(string)) (queries []Query, err error) {
	err = eachRow(path, querySchema, warn, func(t *table) { queries = append(queries, t.query()) })
	return queries, err
}

func (t *table) query() Query {
	return Query{From: t.point("sx", "sy", "sz"), To: t.point("ex", "ey", "ez"), Line: t.line}
}

// A Point is one row of a points file, in the level's own axes.
type Point struct {
	Name string // may be empty
	At   msg.Point
	Line int
}

// Points reads a file with the columns x, y and z, and optionally name or id.
func Points(path string, warn func(string)) (points []Point, err error) {
	err = eachRow(path, pointSchema, warn, func(t *table) {
		points = append(points, Point{Name: t.cell("name"), At: t.point("x", "y", "z"), Line: t.line})
	})
	return points, err
}

// Links reads a file with the columns of a queries file and optionally two_way and cost, for a
// level with the given axis up. The links are custom ones, in mesh axes; a cost of 0 stands
// for the default. It also returns the line of each.
func Links(path string, up graph.Axis, warn func(string)) (links []graph.Link, lines []int, err error) {
	err = eachRow(path, linkSchema, warn, func(t *table) {
		links, lines = append(links, t.link(up)), append(lines, t.line)
	})
	return links, lines, err
}

func (t *table) link(up graph.Axis) graph.Link {
	const maxCost = 1e12
	ends := t.query()
	link := graph.Link{From: up.In(ends.From), To: up.In(ends.To), Kind: graph.Custom, TwoWay: t.truth("two_way")}
	if t.cell("cost") != "" {
		if link.Cost = t.number("cost"); link.Cost < 0 || link.Cost > maxCost {
			t.fail("cost", "%g is out of range; give a cost up to %g, or leave it empty for the link's length", link.Cost, maxCost)
		}
	}
	return link
}

// WriteLinks writes links in the level's own axes, with every digit that Links needs to read
// the same ends and costs back.
func WriteLinks(w io.Writer, links []graph.Link, up graph.Axis) error {
	format := func(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }
	rows := [][]string{{"sx", "sy", "sz", "ex", "ey", "ez", "two_way", "cost"}}
	for _, link := range links {
		var row []string
		for _, end := range []graph.Vec{link.From, link.To} {
			for _, x := range up.Out(end) {
				row = append(row, format(x))
			}
		}
		twoWay := "0"
		if link.TwoWay {
			twoWay = "1"
		}
		rows = append(rows, append(row, twoWay, format(link.Cost)))
	}
	return csv.NewWriter(w).WriteAll(rows)
}
