package viewer

import (
	"bytes"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A page gets the paths of the agents that it has chosen, and of an even sample of the others that are under way in view.
	maxChosen, maxSampled = 256, 40
	// A path is found again after replanMS of world time. A frame spends about planBudget on that, and the rest wait.
	replanMS   = 1000
	planBudget = 20 * time.Millisecond
)

// moversInfo describes the section "movers", which has the points of each of Movers in turn.
type moversInfo struct {
	Movers []moverInfo `json:"movers"`
	// Sampled of the UnderWay movers in view are among them.
	Sampled  int `json:"sampled"`
	UnderWay int `json:"underWay"`
}

// A moverInfo is an agent with its Points: where it is, and then the rest of its path. If it has a Goal, that comes after them.
type moverInfo struct {
	Faction uint8  `json:"faction"`
	State   string `json:"state"` // empty if it is no mover
	Chosen  bool   `json:"chosen,omitempty"`
	Points  int    `json:"points"`
	Goal    bool   `json:"goal,omitempty"`
}

// A moverStream sends movers' goals and paths. A tick holds no paths, so it asks for each as its mover does.
type moverStream struct {
	plans  map[msg.AgentID]plan
	sent   moversInfo
	points []byte
}

// A plan is a path, in mesh axes, and what it was found for.
type plan struct {
	ahead  []graph.Vec
	goal   graph.Vec
	route  string
	level  *graph.Level
	tick   msg.Tick
	timeMS int64
}

func (m *moverStream) addChanges(ctx context.Context, f *frame, a *query.Answerer, s *snapshot.Snapshot, scene *scene, view graph.Box, q *subscription) {
	info := moversInfo{Movers: []moverInfo{}}
	var slots []int
	choose := func(id msg.AgentID) {
		if slot, ok := s.Agents.Slot(id); ok && !slices.Contains(slots, slot) {
			slots = append(slots, slot)
		}
	}
	for _, id := range q.Squad[:min(len(q.Squad), maxChosen)] {
		choose(id)
	}
	squad := len(slots)
	if q.Agent != nil {
		choose(*q.Agent)
	}
	if q.Movers {
		var sample []int
		sample, info.UnderWay = sampleMovers(s, graph.Box{Min: scene.out(view.Min), Max: scene.out(view.Max)})
		info.Sampled = len(sample)
		slots = append(slots, slices.DeleteFunc(sample, func(slot int) bool { return slices.Contains(slots, slot) })...)
	}

	var points []byte
	plans, deadline := make(map[msg.AgentID]plan, len(slots)), time.Now().Add(planBudget)
	for i, slot := range slots {
		agent := s.Agents.Record(slot)
		row, order := moverInfo{Faction: agent.Faction, Chosen: i < squad, Points: 1}, orderOf(s, slot)
		points = scene.appendPoints(points, agent.Vec())
		if order != nil {
			row.State = order.State
		}
		if order != nil && order.underWay {
			p, goal := m.plans[agent.ID], s.Level.Up().In(*order.Goal)
			// A path that may lead elsewhere, or through a wall, is not shown even while the next waits.
			if p.level != s.Level && p.crosses(s.Level) || p.route != order.Route || p.goal.Dist(goal) > s.Level.Metre() {
				p = plan{}
			}
			due := p.level != s.Level || s.TimeMS-p.timeMS >= replanMS || q.Paused && p.tick != s.Tick
			if due && order.State != msg.MoverOnLink.String() && time.Now().Before(deadline) {
				p = findPlan(ctx, a, s, agent, order)
			}
			p.advance(agent.Vec())
			plans[agent.ID], row.Points, row.Goal = p, 1+len(p.ahead), true
			points = scene.appendPoints(scene.appendPoints(points, p.ahead...), goal)
		}
		info.Movers = append(info.Movers, row)
	}
	m.plans = plans
	if unchanged := reflect.DeepEqual(info, m.sent) && bytes.Equal(points, m.points); !unchanged {
		m.sent, m.points, f.Movers = info, points, &info
		if len(points) > 0 {
			f.add("movers", points)
		}
	}
}

// sampleMovers returns the slots of some movers that are under way in a box, and how many there are in all.
// They are chosen by id, so that the sample does not flicker.
func sampleMovers(s *snapshot.Snapshot, box graph.Box) (slots []int, underWay int) {
	up := s.Level.Up()
	reader, refusal := s.ReadFrame(msg.View{Everyone: true, Min: new(msg.Point(up.Out(box.Min))), Max: new(msg.Point(up.Out(box.Max)))}, "", msg.Bookmark{})
	if refusal != nil {
		return nil, 0 // the view is inside out
	}
	var ranks []uint64
	for slot, mover := range reader.Movers(0) {
		if !isUnderWay(mover.State) {
			continue
		}
		underWay++
		if rank := scatter(mover.ID); len(ranks) < maxSampled || rank < ranks[maxSampled-1] {
			i, _ := slices.BinarySearch(ranks, rank)
			ranks, slots = slices.Insert(ranks, i, rank), slices.Insert(slots, i, slot)
			ranks, slots = ranks[:min(len(ranks), maxSampled)], slots[:min(len(slots), maxSampled)]
		}
	}
	return slots, underWay
}

func findPlan(ctx context.Context, a *query.Answerer, s *snapshot.Snapshot, agent snapshot.Record, order *orderInfo) plan {
	up := s.Level.Up()
	q := msg.PathQuery{
		Asker: msg.Asker{Faction: s.Config.Factions[agent.Faction].Name},
		From:  new(msg.Point(up.Out(agent.Vec()))), To: *order.Goal, Route: order.Route, Ground: true,
	}
	p := plan{goal: up.In(q.To), route: q.Route, level: s.Level, tick: s.Tick, timeMS: s.TimeMS}
	for _, point := range a.Path(ctx, s, time.Now(), []msg.PathQuery{q})[0].Points {
		p.ahead = append(p.ahead, up.In(point))
	}
	return p
}

// crosses reports whether a later ground differs anywhere near the path.
func (p *plan) crosses(later *graph.Level) bool {
	if p.level == nil {
		return false
	}
	span := geom.EmptyBox
	for _, point := range p.ahead {
		span.Include(point)
	}
	return slices.ContainsFunc(later.ChangedSince(p.level), span.Overlaps)
}

// advance drops the points that a mover has passed: a point goes once the mover is level with it, along the way to the next.
func (p *plan) advance(at graph.Vec) {
	for len(p.ahead) > 1 {
		next, after := p.ahead[0], p.ahead[1]
		if at.Dist(next) > 0 && (at.Sub(next).Dot(after.Sub(next)) < 0 || at.Dist(after) > next.Dist(after)) {
			return
		}
		p.ahead = p.ahead[1:]
	}
}
