package world

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A tileIndex has the geometry patches that touch each of the baker's tiles. It is persistent.
type tileIndex struct {
	tiles pmap.Map[graph.Tile, *tileInput]
}

// A tileInput is what a tile is baked from, beside the level's own geometry.
type tileInput struct {
	tile    bakejob.Tile
	patches []*graph.Patch
	bytes   int    // of their sources
	hash    uint64 // of the level, the tile and the patches; never 0
}

func (in *tileInput) key() snapshot.Key {
	return snapshot.Key{Kind: snapshot.BakedTile, Name: bakejob.PatchName(in.tile)}
}

// geometryOf returns an entry's patch if it is a live geometry patch.
func geometryOf(e *snapshot.Entry) *graph.Patch {
	if e.Live() && e.Kind == snapshot.Patch && e.Patch.Kind() == graph.GeometryPatch {
		return e.Patch
	}
	return nil
}

// next returns the index of one table, given that of another, and the inputs that differ, in order of tile.
func (x tileIndex) next(level *graph.Level, from, to snapshot.Table) (tileIndex, []*tileInput) {
	changed, gone := map[graph.Tile]*tileInput{}, map[uint64]bool{}
	for was, is := range to.Only(snapshot.Patch).Diff(from.Only(snapshot.Patch)) {
		if is.LiveSource().Same(was.LiveSource()) {
			continue
		}
		for which, p := range [2]*graph.Patch{geometryOf(was), geometryOf(is)} {
			if p == nil {
				continue
			}
			gone[p.Hash()] = which == 0
			tiles, _ := bakejob.TilesOf(level, p) // newPatch has checked
			for _, t := range tiles {
				in := changed[graph.Tile(t)]
				if in == nil {
					in = &tileInput{tile: t}
					if old, ok := x.tiles.Get(graph.Tile(t)); ok {
						in.patches = slices.Clone(old.patches)
					}
					changed[graph.Tile(t)] = in
				}
				if which == 1 {
					in.patches = append(in.patches, p)
				}
			}
		}
	}
	var inputs []*tileInput
	for _, t := range slices.SortedFunc(maps.Keys(changed), graph.Tile.Compare) {
		in := changed[t]
		in.patches = slices.DeleteFunc(in.patches, func(p *graph.Patch) bool { return gone[p.Hash()] })
		in.hash = xxhash.Sum64String(level.Hash()) + t.Hash()
		for _, p := range in.patches {
			in.bytes, in.hash = in.bytes+len(p.Source()), in.hash+geom.Mix(p.Hash())
		}
		if in.hash, inputs = max(in.hash, 1), append(inputs, in); len(in.patches) == 0 {
			x.tiles = x.tiles.Delete(t)
		} else {
			x.tiles = x.tiles.Set(t, in)
		}
	}
	return x, inputs
}

// A Bake is a job that a world waits for.
type Bake struct {
	bakejob.Job
	Level *graph.Level // the base

	inputs []*tileInput
	over   bool
}

// Wanted reports whether the world still waits for it.
func (b *Bake) Wanted() bool { return !b.over }

// RunHere runs the job in this process. It may be called on any goroutine.
func (b *Bake) RunHere() []bakejob.Result {
	results, err := b.Run(b.Level)
	if err != nil {
		return slices.Repeat([]bakejob.Result{{Refused: err.Error()}}, len(b.Tiles))
	}
	return results
}

// newBakes puts tiles into jobs. Neighbours go together, since they share patches.
func newBakes(level *graph.Level, inputs []*tileInput) (bakes []*Bake) {
	var b *Bake
	var has map[*graph.Patch]bool
	bytes := 0
	for _, in := range inputs {
		if b == nil || len(b.inputs) == bakejob.MaxTiles || bytes+in.bytes > msg.MaxTilePatchBytes {
			b, has, bytes = &Bake{Level: level}, map[*graph.Patch]bool{}, 0
			bakes = append(bakes, b)
		}
		b.inputs, b.Tiles = append(b.inputs, in), append(b.Tiles, in.tile)
		for _, p := range in.patches {
			if !has[p] {
				has[p], bytes, b.Patches = true, bytes+len(p.Source()), append(b.Patches, p.Source())
			}
		}
	}
	return bakes
}

// A bakedTile is the entry that an input gave, or why it gives none.
type bakedTile struct {
	entry   *snapshot.Entry
	refused error
}

// read checks a job's results, and makes their patches.
func (b *Bake) read(results []bakejob.Result) ([]bakedTile, error) {
	if len(results) != len(b.inputs) {
		return nil, fmt.Errorf("there are %d results for %d tiles", len(results), len(b.inputs))
	}
	tiles := make([]bakedTile, len(results))
	for i, r := range results {
		e := &snapshot.Entry{Key: b.inputs[i].key(), Input: b.inputs[i].hash}
		if tiles[i].entry = e; r.Refused != "" {
			tiles[i].refused = fmt.Errorf("%.300s", r.Refused)
		} else if len(r.Source) > 0 {
			var err error
			e.Source = snapshot.NewSource(slices.Clone(r.Source)) // or one tile would keep them all
			if e.Patch, err = b.Level.NewPatch(e.Name, e.Source.Bytes); err != nil || e.Patch.Kind() != graph.BakedPatch {
				return nil, cmp.Or(err, errors.New("a result is not baked ground"))
			}
		}
	}
	return tiles, nil
}

// bakeHere runs jobs in this process, and returns their tiles by the hashes of their inputs.
func bakeHere(bakes []*Bake, cores int) map[uint64]bakedTile {
	done := make([][]bakedTile, len(bakes))
	parallel.For(cores, len(bakes), func(_, i int) {
		done[i], _ = bakes[i].read(bakes[i].RunHere()) // running has made the same patches
	})
	tiles := map[uint64]bakedTile{}
	for _, tile := range slices.Concat(done...) {
		tiles[tile.entry.Input] = tile
	}
	return tiles
}

var errCrowdedTile = fmt.Errorf("the geometry patches in one tile would have over %d MiB; remove some, or use simpler shapes", msg.MaxTilePatchBytes>>20)

// checkBakedSize refuses a table whose baked tiles are past a limit.
func checkBakedSize(t snapshot.Table) error {
	if t.Count(snapshot.BakedTile) > msg.MaxBakedTiles || t.BakedBytes() > msg.MaxBakedBytes {
		return fmt.Errorf("geometry patches would touch over %d tiles, or their ground would take over %d MiB; remove some, or bake them into a new level",
			msg.MaxBakedTiles, msg.MaxBakedBytes>>20)
	}
	return nil
}

// rebake gives a table the tiles that its geometry patches call for on a level. It takes from old those
// whose inputs are the same, and bakes the rest here. It may be called on any goroutine.
func rebake(t, old snapshot.Table, level *graph.Level, cores int) (snapshot.Table, error) {
	_, inputs := tileIndex{}.next(level, snapshot.Table{}, t)
	var missing []*tileInput
	t = t.WithAll(snapshot.BakedTile, snapshot.Table{})
	for _, in := range inputs {
		e := snapshot.Entry{Key: in.key()}
		if was := old.Get(e.Key); was != nil && was.Input == in.hash {
			e = *was
		} else if missing = append(missing, in); in.bytes > msg.MaxTilePatchBytes {
			return t, errCrowdedTile
		}
		if e.Source != nil && e.Patch == nil { // from a state file
			var err error
			if e.Patch, err = level.NewPatch(e.Name, e.Source.Bytes); err != nil {
				return t, err
			}
		}
		t = t.With(&e)
	}
	if err := checkBakedSize(t); err != nil {
		return t, err
	}
	baked := bakeHere(newBakes(level, missing), cores)
	for _, in := range missing {
		if err := baked[in.hash].refused; err != nil {
			return t, fmt.Errorf("its level cannot be baked with patch %q: %w; remove that patch first", in.patches[0].Name(), err)
		}
		t = t.With(baked[in.hash].entry)
	}
	return t, checkBakedSize(t)
}
