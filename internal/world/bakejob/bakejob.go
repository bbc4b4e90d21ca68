// Package bakejob is the baking that geometry patches call for: which tiles a patch touches, a job
// that lists some of them, and the patches of ground that come back. It does no I/O.
package bakejob

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Tile is one of the baker's.
type Tile = bake.Tile

// Bounds on one job, and on its encoded results.
const (
	MaxTiles       = 8
	MaxBytes       = 2 * msg.MaxTilePatchBytes
	MaxResultBytes = MaxTiles*maxSourceBytes + 1<<16
	maxSourceBytes = 8 << 20 // of one tile's ground
)

// A Job asks for some tiles of a level to be baked with some geometry patches. With the level it is
// all that is needed, so any worker can take any job, any number of times.
type Job struct {
	Tiles   []Tile   `msgpack:"tiles"`
	Patches [][]byte `msgpack:"patches"` // the source of each that touches any of them
}

// A Result is what became of one tile. With neither field set, the level's own ground stands.
type Result struct {
	Source []byte `msgpack:"source,omitempty"` // of a graph.BakedPatch
	// Refused says why nobody can bake the tile with those patches.
	Refused string `msgpack:"refused,omitempty"`
}

// opened is what a level is baked from, or why there is nothing.
type opened struct {
	source *bake.Source
	err    error
}

func open(level *graph.Level) (*bake.Source, error) {
	o := level.Derived(opened{}, func(base *graph.Level) any {
		source, err := bake.Open(base)
		return opened{source, err}
	}).(opened)
	return o.source, o.err
}

// TilesOf returns the tiles whose ground a geometry patch can change, or why a level cannot take it.
func TilesOf(level *graph.Level, p *graph.Patch) ([]Tile, error) {
	settings, err := bake.SettingsOf(level)
	if errors.Is(err, bake.ErrNotBaked) {
		return nil, errors.New("geometry needs a level that was made by kehai bake; bake it, or patch this one with a navmesh")
	} else if err != nil {
		return nil, err
	}
	if count := settings.CountTiles(*p.Box()); count > msg.MaxPatchTiles {
		return nil, fmt.Errorf("it spans %.0f tiles, each %g wide, and the limit is %d; split it into several patches, and check its unit",
			count, settings.TileSize(), msg.MaxPatchTiles)
	}
	tiles, b := settings.TilesTouching(*p.Box()), p.Box()
	low, high := settings.TileBounds(tiles[0]).Min, settings.TileBounds(tiles[len(tiles)-1]).Max
	if b.Min.X < low.X || b.Min.Z < low.Z || b.Max.X > high.X || b.Max.Z > high.Z {
		return nil, fmt.Errorf("it is too far from the origin for the level's voxels of %g; check its place and unit", settings.Voxel)
	}
	return tiles, nil
}

// PatchName returns the name of a tile's patch of ground. No client can give it, and it sorts before
// any that one can, so a navmesh patch replaces baked ground as it does the level's own.
func PatchName(t Tile) string { return fmt.Sprintf("#%d,%d", t.X, t.Z) }

// Run bakes a job's tiles. An error means that the job is malformed or is for another level.
func (j *Job) Run(level *graph.Level) ([]Result, error) {
	source, err := open(level)
	if err != nil {
		return nil, err
	}
	if len(j.Tiles) > MaxTiles {
		return nil, errors.New("the job has too many tiles")
	}
	extra := make([][]bake.Triangle, len(j.Tiles))
	for _, data := range j.Patches {
		p, err := level.NewPatch("", data)
		if err != nil {
			return nil, err
		}
		touched, err := TilesOf(level, p)
		if err != nil {
			return nil, err
		}
		triangles := source.Prepare(p.Triangles())
		for i, t := range j.Tiles {
			if slices.Contains(touched, t) {
				extra[i] = append(extra[i], triangles...)
			}
		}
	}
	results := make([]Result, len(j.Tiles))
	for i, t := range j.Tiles {
		if results[i].Source, err = bakeTile(level.Base(), source, t, extra[i]); err != nil {
			results[i] = Result{Refused: err.Error()}
		}
	}
	return results, nil
}

// bakeTile returns nil if the ground is the level's own, as in a tile whose margin alone has changed.
func bakeTile(level *graph.Level, source *bake.Source, t Tile, extra []bake.Triangle) ([]byte, error) {
	polygons, err := source.Bake(t, extra)
	if err != nil {
		return nil, err
	}
	own, err := source.Bake(t, nil)
	if err != nil || slices.EqualFunc(own, polygons, samePolygon) {
		return nil, err
	}
	// The patch replaces every storey.
	bounds, heights := source.TileBounds(t), level.Bounds()
	for _, p := range polygons {
		heights.Merge(new(geom.BoxOf(p.Corners...)))
	}
	bounds.Min.Y, bounds.Max.Y = math.Floor(heights.Min.Y), math.Ceil(heights.Max.Y)
	data := graph.EncodePatch(graph.BakedPatch, &graph.Mesh{Polygons: polygons, Areas: level.Areas()}, graph.Shape{Box: bounds})
	if len(data) > maxSourceBytes {
		return nil, fmt.Errorf("its ground would take over %d MiB", maxSourceBytes>>20)
	}
	_, err = level.NewPatch(PatchName(t), data)
	return data, err
}

func samePolygon(a, b graph.Polygon) bool {
	return a.Area == b.Area && slices.Equal(a.Corners, b.Corners) && slices.Equal(a.Detail, b.Detail)
}

// Encode cannot fail: every type in a job has an encoding.
func (j *Job) Encode() []byte {
	data, _ := msg.Encode(j)
	return data
}

type wireResults struct {
	Results []Result `msgpack:"results"`
}

// RunEncoded runs an encoded job, and returns its encoded results after their length as a uint32.
func RunEncoded(level *graph.Level, data []byte) ([]byte, error) {
	var job Job
	if err := msg.Decode(data, &job); err != nil {
		return nil, err
	}
	results, err := job.Run(level)
	if err != nil {
		return nil, err
	}
	data, err = msg.Encode(&wireResults{results})
	return append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...), err
}

// DecodeResults reads what RunEncoded returned. It is false if data is only the start of that.
func DecodeResults(data []byte) (results []Result, whole bool, err error) {
	if len(data) < 4 {
		return nil, false, nil
	}
	size := int64(binary.LittleEndian.Uint32(data))
	if size > MaxResultBytes {
		return nil, false, errors.New("the baked tiles are too large")
	}
	if int64(len(data)) < 4+size {
		return nil, false, nil
	}
	var wire wireResults
	err = msg.Decode(data[4:], &wire)
	return wire.Results, true, err
}
