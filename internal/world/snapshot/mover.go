package snapshot

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An Order is a msg.Order as a world keeps it. Its points are in the level's own axes, in thousandths,
// so that it means the same under any world file and level.
type Order struct {
	Kind                  msg.OrderKind
	To                    [3]int64
	Target                msg.AgentID
	Patrol                [][3]int64 // shared, and never changed
	Within, Speed, Radius float32
	Route                 RouteID
	Tag                   uint32
}

// SameGoal reports whether two orders send a mover to the same place.
func (o *Order) SameGoal(other *Order) bool {
	return o.Kind == other.Kind && o.To == other.To && o.Target == other.Target && slices.Equal(o.Patrol, other.Patrol)
}

// PointOf returns a point that is kept in thousandths.
func PointOf(p [3]int64) msg.Point {
	return msg.Point{float64(p[0]) / 1000, float64(p[1]) / 1000, float64(p[2]) / 1000}
}

// A RouteID names a route whatever others the world file has. Zero is no route.
type RouteID uint64

// RouteNamed returns the id of a route's name.
func RouteNamed(name string) RouteID {
	if name == "" {
		return 0
	}
	return RouteID(max(xxhash.Sum64String(name), 1))
}

// Progress is how far a mover has got with its order.
type Progress struct {
	State  msg.MoverState // never MoverOnLink
	Cause  msg.MoveCause  // why it is blocked
	Leg    uint8          // the point of its patrol that it is bound for
	OnLink bool
	// Removed goes with MoverReleased, if the agent has left the world. Order.To is where it last stood.
	Removed bool
}

// Shown returns the state that frames give.
func (p Progress) Shown() msg.MoverState {
	if p.OnLink {
		return msg.MoverOnLink
	}
	return p.State
}

const (
	progressOnLink = 1 << (8 + iota)
	progressRemoved
)

// word is never 0, which stands for a slot with no mover.
func (p Progress) word() int64 {
	word := int64(p.State+1) | int64(p.Cause)<<4 | int64(p.Leg)<<10
	if p.OnLink {
		word |= progressOnLink
	}
	if p.Removed {
		word |= progressRemoved
	}
	return word
}

func progressOf(word int64) Progress {
	return Progress{
		State: msg.MoverState(word&15 - 1), Cause: msg.MoveCause(word >> 4 & 15), Leg: uint8(word >> 10),
		OnLink: word&progressOnLink != 0, Removed: word&progressRemoved != 0,
	}
}

// A Mover is what no client could send again of an agent that has had an order.
type Mover struct {
	Order
	Version // of the order
	Progress
}

// Motion is the part of a mover that each step changes.
type Motion struct {
	// Lead and Turn are what its position and facing have that its Record lacks. They are 0 unless
	// its influence waits for maps.
	Lead     [3]int64
	Turn     int64
	Velocity [3]int64 // mesh axes, in thousandths a second
	Changed  msg.Tick // the last tick that changed its row of a frame
}

var errMover = errors.New("a mover's order is malformed")

const moverWords = 14

// AppendMover appends a mover as the state file has it: little-endian 64-bit words, which are the
// columns from "state" on with the number of a patrol's points for its target, and then those points.
func AppendMover(dst []byte, m *Mover) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(m.word()))
	for _, word := range m.orderWords(len(m.Patrol)) {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(word))
	}
	for _, point := range m.Patrol {
		for _, x := range point {
			dst = binary.LittleEndian.AppendUint64(dst, uint64(x))
		}
	}
	return dst
}

// ReadMover reads the first of some stored movers, and returns the rest.
func ReadMover(data []byte) (m Mover, rest []byte, err error) {
	r := entryReader{data: data}
	m.Progress = progressOf(int64(r.word()))
	var words [moverWords - 1]int64
	for i := range words {
		words[i] = int64(r.word())
	}
	if points := m.setOrderWords(&words); points > 0 && points <= msg.MaxPatrolPoints {
		m.Patrol = make([][3]int64, points)
		for i := range m.Patrol {
			m.Patrol[i] = [3]int64{int64(r.word()), int64(r.word()), int64(r.word())}
		}
	}
	if r.short || !m.valid() {
		return Mover{}, nil, errMover
	}
	return m, r.data, nil
}

func (m *Mover) valid() bool {
	outOfRange := func(p [3]int64) bool {
		return min(p[0], p[1], p[2]) < -1000*msg.MaxCoordinate || max(p[0], p[1], p[2]) > 1000*msg.MaxCoordinate
	}
	return m.Kind <= msg.OrderRelease && m.State <= msg.MoverReleased && m.State != msg.MoverOnLink &&
		(m.Kind != msg.OrderPatrol || int(m.Leg) < len(m.Patrol)) && !outOfRange(m.To) && !slices.ContainsFunc(m.Patrol, outOfRange) &&
		min(m.Within, m.Speed, m.Radius) >= 0 && max(m.Within, m.Speed, m.Radius) <= msg.MaxCoordinate
}

// orderWords returns the columns from moverKind on. A patrol has the given number for its target.
func (m *Mover) orderWords(patrol int) [moverWords - 1]int64 {
	target := int64(m.Target)
	if m.Kind == msg.OrderPatrol {
		target = int64(patrol)
	}
	bits := func(x float32) int64 { return int64(math.Float32bits(x)) }
	return [...]int64{
		int64(m.Kind), m.To[0], m.To[1], m.To[2], target, bits(m.Within), bits(m.Speed), bits(m.Radius),
		int64(m.Route), int64(m.Tag), int64(m.Writer), int64(m.Seq), int64(m.Since),
	}
}

func (m *Mover) setOrderWords(words *[moverWords - 1]int64) (patrol int) {
	float := func(word int64) float32 { return math.Float32frombits(uint32(word)) }
	m.Order = Order{
		Kind: msg.OrderKind(words[0]), To: [3]int64(words[1:4]),
		Within: float(words[5]), Speed: float(words[6]), Radius: float(words[7]), Route: RouteID(words[8]), Tag: uint32(words[9]),
	}
	m.Version = Version{Writer: uint64(words[10]), Seq: uint64(words[11]), Since: msg.Tick(words[12])}
	if m.Kind == msg.OrderPatrol {
		return int(words[4])
	}
	m.Target = msg.AgentID(words[4])
	return 0
}
