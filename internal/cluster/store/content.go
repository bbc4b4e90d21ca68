package store

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A content is all that one tick has in the chunks key.
type content struct {
	*ground
	columns map[string]column.Column
}

// contentOf returns a tick's content; none for nil.
func contentOf(s *snapshot.Snapshot, cache *Cache) content {
	if s == nil {
		return content{ground: new(ground)}
	}
	c := content{cache.groundOf(s, true), columnsOf(s)}
	for i, col := range c.nodes {
		if col != nil {
			c.columns[nodeColumns[i]] = col
		}
	}
	return c
}

func (c content) index(s *snapshot.Snapshot) index {
	ix := index{
		Columns: map[string][]byte{}, Buckets: map[string][]byte{},
		Floor: s.Table.Floor, Agents: s.Agents.Count, OffMesh: s.Agents.OffMesh, Owners: s.Owners,
	}
	for name, col := range c.columns {
		if len(col) == 0 && snapshot.IsMoverColumn(name) {
			continue
		}
		hashes := make([]byte, 0, 8*len(col))
		for _, chunk := range col {
			hashes = binary.LittleEndian.AppendUint64(hashes, chunk.Hash())
		}
		ix.Columns[name] = hashes
	}
	for kind, name := range bucketNames {
		if buckets := c.buckets[kind][:]; slices.ContainsFunc(buckets, func(b bucket) bool { return b.hash != 0 }) {
			hashes := make([]byte, 0, 8*len(buckets))
			for _, b := range buckets {
				hashes = binary.LittleEndian.AppendUint64(hashes, b.hash)
			}
			ix.Buckets[name] = hashes
		}
	}
	return ix
}

// planChunks adds the chunks that differ from those that Redis has, and returns how many there will be.
func (c content) planChunks(w *Writes, was content) (count int) {
	for _, name := range slices.Sorted(maps.Keys(c.columns)) {
		old := was.columns[name]
		for i, chunk := range c.columns[name] {
			if chunk == column.Zeros {
				continue
			}
			count++
			if chunk.Hash() != chunkAt(old, i).Hash() {
				w.Chunks = append(w.Chunks, Field{chunkField(name, i), chunk.Bytes()})
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(was.columns)) {
		col := c.columns[name]
		for i, chunk := range was.columns[name] {
			if chunk != column.Zeros && chunkAt(col, i) == column.Zeros {
				w.DropChunks = append(w.DropChunks, chunkField(name, i))
			}
		}
	}
	return count
}

// planBuckets is planChunks for the buckets.
func (c content) planBuckets(w *Writes, was content) (count int) {
	for kind, name := range bucketNames {
		for i, b := range &c.buckets[kind] {
			if b.hash != 0 {
				count++
			}
			switch b.hash {
			case was.buckets[kind][i].hash:
			case 0:
				w.DropChunks = append(w.DropChunks, chunkField(name, i))
			default:
				w.Chunks = append(w.Chunks, Field{chunkField(name, i), b.data})
			}
		}
	}
	return count
}

// planPatches is planChunks for the sources of the patches.
func (c content) planPatches(w *Writes, was content) (count int) {
	for old, e := range c.table.Diff(was.table) {
		switch source := e.LiveSource(); {
		case source.Same(old.LiveSource()):
		case source == nil:
			w.DropChunks = append(w.DropChunks, patchField(old.Name))
		default:
			w.Chunks = append(w.Chunks, Field{patchField(e.Name), source.Bytes})
		}
	}
	return c.table.Sources()
}
