// Package movers carries out one world's orders. It keeps each mover's order and progress, which are
// committed, and its path, which is not. Package crowd does the walking. Like the world it does no
// I/O: it hands out path queries, and takes their answers whenever they come.
//
// A mover's position is that of its agent's newest record. A step writes there as an update would, so
// the same tick turns it into influence.
package movers

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/agents"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Set is a world's movers. It is not safe for concurrent use.
type Set struct {
	table  *agents.Table
	config *config.Config
	level  *graph.Level
	metre  float64
	routes map[snapshot.RouteID]*way // nil until the first order, as is crowd
	crowd  *crowd.Crowd

	chunks    []*chunk // by the table's; nil where no agent has had an order
	slotOf    []int32  // by crowd.Slot
	active    roster   // all but the released
	followers roster
	fliers    []*mover // includes any that have landed since the last tick
	patrols   patrols
	newcomers newcomers

	clock   float64 // the seconds that have been stepped
	ground  groundLog
	paths   pathQueues
	swept   int // how far through active the review has got
	others  others
	widest  float64 // the most that any body has had of radius, and of speed
	fastest float64
	events  []snapshot.MoveEvent // of the tick being made
}

// A chunk has the movers of one chunk of the agent table. Its slices reach the last slot that has had one.
type chunk struct {
	movers  []*mover
	motions []motion
	walked  rowSet // the bodies whose records are behind
	changed rowSet // those whose order or progress may differ from the last tick's
	moved   bool   // so may any motion
}

// A rowSet has a bit for each slot of a chunk.
type rowSet [column.ChunkLen / 64]uint64

func (r *rowSet) add(slot int32) { r[slot&(column.ChunkLen-1)/64] |= 1 << (slot % 64) }

// drain yields the rows, counted within the chunk, and empties the set. They may be added again meanwhile.
func (r *rowSet) drain(yield func(int) bool) {
	for k, word := range r {
		for r[k] = 0; word != 0; word &= word - 1 {
			if !yield(k*64 + bits.TrailingZeros64(word)) {
				return
			}
		}
	}
}

// A motion is the part of a mover that every step reads or writes. It is kept apart, so that a
// tick goes through one small array.
type motion struct {
	velocity [3]int64 // as in snapshot.Motion
	changed  msg.Tick
	walker   crowd.Slot // the mover's body
	present  bool       // the slot has a mover
	touched  bool       // its row of a frame has changed in the tick being made
	trail    trail
}

// noBody is the body of a mover that is released, or off the mesh.
const noBody crowd.Slot = -1

// A mover is an agent that has had an order, until its tombstone is forgotten.
type mover struct {
	slot int32
	body crowd.Slot
	snapshot.Mover

	id        msg.AgentID
	link      graph.LinkKind // of its last flight
	flier     bool           // it is in Set.fliers
	postponed bool           // it is among Set.newcomers
	radius    float64
	way       *way // nil if the world file has lost its route
	patrol    *patrol
	target    int32            // the likely slot of the agent that it follows
	placedBy  ordering.Arrival // the last update that moved it
	places    [numRosters]int32
	plan
}

// A way is a route, as movers need it.
type way struct {
	name      string
	filter    graph.Filter
	clearance float64
	avoids    bool // what a path costs changes with influence
	straight  bool // a clear straight line is always the best path
}

// New returns a set with no movers.
func New(table *agents.Table, cfg *config.Config, level *graph.Level) *Set {
	return &Set{table: table, config: cfg, level: level, metre: level.Metre(), followers: roster{which: followerRoster}}
}

// Len returns the number of movers.
func (s *Set) Len() int { return len(s.active.movers) }

// prepare makes what a world that has no movers does without.
func (s *Set) prepare() {
	if s.crowd == nil {
		s.crowd = crowd.New(s.level)
	}
	if s.routes == nil {
		s.routes = map[snapshot.RouteID]*way{0: newWay("", &s.config.Plain, false)}
		for i := range s.config.Routes {
			r := &s.config.Routes[i]
			s.routes[snapshot.RouteNamed(r.Name)] = newWay(r.Name, &r.Rules, r.Avoid != nil)
		}
	}
}

func newWay(name string, rules *route.Rules, avoids bool) *way {
	w := &way{name: name, filter: graph.Filter{Keys: rules.Keys}, clearance: rules.Radius, avoids: avoids}
	var excluded []graph.AreaID
	var costs []float64
	for area, cost := range rules.AreaCosts {
		if math.IsInf(cost, 1) {
			excluded = append(excluded, graph.AreaID(area))
		} else {
			costs = append(costs, cost)
		}
	}
	if len(excluded) > 0 {
		w.filter.Exclude = new(graph.AreaSetOf(excluded))
	}
	w.straight = !avoids && rules.Radius == 0 && len(slices.Compact(costs)) <= 1
	return w
}

// at returns the mover in a slot, or nil.
func (s *Set) at(slot int32) *mover {
	if n, i := int(slot>>column.ChunkShift), int(slot&(column.ChunkLen-1)); n < len(s.chunks) && s.chunks[n] != nil && i < len(s.chunks[n].movers) {
		return s.chunks[n].movers[i]
	}
	return nil
}

// motionOf returns a mover's motion, which is good until another is added.
func (s *Set) motionOf(m *mover) *motion {
	return &s.chunks[m.slot>>column.ChunkShift].motions[m.slot&(column.ChunkLen-1)]
}

// add gives an agent a mover, which is released.
func (s *Set) add(slot int32) *mover {
	n := int(slot >> column.ChunkShift)
	for n >= len(s.chunks) {
		s.chunks = append(s.chunks, nil)
	}
	if s.chunks[n] == nil {
		s.chunks[n] = new(chunk)
	}
	m := &mover{slot: slot, body: noBody, id: s.table.Newest(slot).ID}
	m.Kind, m.State = msg.OrderRelease, msg.MoverReleased
	c, i := s.chunks[n], int(slot&(column.ChunkLen-1))
	if more := i + 1 - len(c.movers); more > 0 {
		c.movers, c.motions = append(c.movers, make([]*mover, more)...), append(c.motions, make([]motion, more)...)
	}
	c.movers[i], c.motions[i], c.moved = m, motion{walker: noBody, present: true}, true
	s.change(m)
	s.table.Drive(slot, s, false)
	return m
}

// change notes that a mover's order or progress must be packed again.
func (s *Set) change(m *mover) { s.chunks[m.slot>>column.ChunkShift].changed.add(m.slot) }

// touch puts a mover in the next frame.
func (s *Set) touch(m *mover) {
	s.motionOf(m).touched, s.chunks[m.slot>>column.ChunkShift].moved = true, true
}

// markWalked notes that the body of the mover in a slot is not where its record says.
func (s *Set) markWalked(slot int32) { s.chunks[slot>>column.ChunkShift].walked.add(slot) }

func (s *Set) setState(m *mover, state msg.MoverState, cause msg.MoveCause) {
	if m.State != state || m.Cause != cause {
		m.State, m.Cause = state, cause
		s.change(m)
		s.touch(m)
	}
}

// The least that a mover has of radius and of speed, in metres.
const leastRadius, leastSpeed = 0.01, 0.001

// bodyOf returns what a mover's order and profile make of it.
func (s *Set) bodyOf(m *mover, profile uint8) crowd.Body {
	given := &s.config.Profiles[profile].Body
	b := crowd.Body{
		Radius: max(cmp.Or(float64(m.Radius), given.Radius), leastRadius*s.metre),
		Speed:  max(cmp.Or(float64(m.Speed), given.Speed), leastSpeed*s.metre), Acceleration: given.Acceleration,
	}
	if m.way != nil {
		b.Filter, b.Clearance = m.way.filter, m.way.clearance
	}
	m.radius, s.widest, s.fastest = b.Radius, max(s.widest, b.Radius), max(s.fastest, b.Speed)
	return b
}

// snap finds the ground for a body. One that is well inside a solid stays there, and walks out.
func (s *Set) snap(p graph.Vec, keys graph.Keys) (graph.Spot, bool) {
	spot, ok := s.level.SnapWith(p, s.config.Reach, graph.MasterKey)
	if ok && s.level.Closed(spot.Cell) != 0 {
		if out, near := s.level.SnapWith(p, s.config.Reach, keys); near && out.Pos.Dist(spot.Pos) < 0.05*s.metre {
			return out, true
		}
	}
	return spot, ok
}

// embody gives a mover a body at or near a point, if that snaps.
func (s *Set) embody(m *mover, p graph.Vec, profile uint8) {
	b := s.bodyOf(m, profile)
	spot, ok := s.snap(p, b.Filter.Keys)
	if !ok {
		return
	}
	m.body = s.crowd.Add(uint64(m.id), spot, b)
	for int(m.body) >= len(s.slotOf) {
		s.slotOf = append(s.slotOf, agents.NoSlot)
	}
	s.slotOf[m.body], s.motionOf(m).walker = m.slot, m.body
	s.motionOf(m).trail.add(new(geom.Fix(p)))
	s.table.Drive(m.slot, s, true)
	if geom.Fix(spot.Pos) != geom.Fix(p) {
		s.markWalked(m.slot)
	}
}

func (s *Set) disembody(m *mover) {
	if m.body == noBody {
		return
	}
	s.land(m)
	s.crowd.Remove(m.body)
	motion := s.motionOf(m)
	m.body, motion.walker, motion.velocity, m.leads = noBody, noBody, [3]int64{}, false
	s.table.Drive(m.slot, s, false)
	s.touch(m)
}

// position returns where a mover is.
func (s *Set) position(m *mover) graph.Vec {
	if m.body == noBody {
		return s.table.Newest(m.slot).Vec()
	}
	return s.crowd.Spot(m.body).Pos
}

// tell adds an event to the tick, and returns it to be filled in.
func (s *Set) tell(m *mover, kind msg.MoveKind, cause msg.MoveCause) *snapshot.MoveEvent {
	e := snapshot.MoveEvent{Writer: m.Writer}
	if record := s.table.Newest(m.slot); record.State == snapshot.Owned {
		e.Writer = record.Writer
	}
	e.MoveEvent = msg.MoveEvent{Kind: kind, Cause: cause, Agent: m.id, Tag: m.Tag, At: s.level.Up().Out(s.position(m))}
	s.events = append(s.events, e)
	return &s.events[len(s.events)-1]
}

// The rosters.
const (
	activeRoster = iota
	followerRoster
	numRosters
)

// A roster is a list of movers, any of which can leave it at once.
type roster struct {
	which  int
	movers []*mover // each has its index, plus one, in places
}

func (r *roster) set(m *mover, in bool) {
	switch place := m.places[r.which]; {
	case in && place == 0:
		r.movers = append(r.movers, m)
		m.places[r.which] = int32(len(r.movers))
	case !in && place != 0:
		last := r.movers[len(r.movers)-1]
		r.movers[place-1], last.places[r.which] = last, place
		r.movers[len(r.movers)-1] = nil
		r.movers, m.places[r.which] = r.movers[:len(r.movers)-1], 0
	}
}
