package movers

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// farMove is how far, in metres, a forced move must be for a mover's path to be of no more use.
const farMove = 4

// A trail has hashes of a mover's last few positions.
type trail struct {
	next   uint8
	hashes [16]uint32
}

func hashOf(pos *[3]int64) uint32 {
	return uint32(geom.Mix(uint64(pos[0])*0x9e3779b97f4a7c15+uint64(pos[1])*0xd6e8feb86659fd93+uint64(pos[2]))) | 1
}

func (t *trail) add(pos *[3]int64) {
	t.hashes[t.next%uint8(len(t.hashes))] = hashOf(pos)
	t.next++
}

func (t *trail) has(pos *[3]int64) bool { return slices.Contains(t.hashes[:], hashOf(pos)) }

// Updating implements agents.Driver.
func (s *Set) Updating(slot int32, was, is *snapshot.Record, by ordering.Arrival, repeated bool) bool {
	m := s.at(slot)
	switch {
	case !is.State.Live():
		s.remove(m, was, is)
		return true
	case repeated && by != m.placedBy:
		return false // a retry, which would put the mover back
	}
	if m.placedBy = by; m.State == msg.MoverReleased {
		return true
	}
	s.touch(m)
	if is.Profile != was.Profile && m.body != noBody {
		s.crowd.SetBody(m.body, s.bodyOf(m, is.Profile))
	}
	switch {
	case is.Pos == was.Pos:
	case is.Traits != was.Traits && s.motionOf(m).trail.has(&is.Pos):
		// Every update has a position, and a game knows none newer than its last frame's.
		is.Pose = was.Pose
	default:
		s.place(m, was, is)
	}
	return true
}

// place moves a mover by force.
func (s *Set) place(m *mover, was, is *snapshot.Record) {
	to := is.Vec()
	distance := to.Dist(was.Vec())
	flew := m.OnLink
	s.land(m)
	if m.body == noBody {
		s.embody(m, to, is.Profile)
	} else if spot, ok := s.snap(to, s.bodyOf(m, is.Profile).Filter.Keys); ok {
		s.crowd.Place(m.body, spot)
		s.markWalked(m.slot)
	} else {
		s.disembody(m)
	}
	was.Pose = is.Pose // which is where events say that it is
	s.motionOf(m).trail = trail{}
	s.motionOf(m).trail.add(&is.Pos)
	switch {
	case m.State == msg.MoverStopped:
	case m.body == noBody:
		s.halt(m)
		s.block(m, msg.CauseOffMesh)
	case distance > farMove*s.metre || flew:
		s.halt(m)
		s.setOut(m)
	case m.resting() && !(m.State == msg.MoverArrived && to.Dist(m.goal) <= m.reach+float64(nudge*s.metre)):
		s.setOut(m)
	}
}

// remove ends the order of an agent that leaves.
func (s *Set) remove(m *mover, was, tombstone *snapshot.Record) {
	if tombstone.Writer == m.Writer {
		m.Seq = max(m.Seq, tombstone.Seq) // so that a late order is not given to the next agent of this id
		s.change(m)
	}
	if m.State == msg.MoverReleased {
		return
	}
	m.OnLink, m.Removed = false, true
	s.adoptOrder(m, &snapshot.Order{Kind: msg.OrderRelease, To: fix(s.level.Up().Out(was.Vec()))})
	s.release(m)
	s.change(m)
}

// Freed implements agents.Driver.
func (s *Set) Freed(slot int32) {
	c := s.chunks[slot>>column.ChunkShift]
	i := slot & (column.ChunkLen - 1)
	c.movers[i], c.motions[i], c.moved = nil, motion{walker: noBody}, true
	c.changed.add(slot)
}
