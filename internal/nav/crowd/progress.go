package crowd

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A progress says how a walker is getting on. Times are in seconds.
type progress struct {
	held      float64 // for how long it has gone much slower than it would alone
	best      float64 // the least of its path that has lately been left
	stalled   float64 // since that fell
	record    float64 // the least that has ever been left; once it has settled, how far its goal was
	fruitless float64 // since that fell by a good step, with time in a queue counting for less
	jammed    float64 // for how long it has had the right of way, and got nothing by it
	calm      float64 // since anyone was in its way
	pressed   float64 // against those who rest by its goal, since it last got nearer
	orbited   float64 // along them, in all
	waited    float64 // at a link, for somewhere to land

	// These are times on the crowd's clock.
	retreatUntil float64 // it backs off from a better ticket
	walledUntil  float64 // it has lately met a wall
	greenUntil   float64 // it has the light at a narrows, or has just come out
	barredUntil  float64 // it has lately been held up by an other
	heedAgain    float64 // when it next looks for a narrows
	skirtTime    float64 // when it gives up going round others, or may next begin
	hemmed       float64 // the time for which it has contended near hemmedAt
	hemmedAt     geom.Vec2
	surveyAgain  float64 // when it may next have one measured

	jostled     bool // it had neighbours in the last step
	wallOnRight bool // the last that it met
	metWall     bool
	orbits      bool    // it goes round those who rest by its goal, for a nearer place
	blocked     bool    // it has said so
	inNarrows   bool    // or is about to enter, with the light
	skirt       int8    // the side by which it is going round others: 1 for left, -1 or 0
	turnsBack   int8    // how often a wall has closed that way
	skirtFrom   float64 // what was left of its path when it began
}

// Times in seconds.
const (
	heldSeconds      = 0.4 // held up for this long, a walker tries something else, or rests if it is by its goal
	claimSeconds     = 1.2 // held up for this long by a mover that it does not follow, it takes a ticket
	calmSeconds      = 1.5 // unhindered for this long, it gives that up
	wallSeconds      = 1   // for which it remembers a wall
	deadlockSeconds  = 2   // stalled for this long, it stops trying to go round, and lets tickets decide
	blockedSeconds   = 5   // stalled for this long, it says so
	jammedSeconds    = 4   // jammed for this long, it begins to squeeze through
	fruitlessSeconds = 25  // as it does after this long without a new record, whatever its rank
	hemmedSeconds    = 35  // and after this long among others in one place, however it has shuffled there. It then heeds no light.
	squeezeSeconds   = 3   // in which its girth then falls to nothing
)

func (p *progress) restart(remaining float64) {
	p.best, p.record, p.stalled, p.fruitless, p.jammed, p.pressed = remaining, remaining, 0, 0, 0, 0
}

// judge takes stock after a walker's step.
func (w *worker) judge(r row, m *mover, alone, step geom.Vec2, met *meeting) {
	m.jostled = len(w.neighbours) > 0
	if m.metWall {
		if m.skirt != 0 && step.Len() < 0.1*m.Speed*w.seconds {
			m.skirt, m.turnsBack = -m.skirt, m.turnsBack+1 // that way round ends at a wall
		}
		m.metWall, m.walledUntil = false, w.now+wallSeconds
		w.findWay(m)
	}
	if met.close > 0 && step.Dot(alone) < 0.25*alone.LenSquared()*w.seconds && met.blocker != nil {
		m.held += w.seconds
	} else {
		m.held = greater(0, lesser(m.held, calmSeconds)-w.seconds)
	}
	m.insists = met.close > 0 && step.Dot(m.wish) < 0.3*m.wish.LenSquared()*w.seconds
	distance := m.at.Pos.XZ().Dist(m.corner)
	if w.arrived(m, distance, met) {
		w.settle(m)
		return
	}
	if m.ends == atLink && !m.lost && w.mayTakeOff(m, distance, met) {
		w.leaving = append(w.leaving, r)
	} else {
		m.waited = 0
	}
	w.timeStall(m, distance+m.beyond, alone == geom.Vec2{} && m.ends == atGoal)
	if met.close > 0 || m.ticket != 0 || m.girth < 1 || m.barred > 0 || m.skirt != 0 || m.yielding || m.gathering {
		w.contend(r, m, met)
	}
}

// mayTakeOff reports whether a walker is near enough to its link. In a crowd, that may be beside it.
func (w *worker) mayTakeOff(m *mover, distance float64, met *meeting) bool {
	if distance <= w.metres(seamMetres) || met.close > 0 && distance <= 2.2*m.Radius {
		return true
	}
	n := met.blocker
	return m.held >= heldSeconds && (distance <= 3*m.Radius || n != nil && n.stands() && m.cornerIsUnder(n))
}

// timeStall keeps the times since a walker last got on, and tells when it stops and starts.
func (w *worker) timeStall(m *mover, remaining float64, content bool) {
	gain := float64(lesser(m.Radius, m.Speed) / 2)
	stride := float64(5 * gain)
	if m.fruitless >= fruitlessSeconds {
		stride = float64(15 * gain) // once it squeezes, it goes far enough to be out of the jam
	}
	if m.fruitless += w.seconds; remaining < m.record-stride || content {
		m.record, m.fruitless = remaining, 0
	}
	if remaining < m.best-gain || content {
		if m.best, m.stalled, m.jammed, m.pressed = remaining, 0, 0, 0; m.blocked {
			m.blocked = false
			m.tell(Unblocked)
		}
		return
	}
	// One that has been driven back gets on again as soon as it walks forward.
	if w.now >= m.barredUntil {
		m.best = greater(m.best, remaining-float64(4*m.Radius))
	}
	if m.stalled += w.seconds; m.stalled >= blockedSeconds && !m.blocked && (!m.gathering || m.stalled >= skirtSeconds) {
		m.blocked = true
		m.tell(Blocked)
	}
	if m.blocked && m.held == 0 && w.now >= m.retreatUntil && m.pushed == 0 && w.now >= m.barredUntil && !m.yielding && m.ends != atLink {
		w.lose(m) // nobody is in its way, so the ground is
	}
}

// contend decides what a walker does about whoever is in its way: queue, go round, claim the right of
// way or, if all else has failed, squeeze through.
func (w *worker) contend(r row, m *mover, met *meeting) {
	n := met.blocker
	if m.calm += w.seconds; n != nil || w.now < m.retreatUntil {
		m.calm = 0
	}
	if m.calm > calmSeconds || w.now >= m.expires {
		m.ticket = 0
	}
	m.gathering = m.gathering && m.calm <= calmSeconds
	m.barred = 0
	queues := false
	if n != nil {
		queues = n.role == walker && n.like > likeWay && n.toward.Dot(m.bearing.Add(n.bearing)) > 0
		if n.passing {
			queues = true
		} else if n.role == fixed {
			m.barred = barredHops
		} else if n.like > oppositely && n.barred > 0 {
			m.barred = n.barred - 1
		}
	}
	if w.reviewSkirt(m, n); m.skirt != 0 && !m.orbits {
		m.barred = barredHops
	}
	if m.barred > 0 {
		m.barredUntil = w.now + blockedSeconds
	}
	contested := m.held >= claimSeconds && n != nil && !queues && w.now >= m.barredUntil && !m.gathering && !m.yielding
	if m.held >= heldSeconds && n != nil && n.like < oppositely && w.now < m.walledUntil+wallSeconds &&
		w.now >= m.surveyAgain && w.now >= m.greenUntil && !m.yielding && m.waited == 0 {
		w.asked = append(w.asked, survey{r, (m.Radius + n.radius) * passingWidth})
	}
	if contested && m.ticket == 0 {
		m.ticket, m.expires = w.newTicket(m), w.now+ticketSeconds
	}
	if contested && m.pushed == 0 && w.now >= m.retreatUntil {
		m.jammed += w.seconds
	}
	w.squeeze(m, met, contested)
}

// placeMetres is how far a walker must get from where it was hemmed in.
const placeMetres = 4

// timeHemming counts the time that a walker has been in one place since it first met traffic across its way there.
// A queue that goes one way is only long. Nor does waiting for an other count, or round its goal.
func (w *worker) timeHemming(m *mover) {
	switch at := m.at.Pos.XZ(); {
	case !at.Within(m.hemmedAt, w.metres(placeMetres)) || w.now < m.barredUntil || m.orbits || m.gathering:
		m.hemmed, m.hemmedAt = 0, at
	case m.hemmed > 0:
		m.hemmed += w.seconds
	case slices.ContainsFunc(w.neighbours, func(n neighbour) bool { return n.close && n.role == walker && n.like < oppositely }):
		m.hemmed, m.hemmedAt = w.seconds, at
	}
}

func (w *worker) isHemmedIn(m *mover) bool {
	return m.hemmed >= hemmedSeconds && m.at.Pos.XZ().Within(m.hemmedAt, w.metres(placeMetres))
}

// squeeze sets a walker's girth: a little less in a press, and ever less while it gets nowhere.
func (w *worker) squeeze(m *mover, met *meeting, contested bool) {
	if w.now < m.barredUntil || m.orbits {
		m.fruitless = 0
	} else if m.ticket == 0 && !m.yielding {
		m.fruitless -= float64(w.seconds * 0.6) // nobody ahead is in a dispute, so the queue is only long
	} else if !contested {
		m.fruitless -= float64(w.seconds * 0.35)
	}
	w.timeHemming(m)
	goesOn := m.girth < pressGirth && met.blocker != nil && met.blocker.role != fixed && met.blocker.like <= likeWay
	if goesOn || m.jammed >= jammedSeconds || (m.fruitless >= fruitlessSeconds || w.isHemmedIn(m)) && met.close > 0 {
		if m.girth >= pressGirth {
			m.tell(Squeezed)
		}
		m.girth = greater(0, lesser(m.girth, pressGirth)-w.seconds/squeezeSeconds)
	} else if m.girth >= pressGirth && (met.close >= 3 || m.held >= heldSeconds) && m.barred == 0 && !m.gathering {
		m.girth = pressGirth
	} else if m.girth < 1 {
		m.girth = lesser(1, m.girth+w.seconds/squeezeSeconds)
	}
}
