package movers

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/nav/crowd"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An urgency says why a mover wants a path.
type urgency uint8

const (
	content urgency = iota
	routine         // there may be a better way by now
	soon            // the ground has changed under its path, or might let it through
	urgent          // it has no path that leads to its goal
	numUrgencies
)

// perStep bounds the movers that are served in one step for any reason but an urgent one. So a large
// crowd reconsiders less often, and costs no more.
var perStep = [numUrgencies]int{routine: 128, soon: 256}

const (
	// answerTimeout is how many seconds of steps a query may be out before it is asked again.
	answerTimeout = 5
	// refusalPause is the seconds after which a query is asked again if it was refused for a cause that may last.
	refusalPause = 1
	// exitMetres is how far a mover in a solid looks for the way out.
	exitMetres = 64
	// A mover changes to a path that saves switchShare of the cost of its own, or switchMetres.
	// Without that margin it would dither between two that are about as good.
	switchShare, switchMetres = 0.05, 4
)

// pathQueues hold the movers that want paths, first come first served.
type pathQueues struct {
	queues  [numUrgencies][]*mover
	served  [numUrgencies]int // in this step
	waiting int               // the movers whose want is urgent
	out     int               // and those that have a ticket
	between []*mover          // patrols that have reached a point in this step

	points []graph.Vec // scratch
	links  []crowd.Link
}

// A PathBatch is some path queries, and whom they are for.
type PathBatch struct {
	// Queries belong to the caller. Their answers must come in the same order.
	Queries []msg.PathQuery

	set  *Set
	asks []ask
}

// An ask is a mover's part of a batch: one query for a path, and perhaps one for what its own now costs.
type ask struct {
	mover    *mover
	ticket   uint32
	urgency  urgency
	compares bool
	goal     graph.Vec
	ground   uint64
}

// Waiting returns how many movers need a body or a path, or wait for an answer.
func (s *Set) Waiting() int { return s.paths.waiting + s.paths.out + len(s.newcomers.queue) }

// want queues a mover for a path. If one is on its way, that comes first.
func (s *Set) want(m *mover, u urgency) {
	if u <= m.wants {
		return
	}
	if s.setWants(m, u); m.ticket == 0 {
		s.enqueue(m)
	}
}

func (s *Set) setWants(m *mover, u urgency) {
	if m.wants == urgent {
		s.paths.waiting--
	}
	if m.wants = u; u == urgent {
		s.paths.waiting++
	}
}

func (s *Set) enqueue(m *mover) {
	u := m.wants
	if u == content || m.queued[u] {
		return
	}
	queue := &s.paths.queues[u]
	if len(*queue) > 2*s.Len()+1024 { // nobody is taking queries, and movers come and go
		*queue = slices.DeleteFunc(*queue, func(other *mover) bool {
			other.queued[u] = other.wants == u
			return !other.queued[u]
		})
	}
	*queue, m.queued[u] = append(*queue, m), true
}

// cancel forgets that a mover wants a path, and any query that is out.
func (s *Set) cancel(m *mover) {
	s.setWants(m, content)
	s.tearUp(m)
}

func (s *Set) tearUp(m *mover) {
	if m.ticket != 0 {
		m.ticket = 0
		s.paths.out--
	}
}

// askAgain gives up a query that is out, and queues its mover again.
func (s *Set) askAgain(m *mover, u urgency) {
	s.tearUp(m)
	s.setWants(m, max(u, m.wants))
	s.enqueue(m)
}

// AskPaths returns up to limit queries, or nil if no mover wants a path. The most urgent come
// first, but an eighth is kept for the rest.
func (s *Set) AskPaths(limit int) *PathBatch {
	q := &s.paths
	if len(q.queues[urgent])+len(q.queues[soon])+len(q.queues[routine]) == 0 {
		return nil
	}
	b := &PathBatch{set: s}
	s.serve(b, urgent, limit-limit/8)
	s.serve(b, soon, limit-limit/16)
	s.serve(b, routine, limit)
	s.serve(b, urgent, limit)
	if len(b.asks) == 0 {
		return nil
	}
	return b
}

// serve adds queries from one queue to a batch, until that has limit.
func (s *Set) serve(b *PathBatch, u urgency, limit int) {
	queue := &s.paths.queues[u]
	for len(*queue) > 0 && len(b.Queries) < limit && (u == urgent || s.paths.served[u] < perStep[u]) {
		m := (*queue)[0]
		compares := u != urgent && m.way != nil && m.way.avoids && m.leads && !m.partial && !m.OnLink
		if compares && len(b.Queries)+2 > limit {
			return
		}
		(*queue)[0], *queue, m.queued[u] = nil, (*queue)[1:], false
		if m.wants != u || m.ticket != 0 {
			continue
		}
		s.setWants(m, content)
		if m.body != noBody && m.way != nil {
			s.paths.served[u]++
			s.ask(b, ask{mover: m, urgency: u, compares: compares})
		}
	}
}

func (s *Set) ask(b *PathBatch, a ask) {
	m, up := a.mover, s.level.Up()
	m.tickets++
	m.ticket, m.askedTime = m.tickets|1<<31, s.clock
	s.paths.out++
	a.ticket, a.goal, a.ground = m.ticket, m.goal, s.ground.version
	from := s.start(m)
	q := msg.PathQuery{From: new(msg.Point(up.Out(from))), To: up.Out(m.goal), Route: m.way.name}
	if q.MinTick = s.ground.tick; m.way.avoids {
		q.Faction = s.config.Factions[s.table.Newest(m.slot).Faction].Name
	}
	b.Queries = append(b.Queries, q)
	if ahead := s.crowd.Ahead(m.body); a.compares && len(ahead) > 0 && len(ahead) < msg.MaxWaypoints {
		q.Along = s.waypoints(m, from, ahead)
		b.Queries = append(b.Queries, q)
	} else {
		a.compares = false
	}
	b.asks = append(b.asks, a)
}

// start returns where a mover's next path begins: after any flight, and outside any solid that it is in.
func (s *Set) start(m *mover) graph.Vec {
	at, open := s.crowd.Spot(m.body), graph.Filter{Keys: m.way.filter.Keys}
	if m.OnLink {
		return s.crowd.Flight(m.body).To
	}
	if at.Cell != graph.NoCell && !s.level.Allows(at.Cell, open) {
		if out, ok := s.level.Nearest(at.Pos, exitMetres*s.metre, open); ok {
			return out.Pos
		}
	}
	return at.Pos
}

// waypoints returns the rest of a mover's path.
func (s *Set) waypoints(m *mover, from graph.Vec, ahead []graph.Vec) *msg.Waypoints {
	up := s.level.Up()
	w := &msg.Waypoints{Points: append(make([]msg.Point, 0, 1+len(ahead)), up.Out(from))}
	for i, p := range ahead {
		w.Points = append(w.Points, up.Out(p))
		for _, link := range m.links {
			if link.From == w.Points[i] && link.To == w.Points[i+1] {
				link.Segment = i
				w.Links = append(w.Links, link)
				break
			}
		}
	}
	return w
}

// AnswerPaths gives movers the answers to a batch. Those that are missing are asked for again.
// Any that a mover no longer needs are dropped.
func (s *Set) AnswerPaths(b *PathBatch, answers []msg.PathAnswer) {
	if b == nil || b.set != s {
		return
	}
	for i := range b.asks {
		a, count := &b.asks[i], 1
		if a.compares {
			count = 2
		}
		mine := answers[:min(count, len(answers))]
		answers = answers[len(mine):]
		switch m := a.mover; {
		case m.ticket != a.ticket:
		case len(mine) < count:
			s.askAgain(m, a.urgency)
		case mine[0].Error != nil:
			s.refused(a, mine[0].Error)
		default:
			s.tearUp(m)
			s.answered(a, mine)
			s.enqueue(m)
		}
	}
	b.asks = nil
}

func (s *Set) refused(a *ask, why *msg.Error) {
	m := a.mover
	switch why.Code {
	case msg.CodeNotReady, msg.CodeOverloaded, msg.CodeUnavailable, msg.CodeTooOld:
		s.askAgain(m, a.urgency)
	default:
		s.halt(m)
		s.block(m, msg.CauseRoute)
		m.due = s.clock + refusalPause
	}
}

func (s *Set) answered(a *ask, answers []msg.PathAnswer) {
	m, path := a.mover, &answers[0]
	m.planTime, m.ground = s.clock, a.ground
	if len(path.Points) == 0 {
		// A target in mid-air will come down.
		if m.partial = true; m.Kind != msg.OrderFollow || !m.leads || s.crowd.State(m.body) == crowd.Resting {
			again := m.wants
			s.halt(m)
			s.block(m, msg.CauseOffMesh)
			s.setWants(m, again)
		}
		return
	}
	partial, end := path.Status != msg.PathComplete, s.level.Up().In(path.Points[len(path.Points)-1])
	switch {
	case a.compares && !partial && m.leads && a.goal.Dist(m.planned) <= leastDrift*s.metre && s.stillGood(&answers[1], path):
	case partial && m.Cause == msg.CauseNoPath && end.Dist(m.end) <= leastDrift*s.metre:
		// It is as near as it can get already.
		if m.planned = a.goal; s.isNear(m, a.goal, true) {
			s.arrive(m)
		}
	case m.State == msg.MoverArrived && len(path.Points) <= 2 && s.isNear(m, a.goal, partial):
		m.planned = a.goal
	default:
		m.planned, m.leads, m.partial, m.end, m.links, m.due = a.goal, true, partial, end, path.Links, 0
		s.follow(m, path)
		s.walk(m)
	}
}

// stillGood reports whether a mover's own path can be walked, and costs little more than the best.
func (s *Set) stillGood(own, best *msg.PathAnswer) bool {
	return own.Error == nil && own.Status == msg.PathComplete && own.Cost-best.Cost <= min(switchShare*own.Cost, switchMetres*s.metre)
}

func (s *Set) follow(m *mover, path *msg.PathAnswer) {
	q, up := &s.paths, s.level.Up()
	q.points, q.links = q.points[:0], q.links[:0]
	for _, p := range path.Points {
		q.points = append(q.points, up.In(p))
	}
	for _, link := range path.Links {
		kind, err := graph.ParseLinkKind(link.Kind)
		if err != nil {
			kind = graph.Custom
		}
		if n := len(q.links); link.Segment >= 0 && link.Segment < len(q.points)-1 && (n == 0 || link.Segment > q.links[n-1].Segment) {
			q.links = append(q.links, crowd.Link{Segment: link.Segment, Kind: kind})
		}
	}
	s.crowd.Follow(m.body, crowd.Path{Points: q.points, Links: q.links, Within: m.reach, Goal: m.planned})
}
