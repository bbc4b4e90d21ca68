package movers

import (
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxStride is the most seconds that the crowd takes at once. A longer step is made of several.
const maxStride = 0.15

// Step moves every mover on by some seconds, on up to workers cores, and changes their records as the update by would.
func (s *Set) Step(seconds float64, by ordering.Arrival, workers int) {
	if s.Len() == 0 {
		return
	}
	s.clock += seconds
	clear(s.paths.served[:])
	for _, m := range slices.Backward(s.followers.movers) { // one that leaves takes the place of one that has been seen
		s.track(m)
	}
	others, strides := s.gatherOthers(seconds), math.Ceil(seconds/maxStride)
	for range int(strides) {
		moved, events := s.crowd.Step(seconds/strides, others, workers)
		for _, body := range moved {
			s.markWalked(s.slotOf[body])
		}
		for _, e := range events {
			s.hear(s.at(s.slotOf[e.Slot]), e.Kind)
		}
	}
	s.turnPatrols()
	s.reviewSome(seconds)
	if slices.ContainsFunc(s.chunks, (*chunk).anyWalked) {
		parallel.For(workers, len(s.chunks), func(_, n int) { s.record(s.chunks[n], by) })
		s.table.Walked(by)
	}
}

func (c *chunk) anyWalked() bool { return c != nil && c.walked != [len(c.walked)]uint64{} }

// hear acts on an event of the crowd.
func (s *Set) hear(m *mover, kind crowd.EventKind) {
	busy := m.State != msg.MoverStopped
	switch kind {
	case crowd.LinkBegun:
		s.takeOff(m)
	case crowd.LinkEnded:
		if s.crowd.State(m.body) != crowd.Flying {
			s.land(m)
		}
	case crowd.Arrived:
		s.finish(m)
	case crowd.WantsPath:
		if busy && m.ticket == 0 {
			s.want(m, urgent)
		}
	case crowd.Blocked:
		if m.State == msg.MoverWalking {
			s.block(m, msg.CauseCrowd)
		}
	case crowd.Unblocked:
		if m.Cause == msg.CauseCrowd {
			s.setState(m, msg.MoverWalking, msg.CauseNone)
		}
	case crowd.SteppedOut:
		if busy {
			s.askAgain(m, urgent)
		}
	case crowd.Stranded:
		if busy {
			s.halt(m)
			s.block(m, msg.CauseOffMesh)
		}
	case crowd.Squeezed:
	}
}

var linkCauses = [...]msg.MoveCause{graph.Drop: msg.CauseDrop, graph.Climb: msg.CauseClimb, graph.Leap: msg.CauseLeap, graph.Custom: msg.CauseCustom}

func (s *Set) takeOff(m *mover) {
	s.land(m)
	flight, up := s.crowd.Flight(m.body), s.level.Up()
	e := s.tell(m, msg.MoveLinkBegun, linkCauses[flight.Kind])
	e.At, e.To, e.Seconds = up.Out(flight.From), up.Out(flight.To), float32(flight.Seconds)
	s.fly(m, flight.Kind)
	if m.ticket != 0 {
		s.askAgain(m, urgent) // the answer would begin on the wrong side
	}
}

func (s *Set) fly(m *mover, kind graph.LinkKind) {
	if m.OnLink, m.link = true, kind; !m.flier {
		m.flier, s.fliers = true, append(s.fliers, m)
	}
	s.change(m, snapshot.ProgressPart)
	s.touch(m)
}

// land ends any flight.
func (s *Set) land(m *mover) {
	if m.OnLink {
		m.OnLink = false
		s.tell(m, msg.MoveLinkEnded, linkCauses[m.link])
		s.change(m, snapshot.ProgressPart)
		s.touch(m)
	}
}

// turnPatrols sends on those that have reached a point. One that is at the next already waits a step.
func (s *Set) turnPatrols() {
	n := len(s.paths.between)
	for i := range n {
		if m := s.paths.between[i]; m.Kind == msg.OrderPatrol && m.State == msg.MoverArrived {
			s.nextLeg(m)
		}
	}
	s.paths.between = slices.Delete(s.paths.between, 0, n)
}

// record copies the bodies of one chunk that have moved into the table.
func (s *Set) record(c *chunk, by ordering.Arrival) {
	if !c.anyWalked() {
		return
	}
	for k, word := range &c.walked {
		for ; word != 0; word &= word - 1 {
			m := c.movers[k*64+bits.TrailingZeros64(word)]
			if m == nil || m.body == noBody {
				continue
			}
			spot, was := s.crowd.Spot(m.body), s.table.Newest(m.slot)
			pos, velocity, facing := geom.Fix(spot.Pos), geom.Fix(s.crowd.Velocity(m.body)), was.Facing
			// One that stands keeps the facing that the game gave it.
			if way := s.crowd.Facing(m.body); velocity != [3]int64{} && way != (geom.Vec2{}) {
				facing = uint16(int(float64(detmath.Bearing(way.X, way.Z)*100)+0.5) % 36000)
			}
			if pos != was.Pos || facing != was.Facing {
				s.table.Walk(m.slot, pos, facing, spot.Cell, by)
				m.trail.add(&pos)
				m.touched = true
			}
			if velocity != m.motion.Velocity {
				m.motion.Velocity, m.touched = velocity, true
			}
		}
	}
	clear(c.walked[:])
	c.dirty |= snapshot.MotionPart
}
