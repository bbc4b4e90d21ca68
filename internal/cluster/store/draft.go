package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A draft is a snapshot that a replica is making of one head and its index.
type draft struct {
	*snapshot.Snapshot
	head *head
	from *ground // the replica's own, or an empty one if that is of another level

	// changed are the fields that differ from the replica's own: chunks, and then changedBuckets
	// buckets. Until none of them is missing, the rest of the draft is not made.
	changed, missing []string
	changedBuckets   int

	numbering graph.Numbering
	patches   []*snapshot.Entry // the new ones, which are not yet in the table
}

func (r *Replica) newDraft(h *head, cfg *config.Config, ix *index) (*draft, error) {
	d := &draft{Snapshot: snapshot.Blank(cfg, cfg.Level), head: h, numbering: graph.Numbering{}}
	if r.base != nil && r.base.Config.Level == cfg.Level {
		d.from = r.cache.groundOf(r.base, false)
	} else {
		d.from = &ground{level: cfg.Level}
	}
	d.Head, d.Owners, d.Agents.Count, d.Agents.OffMesh = h.Head, ix.Owners, ix.Agents, ix.OffMesh
	if err := d.fillColumns(ix, columnsOf(r.base, &r.cache), columnsOf(d.Snapshot, &r.cache), r.fetched); err != nil {
		return nil, err
	}
	if h.Layout == 1 {
		d.Table = format1Table(ix.Gates, cfg)
		return d, nil
	}
	d.Table = d.from.table
	d.Table.Floor = ix.Floor
	return d, d.fillBuckets(ix, r.fetched)
}

// take returns a field that differs from the replica's own, or nil if it has not been fetched.
func (d *draft) take(field string, hash uint64, fetched map[uint64][]byte) []byte {
	d.changed = append(d.changed, field)
	data := fetched[hash]
	if data == nil {
		d.missing = append(d.missing, field)
	}
	return data
}

func (d *draft) fillColumns(ix *index, was, is content, fetched map[uint64][]byte) (err error) {
	for at, name := range is.names {
		col := is.columns[at]
		hashes, old, chunks := ix.Columns[name], was.column(name, at), column.Chunks(d.head.Nodes)
		if snapshot.IsAgentColumn(name) {
			chunks = len(ix.Columns["agent:id"]) / 8
		} else if snapshot.IsMoverColumn(name) {
			chunks = len(hashes) / 8
		}
		if len(hashes) != 8*chunks {
			return fmt.Errorf("column %s has the wrong length", name)
		}
		*col = column.Column(nil).Resized(chunks)
		for i := range *col {
			switch hash := binary.LittleEndian.Uint64(hashes[8*i:]); hash {
			case 0:
			case chunkAt(old, i).Hash():
				(*col)[i] = old[i]
			default:
				if data := d.take(chunkField(name, i), hash, fetched); data != nil {
					if (*col)[i], err = column.ParseChunk(data); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (d *draft) fillBuckets(ix *index, fetched map[uint64][]byte) error {
	var reads []func() error
	for kind, name := range bucketNames {
		hashes := ix.Buckets[name]
		if hashes == nil && d.from.filled[kind] == 0 {
			continue
		}
		if hashes == nil {
			hashes = make([]byte, 8*pmap.Groups)
		}
		if len(hashes) != 8*pmap.Groups {
			return fmt.Errorf("the %s has the wrong number of buckets", name)
		}
		for group := range pmap.Groups {
			hash := binary.LittleEndian.Uint64(hashes[8*group:])
			if hash == d.from.buckets[kind][group].hash || kind == tileBuckets && d.head.foreign() {
				continue
			}
			var data []byte
			if hash != 0 {
				data = d.take(chunkField(name, group), hash, fetched)
				d.changedBuckets++
			}
			if kind == tileBuckets {
				reads = append(reads, func() error { return d.from.readTiles(d.numbering, group, data) })
			} else {
				reads = append(reads, func() error { return d.readEntries(group, data) })
			}
		}
	}
	for i := 0; i < len(reads) && len(d.missing) == 0; i++ {
		if err := reads[i](); err != nil {
			return err
		}
	}
	return nil
}

// readEntries makes one group of the table what a bucket says.
func (d *draft) readEntries(group int, data []byte) error {
	stored := map[snapshot.Key]bool{}
	for len(data) > 0 {
		e, rest, err := snapshot.ReadEntry(data)
		if err != nil {
			return err
		}
		data, stored[e.Key] = rest, true
		if e.Source != nil {
			was := d.Table.Get(e.Key)
			if !e.Source.Same(was.LiveSource()) {
				d.patches = append(d.patches, e)
				continue
			}
			e.Source, e.Patch = was.Source, was.Patch
		}
		d.Table = d.Table.With(e)
	}
	for kind := range snapshot.NumKinds {
		for e := range d.from.table.Group(kind, group) {
			if !stored[e.Key] {
				d.Table = d.Table.Without(e.Key)
			}
		}
	}
	return nil
}

// format1Table returns the table of a tick of layout 1.
func format1Table(gates []snapshot.Format1Gate, cfg *config.Config) (t snapshot.Table) {
	for i := range gates {
		e := gates[i].Entry()
		if at := slices.IndexFunc(cfg.Gates, func(g config.Gate) bool { return g.Name == e.Name }); at >= 0 {
			e.File = snapshot.DeclaredGate(cfg, cfg.Gates[at]).File
		}
		t = t.With(e)
	}
	return t
}

// missingSources returns the fields of the new patches that have not been fetched.
func (d *draft) missingSources(fetched map[uint64][]byte) (fields []string) {
	for _, e := range d.patches {
		if fetched[max(e.Source.Hash, 1)] == nil {
			fields = append(fields, patchField(e.Name))
		}
	}
	return fields
}

// finish makes the ground of a draft that lacks nothing. before, the replica's own tick, may be nil.
func (d *draft) finish(fetched map[uint64][]byte, before *snapshot.Snapshot) (_ *snapshot.Snapshot, err error) {
	for _, e := range d.patches {
		e.Source.Bytes = fetched[max(e.Source.Hash, 1)]
		if e.Patch, err = d.Config.Level.NewPatch(e.Name, e.Source.Bytes); err != nil {
			return nil, fmt.Errorf("patch %q: %w", e.Name, err)
		}
		d.Table = d.Table.With(e)
	}
	if d.head.foreign() {
		d.numbering = nil
	}
	if d.Level, err = d.Table.Carve(d.from.table, d.from.level, d.numbering); err != nil {
		return nil, err
	}
	if d.head.foreign() {
		d.Reground(d.Level)
	} else if d.Level.GroundHash() != d.head.Ground || d.Level.NumNodes() != d.head.Nodes {
		return nil, errors.New("its gates, obstacles and patches do not make the ground that its head names")
	}
	agents := new(snapshot.Agents)
	if before != nil {
		agents = &before.Agents
	}
	d.Agents.Seal(agents)
	return d.Snapshot, nil
}
