package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/tools/render"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type renderCmd struct {
	LevelFile string `arg:"" optional:"" name:"level" help:"A level file; the same as --level."`
	Output    string `short:"o" required:"" placeholder:"PNG" help:"The picture to write."`

	Width      int    `default:"1200" group:"Picture" help:"Its width in pixels."`
	Title      string `placeholder:"TEXT" group:"Picture" help:"A line above it."`
	View       string `placeholder:"A0,B0,A1,B1" group:"Picture" help:"Show only the ground between two corners, each given on the two ground axes."`
	Band       string `placeholder:"LOW,HIGH" group:"Picture" help:"Show only the ground between two heights, such as one storey."`
	Cells      bool   `group:"Picture" help:"Outline the cells."`
	Nodes      bool   `group:"Picture" help:"Mark the nodes."`
	Components bool   `xor:"colour" group:"Picture" help:"Colour the ground by component."`
	Formula    string `xor:"colour" placeholder:"F" group:"Picture" help:"Colour the ground by a formula's value."`
	Geometry   bool   `group:"Picture" help:"Draw the collision geometry."`
	Links      bool   `default:"true" negatable:"" group:"Picture" help:"Draw the links, by kind."`
	Markers    bool   `default:"true" negatable:"" group:"Picture" help:"Draw the agents, by faction, the obstacles and the gates."`

	From    *msg.Point `placeholder:"X,Y,Z" group:"Paths" help:"The start of a path, if not where the asker is."`
	To      *msg.Point `xor:"goal" placeholder:"X,Y,Z" group:"Paths" help:"Draw the path to this goal."`
	Queries string     `xor:"goal" placeholder:"CSV" group:"Paths" help:"Draw a path for each row: sx,sy,sz,ex,ey,ez."`
	Avoid   string     `xor:"price" placeholder:"F" group:"Paths" help:"A formula to keep away from."`
	Route   string     `xor:"price" placeholder:"NAME" group:"Paths" help:"A route of the world file."`
	Trace   string     `placeholder:"CSV" group:"Paths" help:"Draw where each mover went, from a trace of simulate: step,id,x,y,z."`

	Asker  askerFlags    `embed:""`
	Target snapshotFlags `embed:""`
}

// A renderReport says what was drawn.
type renderReport struct {
	File   string                 `json:"file"`
	Width  int                    `json:"width"`
	Height int                    `json:"height"`
	Tick   msg.Tick               `json:"tick"`
	Paths  map[msg.PathStatus]int `json:"paths"`            // how many had each status
	Movers int                    `json:"movers,omitempty"` // in the trace
}

func (c *renderCmd) Run(ctx context.Context, out *output) error {
	files := &c.Target.Files
	if c.LevelFile != "" && files.Level != "" {
		return errors.New("the level is named twice; give LEVEL or --level, not both")
	}
	files.Level = cmp.Or(files.Level, c.LevelFile)
	if err := checkOutput(c.Output, files.Level, files.Config, files.Agents, files.Obstacles, c.Queries, c.Trace); err != nil {
		return err
	}
	if extension := filepath.Ext(c.Output); extension != "" && !strings.EqualFold(extension, ".png") {
		return fmt.Errorf("-o %s: the picture is a PNG; end its name in .png", c.Output)
	}
	options, err := c.options()
	if err != nil {
		return err
	}
	queries, err := c.pathQueries(out)
	if err != nil {
		return err
	}
	var tracks []csvfile.Track
	if c.Trace != "" {
		if tracks, err = csvfile.Trace(c.Trace, out.warn); err != nil {
			return err
		}
	}
	s, err := c.Target.snapshot(ctx, out)
	if err != nil {
		return err
	}
	report := renderReport{File: c.Output, Tick: s.Tick, Paths: map[msg.PathStatus]int{}, Movers: len(tracks)}
	options.Tracks = c.tracksOn(s.Level, tracks, out)
	if err := c.ask(ctx, s, queries, &options, &report); err != nil {
		return err
	}
	if c.Markers {
		c.mark(s, &options)
	}
	if err := writePicture(s.Level, options, &report); err != nil {
		return err
	}
	return out.Result(report, report.write)
}

func (r *renderReport) write(w io.Writer) {
	fmt.Fprintf(w, "picture\t%s, %d by %d pixels\n", r.File, r.Width, r.Height)
	if r.Movers > 0 {
		fmt.Fprintf(w, "movers\t%d\n", r.Movers)
	}
	for _, status := range []msg.PathStatus{msg.PathComplete, msg.PathPartial, msg.PathOverBudget, msg.PathOffMesh} {
		if r.Paths[status] > 0 {
			fmt.Fprintf(w, "paths\t%d %s\n", r.Paths[status], status)
		}
	}
}

// writePicture creates no file unless the picture can be drawn.
func writePicture(level *graph.Level, options render.Options, report *renderReport) error {
	picture, err := render.Draw(level, options)
	if err != nil {
		return err
	}
	report.Width, report.Height = picture.Rect.Dx(), picture.Rect.Dy()
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, picture); err != nil {
		return err
	}
	return os.WriteFile(report.File, encoded.Bytes(), 0o644)
}

// options returns what can be decided without the world.
func (c *renderCmd) options() (render.Options, error) {
	o := render.Options{
		Width: c.Width, Title: c.Title, HeatLabel: c.Formula,
		Cells: c.Cells, Nodes: c.Nodes, Components: c.Components, Links: c.Links, Geometry: c.Geometry,
	}
	if c.Band != "" {
		h, err := flagNumbers("--band", c.Band, "LOW,HIGH")
		if err != nil {
			return o, err
		}
		o.Band = &render.Band{Low: min(h[0], h[1]), High: max(h[0], h[1])}
	}
	if c.View != "" {
		v, err := flagNumbers("--view", c.View, "A0,B0,A1,B1")
		if err != nil {
			return o, err
		}
		o.View = &graph.Box{Min: graph.Vec{X: min(v[0], v[2]), Z: min(v[1], v[3])}, Max: graph.Vec{X: max(v[0], v[2]), Z: max(v[1], v[3])}}
	}
	return o, nil
}

func (c *renderCmd) pathQueries(out *output) ([]msg.PathQuery, error) {
	q := msg.PathQuery{Asker: c.Asker.asker(), From: cmp.Or(c.From, c.Asker.At), Avoid: c.Avoid, Route: c.Route}
	switch {
	case c.To != nil && q.From == nil && q.Agent == nil:
		return nil, errors.New("no start: give --from=X,Y,Z or --agent ID")
	case c.To != nil:
		q.To = *c.To
		return []msg.PathQuery{q}, nil
	case c.From != nil:
		return nil, errors.New("--from goes with --to")
	case c.Queries == "" && c.Avoid+c.Route != "":
		return nil, errors.New("--avoid and --route price a path; give --to or --queries, or --formula to draw heat")
	case c.Queries == "":
		return nil, nil
	}
	rows, err := csvfile.Queries(c.Queries, out.warn)
	if err != nil {
		return nil, err
	}
	if len(rows) > msg.MaxQueries {
		return nil, fmt.Errorf("%s: it has %d rows, and a picture takes at most %d paths; use fewer", c.Queries, len(rows), msg.MaxQueries)
	}
	return queriesFor(rows, q), nil
}

// tracksOn puts a trace into a level's mesh axes. It warns of movers that end off its ground, as those of another level's trace do.
func (c *renderCmd) tracksOn(level *graph.Level, trace []csvfile.Track, out *output) (tracks []render.Track) {
	strays := 0
	for _, mover := range trace {
		places := make([]render.Place, len(mover.Places))
		for i, place := range mover.Places {
			places[i] = render.Place{Step: place.Step, At: level.Up().In(place.At)}
		}
		if _, on := level.Snap(places[len(places)-1].At, level.DefaultReach()); !on {
			strays++
		}
		tracks = append(tracks, render.Track{Places: places, Label: fmt.Sprint(mover.ID)})
	}
	if strays > 0 {
		out.warn(fmt.Sprintf("%s: %d of its %d movers end off the mesh; check that it was made on this level, with these obstacles", c.Trace, strays, len(trace)))
	}
	return tracks
}

// ask adds the heat and the paths, both from the one tick.
func (c *renderCmd) ask(ctx context.Context, s *snapshot.Snapshot, queries []msg.PathQuery, o *render.Options, report *renderReport) (err error) {
	answerer := query.New(query.Options{})
	if c.Formula != "" {
		if o.Heat, err = answerer.Field(s, c.Formula, c.Asker.asker()); err != nil {
			return err
		}
		o.Detail = func(view graph.Box, finest float64) ([]render.HeatTriangle, error) {
			const work = 1_000_000
			detail, err := answerer.Detail(s, c.Formula, c.Asker.asker(), query.DetailScope{View: view, Finest: finest, Work: work})
			if err != nil {
				return nil, err
			}
			return heatTriangles(detail), nil
		}
	}
	up := s.Config.Level.Up()
	answers := answerer.Path(ctx, s, time.Now(), queries)
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, answer := range answers {
		if answer.Error != nil {
			return answer.Error
		}
		report.Paths[answer.Status]++
		var path render.Path
		for _, p := range answer.Points {
			path.Points = append(path.Points, up.In(p))
		}
		for _, link := range answer.Links {
			path.Links = append(path.Links, link.Segment)
		}
		if c.To != nil {
			path.Label = fmt.Sprintf("%s path, length %s, cost %s", answer.Status, formatNumber(answer.Length), formatNumber(answer.Cost))
			o.Markers = append(o.Markers, render.Marker{At: up.In(*c.To), Label: "goal"})
		}
		o.Paths = append(o.Paths, path)
	}
	return nil
}

func heatTriangles(d *query.Detail) (triangles []render.HeatTriangle) {
	for _, cell := range d.Cells {
		for _, corners := range cell.Triangles {
			t := render.HeatTriangle{Cell: cell.ID}
			for i, point := range corners {
				t.Corners[i], t.Values[i] = d.Points[point], d.Values[point]
			}
			triangles = append(triangles, t)
		}
	}
	return triangles
}

// mark adds the gates, the obstacles, the agents and the asker's named points.
func (c *renderCmd) mark(s *snapshot.Snapshot, o *render.Options) {
	for _, gate := range s.Table.Sorted(snapshot.Gate, "") {
		o.Gates = append(o.Gates, render.Gate{Shape: gate.Shape, Shut: gate.Shut, Label: gate.Name})
	}
	for _, obstacle := range s.Table.Sorted(snapshot.Obstacle, "") {
		o.Obstacles = append(o.Obstacles, obstacle.Solid)
	}
	up := s.Config.Level.Up()
	for _, agent := range s.PublicAgents() {
		faction, _ := s.Config.Faction(agent.Faction) // an agent's faction is always known
		marker := render.Marker{At: up.In(agent.At), Color: render.Palette(faction)}
		if c.Asker.Agent != nil && agent.ID == *c.Asker.Agent {
			marker.Label = "me"
		}
		o.Markers = append(o.Markers, marker)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Asker.Point)) {
		o.Markers = append(o.Markers, render.Marker{At: up.In(c.Asker.Point[name]), Label: name})
	}
}
