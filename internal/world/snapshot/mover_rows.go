package snapshot

import (
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MoverRows rewrites one chunk of Movers. It packs only the columns in which something is set to a
// new value, so a few orders cost little. Different chunks may be rewritten at the same time.
type MoverRows struct {
	movers  *Movers
	chunk   int
	open    [numMoverColumns]bool // those whose values are unpacked
	columns [numMoverColumns]struct {
		values [column.ChunkLen]int64
		_      [64]byte // keeps a row's columns out of one set of the cache
	}
}

// Begin starts on a chunk.
func (r *MoverRows) Begin(m *Movers, chunk int) { r.movers, r.chunk = m, chunk }

// End stores the changes.
func (r *MoverRows) End() {
	for col, open := range r.open {
		if chunk := &r.movers.columns[col][r.chunk]; open {
			*chunk = column.Pack(&r.columns[col].values, *chunk)
		}
	}
	r.movers, r.open = nil, [numMoverColumns]bool{}
}

func (r *MoverRows) set(col, i int, value int64) {
	values := &r.columns[col].values
	if !r.open[col] {
		stored := r.movers.columns[col][r.chunk]
		if stored.At(i) == value {
			return
		}
		stored.Unpack(values)
		r.open[col] = true
	}
	values[i] = value
}

// SetMover sets a row's order and progress. patrol is where any patrol begins among the words of SetPatrols.
func (r *MoverRows) SetMover(i int, m *Mover, patrol int) {
	r.set(moverState, i, m.word())
	for k, word := range m.orderWords(patrol) {
		r.set(moverKind+k, i, word)
	}
}

// SetNone says that a row has no mover.
func (r *MoverRows) SetNone(i int) {
	for col := moverState; col < numMoverColumns; col++ {
		r.set(col, i, 0)
	}
}

// ClearMotions makes every row's Motion zero. It comes before SetMotion and SetLead.
func (r *MoverRows) ClearMotions() {
	for col := moverLead; col < moverVelocity; col++ {
		r.movers.columns[col][r.chunk] = column.Zeros
	}
	for col := moverVelocity; col <= moverChanged; col++ {
		clear(r.columns[col].values[:])
		r.open[col] = true
	}
}

// SetMotion sets a row's Velocity and Changed.
func (r *MoverRows) SetMotion(i int, velocity *[3]int64, changed msg.Tick) {
	c := &r.columns
	c[moverVelocity].values[i], c[moverVelocity+1].values[i], c[moverVelocity+2].values[i] = velocity[0], velocity[1], velocity[2]
	c[moverChanged].values[i] = int64(changed)
}

// SetLead sets a row's Lead and Turn.
func (r *MoverRows) SetLead(i int, m *Motion) {
	for axis, lead := range m.Lead {
		r.set(moverLead+axis, i, lead)
	}
	r.set(moverTurn, i, m.Turn)
}
