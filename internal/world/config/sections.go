package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	minTickRate, maxTickRate = 0.01, 1000
	maxReachMetres           = 1000
)

func parseTop(file string, src []byte) (yamlfile.Fields, error) {
	if len(src) > MaxBytes {
		return yamlfile.Fields{}, fmt.Errorf("%s: the file is over the limit of %d KiB; check that it is the world file", file, MaxBytes>>10)
	}
	text, err := textfile.Decode(src)
	if err != nil {
		return yamlfile.Fields{}, fmt.Errorf("%s: %w; a world file is YAML, and a level goes after --level", file, err)
	}
	root, err := yamlfile.Parse(file, text)
	if err != nil {
		return yamlfile.Fields{}, err
	}
	if root.IsNull() {
		return yamlfile.Fields{}, fmt.Errorf(`%s: the file is empty; a world file starts with lines such as "world: harbor" and "level: harbor.kehai"`, file)
	}
	top := root.Fields("world", "level", "tick_rate", "snap", "factions", "profiles", "bodies", "kinds", "maps", "routes", "gates")
	return top, root.Err()
}

// build reads the sections, each after those whose names it uses.
func build(top yamlfile.Fields, src []byte, level *graph.Level) (*Config, error) {
	w := newConfig(src, level)
	for _, read := range []func(yamlfile.Fields){
		w.readSettings, w.readFactions, w.readKinds, w.readProfiles, w.readBodies, w.findBands, w.readMaps, w.readRoutes, w.readGates, w.checkLayers,
	} {
		if read(top); top.Err() != nil {
			return nil, top.Err()
		}
	}
	return w, nil
}

func (w *Config) readSettings(top yamlfile.Fields) {
	if name := top.Given["world"]; name != nil {
		w.Name, w.Named = name.Text("text"), true
		naming{what: "world"}.check(name, w.Name)
	}
	top.SetNumber(&w.TickRate, "tick_rate", minTickRate, maxTickRate)
	snap, most := top.Get("snap").Fields("side", "vertical"), maxReachMetres*w.Level.Metre()
	snap.SetNumber(&w.Reach.Side, "side", 0, most)
	snap.SetNumber(&w.Reach.Vertical, "vertical", 0, most)
}

func (w *Config) readFactions(top yamlfile.Fields) {
	entries := naming{"faction", MaxFactions, true}.entries(top.Get("factions"))
	w.names.Factions = keysOf(entries)
	for self, entry := range entries {
		f := entry.Fields("allies", "enemies")
		allies, enemies := f.Get("allies").Indices("faction", w.names.Factions), f.Get("enemies").Indices("faction", w.names.Factions)
		if at, listed := slices.BinarySearch(allies, self); !listed {
			allies = slices.Insert(allies, at, self)
		}
		for _, enemy := range enemies {
			if enemy == self {
				f.Get("enemies").Refuse("%s is always its own ally; remove it from its enemies", entry.Key)
			} else if slices.Contains(allies, enemy) {
				f.Get("enemies").Refuse("%s is both an ally and an enemy; remove it from one list", w.names.Factions[enemy])
			}
		}
		w.Factions = append(w.Factions, Faction{Name: entry.Key, Allies: allies, Enemies: enemies})
	}
}

func (w *Config) checkLayers(top yamlfile.Fields) {
	layers := (len(w.Kinds) + len(w.Maps)) * len(w.Factions)
	if most := min(MaxLayers, MaxLayerValues/max(w.Level.NumNodes(), 1)); layers > most {
		top.Get("factions").Refuse("%d factions, each with %d kinds and %d named maps, make %d layers, and the limit on this level is %d; use fewer of any of them",
			len(w.Factions), len(w.Kinds), len(w.Maps), layers, most)
	}
}

// A naming says what one section of the file may call its entries.
type naming struct {
	what       string
	most       int
	inFormulas bool
}

// entries returns those of a mapping whose keys are the user's names, in order of name.
func (n naming) entries(v *yamlfile.Value) []*yamlfile.Value {
	v.Must(v.Shape == yamlfile.Mapping || v.IsNull(), "a mapping, with a line \"name: ...\" for each "+n.what)
	if len(v.Children) > n.most {
		v.Refuse("there are %d of these and the limit is %d; merge or remove some", len(v.Children), n.most)
	}
	for _, child := range v.Children {
		n.check(child, child.Key)
	}
	if v.Err() != nil {
		return nil
	}
	return slices.SortedFunc(slices.Values(v.Children), func(a, b *yamlfile.Value) int { return cmp.Compare(a.Key, b.Key) })
}

func (n naming) check(at *yamlfile.Value, name string) {
	quoted := textfile.Quote(name)
	switch {
	case !n.inFormulas && !msg.ValidName(name):
		at.Refuse("%s cannot name a %s; use 1 to %d letters, digits, _ or -", quoted, n.what, msg.MaxNameBytes)
	case !n.inFormulas:
	case !msg.ValidName(name) || strings.Contains(name, "-") || name[0] >= '0' && name[0] <= '9':
		at.Refuse("%s cannot name a %s, because formulas use the name; use 1 to %d letters, digits or _, and do not start with a digit", quoted, n.what, msg.MaxNameBytes)
	case formula.Reserved(name):
		at.Refuse("%s is reserved, because formulas give it a meaning of their own; choose another name for the %s", quoted, n.what)
	}
}

func keysOf(entries []*yamlfile.Value) []string {
	keys := make([]string, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Key
	}
	return keys
}
