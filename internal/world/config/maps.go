package config

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// readFormula reads a formula that serves a whole faction, with no asker.
func (w *Config) readFormula(v *value) (*formula.Program, error) {
	if v.shape != scalar {
		return nil, v.expected("a formula, such as \"2 * threat(enemies)\"")
	}
	program, err := formula.Parse(strings.TrimSpace(v.scalar), &w.names)
	if err == nil {
		err = program.CheckShared()
	}
	if err != nil {
		return nil, v.errorf("%w", err)
	}
	return program, nil
}

func (w *Config) readMaps(top fields) error {
	entries, err := top.get("maps").entries(naming{"map", MaxMaps, true})
	if err != nil {
		return err
	}
	w.names.Maps = keysOf(entries)
	order := mapOrder{entries: map[string]*value{}, waiting: map[string]*formula.Program{}}
	for _, entry := range entries {
		order.entries[entry.key] = entry
		if order.waiting[entry.key], err = w.readFormula(entry); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := order.place(entry.key, nil); err != nil {
			return err
		}
	}
	w.Maps = order.placed
	w.names.Maps = nil
	for _, m := range w.Maps {
		w.names.Maps = append(w.names.Maps, m.Name)
	}
	return nil
}

// A mapOrder sorts named maps so that each comes after those it reads.
type mapOrder struct {
	entries map[string]*value
	waiting map[string]*formula.Program
	placed  []Map
}

// place adds the named map. The chain holds the maps that are waiting for it.
func (o *mapOrder) place(name string, chain []string) error {
	program := o.waiting[name]
	if program == nil {
		return nil
	}
	if start := slices.Index(chain, name); start >= 0 {
		cycle := strings.Join(chain[start:], " -> ") + " -> " + name
		return o.entries[name].errorf("maps read each other in a cycle (%s); write one of them with layers alone", cycle)
	}
	for _, read := range program.Maps() {
		if err := o.place(read, append(chain, name)); err != nil {
			return err
		}
	}
	delete(o.waiting, name)
	o.placed = append(o.placed, Map{Name: name, Formula: program})
	return nil
}

func (w *Config) readRoutes(top fields) error {
	entries, err := top.get("routes").entries(naming{"route", MaxRoutes, false})
	if err != nil {
		return err
	}
	w.routeNames = keysOf(entries)
	for _, entry := range entries {
		f, err := entry.fields("avoid", "areas", "exclude", "links", "layers")
		if err != nil {
			return err
		}
		layers, err := readLayers(f.get("layers"))
		if err != nil {
			return err
		}
		r := Route{Name: entry.key, Rules: route.LevelRules(w.Level, layers)}
		if avoid := f.get("avoid"); !avoid.isNull() {
			if r.Avoid, err = w.readFormula(avoid); err != nil {
				return err
			}
		}
		if r.Rules.Links, err = readLinkKinds(f.get("links"), graph.AllLinks); err != nil {
			return err
		}
		if err = w.readAreaCosts(r.Rules.AreaCosts, f.get("areas"), f.get("exclude")); err != nil {
			return err
		}
		w.Routes = append(w.Routes, r)
	}
	return nil
}

// readLayers reads a list of layer numbers. Without any, paths keep to layer 1.
func readLayers(v *value) (graph.Layers, error) {
	var layers graph.Layers
	for _, item := range v.items() {
		number, err := item.number(1, 32)
		if err != nil || number != math.Trunc(number) {
			return 0, item.expected("a layer's number, from 1 to 32")
		}
		layers |= 1 << int(number-1)
	}
	return cmp.Or(layers, graph.DefaultLayers), nil
}

// readAreaCosts changes the level's own costs to those that a route gives.
func (w *Config) readAreaCosts(costs []float64, areas, exclude *value) error {
	names := w.Level.Areas()
	excluded, err := exclude.indices("area", names)
	if err != nil {
		return err
	}
	if areas.shape != mapping && !areas.isNull() {
		return areas.expected("a mapping of areas to costs, such as {water: 3}")
	}
	for _, entry := range areas.children {
		area := slices.Index(names, entry.key)
		switch {
		case area < 0:
			return entry.errorf("%s", suggest.Unknown("area", entry.key, names))
		case slices.Contains(excluded, area):
			return entry.errorf("the area has a cost and is also excluded; keep one of the two")
		case math.IsInf(costs[area], 1):
			return entry.errorf("the area is on none of the route's layers; add one of %v to layers", w.Level.AreaDefaults(graph.AreaID(area)).Layers.Numbers())
		case strings.EqualFold(strings.TrimLeft(entry.scalar, "+."), "inf"):
			return entry.errorf("a cost must be finite; to keep paths out of an area, list it under exclude")
		}
		if costs[area], err = entry.number(graph.MinAreaCost, graph.MaxAreaCost); err != nil {
			return err
		}
	}
	for _, area := range excluded {
		costs[area] = math.Inf(1)
	}
	return nil
}
