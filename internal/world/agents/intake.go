package agents

import (
	"encoding/binary"
	"math"
	"math/bits"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/base/idmap"
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/reducer"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An intake is one update on its way into the table.
type intake struct {
	*Table
	rows    *Rows
	by      Change
	guesses []int32 // by row: its likely slot
	inOrder bool    // they follow each other
	workers int
	plain   bool // as batch.IsPlain says

	factions, profiles nameIndex
}

// Write takes an update in, and sets slots to those of its rows, or NoSlot for each that it refuses.
//
// Nearly all rows only move an agent. Those are written on up to workers cores, of which each has
// its own chunks, and then the others in order.
func (t *Table) Write(rows *Rows, by Change, slots []int32, workers int, refuse func(row int, why *msg.Error)) {
	if len(slots) == 0 {
		return
	}
	in := intake{Table: t, rows: rows, by: by, guesses: slots, workers: parallel.Workers(workers, len(slots), rowsPerWorker)}
	in.guess()
	left := in.writeMoves()
	record := snapshot.Record{Seq: by.Seq, Traits: snapshot.Traits{Writer: by.Writer, State: rows.State, Expires: rows.ForgetAt}}
	for row := 0; row < len(slots); row++ {
		// After a row whose agent a later one has moved already, all are written again, so that the last counts.
		if !by.repeats && left[row/64]>>(row%64)&1 == 0 {
			if left[row/64] == 0 {
				row |= 63
			}
			continue
		}
		var err *msg.Error
		if record.ID = rows.ID(row); rows.State.Live() {
			err = rows.read(row, &record)
		}
		if err == nil {
			slots[row], err = t.write(&record, &by, slots[row])
		}
		if err != nil {
			slots[row] = NoSlot
			refuse(row, err)
		}
	}
}

// guess finds each row's likely slot. Senders tend to keep their agents in order, and then it looks up only the first.
func (in *intake) guess() {
	slots, last := in.guesses, len(in.guesses)-1
	first, known := in.byID.Get(in.rows.ID(0))
	if in.inOrder = known && in.has(first+int32(last/2), in.rows.ID(last/2)) && in.has(first+int32(last), in.rows.ID(last)); in.inOrder {
		for row := range slots {
			slots[row] = first + int32(row)
		}
		return
	}
	parallel.For(in.workers, in.workers, func(_, part int) {
		prev := int32(NoSlot)
		for row, end := part*len(slots)/in.workers, (part+1)*len(slots)/in.workers; row < end; row += idmap.Group {
			group := slots[row:min(row+idmap.Group, end)]
			in.byID.Guess(group, in.rows.IDs[8*row:], prev, in.has)
			prev = group[len(group)-1]
		}
	})
}

// writeMoves writes the rows that only move their agents, and returns a bit for each of the others.
func (in *intake) writeMoves() (left []uint64) {
	rows := len(in.guesses)
	words := (rows + 63) / 64
	in.left = append(in.left[:0], make([]uint64, words*in.workers)...)
	all := in.left
	if !in.rows.State.Live() || len(in.rows.TTL) > 0 || in.byID.Len() == 0 {
		for k := range all {
			all[k] = math.MaxUint64
		}
		return all
	}
	in.plain = batch.IsPlain(in.rows.Update)
	in.factions.fill(in.rows.Factions)
	in.profiles.fill(in.rows.Profiles)
	waits := make([]bool, in.workers) // by worker: it has left a slot pending
	if in.inOrder {
		in.writeRuns(all, words, waits)
	} else {
		parallel.For(in.workers, in.workers, func(_, part int) { waits[part] = in.writePart(part, all[part*words:][:words]) })
	}
	for part := range in.workers {
		if waits[part] {
			in.pendingSince = ordering.Earlier(in.pendingSince, in.by.Arrival)
		}
		for k, word := range all[part*words:][:words] {
			all[k] |= word
		}
	}
	return all[:words]
}

// leastEarlyRows is the shortest run of rows that is worth snapping by itself.
const leastEarlyRows = 128

// writeRuns writes rows that are in order, a chunk at a time. It snaps them too if it may: their records are
// in the processor's cache now, and the tick is that much shorter. Snapping waits for the tick in a
// chunk that gets several updates a tick, of which only the last counts.
func (in *intake) writeRuns(left []uint64, words int, waits []bool) {
	first, end := in.guesses[0], in.guesses[0]+int32(len(in.guesses))
	var queues []*reducer.Queue
	if in.by.Early != nil && len(in.guesses) >= leastEarlyRows {
		queues = in.by.Early.Queues(in.workers)
	}
	chunks := int((end-1)>>column.ChunkShift - first>>column.ChunkShift + 1)
	parallel.For(in.workers, chunks, func(worker, k int) {
		start := (first>>column.ChunkShift + int32(k)) << column.ChunkShift
		from, to := max(first, start), min(end, start+column.ChunkLen)
		c, i := in.at(from)
		var moved marks
		in.writeRun(c, i, int(from-first), int(to-first), left[worker*words:][:words], &moved)
		c.writes += to - from
		if queues != nil && !c.rewritten && c.writes <= c.len() {
			c.snap(&moved, in.by.Early.Resolver(), queues[worker], in.transition.closed())
		}
		if c.pending.marks != (marks{}) {
			waits[worker] = true
		}
	})
}

// writePart writes the rows of one worker's chunks, and reports whether that made any slot pending.
func (in *intake) writePart(part int, left []uint64) (wrote bool) {
	slots := in.guesses
	var room [idmap.Group + 1]int32
	n := 0
	for row, slot := range slots {
		room[n] = int32(row)
		if uint32(slot>>column.ChunkShift)%uint32(in.workers) == uint32(part) {
			n++
		}
		if n == idmap.Group || row == len(slots)-1 {
			wrote, n = in.writeScattered(room[:n], left) || wrote, 0
		}
	}
	return wrote
}

// writeScattered writes rows whose slots may be anywhere. It first has those fetched from memory together.
func (in *intake) writeScattered(rows []int32, left []uint64) (wrote bool) {
	sum := int64(0)
	for _, row := range rows {
		c, i := in.at(in.guesses[row])
		sum += c.next[i].Pos[0] + int64(c.next[i].State) + int64(c.pending.since[i]) + int64(*c.pending.word(i))
	}
	runtime.KeepAlive(sum)
	for _, row := range rows {
		c, i := in.at(in.guesses[row])
		if in.writeAny(c.next[i:i+1], int(row), *c.driven.word(i)>>(i&63)) == 0 {
			left[row/64] |= 1 << (row % 64)
			continue
		}
		c.pending.add(i, in.by.Arrival)
		wrote = true
	}
	return wrote
}

// writeRun writes those of some rows that only move the agents in a chunk's slots from i on. It marks
// their slots in moved, and the other rows in left.
func (in *intake) writeRun(c *chunk, i int32, row, end int, left []uint64, moved *marks) {
	write := in.writeAny
	if in.plain {
		write = in.writePlain
	}
	for row < end {
		n := min(end-row, int(64-i%64)) // one word of marks
		wrote := write(c.next[i:][:n], row, *c.driven.word(i)>>(i%64))
		c.pending.addAll(i, wrote, in.by.Arrival)
		*moved.word(i) = wrote << (i % 64)
		for rest := ^wrote & (1<<n - 1); rest != 0; rest &= rest - 1 {
			k := row + bits.TrailingZeros64(rest)
			left[k/64] |= 1 << (k % 64)
		}
		row, i = row+n, i+int32(n)
	}
}

// writeAny gives up to 64 records the rows from one on, but for those that have a bit in skip or that a
// row does more than move. It returns a bit for each that it has written.
func (in *intake) writeAny(records []snapshot.Record, row int, skip uint64) (moved uint64) {
	r, by := in.rows, &in.by
	for k := range records {
		was, row := &records[k], row+k
		x, y, z := batch.Position(r.Update, row)
		strength, facing, ok := int32(influence.StrengthOne), uint16(0), true
		if !r.bare() {
			strength, facing, ok = r.bearing(row)
		}
		if !ok || was.ID != r.ID(row) || was.Seq >= by.Seq || was.Writer != by.Writer || was.State != r.State || was.Expires != 0 ||
			was.Strength != strength || in.factions[uint8(batch.FactionIndex(r.Update, row))] != int16(was.Faction) ||
			in.profiles[uint8(batch.ProfileIndex(r.Update, row))] != int16(was.Profile) || !inRange(x, y, z) || skip>>(k&63)&1 != 0 {
			continue
		}
		if r.Up == graph.UpZ {
			y, z = z, y
		}
		was.Pos[0], was.Pos[1], was.Pos[2] = thousandths(x), thousandths(y), thousandths(z)
		was.Facing, was.Seq, moved = facing, by.Seq, moved|1<<(k&63)
	}
	return moved
}

var firstNames [64]byte

// writePlain is writeAny for plain rows. It is the same work in a third of the instructions.
func (in *intake) writePlain(records []snapshot.Record, row int, skip uint64) (moved uint64) {
	u, n := in.rows.Update, len(records)
	ids, pos, factions, profiles := u.IDs[8*row:][:8*n], u.Pos[12*row:][:12*n], firstNames[:n], firstNames[:n]
	if len(u.Faction) > 0 {
		factions = u.Faction[row:][:n]
	}
	if len(u.Profile) > 0 {
		profiles = u.Profile[row:][:n]
	}
	seq, writer, state := in.by.Seq, in.by.Writer, in.rows.State
	for k := range records {
		was := &records[k]
		if uint64(was.ID) != binary.LittleEndian.Uint64(ids[8*k:8*k+8:8*k+8]) || was.Seq >= seq || was.Writer != writer || was.State != state ||
			was.Expires != 0 || was.Strength != influence.StrengthOne ||
			in.factions[factions[k]] != int16(was.Faction) || in.profiles[profiles[k]] != int16(was.Profile) {
			skip |= 1 << (k & 63)
		}
	}
	limit := math.Float32bits(msg.MaxCoordinate) << 1 // without their signs, floats compare as integers, and NaN is the greatest
	up := 1
	if in.rows.Up == graph.UpZ {
		up = 2
	}
	for k := range records {
		at := pos[12*k : 12*k+12 : 12*k+12]
		x, y, z := binary.LittleEndian.Uint32(at), binary.LittleEndian.Uint32(at[4:]), binary.LittleEndian.Uint32(at[8:])
		if skip>>(k&63)&1 != 0 || x<<1 > limit || y<<1 > limit || z<<1 > limit {
			skip |= 1 << (k & 63)
			continue
		}
		if up == 2 {
			y, z = z, y
		}
		was := &records[k]
		was.Pos[0] = thousandths(float64(math.Float32frombits(x)))
		was.Pos[1] = thousandths(float64(math.Float32frombits(y)))
		was.Pos[2] = thousandths(float64(math.Float32frombits(z)))
		was.Facing, was.Seq = 0, seq
	}
	return ^skip & (1<<n - 1)
}

// A nameIndex has the index in the config of each of an update's names, or -1.
type nameIndex [256]int16

func (x *nameIndex) fill(names []Name) {
	for i := range x {
		if x[i] = -1; i < len(names) && names[i].Err == nil {
			x[i] = int16(names[i].Index)
		}
	}
}
