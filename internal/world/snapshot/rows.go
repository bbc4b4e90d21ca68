package snapshot

import (
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Rows is the leading records of one chunk while they are worked on; the rest are free. It is laid
// out so that a move touches little of it, and most columns are packed as they lie.
type Rows struct {
	X, Y, Z []int64
	Seq     []int64 // the bits of Record.Seq
	Node    []graph.NodeID
	Facing  []uint16
	Traits  []Traits
}

// RowArrays is the memory of a whole chunk's Rows.
type RowArrays struct {
	x, y, z, seq [column.ChunkLen]int64
	node         [column.ChunkLen]graph.NodeID
	facing       [column.ChunkLen]uint16
	traits       [column.ChunkLen]Traits
}

// Rows returns the rows that lie in it.
func (a *RowArrays) Rows() Rows {
	return Rows{a.x[:], a.y[:], a.z[:], a.seq[:], a.node[:], a.facing[:], a.traits[:]}
}

// Grown returns a copy that has n rows.
func (r *Rows) Grown(n int) Rows {
	return Rows{Grown(r.X, n), Grown(r.Y, n), Grown(r.Z, n), Grown(r.Seq, n), Grown(r.Node, n), Grown(r.Facing, n), Grown(r.Traits, n)}
}

// Grown returns a copy of one field of some rows, with n values and no spare room.
func Grown[T any](values []T, n int) []T {
	grown := make([]T, n)
	copy(grown, values)
	return grown
}

// Record returns row i.
func (r *Rows) Record(i int32) Record {
	return Record{
		Pose: influence.Pose{Pos: [3]int64{r.X[i], r.Y[i], r.Z[i]}, Node: r.Node[i], Facing: r.Facing[i]},
		Seq:  uint64(r.Seq[i]), Traits: r.Traits[i],
	}
}

// Set replaces row i.
func (r *Rows) Set(i int32, record *Record) {
	r.Move(i, record)
	r.Traits[i] = record.Traits
}

// Move replaces all of row i but its traits.
func (r *Rows) Move(i int32, record *Record) {
	r.X[i], r.Y[i], r.Z[i] = record.Pos[0], record.Pos[1], record.Pos[2]
	r.Node[i], r.Facing[i], r.Seq[i] = record.Node, record.Facing, int64(record.Seq)
}

// MoveRun is Move for the rows from one on.
func (r *Rows) MoveRun(first int32, records []Record) {
	n := len(records)
	xs, ys, zs := r.X[first:][:n], r.Y[first:][:n], r.Z[first:][:n]
	seqs, nodes, facings := r.Seq[first:][:n], r.Node[first:][:n], r.Facing[first:][:n]
	for i := range records {
		record := &records[i]
		xs[i], ys[i], zs[i] = record.Pos[0], record.Pos[1], record.Pos[2]
		seqs[i], nodes[i], facings[i] = int64(record.Seq), record.Node, record.Facing
	}
}

// IsAt reports whether row i has that position.
func (r *Rows) IsAt(i int32, pos *[3]int64) bool {
	return r.X[i] == pos[0] && r.Z[i] == pos[2] && r.Y[i] == pos[1]
}

// Pack stores one chunk of records. Unless traits is set, it takes their Traits
// to be unchanged. Different chunks may be packed at the same time.
func (a *Agents) Pack(chunk int, rows *Rows, traits bool) {
	var values [column.ChunkLen]int64
	pack := func(col int, from []int64) {
		if len(from) < column.ChunkLen {
			copy(values[:], from)
			from = values[:]
		}
		a.columns[col][chunk] = column.Pack((*[column.ChunkLen]int64)(from), a.columns[col][chunk])
	}
	pack(colX, rows.X)
	pack(colY, rows.Y)
	pack(colZ, rows.Z)
	pack(colSeq, rows.Seq)
	part := values[:len(rows.Node)]
	for i, node := range rows.Node {
		part[i] = int64(node + 1) // 0 for NoNode, which keeps the column narrow
	}
	pack(colNode, values[:])
	for i, facing := range rows.Facing[:len(part)] {
		part[i] = int64(facing)
	}
	pack(colFacing, values[:])
	if !traits {
		return
	}
	for col := firstTrait; col < numColumns; col++ {
		for i := range rows.Traits {
			values[i] = rows.Traits[i].value(col)
		}
		pack(col, values[:])
	}
}

func (t *Traits) value(col int) int64 {
	switch col {
	case colID:
		return int64(t.ID)
	case colWriter:
		return int64(t.Writer)
	case colSince:
		return int64(t.Since)
	case colExpires:
		return t.Expires
	case colStrength:
		return int64(t.Strength)
	case colFaction:
		return int64(t.Faction)
	case colProfile:
		return int64(t.Profile)
	}
	return int64(t.State)
}
