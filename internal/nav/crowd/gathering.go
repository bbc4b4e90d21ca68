package crowd

import (
	"math"
	"slices"
)

// gatherings measure the bodies that have arrived, by the square that their goal is in. That tells a
// latecomer how far out a round heap of them would reach, and so whether there is a nearer place.
type gatherings map[[2]int32]int64

// A share is what one body adds to a square: the square of its radius in centimetres. Being whole,
// shares add up the same in any order.
type share struct {
	square [2]int32
	size   int32
}

const (
	gatheringMetres = 2 // the side of a square
	// packing is the share of the ground that a heap of bodies covers.
	packing = 0.8
	// A walker begins to go round a heap from orbitRadii beyond its rim. For each second that it follows
	// the rim, it is content with a place that is resignation radii further out.
	orbitRadii  = 10
	resignation = 0.08
)

// squareOf returns the square of a body's goal, moved by a share of a side.
func (c *Crowd) squareOf(m *mover, by float64) [2]int32 {
	side := c.metres(gatheringMetres)
	return [2]int32{int32(int64(math.Floor(m.goal.X/side + by))), int32(int64(math.Floor(m.goal.Z/side + by)))}
}

// recount brings a body's share up to date.
func (c *Crowd) recount(m *mover) {
	var now share
	if m.settled {
		centimetres := lesser(m.Radius/c.metres(0.01), 1e4)
		now = share{c.squareOf(m, 0), int32(centimetres * centimetres)}
	}
	was := m.counted
	if m.counted = now; now == was {
		return
	}
	if c.gatherings == nil {
		c.gatherings = gatherings{}
	}
	if now.size > 0 {
		c.gatherings[now.square] += int64(now.size)
	}
	if was.size > 0 {
		if c.gatherings[was.square] -= int64(was.size); c.gatherings[was.square] == 0 {
			delete(c.gatherings, was.square)
		}
	}
}

// gatheredRadius returns how far from its goal a walker would stand on the rim of those who are there.
func (c *Crowd) gatheredRadius(m *mover) float64 {
	first, size := c.squareOf(m, -0.5), int64(0)
	for i := range int32(4) {
		size += c.gatherings[[2]int32{first[0] + i%2, first[1] + i/2}]
	}
	return greater(c.metres(math.Sqrt(float64(size)/packing)/100), float64(1.2*m.Radius)) + m.Radius
}

// seekPlace decides how a walker that is gathering, at a distance from its corner, gets inside the rim.
// In the open all go round by the right. Where one meets a wall, it and those with it push in.
func (w *worker) seekPlace(m *mover, distance float64) {
	beyond := lesser(m.at.Pos.DistXZ(m.goal), distance+m.beyond) - w.gatheredRadius(m)
	outside := m.gathering && beyond > resignation*m.orbited*m.Radius
	walled := m.pushesIn || w.now < m.walledUntil || slices.ContainsFunc(w.neighbours, func(n neighbour) bool { return n.pushesIn && n.close })
	m.pushesIn, m.orbits = outside && walled, outside && !walled && beyond < orbitRadii*m.Radius
	if m.orbits && m.skirt != 0 {
		m.orbited += w.seconds
	}
}
