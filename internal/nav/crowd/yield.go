package crowd

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
)

// An intent is the part of a body's state that its neighbours act on.
type intent struct {
	bearing geom.Vec2 // towards a point some way along its path, round any corner; zero at rest
	wish    geom.Vec2 // the velocity that it would have if its neighbours made way
	girth   float64   // the share of their radii together at which it and another mover touch
	pushed  rank      // that of whoever it is making way for, less one; 0 for nobody
	ticket  rank      // its own claim to go first, or that of those whom it follows; 0 for none
	expires float64   // when the ticket does
	turns   [2]uint32 // the keys of its last corner and its next
	// barred is positive if it is held up by an other, and opposed if it meets a crowd that comes the
	// other way. Both pass back along a queue, less by one at each place, and so die out with their cause.
	barred, opposed uint8
	yielding        bool // it waits for the light at a narrows
	gathering       bool // it has come to those who rest by its goal, or queues behind one that has
	pushesIn        bool // walls keep it from going round them, so they are to make room
	insists         bool // it cannot do as it wishes, so even those who go its way should make room
}

// likeness returns the cosine between two bodies' bearings. Those that go round one corner in opposite
// senses are opposed, though at a hairpin their bearings agree.
func likeness(a, b *intent) float64 {
	if min(a.turns[0]^b.turns[0]^1, a.turns[0]^b.turns[1]^1, a.turns[1]^b.turns[0]^1, a.turns[1]^b.turns[1]^1) == 0 {
		return -1
	}
	return a.bearing.Dot(b.bearing)
}

// A rank says who goes first: the greater. From the top, its bits hold whether the body has the light at
// a narrows, how old its ticket is, its size, a hash of its id, and how many more bodies a push may go through.
type rank uint64

const (
	maxHops   = 1<<5 - 1
	sizeShift = 20
	timeShift = 24
	greenRank = rank(1) << 63
	topRank   = ^rank(0) // that of an other
)

// plainRank is the rank of a walker that has no ticket.
func (c *Crowd) plainRank(m *mover) rank {
	return rank(geom.Clamp(m.Radius/c.metres(0.2), 1, 15))<<sizeShift | rank(geom.Mix(m.id))>>(64-sizeShift) | maxHops
}

// newTicket outranks every plain rank, and every ticket that is given later.
func (c *Crowd) newTicket(m *mover) rank { return (1<<39-1-rank(c.now*16))<<timeShift | m.plain }

// Times in seconds.
const (
	ticketSeconds   = 15   // how long a ticket lasts while it wins
	retreatSeconds  = 0.5  // how long a body backs off after it last held up a better ticket
	indoorSeconds   = 10   // after it meets a wall, a walker counts as among walls
	followSeconds   = 0.2  // in which a body would close up to one that goes before it
	pushSeconds     = 0.3  // how early a body makes way
	apartSeconds    = 0.2  // in which two bodies that overlap mean to part
	momentumSeconds = 0.12 // of two side by side, the one that will be in front by then goes first
)

// Shares of two bodies' radii together.
const (
	comfort    = 1.05 // the distance at which one queues behind the other
	pressGirth = 0.8  // the least to which a press of walkers brings their girth
	slack      = 0.02 // by how much they may overlap and not move apart
	laneWidth  = 1.3  // how far to its left the other is still in a walker's way
)

// The cosines between bearings above which two walkers go just one way, or roughly so, and below which they are opposed.
const (
	sameWay    = 0.8
	likeWay    = 0
	oppositely = -0.3
)

// How far back along a file the news goes of an oncoming crowd, in the open and among walls, and of an other that bars the way.
const (
	warningHops = 12
	indoorHops  = 8
	barredHops  = 64
)

// A meeting is what a walker makes of its neighbours.
type meeting struct {
	blocker *neighbour // the one that is most squarely in its way
	close   int        // how many it could touch in this step
}

// meet works out who is in a walker's way, and takes tickets and warnings from those ahead.
func (w *worker) meet(m *mover) (met meeting) {
	squarest, oncoming, warning := 0.2, 0, uint8(1)
	heedsTickets := !m.yielding && w.now >= m.greenUntil
	for i := range w.neighbours {
		n := &w.neighbours[i]
		met.close += branchless.OneIf(n.close)
		if n.ticket != 0 && heedsTickets && n.expires > w.now {
			w.heedTicket(m, n)
		}
		if n.ahead <= 0.2 {
			if m.stalled > heldSeconds && met.blocker == nil && n.ahead > 0 && n.gap < m.Radius/8 && n.stands() {
				met.blocker = n // it is wedged between that and something else
			}
			continue
		}
		if n.ahead > squarest && n.gap < m.Radius*1.5 {
			met.blocker, squarest = n, n.ahead
		}
		if n.ahead > 0.3 && m.heading.Cross(n.toward)*n.distance < laneWidth*(m.Radius+n.radius) {
			oncoming += branchless.OneIf(n.like < oppositely)
			warning = max(warning, n.opposed*uint8(branchless.OneIf(n.like > 0.5)))
		}
	}
	switch {
	case w.now < m.walledUntil && m.wallOnRight || m.yielding || m.inNarrows:
		m.opposed = 0
	case oncoming >= 2:
		m.opposed = warningHops
	default:
		m.opposed = warning - 1
	}
	// Among walls, a long file that bears right fills the alcoves and clogs the way.
	if m.walledUntil > 0 && w.now < m.walledUntil+indoorSeconds {
		m.opposed = min(m.opposed, indoorHops)
	}
	return met
}

// heedTicket has a walker join the convoy of a neighbour with a better ticket, or back off from it.
func (w *worker) heedTicket(m *mover, n *neighbour) {
	switch {
	case n.like > sameWay && n.ahead > 0 && (n.ticket > m.ticket || n.ticket == m.ticket && n.expires > m.expires):
		m.ticket, m.expires = n.ticket, n.expires
	case n.like < oppositely && n.ticket > m.ticket && n.insists && n.pushed == 0 && n.gap < 2*m.Radius && n.bearing.Dot(n.toward) < 0:
		if m.stalled > deadlockSeconds || w.now < m.walledUntil {
			// A ticket does not run out while it loses, so its turn is next.
			m.retreatUntil, m.expires = w.now+retreatSeconds, w.now+ticketSeconds
		}
	}
}

// precedence returns the rank with which a neighbour goes before a body of a rank, or 0 if it does not.
func (w *worker) precedence(m *mover, own rank, n *neighbour) rank {
	switch {
	case n.role == fixed:
		return topRank
	case n.pushed > own:
		return n.pushed
	case n.role == idle:
		return 0
	}
	theirs := max(n.ticket, n.plain)
	switch {
	case m.state != Walking:
		if !n.pushesIn && m.holdsGoalOf(&w.movers[n.row]) {
			return 0
		}
	case m.yielding != n.yielding:
		if n.yielding && (n.like <= likeWay || own >= greenRank) {
			return 0
		}
	case n.like > likeWay && (m.ticket == n.ticket || n.like > sameWay):
		// Of two that go one way, the one in front goes first. If they make for one point, that is the nearer.
		if n.toward.Scale(n.distance).Add(n.velocity.Sub(m.velocity.XZ()).Scale(momentumSeconds)).Dot(m.bearing.Add(n.bearing)) <= 0 {
			return 0
		}
	case theirs < own || theirs == own && w.ids[n.row] > m.id:
		return 0
	}
	return theirs
}

// holdsGoalOf reports whether a body at rest is what a walker has come for, or came for the same thing.
func (m *mover) holdsGoalOf(walker *mover) bool {
	touching := m.Radius + walker.Radius
	return m.at.Pos.Dist(walker.goal) < touching || m.settled && m.goal.Dist(walker.goal) < touching
}

// giveWay returns the velocity that a body wishes for, once it has left room for all who go before it.
// That only slows it, which keeps a queue calm. It backs away only for one that presses on it.
func (w *worker) giveWay(r row, m *mover, wish geom.Vec2) geom.Vec2 {
	own, walking := rank(0), m.state == Walking
	if walking {
		own = max(m.ticket, w.peers[r].plain)
	}
	if w.now < m.retreatUntil {
		wish = m.heading.Add(m.heading.Left()).Scale(-0.3 * m.Speed)
	}
	var (
		pusher *neighbour
		force  rank
		apart  geom.Vec2
	)
	for i := range w.neighbours {
		n := &w.neighbours[i]
		if !n.close && (walking || n.role == idle) {
			continue
		}
		overlaps := n.gap < -slack*(m.Radius+n.radius)
		if overlaps {
			apart = apart.Add(n.toward.Scale(n.gap / greater(apartSeconds, 2*w.seconds)))
		}
		if n.role == idle && (overlaps || walking || w.peers[r].wish != geom.Vec2{}) {
			w.woken = append(w.woken, n.row)
		}
		gap, pressing := max(n.gap, 0), -n.wish.Dot(n.toward)
		spare := n.distance - float64((m.Radius+n.radius)*comfort)
		if m.girth < pressGirth || n.girth < pressGirth {
			spare = gap
		}
		room, presses := float64(spare*(1/followSeconds))-pressing, pressing*pushSeconds > gap
		if room >= m.Speed && !presses {
			continue
		}
		before := w.precedence(m, own, n)
		if before == 0 {
			continue
		}
		if n.role != fixed {
			w.limits = append(w.limits, limit{n.toward, max(room, 0)})
		}
		if presses && before > force && (n.insists || n.pushed != 0 || n.like <= likeWay) {
			pusher, force = n, before
		}
	}
	wish, w.limits = nearestAllowed(wish, w.limits), w.limits[:0]
	if pusher != nil {
		if wish = pusher.push(wish); force&maxHops > 0 {
			m.pushed = force - 1
		}
	}
	if apart != (geom.Vec2{}) {
		// Deep in a heap the pushes nearly cancel. What is left still says which way is out.
		wish = wish.Add(apart).Add(apart.Unit().Scale(m.Radius))
		if !walking && m.pushed == 0 {
			m.pushed = 1<<sizeShift - 1 // below any walker, and enough to move those at rest who hem it in
		}
	}
	return atMost(wish, m.Speed)
}

// push changes a body's wish so that it gets out of the way of a neighbour that presses on it.
func (n *neighbour) push(wish geom.Vec2) geom.Vec2 {
	need := -n.wish.Dot(n.toward) - greater(n.gap, 0)/pushSeconds
	wish = wish.Sub(n.toward.Scale(greater(0, need+wish.Dot(n.toward))))
	if n.pushed == 0 && n.like <= likeWay {
		// It steps aside as well as back, or it would be driven along in front.
		aside := n.wish.Unit().Left()
		wish = wish.Add(aside.Scale(math.Copysign(need, -aside.Dot(n.toward))))
	}
	return wish
}
