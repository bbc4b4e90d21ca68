package store

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The things that are stored in buckets.
const (
	tableBuckets = iota // gates, obstacles and patches
	tileBuckets         // the numbering of nodes
	bucketKinds
)

var bucketNames = [bucketKinds]string{"table", "tiles"}

// nodeColumns are for programs that read layers but can't carve.
var nodeColumns = [...]string{"node:x", "node:y", "node:z", "node:closed"}

// A bucket is the stored form of one group of a pmap. An empty one has the hash 0, and is not stored.
type bucket struct {
	data []byte
	hash uint64
}

func newBucket(data []byte) bucket {
	if len(data) == 0 {
		return bucket{}
	}
	return bucket{data, max(xxhash.Sum64(data), 1)}
}

// A ground is a tick's table and level as they are stored. It never changes.
type ground struct {
	table   snapshot.Table
	level   *graph.Level
	tiles   pmap.Map[graph.Tile, string] // each one's blocks, as they are stored
	buckets [bucketKinds][pmap.Groups]bucket
	filled  [bucketKinds]int                // the buckets that are not empty
	nodes   [len(nodeColumns)]column.Column // nil if the level is the base, or nobody is to write them
}

// A Cache keeps the stored forms of the last grounds, so that making the next costs what has
// changed. The zero value is ready. It is not safe for concurrent use.
type Cache struct {
	recent   [2]*ground
	config   *config.Config
	names    []string // of its columns
	head     *head    // the last that was planned
	headText []byte
}

// groundOf returns the stored form of a tick's ground, with its node columns if nodes is set. That
// must be the same in every call.
func (c *Cache) groundOf(s *snapshot.Snapshot, nodes bool) *ground {
	for _, g := range c.recent {
		if g != nil && g.table == s.Table && g.level == s.Level {
			return g
		}
	}
	last := c.recent[0]
	if last == nil || last.level.Base() != s.Level.Base() {
		last = &ground{level: s.Level.Base()}
	}
	g := *last
	g.setTable(s.Table)
	g.setTiles(s.Level.NumberingFrom(last.level))
	if g.level = s.Level; nodes && g.level != last.level {
		g.setNodes(last.level)
	}
	for kind := range g.buckets {
		g.filled[kind] = 0
		for _, b := range &g.buckets[kind] {
			g.filled[kind] += int(min(b.hash, 1))
		}
	}
	c.recent = [2]*ground{&g, c.recent[0]}
	return &g
}

func (g *ground) setTable(t snapshot.Table) {
	var changed [pmap.Groups]bool
	for was, is := range t.Diff(g.table) {
		changed[pmap.GroupOf(pmap.String(cmp.Or(is, was).Name))] = true
	}
	g.table = t
	for group := range changed {
		if !changed[group] {
			continue
		}
		b := &g.buckets[tableBuckets][group]
		data := make([]byte, 0, len(b.data)+512)
		for kind := range snapshot.NumKinds {
			for e := range t.Group(kind, group) {
				data = e.AppendBinary(data)
			}
		}
		*b = newBucket(data)
	}
}

func (g *ground) setTiles(numbering graph.Numbering) {
	le, changed := binary.LittleEndian, map[int]bool{}
	for tile, blocks := range numbering {
		if changed[pmap.GroupOf(tile)] = true; len(blocks) == 0 {
			g.tiles = g.tiles.Delete(tile)
			continue
		}
		record := le.AppendUint32(le.AppendUint32(le.AppendUint32(nil, uint32(tile.X)), uint32(tile.Z)), uint32(len(blocks)))
		for _, block := range blocks {
			record = le.AppendUint32(record, block)
		}
		g.tiles = g.tiles.Set(tile, string(record))
	}
	for group := range changed {
		var data []byte
		for _, record := range g.tiles.Group(group) {
			data = append(data, record...)
		}
		g.buckets[tileBuckets][group] = newBucket(data)
	}
}

// readTiles adds to a numbering what a bucket changes in one group of g's tiles.
func (g *ground) readTiles(numbering graph.Numbering, group int, data []byte) error {
	for tile := range g.tiles.Group(group) {
		numbering[tile] = nil
	}
	for le := binary.LittleEndian; len(data) > 0; {
		if len(data) < 12 || int64(le.Uint32(data[8:])) > int64(len(data)-12)/4 {
			return errors.New("a tile is cut short")
		}
		tile, blocks := graph.Tile{X: int32(le.Uint32(data)), Z: int32(le.Uint32(data[4:]))}, make([]uint32, le.Uint32(data[8:]))
		for i := range blocks {
			blocks[i] = le.Uint32(data[12+4*i:])
		}
		record := data[:12+4*len(blocks)]
		if was, _ := g.tiles.Get(tile); was == string(record) {
			delete(numbering, tile)
		} else {
			numbering[tile] = blocks
		}
		data = data[len(record):]
	}
	return nil
}

// setNodes packs again the chunks of the node columns that may differ from those of an older level.
func (g *ground) setNodes(old *graph.Level) {
	l, base := g.level, g.level.Base()
	if l == base {
		clear(g.nodes[:])
		return
	}
	stale := make([]bool, column.Chunks(max(l.NumNodes(), old.NumNodes())))
	for n := min(l.NumNodes(), old.NumNodes()); n < max(l.NumNodes(), old.NumNodes()); n += column.ChunkLen - n%column.ChunkLen {
		stale[n>>column.ChunkShift] = true
	}
	for n := range snapshot.ChangedNodes(old, l) {
		stale[n>>column.ChunkShift] = true
	}
	for i := range g.nodes {
		g.nodes[i] = g.nodes[i].Resized(column.Chunks(l.NumNodes()))
	}
	for chunk := range g.nodes[0] {
		if stale[chunk] {
			g.packNodes(chunk)
		}
	}
}

func (g *ground) packNodes(chunk int) {
	var values [len(nodeColumns)][column.ChunkLen]int64
	l, first := g.level, chunk<<column.ChunkShift
	for i := range min(column.ChunkLen, l.NumNodes()-first) {
		if n := graph.NodeID(first + i); !l.NodeOpen(n) {
			values[3][i] = 1
		} else if int(n) >= l.Base().NumNodes() {
			for axis, v := range l.Up().Out(l.NodePos(n)) {
				values[axis][i] = geom.Thousandths(v)
			}
		}
	}
	for i := range g.nodes {
		g.nodes[i][chunk] = column.Pack(&values[i], g.nodes[i][chunk])
	}
}
