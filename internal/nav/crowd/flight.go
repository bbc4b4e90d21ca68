package crowd

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	gravity     = 9.8 // metres a second squared
	jumpPace    = 1.4 // a body's speed along a jump, over its speed on foot
	curvePieces = 8
	// maxTakeOffs is the most flights that begin in one step. The rest wait for the next.
	maxTakeOffs = 1024
	// A body that finds no free landing waits swapSeconds before it counts on those there who are about to
	// jump themselves, and insistSeconds before it makes one that is not give way.
	swapSeconds   = 0.15
	insistSeconds = 2
	// If an other stands there, it then looks a metre further aside each second, up to asideMetres.
	asideMetres = 3
)

// curve returns the line that a flight follows, and its length: a parabola that tops the higher end,
// or for a custom link a straight line.
func (f *Flight) curve(metre float64) (points [curvePieces + 1]graph.Vec, length float64) {
	bulge := 0.0
	if f.Kind != graph.Custom {
		bulge = math.Abs(f.To.Y-f.From.Y) + lesser(float64(f.From.DistXZ(f.To)*0.6), float64(4*metre))
	}
	points[0] = f.From
	for i := 1; i <= curvePieces; i++ {
		u := float64(float64(i) / curvePieces)
		points[i] = f.From.Lerp(f.To, u)
		points[i].Y += float64(bulge * u * (1 - u))
		length += points[i].Dist(points[i-1])
	}
	return points, length
}

// at returns where a flight has got to. It goes at an even speed, so that no step of it is a leap.
func (f *Flight) at(metre float64) graph.Vec {
	points, length := f.curve(metre)
	left := length * f.Elapsed / f.Seconds
	for i := range curvePieces {
		piece := points[i].Dist(points[i+1])
		if left < piece {
			return points[i].Lerp(points[i+1], left/piece)
		}
		left -= piece
	}
	return f.To
}

// fly is the step of a body in the air.
func (w *worker) fly(m *mover) {
	f := &m.flight
	if f.Elapsed += w.seconds; f.Elapsed < f.Seconds {
		m.at.Pos = f.at(w.metre)
		return
	}
	m.at.Pos = f.To
	m.endFlight()
	if w.standOn(m, w.groundUnder(m)); m.state == Walking {
		w.join(m)
		m.restart(m.remaining())
	}
}

func (m *mover) endFlight() {
	m.flight.Elapsed, m.state = m.flight.Seconds, Resting
	if len(m.points) > 0 {
		m.state = Walking
	}
	m.tell(LinkEnded)
}

// launch starts the flights of the bodies that are ready and have somewhere to land. It runs after all
// have moved, and takes first those that have waited longest, so that no two are given one landing.
func (w *worker) launch() {
	c := w.Crowd
	c.takeOffs, c.landings = c.takeOffs[:0], c.landings[:0]
	for _, each := range c.workers {
		c.takeOffs = append(c.takeOffs, each.leaving...)
	}
	slices.SortFunc(c.takeOffs, func(a, b row) int { return cmp.Or(cmp.Compare(c.movers[b].waited, c.movers[a].waited), c.byID(a, b)) })
	for _, r := range c.takeOffs {
		if len(c.landings) == maxTakeOffs {
			return
		}
		m := &c.movers[r]
		arc, ok := w.arcAhead(m)
		if !ok {
			w.lose(m)
			m.recheck = m.askAgain
			continue
		}
		if to, ok := w.landing(r, m, arc.To); ok {
			w.takeOff(r, m, to)
		} else {
			m.waited += w.seconds
		}
	}
}

// arcAhead returns the link that a body's path takes next, if it is still there and open to the body.
func (w *worker) arcAhead(m *mover) (best *graph.Arc, ok bool) {
	from, to := m.points[m.next], m.points[m.next+1]
	if math.Abs(from.Y-m.at.Pos.Y) >= w.storey {
		return nil, false
	}
	least := w.metres(0.1) + float64(4*m.Clearance)
	w.arcs = w.level.AppendArcsOver(w.arcs[:0], geom.BoxOf(from, from).Grown(least, least), m.Filter.Keys)
	for i := range w.arcs {
		if off := w.arcs[i].From.Pos.Dist(from) + w.arcs[i].To.Pos.Dist(to); off < least {
			best, least = &w.arcs[i], off
		}
	}
	return best, best != nil
}

// landing chooses where a body comes down: on the link's end, or if that is taken, beside it.
func (w *worker) landing(r row, m *mover, end graph.Spot) (graph.Spot, bool) {
	best, fewest, aside := end, w.occupants(r, end.Pos), float64(2.1*m.Radius)
	if fewest >= immovable {
		aside += w.metres(geom.Clamp(m.waited-insistSeconds, 0, asideMetres))
	}
	onward := end.Pos.Sub(m.at.Pos).XZ().Unit().Scale(aside)
	for _, way := range [...]geom.Vec2{{Z: -1}, {X: 0.7, Z: -0.7}, {X: 1}, {X: 0.7, Z: 0.7}, {Z: 1}} {
		if fewest == 0 {
			break
		}
		to := w.slide(m, end, end.Pos.XZ().Add(onward.Scale(way.X)).Add(onward.Left().Scale(way.Z)))
		if n := w.occupants(r, to.Pos); n < fewest && !w.level.Bars(m.at.Pos, to.Pos, m.Filter.Keys) {
			best, fewest = to, n
		}
	}
	return best, fewest == 0 || fewest < staying && m.waited >= swapSeconds || fewest < 2*staying && m.waited >= insistSeconds
}

// What a body counts for among the occupants of a landing.
const (
	jumping   = 1
	staying   = 3
	immovable = 100
)

// occupants weighs the bodies that one would touch if it stood at a point.
func (w *worker) occupants(r row, p graph.Vec) (weight int) {
	radius := w.movers[r].Radius
	for _, k := range w.landings {
		if k.pos.Within(p.XZ(), (radius+float64(k.reach))*pressGirth) && math.Abs(float64(k.y)-p.Y) < w.storey {
			return immovable
		}
	}
	for _, g := range w.grids.used {
		for _, k := range w.found[:g.near(&w.found, p.XZ(), p.Y, radius+g.reach, w.storey)] {
			q := &w.peers[k.row]
			if int(k.row) >= len(w.movers) {
				weight += immovable * branchless.OneIf(!q.passing && k.pos.Within(p.XZ(), radius+q.radius))
				continue
			}
			other, touching := &w.movers[k.row], (radius+q.radius)*pressGirth
			switch {
			case other.state == Flying: // one that left in this step is among the landings
				weight += immovable * branchless.OneIf(q.passing && k.pos.Within(p.XZ(), touching))
			case k.row == r || !other.at.Pos.XZ().Within(p.XZ(), touching):
			case other.waited > 0:
				weight += jumping
			default:
				weight += staying
			}
		}
	}
	return weight
}

func (w *worker) takeOff(r row, m *mover, to graph.Spot) {
	link, _ := m.linkFrom(m.next)
	f := Flight{From: m.at.Pos, To: to.Pos, Kind: link.Kind}
	_, length := f.curve(w.metre)
	pace := jumpPace
	if f.Kind == graph.Climb || f.Kind == graph.Custom {
		pace = 1
	}
	falling := math.Sqrt(2 * math.Abs(f.To.Y-f.From.Y) / w.metres(gravity))
	f.Seconds = max(length/(pace*m.Speed), falling, w.seconds)
	m.flight, m.state, m.at.Cell, m.climbing, w.status[r] = f, Flying, to.Cell, false, edited
	// The part behind is dropped, so that after landing it cannot join the path before the link.
	gone := m.next + 1
	m.points = append(m.points[:0], m.points[gone:]...)
	m.links = slices.DeleteFunc(m.links, func(l Link) bool { return l.Segment < gone })
	for i := range m.links {
		m.links[i].Segment -= gone
	}
	if m.blocked {
		m.tell(Unblocked)
	}
	m.next, m.intent, m.progress = 0, intent{girth: 1}, progress{}
	m.tell(LinkBegun)
	w.landings = append(w.landings, mark{pos: to.Pos.XZ(), y: float32(to.Pos.Y), reach: float32(m.Radius)})
	for _, g := range w.grids.used {
		for _, k := range w.found[:g.near(&w.found, to.Pos.XZ(), to.Pos.Y, m.Radius+g.reach, w.storey)] {
			if int(k.row) < len(w.movers) && k.row != r {
				w.woken = append(w.woken, k.row)
			}
		}
	}
}
