// Package config reads and checks the world file, which says what factions, profiles, working
// maps, routes and gates a world has.
package config

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Limits on a world file. One that passes any of them is refused.
const (
	MaxBytes    = 256 << 10
	MaxFactions = 255
	MaxProfiles = 255
	MaxKinds    = 64
	MaxMaps     = 64
	MaxRoutes   = 64
	// MaxKeys bounds the different lists of gates that routes pass.
	MaxKeys = 63
	// MaxRadiusMetres bounds the radius of a route's body.
	MaxRadiusMetres = 16
	// MaxLayers bounds kinds and named maps together, times factions.
	MaxLayers = 1024
	// MaxLayerValues bounds that number times the level's nodes. Each value takes up to 8 bytes.
	MaxLayerValues = 1 << 29
)

// What a world file may leave out.
const (
	DefaultName      = "default"
	DefaultTickRate  = 10
	DefaultEyeMetres = 1.6
)

// A Config is a checked world file with its level. It never changes, so goroutines may share it.
// Factions, kinds, profiles, routes and gates are in order of name, and are known by their index.
type Config struct {
	Name       string
	Named      bool    // the file gives the name
	TickRate   float64 // ticks a second
	Level      *graph.Level
	LevelPath  string      // the file that Load read the level from; empty after Parse
	LevelStamp FileStamp   // of that file, from before it was read
	Text       []byte      // the file as it was given; Parse makes an equal Config of it
	Hash       string      // of Text, in hex
	Reach      graph.Reach // how far a point may move to snap to the mesh
	Plain      route.Rules // for a query that names no route

	Factions []Faction
	Kinds    []Kind
	Profiles []Profile
	Maps     []Map // each after the maps that it reads
	Routes   []Route
	Gates    []Gate

	ShortKinds uint64 // one bit for each kind that has a short range

	names                    formula.Names
	profileNames, routeNames []string
	keys                     map[string]graph.Keys // by gate
}

// A Faction is a side. Its lists ascend, and Allies includes the faction itself.
type Faction struct {
	Name            string
	Allies, Enemies []int
}

// A Kind is a sort of influence, such as threat.
type Kind struct {
	Name     string
	HalfLife time.Duration // 0 for a kind that does not remember
	Short    []Band        // its short ranges, the shortest first
	HasLong  bool          // some profile gives it off with a range that is not short
}

// A Profile says what an agent gives off, and what its body is like.
type Profile struct {
	Name  string
	Emits []Emit // in order of kind
	Body  Body
}

// An Emit is a profile's emission of one kind.
type Emit struct {
	Kind int
	influence.Emission
}

// A Map is a named working map.
type Map struct {
	Name    string
	Formula *formula.Program
}

// A Route is a named way of pricing paths.
type Route struct {
	Name  string
	Avoid *formula.Program // nil if it avoids nothing
	Rules route.Rules
	// Passes are the gates that it goes through while they are shut, in order. The file need not declare them.
	Passes []string
}

// Parse makes a Config of a world file's content and a level, whatever level the file names.
// The file's name is used only in errors.
func Parse(fileName string, src []byte, level *graph.Level) (*Config, error) {
	if level == nil {
		return nil, fmt.Errorf("%s: a world needs a level", fileName)
	}
	top, err := parseTop(fileName, src)
	if err != nil {
		return nil, err
	}
	return build(top, slices.Clone(src), level)
}

// Bare returns the world that has a level and nothing else.
func Bare(level *graph.Level) *Config {
	w := newConfig([]byte("world: "+DefaultName+"\n"), level)
	w.Named = true
	return w
}

func newConfig(src []byte, level *graph.Level) *Config {
	hash := sha256.Sum256(src)
	return &Config{
		Name: DefaultName, TickRate: DefaultTickRate, Level: level, Reach: level.DefaultReach(),
		Text: src, Hash: hex.EncodeToString(hash[:]), Plain: route.LevelRules(level, graph.DefaultLayers),
		names: formula.Names{Areas: level.Areas()},
	}
}

// Faction returns the index of the named faction. Like Profile and Route, it refuses an unknown
// name with a *msg.Error that names the nearest one.
func (w *Config) Faction(name string) (int, error) { return find("faction", name, w.names.Factions) }

// Profile returns the index of the named profile.
func (w *Config) Profile(name string) (int, error) { return find("profile", name, w.profileNames) }

// Route returns the index of the named route.
func (w *Config) Route(name string) (int, error) { return find("route", name, w.routeNames) }

// ProfileNames returns the profiles' names. The caller must not change them.
func (w *Config) ProfileNames() []string { return w.profileNames }

// Same reports whether two worlds have the same file and the same level.
func (w *Config) Same(other *Config) bool {
	return w.Hash == other.Hash && w.Level.Hash() == other.Level.Hash()
}

// ReusingLevel returns w on that copy of its level, so that what was built for the copy still serves.
// If the level is another, it returns w.
func (w *Config) ReusingLevel(level *graph.Level) *Config {
	if w.Level.Hash() != level.Hash() {
		return w
	}
	same := *w
	same.Level = level
	return &same
}

// Names returns what the world's formulas may mention, numbered as in Kinds, Factions and Maps.
// The caller must not change it.
func (w *Config) Names() *formula.Names { return &w.names }

func find(what, name string, sorted []string) (int, error) {
	index, found := slices.BinarySearch(sorted, name)
	if !found {
		return 0, msg.Errorf(msg.CodeUnknownName, "%s", suggest.Unknown(what, name, sorted))
	}
	return index, nil
}
