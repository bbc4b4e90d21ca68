package config

import (
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	minTickRate, maxTickRate = 0.01, 1000
	maxReachMetres           = 1000
)

func parseTop(file string, src []byte) (fields, error) {
	root, err := parseYAML(file, src)
	if err != nil {
		return fields{}, err
	}
	top := root.fields("world", "level", "tick_rate", "snap", "factions", "profiles", "kinds", "maps", "routes", "gates")
	return top, *root.fault
}

// build reads the sections, each after those whose names it uses.
func build(top fields, src []byte, level *graph.Level) (*Config, error) {
	w := newConfig(src, level)
	for _, read := range []func(fields){
		w.readSettings, w.readFactions, w.readKinds, w.readProfiles, w.readMaps, w.readRoutes, w.readGates, w.checkLayers,
	} {
		if read(top); *top.whole.fault != nil {
			return nil, *top.whole.fault
		}
	}
	return w, nil
}

func (w *Config) readSettings(top fields) {
	if name := top.byKey["world"]; name != nil {
		w.Name, w.Named = name.text("text"), true
		naming{what: "world"}.check(name, w.Name)
	}
	top.setNumber(&w.TickRate, "tick_rate", minTickRate, maxTickRate)
	snap, most := top.get("snap").fields("side", "vertical"), maxReachMetres*w.Level.Metre()
	snap.setNumber(&w.Reach.Side, "side", 0, most)
	snap.setNumber(&w.Reach.Vertical, "vertical", 0, most)
}

func (w *Config) readFactions(top fields) {
	entries := top.get("factions").entries(naming{"faction", MaxFactions, true})
	w.names.Factions = keysOf(entries)
	for self, entry := range entries {
		f := entry.fields("allies", "enemies")
		allies, enemies := f.get("allies").indices("faction", w.names.Factions), f.get("enemies").indices("faction", w.names.Factions)
		if at, listed := slices.BinarySearch(allies, self); !listed {
			allies = slices.Insert(allies, at, self)
		}
		for _, enemy := range enemies {
			if enemy == self {
				f.get("enemies").refuse("%s is always its own ally; remove it from its enemies", entry.key)
			} else if slices.Contains(allies, enemy) {
				f.get("enemies").refuse("%s is both an ally and an enemy; remove it from one list", w.names.Factions[enemy])
			}
		}
		w.Factions = append(w.Factions, Faction{Name: entry.key, Allies: allies, Enemies: enemies})
	}
}

func (w *Config) readGates(top fields) {
	for _, entry := range top.get("gates").entries(naming{"gate", msg.MaxGates, false}) {
		f := entry.fields("min", "max", "shut")
		var low, high [3]float64
		f.get("min").numbers(low[:], "[10, 0, 4.5]")
		f.get("max").numbers(high[:], "[12, 3, 5.5]")
		for i, axis := range "xyz" {
			if low[i] > high[i] {
				entry.refuse("min is above max in %c (%g and %g); swap those two numbers", axis, low[i], high[i])
			}
		}
		shut, isBoolean := f.get("shut").truth()
		f.get("shut").must(isBoolean || f.byKey["shut"] == nil, "true or false")
		up := w.Level.Up()
		w.Gates = append(w.Gates, Gate{Name: entry.key, Box: graph.Box{Min: up.In(low), Max: up.In(high)}, Shut: shut})
	}
}

func (w *Config) checkLayers(top fields) {
	layers := (len(w.Kinds) + len(w.Maps)) * len(w.Factions)
	if most := min(MaxLayers, MaxLayerValues/max(w.Level.NumNodes(), 1)); layers > most {
		top.get("factions").refuse("%d factions, each with %d kinds and %d named maps, make %d layers, and the limit on this level is %d; use fewer of any of them",
			len(w.Factions), len(w.Kinds), len(w.Maps), layers, most)
	}
}
