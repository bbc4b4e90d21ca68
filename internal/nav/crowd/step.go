package crowd

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/probe"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A peer is what a body shows to its neighbours throughout a step.
type peer struct {
	velocity      geom.Vec2
	radius, speed float64
	plain         rank // what it has without a ticket
	intent
	role    role
	passing bool // it is fixed, but only for a flight
	settled bool
	asleep  bool
}

// A role says how a body is to be treated.
type role uint8

const (
	idle   role = iota // it can be pushed
	walker             // it has somewhere to go
	fixed              // it cannot be pushed: an other, or the place that is kept for a landing
)

// A neighbour is a peer as one body sees it.
type neighbour struct {
	*peer
	toward   geom.Vec2 // of length 1
	distance float64   // between the centres
	gap      float64   // between the bodies; negative if they overlap
	ahead    float64   // the cosine between that way and the body's heading
	like     float64   // their likeness
	slot     Slot
	close    bool // at full speed, they could touch within this step
}

// A worker holds the scratch of one goroutine.
type worker struct {
	*Crowd
	probe      probe.Probe
	found      [maxFound]*mark
	neighbours []neighbour
	limits     []limit
	arcs       []graph.Arc
	asked      []survey
	votes      []vote
	woken      []Slot
	leaving    []Slot // those that are ready to take a link
}

// batchSize is the number of bodies that a goroutine takes at a time.
const batchSize = 256

// Step moves every body on by some seconds, on up to workers goroutines. The result does not depend
// on their number. It returns the bodies whose position, velocity or facing changed, and the events,
// both by ascending slot and valid until the next step.
func (c *Crowd) Step(seconds float64, others []Other, workers int) (moved []Slot, events []Event) {
	c.moved, c.events = c.moved[:0], c.events[:0]
	if !(seconds > 0) || c.Len() == 0 {
		return nil, nil
	}
	c.seconds = seconds
	c.now += seconds
	if c.record(others); len(c.active) == 0 && len(others) == 0 {
		return nil, nil
	}
	c.grids.fill(c.marks, c.order.members(), len(c.movers), c.metre)

	for len(c.workers) < workers {
		c.workers = append(c.workers, new(worker))
	}
	for _, w := range c.workers {
		w.Crowd, w.woken, w.leaving = c, w.woken[:0], w.leaving[:0]
		w.asked, w.votes = w.asked[:0], w.votes[:0]
	}
	c.arrange()
	parallel.For(workers, (len(c.active)+batchSize-1)/batchSize, c.work)
	c.workers[0].changeLights()
	c.workers[0].launch()
	c.report()
	if len(c.active) < c.Len() {
		c.workers[0].wakeRound(c.marks[len(c.movers):])
	}
	for _, w := range c.workers {
		for _, s := range w.woken {
			c.awake[s] = true
		}
	}
	return c.moved, c.events
}

// record lists the bodies that are awake, and notes what they and the others show.
func (c *Crowd) record(others []Other) {
	c.active, c.inAir = c.active[:0], c.inAir[:0]
	for s, awake := range c.awake {
		if awake {
			c.active = append(c.active, Slot(s))
			if c.show(Slot(s)); c.peers[s].passing {
				c.inAir = append(c.inAir, Slot(s))
			}
		}
	}
	c.peers, c.marks = c.peers[:len(c.movers)], c.marks[:len(c.movers)]
	// One in flight keeps its landing with its own mark, and has a second for where it is.
	slices.SortFunc(c.inAir, c.byID)
	for _, s := range c.inAir {
		m := &c.movers[s]
		c.showOther(Other{m.at.Pos, m.velocity.XZ(), m.Radius}, true)
	}
	for _, o := range others {
		c.showOther(o, false)
	}
}

func (c *Crowd) byID(a, b Slot) int { return cmp.Compare(c.movers[a].id, c.movers[b].id) }

func (c *Crowd) showOther(o Other, passing bool) {
	// A teleport can look like any speed. No mover could get out of the way of more than this.
	velocity := atMost(o.Velocity, c.metres(20))
	reach := o.Radius + float64(velocity.Len()*c.seconds)
	if sum := o.Pos.X + o.Pos.Y + o.Pos.Z + reach; !(o.Radius > 0 && math.Abs(sum) < 1e11) {
		return
	}
	c.marks = append(c.marks, mark{o.Pos.XZ(), float32(o.Pos.Y), float32(reach), Slot(len(c.marks)), graph.NoCell})
	c.peers = append(c.peers, peer{velocity: velocity, radius: o.Radius, role: fixed, passing: passing, intent: intent{wish: velocity, girth: 1}})
}

// show brings a body's peer and mark up to date.
func (c *Crowd) show(s Slot) {
	m, p := &c.movers[s], &c.peers[s]
	p.velocity, p.radius, p.speed, p.intent = m.velocity.XZ(), m.Radius, m.Speed, m.intent
	p.role, p.settled, p.asleep = idle, m.settled, false
	at := m.at.Pos
	p.passing = m.state == Flying
	switch m.state {
	case Walking:
		p.role, p.plain = walker, c.plainRank(m)
		if c.now < m.greenUntil {
			p.plain |= greenRank
		}
	case Flying:
		at, p.role, p.velocity, p.intent = m.flight.To, fixed, geom.Vec2{}, intent{girth: 1}
	}
	// A slow body cannot get far, so those in a queue have few to mind.
	fastest := lesser(m.Speed, greater(m.pace+float64(m.Acceleration*c.seconds), float64(m.Speed*0.6)))
	c.marks[s] = mark{at.XZ(), float32(at.Y), float32(m.Radius + float64(fastest*c.seconds)), s, m.at.Cell}
}

// cachedBodies is about how many bodies fit in a core's cache, with the ground under them.
const cachedBodies = 1024

// arrange sets the order of work. A large crowd is taken by place, so that each body finds its
// neighbours and its ground still in the cache from the one before.
func (c *Crowd) arrange() {
	c.queue = c.queue[:0]
	if len(c.active) <= cachedBodies {
		c.queue = append(c.queue, c.active...)
		return
	}
	for _, g := range c.grids.used {
		for i := range g.marks {
			if s := g.marks[i].slot; int(s) < len(c.awake) && c.awake[s] {
				c.queue = append(c.queue, s)
			}
		}
	}
}

func (c *Crowd) stepBatch(worker, batch int) {
	w, slots := c.workers[worker], c.queue[batch*batchSize:min((batch+1)*batchSize, len(c.queue))]
	for i, s := range slots {
		if len(c.queue) > cachedBodies && i+3 < len(slots) {
			far, next := slots[i+3], &c.movers[slots[i+1]]
			prefetch.Slice(c.movers[far : far+1])
			prefetch.Slice(c.peers[far : far+1])
			prefetch.Line(&c.marks[far])
			if next.at.Cell != graph.NoCell {
				prefetch.Slice(c.level.Edges(next.at.Cell))
			}
		}
		m := &c.movers[s]
		from, velocity := m.at.Pos, m.velocity
		switch {
		case m.state == Flying:
			w.fly(m)
		case m.at.Cell == graph.NoCell:
		case m.inSolid:
			w.stepOut(m)
		default:
			w.walk(s, m)
		}
		m.velocity = m.at.Pos.Sub(from).Scale(1 / c.seconds)
		m.pace = greater(m.velocity.XZ().Len(), m.pace-float64(m.Acceleration*c.seconds*0.5))
		if m.at.Pos != from {
			m.changed = true
			m.turn(c.seconds)
		} else if velocity != (graph.Vec{}) {
			m.changed = true
		}
	}
}

// walk is the step of a body on the ground.
func (w *worker) walk(s Slot, m *mover) {
	var alone geom.Vec2
	if m.state == Walking {
		alone = w.pursue(m)
	}
	wish := alone
	if m.displaced() {
		wish = w.goBack(m)
	} else if m.state == Walking && (len(w.narrows) > 0 || m.yielding || m.inNarrows) {
		wish = w.heedLights(m, alone)
	}
	w.look(s, m)
	from := m.at.Pos.XZ()
	var met meeting
	if m.wish, m.pushed, w.limits = wish, 0, w.limits[:0]; len(w.neighbours) > 0 {
		if m.state == Walking {
			if met = w.meet(m); !m.yielding {
				m.wish = w.steer(m, alone, &met)
			}
		}
		m.wish = w.giveWay(s, m, m.wish)
		w.keepApart(s, m)
	} else {
		m.swerve, m.opposed = 0, 0
	}
	if m.wish != (geom.Vec2{}) {
		w.move(m, m.state == Walking && m.wish == alone)
	}
	if m.state == Walking {
		w.judge(s, m, alone, m.at.Pos.XZ().Sub(from), &met)
	}
}

// How far ahead a walker looks for others: as far as it goes in sightSeconds, up to sightMetres. It
// looks less far while it finds more than enoughNeighbours.
const (
	sightSeconds     = 1
	sightMetres      = 4
	enoughNeighbours = 5
)

// look finds a body's neighbours: all that it could touch in this step, and some further ahead.
func (w *worker) look(s Slot, m *mover) {
	w.neighbours = w.neighbours[:0]
	at, reach := m.at.Pos.XZ(), float64(w.marks[s].reach)
	ahead := 0.0
	if m.state == Walking {
		ahead = float64(lesser(m.Speed*sightSeconds, w.metres(sightMetres)) * m.sight * 0.5)
	}
	own, peers, together := &w.peers[s].intent, w.peers, w.metres(1e-6)
	for _, g := range w.grids.used {
		found := w.found[:g.near(&w.found, at.Add(m.heading.Scale(ahead)), m.at.Pos.Y, reach+g.reach+ahead, w.storey)]
		list := slices.Grow(w.neighbours, len(found))
		for _, k := range found {
			if k.slot == s {
				continue
			}
			p, way := &peers[k.slot], k.pos.Sub(at)
			distance := way.Len()
			if distance > together {
				way = way.Scale(1 / distance)
			} else {
				way = w.anyWay(m, k.slot)
			}
			touching := m.Radius + p.radius
			if p.role != fixed {
				touching = float64(touching * min(p.girth, own.girth))
			}
			// Filled in place: a literal would be built on the stack and copied.
			list = list[:len(list)+1]
			n := &list[len(list)-1]
			n.peer, n.toward, n.distance, n.gap = p, way, distance, distance-touching
			n.ahead, n.like = m.heading.Dot(way), likeness(own, &p.intent)
			n.slot, n.close = k.slot, distance < max(reach+float64(k.reach), m.Radius+p.radius+float64((m.Speed+p.speed)*w.seconds))
		}
		w.neighbours = list
	}
	if len(w.neighbours) > enoughNeighbours {
		m.sight = float64(m.sight * 0.7)
	} else if m.sight < 1 {
		m.sight = lesser(1, m.sight+w.seconds)
	}
}

// anyWay makes up a direction from a body to another in the same place, whose own is the opposite.
func (w *worker) anyWay(m *mover, other Slot) geom.Vec2 {
	id := ^m.id
	if int(other) < len(w.movers) {
		id = w.movers[other].id
	}
	hash := geom.Mix(geom.Mix(min(id, m.id)) + max(id, m.id))
	way := geom.Vec2{X: float64(int32(hash) | 1), Z: float64(int32(hash >> 32))}.Unit()
	if id < m.id {
		return way.Scale(-1)
	}
	return way
}

// wakeRound wakes the bodies that some others come against.
func (w *worker) wakeRound(others []mark) {
	for i := range others {
		o := &others[i]
		p := &w.peers[o.slot]
		for _, g := range w.grids.used {
			for _, k := range w.found[:g.near(&w.found, o.pos, float64(o.y), float64(o.reach)+g.reach, w.storey)] {
				if q := &w.peers[k.slot]; q.asleep && (p.velocity != geom.Vec2{} || k.pos.Within(o.pos, float64((p.radius+q.radius)*(1-slack)))) {
					w.awake[k.slot] = true
				}
			}
		}
	}
}

// turnRate is how quickly a body comes to face the way that it goes, in radians a second.
const turnRate = 9

// turn turns a body that has moved towards its velocity. While it shuffles in a crowd, it keeps facing its way.
func (m *mover) turn(seconds float64) {
	way := m.velocity.XZ()
	if m.state == Walking && m.held > 0 {
		way = m.heading
	}
	if way = way.Unit(); way == (geom.Vec2{}) {
		return
	}
	most := float64(turnRate * seconds)
	if m.facing == (geom.Vec2{}) || m.facing.Within(way, most) {
		m.facing = way
		return
	}
	m.facing = m.facing.Add(m.facing.Left().Scale(math.Copysign(most, m.facing.Cross(way)))).Unit()
}

// eventOrder is the order in which one body's events of one step are told.
var eventOrder = [...]EventKind{LinkEnded, SteppedOut, Stranded, Blocked, Squeezed, Unblocked, LinkBegun, WantsPath, Arrived}

// report gathers what the step has to tell, and puts to sleep the bodies that have nothing to do.
func (c *Crowd) report() {
	for _, s := range c.active {
		m := &c.movers[s]
		if m.events != 0 {
			for _, k := range eventOrder {
				if m.events&(1<<k) != 0 {
					c.events = append(c.events, Event{s, k})
				}
			}
		}
		if m.changed {
			c.moved = append(c.moved, s)
		} else if m.state == Resting && m.wish == (geom.Vec2{}) && !m.displaced() {
			c.show(s)
			c.awake[s], c.peers[s].asleep = false, true
		}
		m.changed, m.events = false, 0
	}
}
