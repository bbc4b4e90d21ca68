package client

import (
	"math"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// defaultRetry is how often a path that was refused or fell short is asked for again.
const defaultRetry = 250 * time.Millisecond

// A trail is what a Follower knows of one NPC.
type trail struct {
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
	aim        msg.Point // where the target was when the path was asked for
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

func (t *trail) step(o *FollowOptions) Step {
	t.advance(o)
	s := Step{To: t.at, Status: t.path.Status, Error: t.refusal, Link: t.link()}
	if n := len(t.path.Points); n > 0 {
		s.To, s.Done = t.path.Points[min(t.segment+1, n-1)], t.arrived(o)
	}
	return s
}

// arrived reports whether the NPC is at the end of a path that still serves.
func (t *trail) arrived(o *FollowOptions) bool {
	return t.done() && (t.atTarget(o) || !t.stale && !t.outdated(o))
}

func (t *trail) atTarget(o *FollowOptions) bool {
	return distance(t.at, t.target) <= t.query.Within+t.arrive(o)
}

// outdated reports whether the target has moved, or the NPC strayed, too far for the path.
func (t *trail) outdated(o *FollowOptions) bool {
	slack := max(t.moved(o), distance(t.at, t.target)/20)
	if t.done() && t.path.Status == msg.PathComplete && !t.atTarget(o) {
		slack = t.arrive(o) // what was near enough to walk towards is not near enough to stop at
	}
	if distance(t.target, t.aim) > slack {
		return true
	}
	points := t.path.Points
	if len(points) == 0 || t.link() != nil {
		return false
	}
	// An NPC on a hill is above or below the straight segment, more so the longer that is.
	from, to := points[t.segment], points[min(t.segment+1, len(points)-1)]
	share := min(max(shareAlong(t.at, from, to), 0), 1)
	var closest msg.Point
	for i := range closest {
		closest[i] = from[i] + (to[i]-from[i])*share
	}
	return distance(t.at, closest) > t.moved(o)+distance(from, to)*min(share, 1-share)/2
}

func (t *trail) due(now time.Time, o *FollowOptions) bool {
	if t.refusal != nil {
		return now.Sub(t.asked) >= orDefault(o.Recheck, defaultRetry)
	}
	return t.needsPath(now, o) || !t.done() && now.Sub(t.asked) >= o.Recheck
}

// needsPath reports whether to ask for a new path, rather than check this one.
func (t *trail) needsPath(now time.Time, o *FollowOptions) bool {
	fellShort := t.path.Status != msg.PathComplete && now.Sub(t.planned) >= orDefault(o.Recheck, defaultRetry)
	return t.stale || fellShort || t.outdated(o)
}

// ask returns the trail's next query: for a new path, or for what the rest of this one costs.
func (t *trail) ask(now time.Time, o *FollowOptions) msg.PathQuery {
	q := t.query
	t.asking, t.asked, t.failedCheck = true, now, false
	if t.done() || t.needsPath(now, o) {
		t.planned = now
		from := t.at
		q.From, q.To, q.OnLink, q.Costs = &from, t.target, t.link(), true
		return q
	}
	t.checkedFrom = t.segment
	rest := t.path.Points[t.segment:]
	q.Along = &msg.Waypoints{Points: rest[:min(len(rest), msg.MaxWaypoints)]}
	for _, link := range t.path.Links {
		if link.Segment -= t.segment; link.Segment >= 0 && link.Segment < len(q.Along.Points)-1 {
			q.Along.Links = append(q.Along.Links, link)
		}
	}
	return q
}

// take handles the answer to the trail's query, and reports whether it replaced the path.
func (t *trail) take(q *msg.PathQuery, a *msg.PathAnswer, o *FollowOptions) bool {
	if t.refusal = a.Error; a.Error != nil {
		if a.Error.Code == msg.CodeInvalid && q.OnLink != nil && t.link() == q.OnLink && !t.airborne(o) {
			// The link is gone, and there is still time not to take it.
			t.path, t.segment, t.stale = msg.PathAnswer{}, 0, true
		}
		return false
	}
	if q.Along != nil {
		before := 0.0
		for i := t.checkedFrom; i < min(t.checkedFrom+len(a.Costs), len(t.path.Costs)); i++ {
			before += t.path.Costs[i]
		}
		t.stale = a.Status != msg.PathComplete || a.Cost > before*(1+o.Risen)
		t.failedCheck = t.stale
		return false
	}
	if t.link() != q.OnLink {
		// It has jumped, or landed, since it asked.
		t.stale = true
		return false
	}
	if q.OnLink != nil && len(a.Links) == 0 && t.airborne(o) {
		// The jump is barred, but it cannot be stopped.
		t.stale = true
		return false
	}
	t.path, t.aim, t.segment, t.stale = *a, q.To, 0, false
	t.advance(o)
	return true
}

func distance(a, b msg.Point) float64 {
	x, y, z := a[0]-b[0], a[1]-b[1], a[2]-b[2]
	return math.Sqrt(x*x + y*y + z*z)
}

// shareAlong returns where p falls along the line through two points: 0 at from, and 1 at to.
func shareAlong(p, from, to msg.Point) float64 {
	var along, whole float64
	for i := range p {
		along, whole = along+(p[i]-from[i])*(to[i]-from[i]), whole+(to[i]-from[i])*(to[i]-from[i])
	}
	if whole == 0 {
		return 1
	}
	return along / whole
}
