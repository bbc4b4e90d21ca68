// Package snapshot holds a world as it stood at the end of one tick: its layers,
// named maps, agents and gates. A published Snapshot never changes, so any
// number of goroutines may read it.
package snapshot

import (
	"iter"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An Owner is a client with a session.
type Owner struct {
	Writer  uint64 `json:"writer"`
	Session uint64 `json:"session"`
}

// A Snapshot is one whole tick.
type Snapshot struct {
	Head
	Config *config.Config
	// Level is the tick's ground: Config.Level with the gates, obstacles and patches applied.
	// The columns of layers and maps are indexed by its nodes.
	Level *graph.Level
	// Layers is indexed by kind*len(Config.Factions)+faction, and Maps likewise.
	Layers []Layer
	Maps   []Map
	Agents Agents
	Movers Movers
	Table  Table   // the gates, obstacles and patches
	Owners []Owner // in order of Writer
}

// Blank returns a snapshot that has a ground, and a config's layers and maps for it, all zero, and nothing else.
func Blank(cfg *config.Config, level *graph.Level) *Snapshot {
	zeros := Map{column.New(level.NumNodes())}
	return &Snapshot{Config: cfg, Level: level, Layers: NewLayers(cfg, level), Maps: slices.Repeat([]Map{zeros}, len(cfg.Maps)*len(cfg.Factions))}
}

// New returns a world before its first tick: no agents, and the gates as declared.
func New(cfg *config.Config) *Snapshot {
	var table Table
	for _, g := range cfg.Gates {
		table = table.With(DeclaredGate(cfg, g))
	}
	s, err := Empty(cfg, table)
	if err != nil {
		panic("kehai: the gates of a world file that was accepted cannot be applied: " + err.Error())
	}
	return s
}

// Empty is New for any gates, obstacles and patches.
func Empty(cfg *config.Config, table Table) (*Snapshot, error) {
	level, err := links.Apply(cfg.Level, table.Edit(Table{}))
	if err != nil {
		return nil, err
	}
	s := Blank(cfg, level)
	s.Kernel, s.Table = influence.Version, table
	return s, nil
}

// NewLayers returns a world's layers on a ground, all zero.
func NewLayers(cfg *config.Config, level *graph.Level) []Layer {
	zeros := column.New(level.NumNodes())
	var layers []Layer
	for _, kind := range cfg.Kinds {
		layer := Layer{Sums: zeros, HalfLife: kind.HalfLife}
		if kind.HalfLife > 0 {
			layer.Peaks, layer.PeakTimes = zeros, zeros
		}
		layers = append(layers, slices.Repeat([]Layer{layer}, len(cfg.Factions))...)
	}
	return layers
}

// AsOf returns a still instance's tick as it stands at a time when it is known to be the newest. Any other is returned as it is.
func (s *Snapshot) AsOf(now time.Time) *Snapshot {
	if !s.Instance.Still || now.UnixMilli() <= s.TimeMS {
		return s
	}
	later := *s
	later.TimeMS = now.UnixMilli()
	return &later
}

// Layer returns one layer.
func (s *Snapshot) Layer(kind, faction int) *Layer {
	return &s.Layers[kind*len(s.Config.Factions)+faction]
}

// Map returns a named map as one faction reads it.
func (s *Snapshot) Map(index, faction int) Map { return s.Maps[index*len(s.Config.Factions)+faction] }

// ColumnNames returns the stored name of each column of a config's snapshots.
func ColumnNames(cfg *config.Config) (names []string) {
	for i := range len(cfg.Kinds) * len(cfg.Factions) {
		name := LayerName(cfg, i)
		if names = append(names, "layer:"+name); cfg.Kinds[i/len(cfg.Factions)].HalfLife > 0 {
			names = append(names, "peak:"+name, "peak_time:"+name)
		}
	}
	for _, m := range cfg.Maps {
		for _, f := range cfg.Factions {
			names = append(names, "map:"+m.Name+":"+f.Name)
		}
	}
	for _, name := range columnNames {
		names = append(names, "agent:"+name)
	}
	for _, name := range moverColumnNames {
		names = append(names, "mover:"+name)
	}
	return append(names, "mover:patrols", "mover:flights", "mover:events")
}

// ColumnList returns the columns, in the order of ColumnNames. Only the maker of a snapshot may write through the pointers.
func (s *Snapshot) ColumnList() []*column.Column {
	m := &s.Movers
	list := make([]*column.Column, 0, 3*len(s.Layers)+len(s.Maps)+len(s.Agents.columns)+len(m.columns)+3)
	for i := range s.Layers {
		l := &s.Layers[i]
		if list = append(list, &l.Sums); l.HalfLife > 0 {
			list = append(list, &l.Peaks, &l.PeakTimes)
		}
	}
	for i := range s.Maps {
		list = append(list, &s.Maps[i].Bits)
	}
	for i := range s.Agents.columns {
		list = append(list, &s.Agents.columns[i])
	}
	for i := range m.columns {
		list = append(list, &m.columns[i])
	}
	return append(list, &m.patrols, &m.flights, &m.events)
}

// Columns yields every column under its stored name.
func (s *Snapshot) Columns() iter.Seq2[string, *column.Column] {
	return func(yield func(string, *column.Column) bool) {
		columns := s.ColumnList()
		for i, name := range ColumnNames(s.Config) {
			if !yield(name, columns[i]) {
				return
			}
		}
	}
}

// LayerName returns "kind:faction" for an index into Layers.
func LayerName(cfg *config.Config, layer int) string {
	n := len(cfg.Factions)
	return cfg.Kinds[layer/n].Name + ":" + cfg.Factions[layer%n].Name
}
