package core

import (
	"context"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// underOrders returns a stage whose n movers have all just been told to go somewhere.
func underOrders(t *testing.T, n int, pathfinders ...string) *stage {
	s := leading(t, 0)
	s.addWorker("propagator", 1)
	for _, id := range pathfinders {
		s.members = append(s.members, &membership.Heartbeat{Member: msg.Member{ID: id, Role: msg.RolePathfinder, Cores: 1}})
	}
	s.heartbeat()
	agents, orders := make([]msg.Agent, n), make([]msg.Order, n)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: msg.Point{float64(i/4) / 2, 0, float64(i%4)/2 + 0.25}, Faction: "red", Profile: "p", Strength: new(0.0)}
		orders[i] = msg.Order{ID: agents[i].ID, To: msg.Point{199, 0, 1}, Route: "wary", Radius: 0.1, Speed: 0.01}
	}
	put, _ := batch.Pack(agents, 0)
	put.Op = msg.OpPut
	order, _ := batch.PackOrders(orders, 0)
	for i, u := range []*msg.Update{&put, &order} {
		u.Owner, u.Seq, u.Tick = "game", uint64(i+1), s.core.Known().Tick
		s.step(UpdateReceived{Update: u, ReplyTo: "ack"})
	}
	s.until("the orders are acknowledged", time.Second, func() bool {
		for len(s.jobs) > 0 {
			j := s.jobs[0]
			s.jobs = s.jobs[1:]
			s.answer(j)
		}
		return len(s.acks) == 2
	})
	return s
}

// findPaths answers the requests to one pathfinder at once, each query having taken that long, and returns their number.
func (s *stage) findPaths(pathfinder string, each time.Duration) (queries int) {
	for i := 0; i < len(s.asks); {
		ask := s.asks[i]
		if ask.Pathfinder != pathfinder {
			i++
			continue
		}
		s.asks = append(s.asks[:i], s.asks[i+1:]...)
		answers := make([]msg.PathAnswer, len(ask.Queries))
		for k, q := range ask.Queries {
			answers[k] = msg.PathAnswer{Status: msg.PathComplete, Points: []msg.Point{*q.From, q.To}, Micros: float64(each.Microseconds())}
		}
		queries += len(answers)
		s.step(PathsAnswered{Job: ask.Job, Answers: answers})
	}
	return queries
}

func (s *stage) waiting() int { return s.reports[len(s.reports)-1].MoversWaiting }

func TestPathsTakeOnlyTheirShareOfAPathfinder(t *testing.T) {
	const movers, each = 1000, 490 * time.Microsecond
	s := underOrders(t, movers, "a")
	ticks := 0
	for ; s.waiting() > 0 && ticks < 100; ticks++ {
		if n := s.findPaths("a", each); n > 62 {
			t.Fatalf("tick %d asked for %d paths", ticks, n)
		}
		s.pass(period)
	}
	if ticks < movers/62 || ticks > movers/60+3 {
		t.Errorf("the paths took %d ticks", ticks)
	}
}

func TestAHungPathfinderHoldsUpOnlyWhatItHas(t *testing.T) {
	s := underOrders(t, 400, "hung", "well")
	for range 5 {
		s.findPaths("well", 0)
		s.pass(period)
	}
	if len(s.asks) != pathJobs || s.waiting() != len(s.asks[0].Queries)+len(s.asks[1].Queries) {
		t.Fatalf("%d movers wait, with %d requests out", s.waiting(), len(s.asks))
	}
	for _, ask := range s.asks[:pathJobs] {
		s.step(PathsAnswered{Job: ask.Job, Err: context.DeadlineExceeded})
	}
	s.until("the other has found their paths", 2*period, func() bool {
		s.findPaths("well", 0)
		return s.waiting() == 0
	})
}

func TestMoversWithNoPathfinderAreAProblem(t *testing.T) {
	s := underOrders(t, 3)
	s.expectProblem(msg.ProblemPathsHeld, "")
	s.pass(pathsNoticeable + period)
	s.expectProblem(msg.ProblemPathsHeld, "no pathfinder is running")
	s.members = append(s.members, &membership.Heartbeat{Member: msg.Member{ID: "a", Role: msg.RolePathfinder}})
	s.until("they are asked for", time.Second, func() bool { return s.findPaths("a", 0) > 0 })
	s.expectProblem(msg.ProblemPathsHeld, "")
}
