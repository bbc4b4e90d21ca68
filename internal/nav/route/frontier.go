package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A frontier orders labels by cost and then by number. It is a tournament: each label has a seat, and each
// match above the seats holds the lesser of the two below. Unlike a heap's, the way up from a seat is known
// beforehand, so a change takes no branch that is hard to predict, and its reads do not wait for each other.
type frontier struct {
	// matches has the final at 1, and the seats in its second half. An entry is the bits of a float32,
	// which sort as the number does when it is not negative, above the label.
	matches []uint64
	free    []int32 // seats
}

const (
	vacant     uint64 = 0x7f800000 << 32 // costs +Inf
	firstSeats        = 32
)

func (f *frontier) reset() {
	f.matches, f.free = f.matches[:0], f.free[:0]
	f.grow()
}

// grow doubles the seats.
func (f *frontier) grow() {
	had := len(f.matches) / 2
	seats := max(2*had, firstSeats)
	all := extended(f.matches, 2*seats-2*had)
	copy(all[seats:], f.matches[had:])
	for seat := seats - 1; seat >= had; seat-- {
		all[seats+seat], f.free = vacant, append(f.free, int32(seat))
	}
	for i := seats - 1; i > 0; i-- {
		all[i] = min(all[2*i], all[2*i+1])
	}
	f.matches = all
}

func (f *frontier) len() int { return len(f.matches)/2 - len(f.free) }

// least returns the lowest cost, which is +Inf if there is no label, and top its label.
func (f *frontier) least() float32 { return math.Float32frombits(uint32(f.matches[1] >> 32)) }

func (f *frontier) top() int32 { return int32(uint32(f.matches[1])) }

// reserve returns a free seat.
func (f *frontier) reserve() (seat int32) {
	if len(f.free) == 0 {
		f.grow()
	}
	seat, f.free = f.free[len(f.free)-1], f.free[:len(f.free)-1]
	return seat
}

// put seats a label, or changes its cost.
func (f *frontier) put(seat int32, cost float64, label int32) {
	f.replay(seat, uint64(math.Float32bits(float32(geom.Clamp(cost, 0, math.MaxFloat32))))<<32|uint64(label))
}

func (f *frontier) vacate(seat int32) {
	f.free = append(f.free, seat)
	f.replay(seat, vacant)
}

func (f *frontier) replay(seat int32, entry uint64) {
	matches := f.matches
	for i := uint(len(matches)/2) + uint(seat); i > 1; i >>= 1 {
		matches[i], entry = entry, min(entry, matches[i^1])
	}
	matches[1] = entry
}
