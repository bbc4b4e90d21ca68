// Package export writes a level's navmesh in formats that other programs read.
//
// Cells are put together again into the polygons that they were cut from (face.go). For Detour,
// those are cut into tiles and into pieces of six corners (split.go), joined (detour_join.go), given
// detail meshes (detail.go) and packed (detour_tile.go).
package export

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Format is a kind of file, by its extension.
type Format string

// The formats that are written.
const (
	OBJ    Format = "obj"
	GLB    Format = "glb"
	Detour Format = "mset"
)

// FormatOf returns the format that a file's name asks for.
func FormatOf(path string) (Format, error) {
	switch f := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))); f {
	case OBJ, GLB, Detour:
		return f, nil
	case "bin", "navmesh":
		return Detour, nil
	}
	return "", fmt.Errorf("-o %s: the name says which format to write; end it in .obj, .glb, or .mset for Detour", path)
}

// Options adjust an export. The zero value gives the defaults.
type Options struct {
	// Coords is as in [formats.Options], and is undone: importing the file with it gives the level's coordinates.
	Coords string
	// TileSize is the side of a Detour tile, in the level's unit. With 0, one is chosen that holds everything.
	TileSize float64
	// Warn is told what the format cannot hold. It may be nil.
	Warn func(string)
}

// A Summary says what a file holds.
type Summary struct {
	Format   Format `json:"format"`
	Polygons int    `json:"polygons"`
	Links    int    `json:"links"`

	// The rest is for Detour alone.
	Tiles    int            `json:"tiles,omitempty"`
	TileSize float64        `json:"tile_size,omitempty"`
	Areas    map[string]int `json:"areas,omitempty"` // Detour's number for each
	// Stitches counts the off-mesh connections that stand for openings which Detour would not join.
	Stitches int `json:"stitches,omitempty"`
}

// Encode returns a file of the level's base. The same level and options give the same bytes.
func Encode(l *graph.Level, format Format, o Options) ([]byte, Summary, error) {
	switch {
	case !(o.TileSize >= 0) || math.IsInf(o.TileSize, 0) || o.TileSize > 0 && o.TileSize < l.Metre():
		return nil, Summary{}, fmt.Errorf("--tile-size is %g; give %g or more, in the level's unit", o.TileSize, l.Metre())
	case o.TileSize > 0 && format != Detour:
		return nil, Summary{}, fmt.Errorf("--tile-size is for a Detour tile set, and .%s has no tiles", format)
	case o.Warn == nil:
		o.Warn = func(string) {}
	}
	turn := func(v graph.Vec) graph.Vec { return v }
	if o.Coords != "" {
		var err error
		if turn, err = formats.FromMesh(o.Coords, l.Up()); err != nil {
			return nil, Summary{}, err
		}
	}
	m := newMesh(l.Base(), turn)
	up := l.Up()
	if o.Coords != "" {
		up = graph.UpY
	}
	switch format {
	case OBJ:
		return m.obj(up)
	case GLB:
		return m.glb(up)
	case Detour:
		if up == graph.UpZ {
			o.Warn("Detour has y up, so the level's (x, y, z) is written as (x, z, y); --coords gives Unreal's or TrinityCore's axes")
		}
		return m.detour(o)
	}
	return nil, Summary{}, fmt.Errorf("no format is called %q", format)
}
