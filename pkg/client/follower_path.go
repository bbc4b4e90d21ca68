package client

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// defaultRetry is how often a path that was refused or fell short is asked for again.
const defaultRetry = 250 * time.Millisecond

// A followedPath is what a Follower knows of one NPC.
type followedPath struct {
	npc   msg.AgentID
	query msg.PathQuery
	progress

	stale       bool      // the path must be replaced, wherever the NPC and its target are
	failedCheck bool      // and a check has only just said so
	asking      bool      // a query is on its way
	asked       time.Time // for anything
	planned     time.Time // when a new path was last asked for
	checkedFrom int       // the segment at which the latest check began
	refusal     *msg.Error
}

// progress is where an NPC is, and how far along its path.
type progress struct {
	at, target msg.Point
	placed     bool // Step has been called
	path       msg.PathAnswer
	plannedTo  msg.Point // where the target was when the path was asked for
	segment    int       // from path.Points[segment] to the next; at the last point, the path is done
}

func (p *progress) done() bool { return p.segment >= len(p.path.Points)-1 }

// moved and arrive return those options, or their defaults in the unit that the path is in.
func (p *progress) moved(o *FollowOptions) float64 { return orDefault(o.Moved, p.metre()) }

func (p *progress) arrive(o *FollowOptions) float64 { return orDefault(o.Arrive, p.metre()/4) }

func (p *progress) metre() float64 { return orDefault(p.path.Metre, 1) }

// link returns the link that the NPC is on, or nil.
func (p *progress) link() *msg.PathLink {
	for i := range p.path.Links {
		if p.path.Links[i].Segment == p.segment {
			return &p.path.Links[i]
		}
	}
	return nil
}

// airborne reports whether the NPC has left the take-off of the link that it is on.
func (p *progress) airborne(o *FollowOptions) bool {
	link := p.link()
	return link != nil && distance(p.at, link.From) > p.arrive(o)
}

// advance moves on past the waypoints that the NPC has reached, or walked by.
func (p *progress) advance(o *FollowOptions) {
	for ; !p.done(); p.segment++ {
		from, to := p.path.Points[p.segment], p.path.Points[p.segment+1]
		gap := distance(p.at, to)
		passed := gap <= p.moved(o) && shareAlong(p.at, from, to) >= 1 && p.segment+2 < len(p.path.Points)
		if gap > p.arrive(o) && !passed {
			return
		}
	}
}

func (p *followedPath) step(o *FollowOptions) Step {
	p.advance(o)
	s := Step{To: p.at, Status: p.path.Status, Error: p.refusal, Link: p.link()}
	if n := len(p.path.Points); n > 0 {
		s.To, s.Done = p.path.Points[min(p.segment+1, n-1)], p.arrived(o)
	}
	return s
}

// arrived reports whether the NPC is at the end of a path that still serves.
func (p *followedPath) arrived(o *FollowOptions) bool {
	return p.done() && (p.atTarget(o) || !p.stale && !p.outdated(o))
}

// atTarget reports whether the NPC is near enough to stop. Only an answer can tell whether it sees its target.
func (p *followedPath) atTarget(o *FollowOptions) bool {
	return !p.query.Sight && distance(p.at, p.target) <= p.query.Within+p.arrive(o)
}

// outdated reports whether the target has moved, or the NPC strayed, too far for the path.
func (p *followedPath) outdated(o *FollowOptions) bool {
	slack := max(p.moved(o), distance(p.at, p.target)/20)
	if p.done() && p.path.Status == msg.PathComplete && !p.atTarget(o) {
		slack = p.arrive(o) // what was near enough to walk towards is not near enough to stop at
	}
	if distance(p.target, p.plannedTo) > slack {
		return true
	}
	points := p.path.Points
	if len(points) == 0 || p.link() != nil {
		return false
	}
	// An NPC on a hill is above or below the straight segment, more so the longer that is.
	from, to := points[p.segment], points[min(p.segment+1, len(points)-1)]
	share := min(max(shareAlong(p.at, from, to), 0), 1)
	closest := vec(from).Lerp(vec(to), share)
	return vec(p.at).Dist(closest) > p.moved(o)+distance(from, to)*min(share, 1-share)/2
}

func (p *followedPath) due(now time.Time, o *FollowOptions) bool {
	if p.refusal != nil {
		return now.Sub(p.asked) >= orDefault(o.Recheck, defaultRetry)
	}
	return p.needsPath(now, o) || !p.done() && now.Sub(p.asked) >= o.Recheck
}

// needsPath reports whether to ask for a new path, rather than check this one.
func (p *followedPath) needsPath(now time.Time, o *FollowOptions) bool {
	// Sight may be lost though neither has moved.
	doubtful := p.path.Status != msg.PathComplete || p.query.Sight && p.done()
	return p.stale || doubtful && now.Sub(p.planned) >= orDefault(o.Recheck, defaultRetry) || p.outdated(o)
}

// ask returns the path's next query: for a new path, or for what the rest of this one costs.
func (p *followedPath) ask(now time.Time, o *FollowOptions) msg.PathQuery {
	q := p.query
	p.asking, p.asked, p.failedCheck = true, now, false
	if p.done() || p.needsPath(now, o) {
		p.planned = now
		from := p.at
		q.From, q.To, q.OnLink, q.Costs = &from, p.target, p.link(), true
		return q
	}
	p.checkedFrom = p.segment
	rest := p.path.Points[p.segment:]
	q.Along = &msg.Waypoints{Points: rest[:min(len(rest), msg.MaxWaypoints)]}
	for _, link := range p.path.Links {
		if link.Segment -= p.segment; link.Segment >= 0 && link.Segment < len(q.Along.Points)-1 {
			q.Along.Links = append(q.Along.Links, link)
		}
	}
	return q
}

// accept handles the answer to the path's query, and reports whether it replaced the path.
func (p *followedPath) accept(q *msg.PathQuery, a *msg.PathAnswer, o *FollowOptions) bool {
	if p.refusal = a.Error; a.Error != nil {
		if a.Error.Code == msg.CodeInvalid && q.OnLink != nil && p.link() == q.OnLink && !p.airborne(o) {
			// The link is gone, and there is still time not to take it.
			p.path, p.segment, p.stale = msg.PathAnswer{}, 0, true
		}
		return false
	}
	if q.Along != nil {
		before := 0.0
		for i := p.checkedFrom; i < min(p.checkedFrom+len(a.Costs), len(p.path.Costs)); i++ {
			before += p.path.Costs[i]
		}
		p.stale = a.Status != msg.PathComplete || a.Cost > before*(1+o.Risen)
		p.failedCheck = p.stale
		return false
	}
	if p.link() != q.OnLink {
		// It has jumped, or landed, since it asked.
		p.stale = true
		return false
	}
	if q.OnLink != nil && len(a.Links) == 0 && p.airborne(o) {
		// The jump is barred, but it cannot be stopped.
		p.stale = true
		return false
	}
	p.path, p.plannedTo, p.segment, p.stale = *a, q.To, 0, false
	p.advance(o)
	return true
}

// vec keeps the level's own axes: nothing here depends on which is up.
func vec(p msg.Point) geom.Vec { return geom.Vec{X: p[0], Y: p[1], Z: p[2]} }

func distance(a, b msg.Point) float64 { return vec(a).Dist(vec(b)) }

// shareAlong returns where p falls along the line through two points: 0 at from, and 1 at to.
func shareAlong(p, from, to msg.Point) float64 {
	line := vec(to).Sub(vec(from))
	whole := line.Dot(line)
	if whole == 0 {
		return 1
	}
	return vec(p).Sub(vec(from)).Dot(line) / whole
}
