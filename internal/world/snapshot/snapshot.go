// Package snapshot holds a world as it stood at the end of one tick: its layers,
// named maps, agents and gates. A published Snapshot never changes, so any
// number of goroutines may read it.
package snapshot

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Mark places a tick in a world's history. The zero Mark is before every tick.
type Mark struct {
	Epoch uint64   `json:"epoch" msgpack:"epoch"` // rises with each change of leader
	Tick  msg.Tick `json:"tick" msgpack:"tick"`
}

// After reports whether m is later than other.
func (m Mark) After(other Mark) bool {
	return m.Epoch > other.Epoch || m.Epoch == other.Epoch && m.Tick > other.Tick
}

// A Head says which tick a snapshot is.
type Head struct {
	Mark
	// TimeMS is the world time: the leader's Unix time in milliseconds, never going back.
	TimeMS int64 `json:"time_ms"`
	// Lineage changes when acknowledged changes may have been lost.
	Lineage string `json:"lineage"`
	Leader  string `json:"leader"`
	// Kernel is the influence.Version that the layers' agent maps came from.
	Kernel int `json:"kernel"`
	// GatesTick is the last tick in which a gate changed.
	GatesTick msg.Tick `json:"gates_tick"`
	// HeldSinceMS is 0 if the tick has every change that was made before it began. If not, it
	// is the world time of the first tick that should have had the oldest change that it lacks.
	HeldSinceMS int64 `json:"held_since_ms,omitempty"`
	// LostMS is the world time at which the lineage last changed, or 0.
	LostMS int64 `json:"lost_ms,omitempty"`
	// Origins are those of the last few epochs, newest first.
	Origins [4]Origin `json:"origins,omitzero"`
}

// An Origin says that an epoch began with every change up to From.
type Origin struct {
	Epoch uint64 `json:"epoch"`
	From  Mark   `json:"from"`
}

// BeginEpoch moves on to a mark of a later epoch, which has every change up to from.
func (h *Head) BeginEpoch(mark, from Mark) {
	copy(h.Origins[1:], h.Origins[:])
	h.Mark, h.Origins[0] = mark, Origin{Epoch: mark.Epoch, From: from}
}

// Lacks reports whether the world has gone on without an earlier tick.
func (h *Head) Lacks(earlier *Head) bool {
	return h.Lineage != earlier.Lineage ||
		slices.ContainsFunc(h.Origins[:], func(o Origin) bool { return o.Epoch > earlier.Epoch && earlier.After(o.From) })
}

// A Version orders the changes to one value, as the same fields of a Record do.
type Version struct {
	Writer uint64   `json:"writer,omitempty"`
	Seq    uint64   `json:"seq,omitempty"`
	Since  msg.Tick `json:"since,omitempty"`
}

// Never is the Forget of a gate that has left the world file.
const Never msg.Tick = 1<<53 - 1

// A Gate is a gate's state, and the changes that gave it that state.
type Gate struct {
	Name string    `json:"name"`
	Box  graph.Box `json:"box"` // in mesh axes
	Shut bool      `json:"shut"`
	// Declared is set for a gate of the world file, and FileBox is the box that the file gives it.
	Declared bool      `json:"declared,omitempty"`
	FileBox  graph.Box `json:"file_box,omitzero"`
	// Forget is 0, or for a removed gate the tick after which it is forgotten. One that has left
	// the world file keeps its boxes and WasShut, which count again if it returns.
	Forget  msg.Tick `json:"forget,omitempty"`
	WasShut bool     `json:"was_shut,omitempty"`
	// Version is of the last change, and Placed of the last that added, moved or removed it.
	Version
	Placed Version `json:"placed,omitzero"`
}

// ShutBoxes returns the boxes of the gates that are shut.
func ShutBoxes(gates []Gate) []graph.Box {
	var boxes []graph.Box
	for _, g := range gates {
		if g.Shut {
			boxes = append(boxes, g.Box)
		}
	}
	return boxes
}

// An Owner is a client with a session.
type Owner struct {
	Writer  uint64 `json:"writer"`
	Session uint64 `json:"session"`
}

// A Snapshot is one whole tick.
type Snapshot struct {
	Head
	Config *config.Config // and with it the level
	// Layers is indexed by kind*len(Config.Factions)+faction, and Maps likewise.
	Layers []Layer
	Maps   []Map
	Agents Agents
	Gates  []Gate // in order of name, removed ones included
	// Shut is what the shut gates block. It keeps its address while they and
	// the level stay the same.
	Shut   *graph.Blocked
	Owners []Owner // in order of Writer
}

// Blank returns a snapshot that has a config's layers and maps, all zero, and nothing else.
func Blank(cfg *config.Config) *Snapshot {
	zeros := Map{NewColumn(cfg.Level.NumNodes())}
	return &Snapshot{Config: cfg, Layers: NewLayers(cfg), Maps: slices.Repeat([]Map{zeros}, len(cfg.Maps)*len(cfg.Factions))}
}

// New returns a world before its first tick: no agents, and the gates as declared.
func New(cfg *config.Config) *Snapshot {
	s := Blank(cfg)
	s.Kernel = influence.Version
	gates := make([]Gate, len(cfg.Gates))
	for i, g := range cfg.Gates {
		gates[i] = Gate{Name: g.Name, Box: g.Box, Shut: g.Shut, Declared: true, FileBox: g.Box}
	}
	SortGates(gates)
	s.SetGates(gates, nil)
	return s
}

// NewLayers returns a world's layers, all zero.
func NewLayers(cfg *config.Config) []Layer {
	zeros := NewColumn(cfg.Level.NumNodes())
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

// SetGates sets Gates and Shut on a snapshot that is being made. prev, the
// tick before, may be nil.
func (s *Snapshot) SetGates(gates []Gate, prev *Snapshot) {
	s.Gates = gates
	boxes := ShutBoxes(gates)
	switch {
	case prev != nil && prev.Config.Level == s.Config.Level && slices.Equal(boxes, ShutBoxes(prev.Gates)):
		s.Shut = prev.Shut
	case len(boxes) == 0:
		s.Shut = nil
	default:
		s.Shut = s.Config.Level.Block(boxes)
	}
}

// Layer returns one layer.
func (s *Snapshot) Layer(kind, faction int) *Layer {
	return &s.Layers[kind*len(s.Config.Factions)+faction]
}

// Map returns a named map as one faction reads it.
func (s *Snapshot) Map(index, faction int) Map { return s.Maps[index*len(s.Config.Factions)+faction] }

// AgeMS returns how far behind now the tick is: the time since it was made, or since
// the oldest change that it lacks was due.
func (s *Snapshot) AgeMS(now time.Time) float64 {
	return max(0, float64(now.UnixMicro()-cmp.Or(s.HeldSinceMS, s.TimeMS)*1000)/1000)
}

// Columns yields every column under its stored name. Only the maker of a
// snapshot may write through the pointers.
func (s *Snapshot) Columns() iter.Seq2[string, *Column] {
	return func(yield func(string, *Column) bool) {
		factions := s.Config.Factions
		for i := range s.Layers {
			l, name := &s.Layers[i], LayerName(s.Config, i)
			if !yield("layer:"+name, &l.Sums) {
				return
			}
			if l.HalfLife > 0 && (!yield("peak:"+name, &l.Peaks) || !yield("peak_time:"+name, &l.PeakTimes)) {
				return
			}
		}
		for i := range s.Maps {
			if !yield("map:"+s.Config.Maps[i/len(factions)].Name+":"+factions[i%len(factions)].Name, &s.Maps[i].Bits) {
				return
			}
		}
		for i, name := range columnNames {
			if !yield("agent:"+name, &s.Agents.columns[i]) {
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
