package query

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Nearby returns the agents near each query's place.
func (a *Answerer) Nearby(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.NearbyQuery) []msg.NearbyAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.NearbyQuery, out *msg.NearbyAnswer) *msg.Error {
		n := &w.nearby
		if err := n.begin(w, q, &out.Stamp); err != nil {
			return err
		}
		if !q.Walk {
			n.gather(s.Places(), q.Radius)
		} else if err := n.gatherOnFoot(w, q, &out.Stamp); err != nil {
			return err
		}
		n.list(s, q, out)
		return nil
	})
}

// A factionSet says, by index, which factions a query is about.
type factionSet [config.MaxFactions + 1]bool

// resolve makes the set that a query's "who" names, for an asker of a faction or of compose.NoFaction.
func (set *factionSet) resolve(cfg *config.Config, who string, asker int) *msg.Error {
	var members []int
	switch who {
	case "", "all":
		for f := range cfg.Factions {
			set[f] = true
		}
		return nil
	case "allies", "enemies":
		if asker == compose.NoFaction {
			return msg.Errorf(msg.CodeInvalid, "who is %s, which depends on who asks; give a faction or an agent", who)
		}
		if members = cfg.Factions[asker].Allies; who == "enemies" {
			members = cfg.Factions[asker].Enemies
		}
	default:
		faction, err := cfg.Faction(who)
		if err != nil {
			return msg.Errorf(msg.CodeUnknownName, "who: %s", suggest.Unknown("faction", who, append([]string{"all", "allies", "enemies"}, cfg.Names().Factions...)))
		}
		members = []int{faction}
	}
	clear(set[:])
	for _, f := range members {
		set[f] = true
	}
	return nil
}

// seesAgent reports whether an eye over one place sees an agent at another, as visible() judges. On a
// level without geometry the eye must have a cell, and the agent is also seen if where it snaps to is.
func seesAgent(s *snapshot.Snapshot, eye graph.Spot, agent graph.Vec) bool {
	l := s.Level
	height := influence.DefaultEye * l.Metre()
	if seen := influence.Sees(l, eye, height, agent); seen || l.HasGeometry() {
		return seen
	}
	spot, ok := l.SnapWith(agent, s.Config.Reach, graph.MasterKey)
	return ok && spot.Pos != agent && influence.Sees(l, eye, height, spot.Pos)
}

// A neighbourFinder answers one NearbyQuery at a time.
type neighbourFinder struct {
	// These describe the row.
	centre   graph.Spot // its Cell is NoCell unless sight needs it
	origin   [3]int64   // the place, rounded as agents' are
	factions factionSet
	asker    *msg.AgentID
	hasCone  bool
	cone     influence.Cone

	runs          [][]snapshot.Place
	found, sorted []nearAgent
	buckets       []int32
	cover         influence.Cover
	spots         []graph.Spot
	distances     []float64
}

type nearAgent struct {
	distance float64
	id       msg.AgentID
	pos      [3]int64
}

func (n *nearAgent) vec() graph.Vec { return influence.Pose{Pos: n.pos}.Vec() }

func (n *neighbourFinder) begin(w *scratch, q *msg.NearbyQuery, stamp *msg.Stamp) *msg.Error {
	s, a := w.snapshot, &w.asker
	switch {
	case !(q.Radius > 0 && q.Radius <= math.MaxFloat64):
		return msg.Errorf(msg.CodeInvalid, "radius is %v; give a distance above 0", q.Radius)
	case !(q.Cone >= 0 && q.Cone <= 360):
		return msg.Errorf(msg.CodeInvalid, "cone is %v; give a full angle of up to 360 degrees, or 0 for all round", q.Cone)
	case q.Route != "" && !q.Walk:
		return msg.Errorf(msg.CodeInvalid, "the query has a route, which only a walk keeps to; give walk too, or leave it out")
	}
	if err := cmp.Or(checkCount("count", q.Count, msg.MaxNearby), w.begin(&q.Asker)); err != nil {
		return err
	}
	at, err := a.position("at", q.At)
	if err = cmp.Or(err, n.factions.resolve(s.Config, q.Who, a.faction)); err != nil {
		return err
	}
	n.centre, n.asker, n.hasCone, n.found = graph.Spot{Pos: at, Cell: graph.NoCell}, q.Agent, q.Cone > 0, n.found[:0]
	if n.hasCone {
		facing, given := q.Facings["me"]
		if !given && !a.isAgent {
			return msg.Errorf(msg.CodeInvalid, "the cone has no direction; ask as an agent, or give a facing for me")
		} else if !given {
			facing = a.agent.Degrees()
		}
		n.cone = influence.NewCone(influence.Pose{Pos: geom.Fix(at)}.Vec(), math.Mod(math.Mod(facing, 360)+360, 360), q.Cone)
	}
	if q.Visible {
		if spot, err := snap(s, "at", at, stamp); err == nil {
			n.centre = spot
		} else if !s.Level.HasGeometry() {
			return err
		}
	}
	n.origin = geom.Fix(at)
	return nil
}

// wants reports whether an agent passes the tests that are cheap.
func (n *neighbourFinder) wants(p *snapshot.Place) bool {
	return n.factions[p.Faction] && (n.asker == nil || p.ID != *n.asker) && (!n.hasCone || n.cone.Contains(p.Vec()))
}

func (n *neighbourFinder) squaredGap(p *snapshot.Place) float64 { return squaredGap(&p.Pos, &n.origin) }

// squaredGap returns the square of a distance in thousandths. Equal ones come out equal.
func squaredGap(a, b *[3]int64) float64 {
	x, y, z := float64(a[0]-b[0]), float64(a[1]-b[1]), float64(a[2]-b[2])
	return float64(x*x) + float64(y*y) + float64(z*z)
}

// gather finds the wanted agents within a straight distance.
func (n *neighbourFinder) gather(places *snapshot.Places, radius float64) {
	limit, found := squaredLimit(radius), n.found
	n.runs = n.runs[:0]
	for run := range places.Runs(influence.Pose{Pos: n.origin}.Vec(), radius, radius) {
		n.runs = append(n.runs, run)
	}
	for _, run := range n.runs[:min(len(n.runs), 16)] {
		prefetch.Slice(run[:min(len(run), 32)])
	}
	for _, run := range n.runs {
		for i := range run {
			p := &run[i]
			if gap := n.squaredGap(p); gap <= limit && n.wants(p) {
				found = append(found, nearAgent{math.Sqrt(gap) / 1000, p.ID, p.Pos})
			}
		}
	}
	clear(n.runs)
	n.found = found
}

// squaredLimit returns the greatest squaredGap within a radius, allowing for rounding in the product.
func squaredLimit(radius float64) float64 { return (radius * 1000) * (radius * 1000) * (1 + 1e-15) }

// gatherOnFoot finds the wanted agents within a walking distance.
func (n *neighbourFinder) gatherOnFoot(w *scratch, q *msg.NearbyQuery, stamp *msg.Stamp) *msg.Error {
	s, p := w.snapshot, &w.probe
	if err := cmp.Or(checkRadius(s.Level, "radius", q.Radius), p.keepTo(s, q.Route)); err != nil {
		return err
	}
	filter, err := w.walkFilter(q.Route)
	if err != nil {
		return err
	}
	at, _ := w.asker.position("at", q.At)
	from, err := p.stand(s, "at", at, stamp)
	if err != nil {
		return err
	}
	reach := s.Config.Reach
	straight := q.Radius + from.Pos.Dist(at) + reach.Side + reach.Vertical
	if n.gather(s.Places(), straight); filter.Links != 0 && s.Level.AnyLinkNear(from.Pos, q.Radius) {
		w.walker().Cover(&n.cover, from, q.Radius, filter)
		n.gatherPastLinks(s, at, from.Pos.Dist(at)+q.Radius, straight)
	}
	n.spots = n.spots[:0]
	n.found = slices.DeleteFunc(n.found, func(agent nearAgent) bool {
		spot, ok := s.Level.SnapWith(agent.vec(), reach, filter.Keys)
		if ok {
			n.spots = append(n.spots, spot)
		}
		return !ok
	})
	if len(n.found) == 0 {
		return nil
	}
	n.distances = w.walker().AppendDistances(n.distances[:0], from, n.spots, q.Radius, filter)
	for i, distance := range n.distances {
		n.found[i].distance = distance
	}
	n.found = slices.DeleteFunc(n.found, func(agent nearAgent) bool { return agent.distance > q.Radius })
	return nil
}

// gatherPastLinks adds the agents that are further off than straight, by the cells of n.cover that
// reach further off than plain. A link may cost less than its length.
func (n *neighbourFinder) gatherPastLinks(s *snapshot.Snapshot, at graph.Vec, plain, straight float64) {
	near, reach := len(n.found), s.Config.Reach
	for _, c := range n.cover.Cells {
		b := s.Level.CellBounds(c.Cell)
		if b.Centre().Dist(at)+float64(b.Min.Dist(b.Max)/2) <= plain {
			continue
		}
		for p := range s.Places().Within(b.Grown(reach.Side, 0)) {
			if n.squaredGap(p) > squaredLimit(straight) && n.wants(p) {
				n.found = append(n.found, nearAgent{0, p.ID, p.Pos})
			}
		}
	}
	far := n.found[near:]
	slices.SortFunc(far, compareNeighbours)
	n.found = n.found[:near+len(slices.Compact(far))]
}

// list writes out the nearest of those found. Sight is tested only until there are enough.
func (n *neighbourFinder) list(s *snapshot.Snapshot, q *msg.NearbyQuery, out *msg.NearbyAnswer) {
	agents, most := n.sort(), cmp.Or(q.Count, msg.MaxNearby)
	if q.Visible {
		seen := agents[:0]
		for i := 0; i < len(agents) && len(seen) <= most; i++ {
			if seesAgent(s, n.centre, agents[i].vec()) {
				seen = append(seen, agents[i])
			}
		}
		agents = seen
	}
	listed, up := make([]msg.Neighbour, min(len(agents), most)), s.Level.Up()
	for i := range listed {
		agent, to := &agents[i], &listed[i]
		x, y, z := float64(agent.pos[0])/1000, float64(agent.pos[1])/1000, float64(agent.pos[2])/1000
		if up == graph.UpZ {
			y, z = z, y
		}
		to.ID, to.Distance, to.At[0], to.At[1], to.At[2] = agent.id, agent.distance, x, y, z
	}
	out.Agents, out.More = listed, len(agents) > most
}

func compareNeighbours(a, b nearAgent) int {
	return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.id, b.id))
}

// sort returns those found, nearest first. It deals them into rings of equal area, which leaves little
// for an insertion sort to do unless they bunch up.
func (n *neighbourFinder) sort() []nearAgent {
	const fullestRing = 24
	found, furthest := n.found, 1e-9
	for i := range found {
		if found[i].distance > furthest {
			furthest = found[i].distance
		}
	}
	rings := resized(n.buckets, 4*len(found)+2)
	sorted := resized(n.sorted, len(found))
	n.buckets, n.sorted = rings, sorted
	clear(rings)
	scale := float64(len(rings)-2) / (furthest * furthest)
	for i := range found {
		ring := &rings[int(found[i].distance*found[i].distance*scale)+1]
		if *ring++; *ring > fullestRing {
			slices.SortFunc(found, compareNeighbours)
			return found
		}
	}
	var sum int32
	for i, count := range rings {
		sum += count
		rings[i] = sum
	}
	for i := range found {
		next := &rings[int(found[i].distance*found[i].distance*scale)]
		sorted[*next] = found[i]
		*next++
	}
	for i := 1; i < len(sorted); i++ {
		for k := i; k > 0 && sorted[k].distance <= sorted[k-1].distance && compareNeighbours(sorted[k], sorted[k-1]) < 0; k-- {
			sorted[k], sorted[k-1] = sorted[k-1], sorted[k]
		}
	}
	return sorted
}
