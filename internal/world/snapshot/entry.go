package snapshot

import (
	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Version orders the changes to one value, as the same fields of a Record do.
type Version struct {
	Writer uint64   `json:"writer,omitempty"`
	Seq    uint64   `json:"seq,omitempty"`
	Since  msg.Tick `json:"since,omitempty"`
}

// A Kind says what an Entry is. Its values are stored.
type Kind uint8

// The kinds.
const (
	Gate Kind = iota
	Obstacle
	Patch
	// BakedTile is the ground of a tile that geometry patches touch. The world makes these itself.
	BakedTile
	NumKinds
)

func (k Kind) String() string { return [...]string{"gate", "obstacle", "patch", "baked tile"}[k] }

// A Key names an Entry. Each kind has names of its own.
type Key struct {
	Kind Kind
	Name string
}

// Never is the ForgetAt of a gate that has left the world file.
const Never msg.Tick = 1<<53 - 1

// An Entry is a gate, obstacle or patch, or the tombstone of one, with the changes that made it so.
// Once it is in a Table it never changes.
type Entry struct {
	Key
	// Solid is in mesh axes. Of a patch, its Shape is the bounds.
	graph.Solid
	Shut bool // a live obstacle is always shut, and a patch never
	// A live patch has a Source, and the Patch that the level makes of it. That is nil while it is being read.
	Source *Source
	Patch  *graph.Patch
	// Input identifies what a BakedTile was baked from. One whose ground is the level's own has no Source.
	Input uint64

	// Owned says that it leaves with the session of Placed.Writer. A tombstone keeps the mark.
	Owned     bool
	ExpiresMS int64 // a world time, or 0 for never
	// ForgetAt is 0, or for a tombstone the tick after which it is forgotten.
	ForgetAt msg.Tick

	// Declared is set for a gate of the world file, and File is what the file makes of it, with no
	// keys. One that has left the file keeps its solids and WasShut, which count again if it returns.
	Declared, WasShut bool
	File              graph.Solid

	// Version is of the last change, and Placed of the last that added, moved or removed it.
	Version
	Placed Version
}

// A Source is what graph.EncodePatch returned.
type Source struct {
	Bytes []byte // nil until they are read
	Len   int
	Hash  uint64
}

// NewSource returns the Source of those bytes, which it keeps.
func NewSource(data []byte) *Source { return &Source{data, len(data), xxhash.Sum64(data)} }

// Same reports whether two sources, either of which may be nil, have the same bytes.
func (s *Source) Same(other *Source) bool {
	return s == other || s != nil && other != nil && s.Hash == other.Hash && s.Len == other.Len
}

// DeclaredGate returns a gate of a config as it is when the world starts.
func DeclaredGate(cfg *config.Config, g config.Gate) *Entry {
	file := graph.Solid{Shape: g.Shape, Blocks: g.Blocks}
	e := &Entry{Key: Key{Gate, g.Name}, Solid: file, Shut: g.Shut, Declared: true, File: file}
	e.Keys = cfg.KeysFor(g.Name)
	return e
}

// Live reports whether it is in the world. Like the next two methods, it is false for nil.
func (e *Entry) Live() bool { return e != nil && e.ForgetAt == 0 }

// Removed reports whether it is a tombstone that will be forgotten.
func (e *Entry) Removed() bool { return e != nil && e.ForgetAt != 0 && e.ForgetAt != Never }

// Blocking reports whether its Solid is part of the ground.
func (e *Entry) Blocking() bool { return e.Live() && e.Shut }

// LiveSource returns the Source of a live patch, and otherwise nil.
func (e *Entry) LiveSource() *Source {
	if !e.Live() {
		return nil
	}
	return e.Source
}

// Size returns what it counts towards the limits on all patches.
func (e *Entry) Size() (bytes, cells int) {
	if !e.Live() || e.Patch == nil {
		return 0, 0
	}
	return e.Source.Len, e.Patch.NumCells()
}
