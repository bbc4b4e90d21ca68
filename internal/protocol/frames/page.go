// Package frames packs movers and their events into the pages of a frame, and reads them back.
package frames

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// EventBytes is the size of a packed event.
	EventBytes = 74
	// moverBytes is that of a mover, but for its position.
	moverBytes = 8 + 12 + 4 + 1
)

var le = binary.LittleEndian

// A Writer fills the columns of one page.
type Writer struct {
	page *msg.FramePage
	room int
	wide bool
}

// NewWriter returns a Writer that adds up to maxBytes to a page, and at least one row. It
// makes room for that many movers at once.
func NewWriter(page *msg.FramePage, maxBytes, movers int) *Writer {
	n := min(movers, maxBytes/(moverBytes+12))
	room := func(width int) []byte { return make([]byte, 0, width*n) }
	page.IDs, page.Pos, page.Velocity, page.Facing, page.State = room(8), room(12), room(12), room(4), room(1)
	return &Writer{page: page, room: maxBytes}
}

func (w *Writer) take(bytes int) bool {
	if bytes > w.room && len(w.page.IDs)+len(w.page.Events) > 0 {
		return false
	}
	w.room -= bytes
	return true
}

// Mover adds a row, or reports false if the page is full.
func (w *Writer) Mover(m *msg.Mover) bool {
	p := w.page
	if !w.wide && !batch.IsNarrow(&m.At) {
		if !w.take(len(p.Pos)) {
			return false
		}
		w.widen()
	}
	if w.wide && !w.take(moverBytes+24) || !w.wide && !w.take(moverBytes+12) {
		return false
	}
	p.IDs, p.State = le.AppendUint64(p.IDs, uint64(m.ID)), append(p.State, byte(m.State))
	p.Facing = le.AppendUint32(p.Facing, math.Float32bits(m.Facing))
	for axis := range 3 {
		p.Velocity = le.AppendUint32(p.Velocity, math.Float32bits(m.Velocity[axis]))
		if w.wide {
			p.Pos = le.AppendUint64(p.Pos, math.Float64bits(m.At[axis]))
		} else {
			p.Pos = le.AppendUint32(p.Pos, math.Float32bits(float32(m.At[axis])))
		}
	}
	return true
}

func (w *Writer) widen() {
	narrow := w.page.Pos
	w.wide, w.page.Pos = true, make([]byte, 0, 2*cap(narrow))
	for b := range slices.Chunk(narrow, 4) {
		w.page.Pos = le.AppendUint64(w.page.Pos, math.Float64bits(thousandths(b)))
	}
}

// Event adds an event, or reports false if the page is full.
func (w *Writer) Event(e *msg.MoveEvent) bool {
	if !w.take(EventBytes) {
		return false
	}
	b := le.AppendUint64(le.AppendUint64(w.page.Events, uint64(e.Tick)), uint64(e.Agent))
	for _, x := range [...]float64{e.At[0], e.At[1], e.At[2], e.To[0], e.To[1], e.To[2]} {
		b = le.AppendUint64(b, math.Float64bits(x))
	}
	b = le.AppendUint32(le.AppendUint32(b, math.Float32bits(e.Seconds)), e.Tag)
	w.page.Events = append(b, byte(e.Kind), byte(e.Cause))
	return true
}

// Append adds a page's movers and events to a frame. Positions come back exactly as the world keeps them.
func Append(f *msg.Frame, p *msg.FramePage) *msg.Error {
	n := len(p.State)
	wide := len(p.Pos) == 24*n
	if len(p.IDs) != 8*n || !wide && len(p.Pos) != 12*n || len(p.Velocity) != 12*n || len(p.Facing) != 4*n || len(p.Events)%EventBytes != 0 {
		return msg.Errorf(msg.CodeInvalid, "the columns of a frame's page are not of one length")
	}
	first := len(f.Movers)
	f.Movers = slices.Grow(f.Movers, n)[:first+n]
	for i := range n {
		m := &f.Movers[first+i]
		m.ID, m.Facing, m.State = msg.AgentID(le.Uint64(p.IDs[8*i:])), float32At(p.Facing[4*i:]), msg.MoverState(p.State[i])
		for axis := range 3 {
			m.Velocity[axis] = float32At(p.Velocity[12*i+4*axis:])
			if wide {
				m.At[axis] = float64At(p.Pos[24*i+8*axis:])
			} else {
				m.At[axis] = thousandths(p.Pos[12*i+4*axis:])
			}
		}
	}
	for b := range slices.Chunk(p.Events, EventBytes) {
		f.Events = append(f.Events, msg.MoveEvent{
			Tick: msg.Tick(le.Uint64(b)), Agent: msg.AgentID(le.Uint64(b[8:])), At: pointAt(b[16:]), To: pointAt(b[40:]),
			Seconds: float32At(b[64:]), Tag: le.Uint32(b[68:]), Kind: msg.MoveKind(b[72]), Cause: msg.MoveCause(b[73]),
		})
	}
	return nil
}

func float32At(b []byte) float32 { return math.Float32frombits(le.Uint32(b)) }

func float64At(b []byte) float64 { return math.Float64frombits(le.Uint64(b)) }

func pointAt(b []byte) msg.Point { return msg.Point{float64At(b), float64At(b[8:]), float64At(b[16:])} }

// thousandths returns the whole number of thousandths that a float32 stands for.
func thousandths(b []byte) float64 { return math.RoundToEven(float64(float32At(b))*1000) / 1000 }
