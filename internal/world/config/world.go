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
	return root.fields("world", "level", "tick_rate", "snap", "factions", "profiles", "kinds", "maps", "routes", "gates")
}

// build reads the sections, each after those whose names it uses.
func build(top fields, src []byte, level *graph.Level) (*Config, error) {
	w := newConfig(src, level)
	for _, read := range []func(fields) error{
		w.readSettings, w.readFactions, w.readKinds, w.readProfiles, w.readMaps, w.readRoutes, w.readGates, w.checkLayers,
	} {
		if err := read(top); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *Config) readSettings(top fields) (err error) {
	if name := top.byKey["world"]; name != nil {
		w.Named = true
		if w.Name, err = name.text(); err != nil {
			return err
		}
		if err := (naming{what: "world"}).check(name, w.Name); err != nil {
			return err
		}
	}
	if err := top.setNumber(&w.TickRate, "tick_rate", minTickRate, maxTickRate); err != nil {
		return err
	}
	snap, err := top.get("snap").fields("side", "vertical")
	if err != nil {
		return err
	}
	most := maxReachMetres * w.Level.Metre()
	if err := snap.setNumber(&w.Reach.Side, "side", 0, most); err != nil {
		return err
	}
	return snap.setNumber(&w.Reach.Vertical, "vertical", 0, most)
}

func (w *Config) readFactions(top fields) error {
	entries, err := top.get("factions").entries(naming{"faction", MaxFactions, true})
	if err != nil {
		return err
	}
	w.names.Factions = keysOf(entries)
	for self, entry := range entries {
		f, err := entry.fields("allies", "enemies")
		if err != nil {
			return err
		}
		faction := Faction{Name: entry.key}
		if faction.Allies, err = f.get("allies").indices("faction", w.names.Factions); err != nil {
			return err
		}
		if faction.Enemies, err = f.get("enemies").indices("faction", w.names.Factions); err != nil {
			return err
		}
		if at, listed := slices.BinarySearch(faction.Allies, self); !listed {
			faction.Allies = slices.Insert(faction.Allies, at, self)
		}
		for _, enemy := range faction.Enemies {
			if enemy == self {
				return f.get("enemies").errorf("%s is always its own ally; remove it from its enemies", entry.key)
			}
			if slices.Contains(faction.Allies, enemy) {
				return f.get("enemies").errorf("%s is both an ally and an enemy; remove it from one list", w.names.Factions[enemy])
			}
		}
		w.Factions = append(w.Factions, faction)
	}
	return nil
}

func (w *Config) readGates(top fields) error {
	entries, err := top.get("gates").entries(naming{"gate", msg.MaxGates, false})
	if err != nil {
		return err
	}
	for _, entry := range entries {
		gate, err := w.readGate(entry)
		if err != nil {
			return err
		}
		w.Gates = append(w.Gates, gate)
	}
	return nil
}

func (w *Config) readGate(entry *value) (Gate, error) {
	f, err := entry.fields("min", "max", "shut")
	if err != nil {
		return Gate{}, err
	}
	low, err := f.get("min").numbers(3, "[10, 0, 4.5]")
	if err != nil {
		return Gate{}, err
	}
	high, err := f.get("max").numbers(3, "[12, 3, 5.5]")
	if err != nil {
		return Gate{}, err
	}
	for i, axis := range "xyz" {
		if low[i] > high[i] {
			return Gate{}, entry.errorf("min is above max in %c (%g and %g); swap those two numbers", axis, low[i], high[i])
		}
	}
	up := w.Level.Up()
	gate := Gate{Name: entry.key, Box: graph.Box{Min: up.In([3]float64(low)), Max: up.In([3]float64(high))}}
	if shut := f.byKey["shut"]; shut != nil {
		var ok bool
		if gate.Shut, ok = shut.truth(); !ok {
			return Gate{}, shut.expected("true or false")
		}
	}
	return gate, nil
}

func (w *Config) checkLayers(top fields) error {
	layers := (len(w.Kinds) + len(w.Maps)) * len(w.Factions)
	if most := min(MaxLayers, MaxLayerValues/max(w.Level.NumNodes(), 1)); layers > most {
		return top.get("factions").errorf("%d factions, each with %d kinds and %d named maps, make %d layers, and the limit on this level is %d; use fewer of any of them",
			len(w.Factions), len(w.Kinds), len(w.Maps), layers, most)
	}
	return nil
}
