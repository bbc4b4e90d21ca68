package crowd

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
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
	row      row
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
	woken      []row
	leaving    []row // those that are ready to take a link
	sleepy     []row
	eventful   []row
	gone       []Slot // those that have changed
	met        int    // neighbours, in all
	warmth     row    // of no use, but that it keeps grid.warm from being compiled away
}

// batchSize is the number of bodies that a goroutine takes at a time.
const batchSize = 256

// Step moves every body on by some seconds, on up to workers goroutines. The result does not depend
// on their number. It returns the bodies whose Pose changed, in no order, and the events, by ascending
// slot. Both are valid until the next step.
func (c *Crowd) Step(seconds float64, others []Other, workers int) (moved []Slot, events []Event) {
	if !(seconds > 0) || c.Len() == 0 {
		return nil, nil
	}
	retimed := seconds != c.seconds
	c.seconds = seconds
	c.now += seconds
	c.sortSome(c.level.NumCells())
	if c.record(others, retimed); len(c.active) == 0 && len(others) == 0 {
		return nil, nil
	}
	c.grids.fill(c.marks, c.ids, c.metre, c.sparse)

	batches := (len(c.active) + batchSize - 1) / batchSize
	for len(c.workers) < min(workers, batches) {
		c.workers = append(c.workers, &worker{Crowd: c})
	}
	for _, w := range c.workers {
		w.woken, w.leaving, w.sleepy, w.eventful = w.woken[:0], w.leaving[:0], w.sleepy[:0], w.eventful[:0]
		w.asked, w.votes, w.gone, w.met = w.asked[:0], w.votes[:0], w.gone[:0], 0
	}
	parallel.For(workers, batches, c.work)
	c.workers[0].changeLights()
	c.workers[0].launch()
	c.report()
	if len(c.active) < c.Len() {
		c.workers[0].wakeRound(c.marks[len(c.movers):])
	}
	for _, w := range c.workers {
		for _, r := range w.woken {
			c.wake(r)
		}
	}
	c.peers, c.nextPeers = c.nextPeers, c.peers
	return c.moved, c.events
}

// record lists the bodies that are awake, and notes what the others show, and any that the last step has not.
func (c *Crowd) record(others []Other, all bool) {
	c.active, c.inAir = c.active[:0], c.inAir[:0]
	c.peers, c.marks = c.peers[:len(c.movers)], c.marks[:len(c.movers)]
	for i, status := range c.status {
		if status == asleep {
			continue
		}
		r := row(i)
		if c.active = append(c.active, r); status == edited || all {
			m := &c.movers[r]
			m.plain = c.plainRank(m)
			c.recount(m)
			if c.show(r, &c.peers[r], c.now); m.state == Flying {
				c.inAir = append(c.inAir, r)
			}
		}
	}
	// One in flight keeps its landing with its own mark, and has a second for where it is.
	slices.SortFunc(c.inAir, c.byID)
	for _, r := range c.inAir {
		m := &c.movers[r]
		c.showOther(Other{m.at.Pos, m.velocity.XZ(), m.Radius}, true)
	}
	for _, o := range others {
		c.showOther(o, false)
	}
}

func (c *Crowd) byID(a, b row) int { return cmp.Compare(c.ids[a], c.ids[b]) }

func (c *Crowd) showOther(o Other, passing bool) {
	// A teleport can look like any speed. No mover could get out of the way of more than this.
	velocity := atMost(o.Velocity, c.metres(20))
	reach := o.Radius + float64(velocity.Len()*c.seconds)
	if sum := o.Pos.X + o.Pos.Y + o.Pos.Z + reach; !(o.Radius > 0 && math.Abs(sum) < 1e11) {
		return
	}
	c.marks = append(c.marks, mark{o.Pos.XZ(), float32(o.Pos.Y), float32(reach), row(len(c.marks)), graph.NoCell})
	c.peers = append(c.peers, peer{velocity: velocity, radius: o.Radius, role: fixed, passing: passing, intent: intent{wish: velocity, girth: 1}})
}

// show writes a body's mark, and a peer, for the step that ends at a time.
func (c *Crowd) show(r row, p *peer, now float64) {
	m := &c.movers[r]
	p.velocity, p.radius, p.speed, p.intent = m.velocity.XZ(), m.Radius, m.Speed, m.intent
	p.role, p.settled, p.asleep, p.plain = idle, m.settled, false, m.plain
	at := &m.at.Pos
	p.passing = m.state == Flying
	switch m.state {
	case Walking:
		if p.role = walker; now < m.greenUntil {
			p.plain |= greenRank
		}
	case Flying:
		at, p.role, p.velocity, p.intent = &m.flight.To, fixed, geom.Vec2{}, intent{girth: 1}
	}
	// A slow body cannot get far, so those in a queue have few to mind.
	fastest := lesser(m.Speed, greater(m.pace+float64(m.Acceleration*c.seconds), float64(m.Speed*0.6)))
	k := &c.marks[r]
	k.pos, k.y, k.reach, k.row, k.cell = at.XZ(), float32(at.Y), float32(m.Radius+float64(fastest*c.seconds)), r, m.at.Cell
}

func (c *Crowd) stepBatch(worker, batch int) {
	w, rows := c.workers[worker], c.active[batch*batchSize:min((batch+1)*batchSize, len(c.active))]
	perSecond := 1 / c.seconds
	for i, r := range rows {
		if len(c.active) > cachedBodies {
			c.prefetchFor(batch*batchSize+i, rows[min(i+2, len(rows)-1)])
			if i%warmedTogether == 0 {
				w.warmth += c.grids.used[0].warm(c.marks, rows[i:min(i+warmedTogether, len(rows))])
			}
		}
		m := &c.movers[r]
		from, velocity := m.at.Pos, m.velocity
		switch {
		case m.state == Flying:
			w.fly(m)
		case m.at.Cell == graph.NoCell:
		case m.inSolid:
			w.stepOut(r, m)
		case m.climbing:
			w.climb(m)
		default:
			w.walk(r, m)
		}
		m.velocity = m.at.Pos.Sub(from).Scale(perSecond)
		m.pace = greater(m.velocity.XZ().Len(), m.pace-float64(m.Acceleration*c.seconds*0.5))
		if m.at.Pos != from {
			m.changed = true
			m.turn(c.seconds)
		} else if velocity != (graph.Vec{}) {
			m.changed = true
		}
		w.finish(r, m)
	}
}

// prefetchFor asks for what the bodies after one of the active will read. Peers come long before, since
// neighbours read them first. The ground is found through a body, so it is that of soon, which is the caller's to step.
func (c *Crowd) prefetchFor(i int, soon row) {
	last := len(c.active) - 1
	far, near := c.active[min(i+6, last)], &c.movers[soon]
	prefetch.Between(&c.movers[far], &c.movers[far].id)
	prefetch.Slice(c.nextPeers[far : far+1])
	far = c.active[min(i+batchSize, last)]
	prefetch.Slice(c.peers[far : far+1])
	prefetch.Line(&c.poses[near.slot])
	if near.at.Cell != graph.NoCell {
		c.level.PrefetchCell(near.at.Cell)
	}
}

// finish does all else that a step has to with a body, while that is in the cache.
func (w *worker) finish(r row, m *mover) {
	pose, next := &w.poses[m.slot], &w.nextPeers[r]
	pose.Pos, pose.Velocity, pose.Bearing, pose.Cell = m.at.Pos, m.velocity, m.degrees, m.at.Cell
	w.show(r, next, w.now+w.seconds)
	if w.status[r] = shown; m.state == Flying || m.inSolid {
		w.status[r] = edited // so that record and SetLevel look at it
	}
	if m.events != 0 {
		w.eventful = append(w.eventful, r)
	}
	if m.changed {
		m.changed, w.gone = false, append(w.gone, m.slot)
	} else if m.state == Resting && m.wish == (geom.Vec2{}) && !m.displaced() {
		w.status[r], next.asleep, w.sleepy = asleep, true, append(w.sleepy, r)
	}
}

// walk is the step of a body on the ground.
func (w *worker) walk(r row, m *mover) {
	var alone geom.Vec2
	if m.state == Walking {
		alone = w.pursue(m)
	}
	wish := alone
	if m.displaced() {
		wish = w.goBack(m)
	} else if m.state == Walking && (len(w.narrows) > 0 || m.yielding || m.inNarrows) {
		if wish = w.heedLights(m, alone); w.isHemmedIn(m) {
			wish, m.yielding = alone, false
		}
	}
	w.look(r, m)
	w.met += len(w.neighbours)
	from := m.at.Pos.XZ()
	var met meeting
	if m.wish, m.pushed, w.limits = wish, 0, w.limits[:0]; len(w.neighbours) > 0 {
		if m.state == Walking {
			if met = w.meet(m); !m.yielding {
				m.wish = w.steer(m, alone, &met)
			}
		}
		m.wish = w.giveWay(r, m, m.wish)
		w.keepApart(r, m)
	} else {
		m.swerve, m.opposed = 0, 0
	}
	if m.wish != (geom.Vec2{}) {
		w.move(m, m.state == Walking && m.wish == alone)
	}
	if m.state == Walking {
		w.judge(r, m, alone, m.at.Pos.XZ().Sub(from), &met)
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
func (w *worker) look(r row, m *mover) {
	w.neighbours = w.neighbours[:0]
	at, reach := m.at.Pos.XZ(), float64(w.marks[r].reach)
	ahead := 0.0
	if m.state == Walking {
		ahead = float64(lesser(m.Speed*sightSeconds, w.metres(sightMetres)) * m.sight * 0.5)
	}
	own, peers, together := &w.peers[r].intent, w.peers, w.metres(1e-6)
	for _, g := range w.grids.used {
		found := w.found[:g.near(&w.found, at.Add(m.heading.Scale(ahead)), m.at.Pos.Y, reach+g.reach+ahead, w.storey)]
		list := slices.Grow(w.neighbours, len(found))
		for _, k := range found {
			if k.row == r {
				continue
			}
			p, way := &peers[k.row], k.pos.Sub(at)
			distance := way.Len()
			if distance > together {
				way = way.Scale(1 / distance)
			} else {
				way = w.anyWay(m, k.row)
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
			n.row, n.close = k.row, distance < max(reach+float64(k.reach), m.Radius+p.radius+float64((m.Speed+p.speed)*w.seconds))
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
func (w *worker) anyWay(m *mover, other row) geom.Vec2 {
	id := ^m.id
	if int(other) < len(w.ids) {
		id = w.ids[other]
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
		p := &w.peers[o.row]
		for _, g := range w.grids.used {
			for _, k := range w.found[:g.near(&w.found, o.pos, float64(o.y), float64(o.reach)+g.reach, w.storey)] {
				if q := &w.peers[k.row]; q.asleep && (p.velocity != geom.Vec2{} || k.pos.Within(o.pos, float64((p.radius+q.radius)*(1-slack)))) {
					w.wake(k.row)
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
	// Most go straight on, to within rounding.
	if along := m.facing.Dot(way); math.Abs(m.facing.Cross(way)) < along*1e-6 {
		return
	}
	if way = way.Unit(); way == (geom.Vec2{}) {
		return
	}
	if most := float64(turnRate * seconds); m.facing != (geom.Vec2{}) && !m.facing.Within(way, most) {
		way = m.facing.Add(m.facing.Left().Scale(math.Copysign(most, m.facing.Cross(way)))).Unit()
	}
	m.face(way)
}

func (m *mover) face(way geom.Vec2) { m.facing, m.degrees = way, detmath.Bearing(way.X, way.Z) }

// eventOrder is the order in which one body's events of one step are told.
var eventOrder = [...]EventKind{LinkEnded, SteppedOut, Stranded, Blocked, Squeezed, Unblocked, LinkBegun, WantsPath, Arrived}

// sparseNeighbours is the mean number of neighbours below which a crowd counts as sparse.
const sparseNeighbours = 2

// report gathers what the workers have to tell.
func (c *Crowd) report() {
	c.moved, c.events, c.telling = c.moved[:0], c.events[:0], append(c.telling[:0], c.takeOffs...)
	met := 0
	for _, w := range c.workers {
		c.moved, c.telling, met = append(c.moved, w.gone...), append(c.telling, w.eventful...), met+w.met
		for _, r := range w.sleepy {
			c.peers[r] = c.nextPeers[r]
		}
	}
	c.sparse = met < sparseNeighbours*len(c.active)
	slices.SortFunc(c.telling, func(a, b row) int { return cmp.Compare(c.movers[a].slot, c.movers[b].slot) })
	for _, r := range c.telling {
		m := &c.movers[r]
		for _, k := range eventOrder {
			if m.events&(1<<k) != 0 {
				c.events = append(c.events, Event{m.slot, k})
			}
		}
		m.events = 0
		c.recount(m)
	}
}
