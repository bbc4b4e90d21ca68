package movers

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Resume returns the movers of a tick, whose agents the table has. They go on from where they stood,
// and ask for paths again. Positions that the tick's influence lacked count as the update by.
func Resume(from *snapshot.Snapshot, table *agents.Table, by ordering.Arrival) *Set {
	s := New(table, from.Config, from.Level)
	s.ground.tick, s.patrols.changed = from.Tick, true
	if n := from.Movers.Count(); n > 0 {
		s.prepare()
		s.crowd.Grow(n)
	}
	flights := map[int32]*crowd.Flight{}
	for f := range from.Movers.Flights() {
		flights[f.Slot] = &crowd.Flight{From: f.From, To: f.To, Kind: f.Kind, Elapsed: f.Elapsed, Seconds: f.Seconds}
	}
	for slot := range int32(from.Movers.Slots()) {
		saved, ok := from.Movers.Saved(int(slot))
		if !ok {
			continue
		}
		motion := from.Movers.Motion(int(slot))
		if record := table.Newest(slot); saved.State != msg.MoverReleased && (motion.Lead != [3]int64{} || motion.Turn != 0) {
			pos := [3]int64{record.Pos[0] + motion.Lead[0], record.Pos[1] + motion.Lead[1], record.Pos[2] + motion.Lead[2]}
			table.Walk(slot, pos, uint16(int64(record.Facing)+motion.Turn), graph.NoCell, by)
		}
		s.revive(slot, &saved, &motion, flights[slot])
	}
	for len(s.chunks) < column.Chunks(from.Movers.Slots()) {
		s.chunks = append(s.chunks, nil)
	}
	table.Walked(by)
	s.goOn()
	return s
}

// Restore gives the table's agents their saved movers, at rest. tick is the one that they will be in.
func (s *Set) Restore(saved map[msg.AgentID]snapshot.Mover, tick msg.Tick) {
	for slot := range s.table.Slots() {
		record := s.table.Newest(slot)
		if mover, ok := saved[record.ID]; ok && record.State.Live() {
			s.revive(slot, &mover, &snapshot.Motion{Changed: tick}, nil)
		}
	}
	s.goOn()
}

// revive makes a mover again from what was kept of it. Its flight may be nil.
func (s *Set) revive(slot int32, saved *snapshot.Mover, motion *snapshot.Motion, flight *crowd.Flight) {
	m, record := s.add(slot), s.table.Newest(slot)
	s.adoptOrder(m, &saved.Order)
	m.Version, m.Progress = saved.Version, saved.Progress
	s.motionOf(m).velocity, s.motionOf(m).changed = motion.Velocity, motion.Changed
	if m.OnLink = false; m.State == msg.MoverReleased {
		return
	}
	s.motionOf(m).trail.add(&record.Pos)
	at := record.Vec()
	if flight != nil {
		at = flight.To
	} else if saved.OnLink { // it must come down somewhere
		if spot, ok := s.level.Nearest(at, math.Inf(1), graph.Filter{}); ok {
			at = spot.Pos
		}
	}
	if s.embody(m, at, record.Profile); m.body == noBody {
		return
	}
	s.crowd.Resume(m.body, geom.Unfix(motion.Velocity), flight)
	if s.markWalked(slot); flight != nil {
		s.fly(m, flight.Kind)
	}
}

// goOn has revived movers take up their orders, without telling again what they have told.
func (s *Set) goOn() {
	for _, m := range s.active.movers {
		if m.State == msg.MoverStopped {
			s.followers.set(m, false)
			continue
		}
		if !s.aim(m) {
			s.loseTarget(m)
			continue
		}
		switch m.planned, m.end = m.goal, s.position(m); {
		case m.State == msg.MoverArrived && m.Kind == msg.OrderPatrol:
			s.paths.between = append(s.paths.between, m)
		case m.State == msg.MoverArrived:
		case m.resting():
			m.partial = true
			s.pausePatrol(m)
			s.want(m, soon)
		default:
			s.setState(m, msg.MoverWaiting, msg.CauseNone)
			s.pursue(m)
		}
	}
}
