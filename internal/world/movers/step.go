package movers

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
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
	s.admitNewcomers()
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
		parallel.For(workers, len(s.chunks), func(_, n int) { s.record(n, by) })
		s.table.Walked(by)
	}
}

func (c *chunk) anyWalked() bool { return c != nil && c.walked != rowSet{} }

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
	s.change(m)
	s.touch(m)
}

// land ends any flight.
func (s *Set) land(m *mover) {
	if m.OnLink {
		m.OnLink = false
		s.tell(m, msg.MoveLinkEnded, linkCauses[m.link])
		s.change(m)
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
func (s *Set) record(n int, by ordering.Arrival) {
	c := s.chunks[n]
	if !c.anyWalked() {
		return
	}
	c.moved = true
	for i := range c.walked.drain {
		m, slot := &c.motions[i], int32(n<<column.ChunkShift|i)
		if m.walker == noBody {
			continue
		}
		pose, was := s.crowd.Pose(m.walker), s.table.Newest(slot)
		pos, velocity, facing := geom.Fix(pose.Pos), geom.Fix(pose.Velocity), was.Facing
		// One that stands keeps the facing that the game gave it.
		if velocity[0]|velocity[1]|velocity[2] != 0 && pose.Bearing >= 0 {
			facing = uint16(uint32(float64(pose.Bearing*100)+0.5) % 36000)
		}
		if differ(&pos, &was.Pos) || facing != was.Facing {
			s.table.Walk(slot, pos, facing, pose.Cell, by)
			m.trail.add(&pos)
			m.touched = true
		} else if differ(&velocity, &m.velocity) {
			m.touched = true
		}
		m.velocity[0], m.velocity[1], m.velocity[2] = velocity[0], velocity[1], velocity[2]
	}
}

// differ is a != b, without the call that the compiler makes for that.
func differ(a, b *[3]int64) bool { return (a[0]^b[0])|(a[1]^b[1])|(a[2]^b[2]) != 0 }
