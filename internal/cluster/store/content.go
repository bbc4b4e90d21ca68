package store

import (
	"encoding/base64"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A content is all that one tick has in the chunks key.
type content struct {
	*ground
	names   []string
	columns []*column.Column
}

var noGround ground

// contentOf returns a tick's content; none for nil.
func contentOf(s *snapshot.Snapshot, cache *Cache) content {
	if s == nil {
		return content{ground: &noGround}
	}
	c := columnsOf(s, cache)
	if c.ground = cache.groundOf(s, true); c.nodes[0] != nil {
		c.names = append(slices.Clip(c.names), nodeColumns[:]...)
		for i := range c.nodes {
			c.columns = append(c.columns, &c.nodes[i])
		}
	}
	return c
}

// columnsOf is contentOf without the ground.
func columnsOf(s *snapshot.Snapshot, cache *Cache) content {
	if s == nil {
		return content{}
	}
	if cache.config != s.Config {
		cache.config, cache.names = s.Config, snapshot.ColumnNames(s.Config)
	}
	return content{names: cache.names, columns: s.ColumnList()}
}

// column returns the one with a name, which is likely to be at that place, or nil.
func (c content) column(name string, likely int) column.Column {
	if likely >= len(c.names) || c.names[likely] != name {
		if likely = slices.Index(c.names, name); likely < 0 {
			return nil
		}
	}
	return *c.columns[likely]
}

// index returns the JSON of an index. Thousands of instances write one in each tick, which is too many for reflection.
func (c content) index(s *snapshot.Snapshot) []byte {
	var few [256]byte
	hashes, out := few[:0], append(make([]byte, 0, 1024), `{"columns":{`...)
	member := func(name string) {
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		out = append(append(append(out, '"'), name...), `":"`...) // a world file's names need no escaping
		out, hashes = append(base64.StdEncoding.AppendEncode(out, hashes), '"'), hashes[:0]
	}
	for i, col := range c.columns {
		if len(*col) == 0 && snapshot.IsMoverColumn(c.names[i]) {
			continue
		}
		for _, chunk := range *col {
			hashes = binary.LittleEndian.AppendUint64(hashes, chunk.Hash())
		}
		member(c.names[i])
	}
	if c.filled != [bucketKinds]int{} {
		out = append(out, `},"buckets":{`...)
	}
	for kind, name := range bucketNames {
		if c.filled[kind] > 0 {
			for _, b := range &c.buckets[kind] {
				hashes = binary.LittleEndian.AppendUint64(hashes, b.hash)
			}
			member(name)
		}
	}
	number := func(before string, n uint64) { out = strconv.AppendUint(append(out, before...), n, 10) }
	number(`},"floor":`, uint64(s.Table.Floor))
	number(`,"agents":`, uint64(s.Agents.Count))
	number(`,"off_mesh":`, uint64(s.Agents.OffMesh))
	out = append(out, `,"owners":[`...)
	for i, owner := range s.Owners {
		number(`,{"writer":`[1-min(i, 1):], owner.Writer)
		number(`,"session":`, owner.Session)
		out = append(out, '}')
	}
	return append(out, "]}"...)
}

// planChunks adds the chunks that differ from those that Redis has, and returns how many there will be.
func (c content) planChunks(w *Writes, was content) (count int) {
	for at, name := range c.names {
		old := was.column(name, at)
		for i, chunk := range *c.columns[at] {
			if chunk == column.Zeros {
				continue
			}
			count++
			if before := chunkAt(old, i); chunk != before && chunk.Hash() != before.Hash() {
				w.Chunks = append(w.Chunks, Field{chunkField(name, i), chunk.Bytes()})
			}
		}
	}
	for at, name := range was.names {
		col := c.column(name, at)
		for i, chunk := range *was.columns[at] {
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
		if count += c.filled[kind]; c.ground == was.ground {
			continue
		}
		for i, b := range &c.buckets[kind] {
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
