package config

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// readFormula reads a formula that serves a whole faction, with no asker.
func (w *Config) readFormula(v *value) *formula.Program {
	program, err := formula.Parse(v.text(`a formula, such as "2 * threat(enemies)"`), &w.names)
	if v.check(err); err == nil {
		v.check(program.CheckShared())
	}
	return program
}

// readMaps sorts the named maps so that each comes after those it reads.
func (w *Config) readMaps(top fields) {
	entries := top.get("maps").entries(naming{"map", MaxMaps, true})
	names := keysOf(entries)
	w.names.Maps = names
	waiting := map[string]*formula.Program{}
	for _, entry := range entries {
		waiting[entry.key] = w.readFormula(entry)
	}
	w.names.Maps = nil
	var place func(name string, readers []string)
	place = func(name string, readers []string) {
		program := waiting[name]
		if program == nil || *top.whole.fault != nil {
			return
		}
		if start := slices.Index(readers, name); start >= 0 {
			cycle := strings.Join(readers[start:], " -> ") + " -> " + name
			entries[slices.Index(names, name)].refuse("maps read each other in a cycle (%s); write one of them with layers alone", cycle)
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

func (w *Config) readRoutes(top fields) {
	entries := top.get("routes").entries(naming{"route", MaxRoutes, false})
	w.routeNames = keysOf(entries)
	for _, entry := range entries {
		f := entry.fields("avoid", "areas", "exclude", "links", "layers")
		r := Route{Name: entry.key, Rules: route.LevelRules(w.Level, readLayers(f.get("layers")))}
		if avoid := f.get("avoid"); !avoid.isNull() {
			r.Avoid = w.readFormula(avoid)
		}
		r.Rules.Links = readLinkKinds(f.get("links"), graph.AllLinks)
		w.readAreaCosts(r.Rules.AreaCosts, f.get("areas"), f.get("exclude"))
		w.Routes = append(w.Routes, r)
	}
}

// readLayers reads a list of layer numbers. Without any, paths keep to layer 1.
func readLayers(v *value) (layers graph.Layers) {
	for _, item := range v.items() {
		number, err := textfile.Number(strings.TrimSpace(item.scalar))
		if item.must(err == nil && number >= 1 && number <= 32 && number == math.Trunc(number), "a layer's number, from 1 to 32") {
			layers |= 1 << int(number-1)
		}
	}
	return cmp.Or(layers, graph.DefaultLayers)
}

// readAreaCosts changes the level's own costs to those that a route gives.
func (w *Config) readAreaCosts(costs []float64, areas, exclude *value) {
	names := w.Level.Areas()
	excluded := exclude.indices("area", names)
	areas.must(areas.shape == mapping || areas.isNull(), "a mapping of areas to costs, such as {water: 3}")
	for _, entry := range areas.children {
		area := entry.index("area", entry.key, names)
		switch {
		case slices.Contains(excluded, area):
			entry.refuse("the area has a cost and is also excluded; keep one of the two")
		case math.IsInf(costs[area], 1):
			entry.refuse("the area is on none of the route's layers; add one of %v to layers", w.Level.AreaDefaults(graph.AreaID(area)).Layers.Numbers())
		case strings.EqualFold(strings.TrimLeft(entry.scalar, "+."), "inf"):
			entry.refuse("a cost must be finite; to keep paths out of an area, list it under exclude")
		}
		costs[area] = entry.number(graph.MinAreaCost, graph.MaxAreaCost)
	}
	for _, area := range excluded {
		costs[area] = math.Inf(1)
	}
}
