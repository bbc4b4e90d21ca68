package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type inspectCmd struct {
	Level    string `arg:"" help:"A level file, as kehai import or kehai bake writes it."`
	LinksCSV bool   `name:"links-csv" help:"Print only its links, as CSV: sx,sy,sz,ex,ey,ez,two_way,cost."`
}

func (c *inspectCmd) Run(_ context.Context, out *output) error {
	if c.LinksCSV && out.JSON {
		return errors.New("give --links-csv or --json, not both; --json alone lists the links too")
	}
	level, err := graph.Load(c.Level)
	if err != nil {
		return err
	}
	if c.LinksCSV {
		return csvfile.WriteLinks(out.Stdout, level.Links(), level.Up())
	}
	return describeLevel(out, c.Level, level)
}

// A levelReport is in the level's own axes and unit.
type levelReport struct {
	Polygons          int                 `json:"polygons"`
	Cells             int                 `json:"cells"`
	Nodes             int                 `json:"nodes"`
	Components        int                 `json:"components"`
	Area              float64             `json:"area"`
	Spacing           float64             `json:"spacing"`
	AgentRadius       float64             `json:"agent_radius"`
	Up                string              `json:"up"`
	UnitsPerMetre     float64             `json:"units_per_metre"`
	Min               msg.Point           `json:"min"`
	Max               msg.Point           `json:"max"`
	Areas             []string            `json:"areas"`
	AreaDefaults      []areaReport        `json:"area_defaults,omitempty"`
	GeometryTriangles int                 `json:"geometry_triangles"`
	Hash              string              `json:"hash"`
	Links             []linkReport        `json:"links"`
	LinkSettings      *linkSettingsReport `json:"link_settings,omitempty"`
	BakeSettings      *bakeSettingsReport `json:"bake_settings,omitempty"`
}

// A bakeSettingsReport says how the level was baked, and so how geometry patches are.
type bakeSettingsReport struct {
	AgentRadius float64 `json:"agent_radius"`
	AgentHeight float64 `json:"agent_height"`
	AgentClimb  float64 `json:"agent_climb"`
	Slope       float64 `json:"slope"`
	Voxel       float64 `json:"voxel"`
	MinIsland   float64 `json:"min_island"`
	TileSize    float64 `json:"tile_size"`
}

// String returns the flags of bake that give these settings.
func (s *bakeSettingsReport) String() string {
	return fmt.Sprintf("--agent-radius %g --agent-height %g --agent-climb %g --slope %g --voxel %g --min-island %g",
		s.AgentRadius, s.AgentHeight, s.AgentClimb, s.Slope, s.Voxel, s.MinIsland)
}

// A linkSettingsReport says how links are generated where the ground changes.
type linkSettingsReport struct {
	Drop        float64 `json:"drop"`
	Climb       float64 `json:"climb"`
	Leap        float64 `json:"leap"`
	Slant       float64 `json:"slant"`
	AgentRadius float64 `json:"agent_radius"`
	AgentHeight float64 `json:"agent_height"`
	Spacing     float64 `json:"link_spacing"`
	Divisions   int     `json:"divisions,omitempty"`
}

// String returns the flags of import that give these settings.
func (s *linkSettingsReport) String() string {
	sampling := fmt.Sprintf("--link-spacing %g", s.Spacing)
	if s.Divisions > 0 {
		sampling = fmt.Sprintf("--divisions %d", s.Divisions)
	}
	return fmt.Sprintf("--drop %g --climb %g --leap %g --slant %g --agent-radius %g --agent-height %g %s",
		s.Drop, s.Climb, s.Leap, s.Slant, s.AgentRadius, s.AgentHeight, sampling)
}

// An areaReport is of an area that has a cost or layers of its own.
type areaReport struct {
	Area   string  `json:"area"`
	Cost   float64 `json:"cost"`
	Layers []int   `json:"layers"`
}

type linkReport struct {
	ID        int       `json:"id"`
	Kind      string    `json:"kind"`
	From      msg.Point `json:"from"`
	To        msg.Point `json:"to"`
	TwoWay    bool      `json:"two_way"`
	Cost      float64   `json:"cost"`
	Generated bool      `json:"generated"`
	Layers    []int     `json:"layers,omitempty"`
}

func describeLevel(out *output, path string, l *graph.Level) error {
	up := l.Up()
	r := levelReport{
		Polygons: l.NumPolygons(), Cells: l.NumCells(), Nodes: l.NumNodes(), Components: l.NumComponents(),
		Area: l.GroundArea(), Spacing: l.Spacing(), AgentRadius: l.AgentRadius(), Up: up.String(), UnitsPerMetre: l.Metre(),
		Min: up.Out(l.Bounds().Min), Max: up.Out(l.Bounds().Max),
		Areas: l.Areas(), GeometryTriangles: len(l.Geometry()), Hash: l.Hash(), Links: []linkReport{},
	}
	if o := links.Settings(l); o != nil {
		r.LinkSettings = &linkSettingsReport{o.Drop, o.Climb, o.Leap, o.Slant, o.AgentRadius, o.AgentHeight, o.Spacing, o.Divisions}
	}
	if s, err := bake.SettingsOf(l); err == nil {
		r.BakeSettings = &bakeSettingsReport{s.Radius, s.Height, s.Climb, s.Slope, s.Voxel, s.MinIsland, s.TileSize()}
	}
	for id, name := range l.Areas() {
		if own := l.AreaDefaults(graph.AreaID(id)); own != graph.PlainArea {
			r.AreaDefaults = append(r.AreaDefaults, areaReport{name, own.Cost, own.Layers.Numbers()})
		}
	}
	for id, link := range l.Links() {
		r.Links = append(r.Links, linkReport{
			ID: id, Kind: link.Kind.String(), From: up.Out(link.From), To: up.Out(link.To),
			TwoWay: link.TwoWay, Cost: link.Cost, Generated: link.Generated, Layers: link.Layers.Numbers(),
		})
	}
	return out.Result(r, func(w io.Writer) {
		unit := unitName(l.Metre())
		fmt.Fprintf(w, "level\t%s\n", path)
		fmt.Fprintf(w, "polygons\t%d\n", r.Polygons)
		fmt.Fprintf(w, "cells\t%d, at a spacing of %s %s\n", r.Cells, formatNumber(r.Spacing), unit)
		fmt.Fprintf(w, "nodes\t%d\n", r.Nodes)
		fmt.Fprintf(w, "components\t%d\n", r.Components)
		fmt.Fprintf(w, "area\t%.1f square %s\n", r.Area, unit)
		fmt.Fprintf(w, "bounds\t%s to %s, with %s up\n", formatPoint(r.Min), formatPoint(r.Max), r.Up)
		fmt.Fprintf(w, "radius\t%s %s\n", formatNumber(r.AgentRadius), unit)
		fmt.Fprintf(w, "areas\t%s\n", quoteAll(r.Areas))
		for _, own := range r.AreaDefaults {
			fmt.Fprintf(w, "\t%q costs %g, on layers %v\n", own.Area, own.Cost, own.Layers)
		}
		fmt.Fprintf(w, "links\t%s\n", countLinks(l.Links()))
		if r.LinkSettings != nil {
			fmt.Fprintf(w, "\tgenerated with %v\n", r.LinkSettings)
		}
		fmt.Fprintf(w, "geometry\t%d triangles\n", r.GeometryTriangles)
		if r.BakeSettings != nil {
			fmt.Fprintf(w, "\tbaked with %v\n", r.BakeSettings)
		}
		fmt.Fprintf(w, "hash\t%s\n", r.Hash)
	})
}

func unitName(metre float64) string {
	switch metre {
	case 1:
		return "m"
	case 100:
		return "cm"
	}
	return "units"
}

// quoteAll keeps names from a file from acting on the terminal.
func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	return strings.Join(quoted, ", ")
}

func countLinks(links []graph.Link) string {
	if len(links) == 0 {
		return "0"
	}
	byKind, twoWay := map[graph.LinkKind]int{}, 0
	for _, link := range links {
		byKind[link.Kind]++
		if link.TwoWay {
			twoWay++
		}
	}
	var parts []string
	for kind := graph.LinkKind(0); graph.AllLinks.Has(kind); kind++ {
		if byKind[kind] > 0 {
			parts = append(parts, fmt.Sprintf("%d %v", byKind[kind], kind))
		}
	}
	return fmt.Sprintf("%d (%s; %d two-way)", len(links), strings.Join(parts, ", "), twoWay)
}
