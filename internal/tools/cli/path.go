package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pathBatch is how many rows of a queries file are asked at once.
const pathBatch = 128

type pathCmd struct {
	From    *msg.Point  `placeholder:"X,Y,Z" help:"The start, if not where the asker is."`
	To      *msg.Point  `xor:"goal" placeholder:"X,Y,Z" help:"The goal."`
	Queries string      `xor:"goal" placeholder:"CSV" help:"Many starts and goals, with the columns sx,sy,sz,ex,ey,ez."`
	Along   string      `xor:"goal" placeholder:"FILE" help:"Price a path that --json printed earlier, instead of finding one."`
	Avoid   string      `xor:"price" placeholder:"F" help:"A formula to keep away from."`
	Route   string      `xor:"price" placeholder:"NAME" help:"A route of the world file."`
	Budget  int         `placeholder:"NODES" help:"The most nodes that a search may expand."`
	Or      []msg.Point `sep:"none" placeholder:"X,Y,Z" help:"Another goal; the path leads to the cheapest. May be repeated."`
	Within  float64     `placeholder:"D" help:"Stop this close to the goal."`
	Sight   bool        `help:"With --within, go on until the goal is also in sight."`
	Ground  bool        `help:"Add waypoints that follow the ground's height."`
	Links   []string    `placeholder:"KIND" help:"Use only these kinds of link: drop, climb, leap, custom, or none."`
	OnLink  *int        `placeholder:"ID" help:"The asker is in mid-jump on this link."`
	Back    bool        `help:"With --on-link, it is crossing the link from its end to its start."`
	Costs   bool        `help:"Give the cost of each segment."`

	Fresh  freshFlags `embed:""`
	Asker  askerFlags `embed:""`
	Target worldFlags `embed:""`
}

// Validate is called by kong.
func (c *pathCmd) Validate() error {
	switch {
	case c.To == nil && c.Queries == "" && c.Along == "":
		return errors.New("no goal: give --to=X,Y,Z or --queries CSV")
	case c.To == nil && c.From != nil:
		return errors.New("--from goes with --to")
	case c.To != nil && c.From == nil && c.Asker.At == nil && c.Asker.Agent == nil && c.OnLink == nil:
		return errors.New("no start: give --from=X,Y,Z or --agent ID")
	case c.Back && c.OnLink == nil:
		return errors.New("--back goes with --on-link")
	}
	return nil
}

func (c *pathCmd) Run(ctx context.Context, out *output) error {
	query := msg.PathQuery{
		Fresh: c.Fresh.fresh(), Asker: c.Asker.asker(), From: cmp.Or(c.From, c.Asker.At), Or: c.Or,
		Avoid: c.Avoid, Route: c.Route, Budget: c.Budget, Within: c.Within, Sight: c.Sight, Ground: c.Ground, Links: c.Links, Costs: c.Costs,
	}
	if c.OnLink != nil {
		query.OnLink = &msg.PathLink{ID: *c.OnLink, Back: c.Back}
	}
	var err error
	switch {
	case c.To != nil:
		query.To = *c.To
	case c.Along == "":
		return c.runFile(ctx, out, query)
	default:
		if query.Along, err = readWaypoints(c.Along); err != nil {
			return err
		}
	}
	answer, err := askOne(ctx, out, &c.Target, query, client.API.Path)
	if err != nil {
		return err
	}
	fillPath(&answer)
	return out.Result(answer, func(w io.Writer) { writePath(w, &answer) })
}

// A pathRow answers one row of a queries file.
type pathRow struct {
	Line int `json:"line"`
	msg.PathAnswer
}

// runFile asks query for each row of the queries file, and prints the answers in order.
func (c *pathCmd) runFile(ctx context.Context, out *output, query msg.PathQuery) error {
	rows, err := csvfile.Queries(c.Queries, out.warn)
	if err != nil {
		return err
	}
	world, err := c.Target.open(ctx, out)
	if err != nil {
		return err
	}
	defer world.Close()

	const columns = "%-6v  %-11v  %10v  %10v  %10v  %6v  %5v\n"
	for batch := range slices.Chunk(rows, pathBatch) {
		answers, err := world.Path(ctx, queriesFor(batch, query))
		if err != nil {
			return err
		}
		for i, a := range answers {
			line := batch[i].Line
			if a.Error != nil {
				// The file's reader has checked the points, so the fault is in the flags, and true of every row.
				return a.Error
			}
			fillPath(&a)
			err := out.Result(pathRow{line, a}, func(w io.Writer) {
				if line == rows[0].Line {
					fmt.Fprintf(w, columns, "LINE", "STATUS", "LENGTH", "COST", "EXPOSURE", "POINTS", "LINKS")
				}
				fmt.Fprintf(w, columns, line, a.Status, formatNumber(a.Length), formatNumber(a.Cost), formatNumber(a.Exposure), len(a.Points), len(a.Links))
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// queriesFor returns a copy of query for each row, from its start to its goal.
func queriesFor(rows []csvfile.Query, query msg.PathQuery) (queries []msg.PathQuery) {
	for _, row := range rows {
		query.From, query.To = &row.From, row.To
		queries = append(queries, query)
	}
	return queries
}

func readWaypoints(path string) (*msg.Waypoints, error) {
	const maxBytes = 4 << 20
	data, err := textfile.ReadBytes(path, maxBytes)
	if err != nil {
		return nil, err
	}
	var along msg.Waypoints
	text, err := textfile.Decode(data)
	if err == nil {
		err = json.Unmarshal([]byte(text), &along)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: want one answer of kehai path --json: %w", path, err)
	}
	return &along, nil
}

// fillPath makes an answer's lists print in JSON even when they are empty.
func fillPath(a *msg.PathAnswer) { a.Points, a.Links = orEmpty(a.Points), orEmpty(a.Links) }

func writePath(w io.Writer, a *msg.PathAnswer) {
	meaning := map[msg.PathStatus]string{
		msg.PathPartial:    ": the goal cannot be reached, so the path ends as near as it can",
		msg.PathOverBudget: ": the search was stopped; the goal may be reachable",
		msg.PathOffMesh:    ": the start or the goal is too far from the mesh",
	}
	fmt.Fprintf(w, "path\t%s%s\n", a.Status, meaning[a.Status])
	fmt.Fprintf(w, "length\t%s\ncost\t%s\nexposure\t%s\n", formatNumber(a.Length), formatNumber(a.Cost), formatNumber(a.Exposure))
	if a.Tick != 0 {
		fmt.Fprintf(w, "tick\t%s\n", formatStamp(a.Stamp))
	}
	label := "points"
	for i, p := range a.Points {
		fmt.Fprintf(w, "%s\t%s", label, formatPoint(p))
		if k := slices.IndexFunc(a.Links, func(l msg.PathLink) bool { return l.Segment == i-1 }); k >= 0 {
			fmt.Fprintf(w, "  by %s link %d", a.Links[k].Kind, a.Links[k].ID)
		}
		if i > 0 && i <= len(a.Costs) {
			fmt.Fprintf(w, "  costs %s", formatNumber(a.Costs[i-1]))
		}
		fmt.Fprintln(w)
		label = ""
	}
}
