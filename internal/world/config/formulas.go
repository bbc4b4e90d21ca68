package config

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// readFormula reads a formula that serves a whole faction, with no asker.
func (w *Config) readFormula(v *yamlfile.Value) *formula.Program {
	program, err := formula.Parse(v.Text(`a formula, such as "2 * threat(enemies)"`), &w.names)
	if v.Check(err); err == nil {
		v.Check(program.CheckShared())
	}
	return program
}

// readMaps sorts the named maps so that each comes after those it reads.
func (w *Config) readMaps(top yamlfile.Fields) {
	entries := naming{"map", MaxMaps, true}.entries(top.Get("maps"))
	names := keysOf(entries)
	w.names.Maps = names
	waiting := map[string]*formula.Program{}
	for _, entry := range entries {
		waiting[entry.Key] = w.readFormula(entry)
	}
	w.names.Maps = nil
	var place func(name string, readers []string)
	place = func(name string, readers []string) {
		program := waiting[name]
		if program == nil || top.Err() != nil {
			return
		}
		if start := slices.Index(readers, name); start >= 0 {
			cycle := strings.Join(readers[start:], " -> ") + " -> " + name
			entries[slices.Index(names, name)].Refuse("maps read each other in a cycle (%s); write one of them with layers alone", cycle)
		}
		for _, read := range program.Maps() {
			place(read, append(readers, name))
		}
		delete(waiting, name)
		w.Maps, w.names.Maps = append(w.Maps, Map{Name: name, Formula: program}), append(w.names.Maps, name)
	}
	for _, name := range names {
		place(name, nil)
	}
}

func (w *Config) readRoutes(top yamlfile.Fields) {
	entries := naming{"route", MaxRoutes, false}.entries(top.Get("routes"))
	w.routeNames = keysOf(entries)
	for _, entry := range entries {
		f := entry.Fields("avoid", "areas", "exclude", "links", "layers", "passes", "radius")
		r := Route{Name: entry.Key, Rules: route.LevelRules(w.Level, readLayers(f.Get("layers")))}
		if avoid := f.Get("avoid"); !avoid.IsNull() {
			r.Avoid = w.readFormula(avoid)
		}
		r.Rules.Links = readLinkKinds(f.Get("links"), graph.AllLinks)
		w.readAreaCosts(r.Rules.AreaCosts, f.Get("areas"), f.Get("exclude"))
		r.Passes, r.Rules.Keys = w.readPasses(f.Get("passes"))
		if radius := f.Given["radius"]; radius != nil {
			r.Rules.Radius = max(0, radius.Number(0, MaxRadiusMetres*w.Level.Metre())-w.Level.AgentRadius())
		}
		w.Routes = append(w.Routes, r)
	}
}

// readLayers reads a list of layer numbers. Without any, paths keep to layer 1.
func readLayers(v *yamlfile.Value) (layers graph.Layers) {
	for _, item := range v.Items() {
		number, err := textfile.Number(strings.TrimSpace(item.Scalar))
		if item.Must(err == nil && number >= 1 && number <= 32 && number == math.Trunc(number), "a layer's number, from 1 to 32") {
			layers |= 1 << int(number-1)
		}
	}
	return cmp.Or(layers, graph.DefaultLayers)
}

// readAreaCosts changes the level's own costs to those that a route gives.
func (w *Config) readAreaCosts(costs []float64, areas, exclude *yamlfile.Value) {
	names := w.Level.Areas()
	excluded := exclude.Indices("area", names)
	areas.Must(areas.Shape == yamlfile.Mapping || areas.IsNull(), "a mapping of areas to costs, such as {water: 3}")
	for _, entry := range areas.Children {
		area := entry.Index("area", entry.Key, names)
		switch {
		case slices.Contains(excluded, area):
			entry.Refuse("the area has a cost and is also excluded; keep one of the two")
		case math.IsInf(costs[area], 1):
			entry.Refuse("the area is on none of the route's layers; add one of %v to layers", w.Level.AreaDefaults(graph.AreaID(area)).Layers.Numbers())
		case strings.EqualFold(strings.TrimLeft(entry.Scalar, "+."), "inf"):
			entry.Refuse("a cost must be finite; to keep paths out of an area, list it under exclude")
		}
		costs[area] = entry.Number(graph.MinAreaCost, graph.MaxAreaCost)
	}
	for _, area := range excluded {
		costs[area] = math.Inf(1)
	}
}
