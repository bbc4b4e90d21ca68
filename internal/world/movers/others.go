package movers

import (
	"math/bits"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
)

const (
	// noticeMetres is how far beyond a body and its stride a mover may heed another.
	noticeMetres = 8
	// topSpeed, in metres a second, tells a run from a teleport.
	topSpeed = 30
	// coverSide is the squares in a row of a cover, after which it wraps round.
	coverSide = 512
)

// others are the agents that the game moves, as the crowd is to see them.
type others struct {
	bodies, before     []crowd.Other
	slots, slotsBefore []int32 // ascending
	total              int     // how many there were at the last step, near a mover or not
	cover              *cover
}

// A cover marks the squares of a grid that are near any mover. It may mark more.
type cover struct {
	shift        uint // a square's side is 1<<shift thousandths
	near, centre [coverSide * coverSide / 64]uint64
}

func square(x, z int64) (word int, bit uint64) {
	i := z&(coverSide-1)*coverSide + x&(coverSide-1)
	return int(i / 64), 1 << (i % 64)
}

func (c *cover) add(pos *[3]int64) {
	x, z := pos[0]>>c.shift, pos[2]>>c.shift
	if word, bit := square(x, z); c.centre[word]&bit == 0 {
		c.centre[word] |= bit
		for i := range int64(9) {
			word, bit := square(x+i%3-1, z+i/3-1)
			c.near[word] |= bit
		}
	}
}

func (c *cover) has(pos *[3]int64) bool {
	word, bit := square(pos[0]>>c.shift, pos[2]>>c.shift)
	return c.near[word]&bit != 0
}

// gatherOthers returns the bodies that movers must keep out of. Where those outnumber the movers, it
// leaves out all that no mover is near.
func (s *Set) gatherOthers(seconds float64) []crowd.Other {
	o := &s.others
	var near *cover
	if o.total > max(s.Len(), 256) {
		near = s.coverMovers(seconds)
	}
	o.bodies, o.before, o.slots, o.slotsBefore, o.total = o.before[:0], o.bodies, o.slotsBefore[:0], o.slots, 0
	k := 0
	for slot, record := range s.table.Undriven() {
		radius := s.config.Profiles[record.Profile].Body.Radius
		if radius == 0 {
			continue
		}
		if o.total++; near != nil && !near.has(&record.Pos) {
			continue
		}
		body := crowd.Other{Pos: record.Vec(), Radius: radius}
		for k < len(o.slotsBefore) && o.slotsBefore[k] < slot {
			k++
		}
		if k < len(o.slotsBefore) && o.slotsBefore[k] == slot {
			if v := body.Pos.Sub(o.before[k].Pos).XZ().Scale(1 / seconds); v.Len() <= topSpeed*s.metre {
				body.Velocity = v
			}
		}
		o.bodies, o.slots = append(o.bodies, body), append(o.slots, slot)
	}
	return o.bodies
}

func (s *Set) coverMovers(seconds float64) *cover {
	if s.others.cover == nil {
		s.others.cover = new(cover)
	}
	widest := 0.0
	for i := range s.config.Profiles {
		widest = max(widest, s.config.Profiles[i].Body.Radius)
	}
	c := s.others.cover
	side := float64(noticeMetres*s.metre) + widest + s.widest + float64(s.fastest*seconds)
	*c = cover{shift: uint(bits.Len64(uint64(geom.Thousandths(side))))}
	for _, m := range s.active.movers {
		c.add(&s.table.Newest(m.slot).Pos)
	}
	return c
}
