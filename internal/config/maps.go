package config

import (
	"math"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/suggest"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const minAreaCost, maxAreaCost = 0.001, 1e6

// readFormula reads a formula that serves a whole faction, with no asker.
func (w *World) readFormula(v *value) (*formula.Program, error) {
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

func (w *World) readMaps(top fields) error {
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

func (w *World) readRoutes(top fields) error {
	entries, err := top.get("routes").entries(naming{"route", MaxRoutes, false})
	if err != nil {
		return err
	}
	w.routeNames = keysOf(entries)
	for _, entry := range entries {
		f, err := entry.fields("avoid", "areas", "exclude", "links")
		if err != nil {
			return err
		}
		r := Route{Name: entry.key}
		if avoid := f.get("avoid"); !avoid.isNull() {
			if r.Avoid, err = w.readFormula(avoid); err != nil {
				return err
			}
		}
		if r.Rules.Links, err = readLinkKinds(f.get("links"), graph.AllLinks); err != nil {
			return err
		}
		if r.Rules.AreaCosts, err = w.readAreaCosts(f.get("areas"), f.get("exclude")); err != nil {
			return err
		}
		w.Routes = append(w.Routes, r)
	}
	return nil
}

// readAreaCosts returns a cost for every area of the level, or nil if the route sets none.
func (w *World) readAreaCosts(areas, exclude *value) ([]float64, error) {
	names := w.Level.Areas()
	excluded, err := exclude.indices("area", names)
	if err != nil {
		return nil, err
	}
	if areas.shape != mapping && !areas.isNull() {
		return nil, areas.expected("a mapping of areas to costs, such as {water: 3}")
	}
	if len(areas.children) == 0 && len(excluded) == 0 {
		return nil, nil
	}
	costs := slices.Repeat([]float64{1}, len(names))
	for _, entry := range areas.children {
		area := slices.Index(names, entry.key)
		switch {
		case area < 0:
			return nil, entry.errorf("%s", suggest.Unknown("area", entry.key, names))
		case slices.Contains(excluded, area):
			return nil, entry.errorf("the area has a cost and is also excluded; keep one of the two")
		case strings.EqualFold(strings.TrimLeft(entry.scalar, "+."), "inf"):
			return nil, entry.errorf("a cost must be finite; to keep paths out of an area, list it under exclude")
		}
		if costs[area], err = entry.number(minAreaCost, maxAreaCost); err != nil {
			return nil, err
		}
	}
	for _, area := range excluded {
		costs[area] = math.Inf(1)
	}
	return costs, nil
}
