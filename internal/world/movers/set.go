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

	clock   float64 // the seconds that have been stepped
	ground  groundLog
	paths   pathQueues
	swept   int // how far through active the review has got
	others  others
	widest  float64 // the most that any body has had of radius, and of speed
	fastest float64
	events  []snapshot.MoveEvent // of the tick being made
}

// A chunk has the movers of one chunk of the agent table.
type chunk struct {
	movers [column.ChunkLen]*mover
	walked [column.ChunkLen / 64]uint64 // the bodies whose records are behind
	dirty  snapshot.MoverParts          // what may differ from the last tick
}

// noBody is the body of a mover that is released, or off the mesh.
const noBody crowd.Slot = -1

// A mover is an agent that has had an order, until its tombstone is forgotten.
type mover struct {
	slot    int32
	body    crowd.Slot
	touched bool // its row of a frame has changed in the tick being made
	motion  snapshot.Motion
	trail   trail
	snapshot.Mover

	id       msg.AgentID
	link     graph.LinkKind // of its last flight
	flier    bool           // it is in Set.fliers
	radius   float64
	way      *way // nil if the world file has lost its route
	patrol   *patrol
	target   int32            // the likely slot of the agent that it follows
	placedBy ordering.Arrival // the last update that moved it
	places   [numRosters]int32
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
	if n := int(slot >> column.ChunkShift); n < len(s.chunks) && s.chunks[n] != nil {
		return s.chunks[n].movers[slot&(column.ChunkLen-1)]
	}
	return nil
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
	s.chunks[n].movers[slot&(column.ChunkLen-1)] = m
	s.table.Drive(slot, s, false)
	return m
}

// change notes that parts of a mover must be packed again.
func (s *Set) change(m *mover, parts snapshot.MoverParts) {
	s.chunks[m.slot>>column.ChunkShift].dirty |= parts
}

// touch puts a mover in the next frame.
func (s *Set) touch(m *mover) {
	m.touched = true
	s.change(m, snapshot.MotionPart)
}

// markWalked notes that the body of the mover in a slot is not where its record says.
func (s *Set) markWalked(slot int32) {
	s.chunks[slot>>column.ChunkShift].walked[slot&(column.ChunkLen-1)/64] |= 1 << (slot % 64)
}

func (s *Set) setState(m *mover, state msg.MoverState, cause msg.MoveCause) {
	if m.State != state || m.Cause != cause {
		m.State, m.Cause = state, cause
		s.change(m, snapshot.ProgressPart)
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
	s.slotOf[m.body] = m.slot
	m.trail.add(new(geom.Fix(p)))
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
	m.body, m.motion.Velocity, m.leads = noBody, [3]int64{}, false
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
