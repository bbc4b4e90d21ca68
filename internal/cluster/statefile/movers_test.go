package statefile_test

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/statefile"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// step gives some orders, and makes a tick in which the movers walk straight for their goals.
func (p *player) step(now time.Time, orders ...msg.Order) *snapshot.Snapshot {
	u, _ := batch.PackOrders(orders, 0)
	p.seq++
	u.Owner, u.Seq, u.Tick = "game", p.seq, p.world.Tick()
	p.world.Submit(&u, "", now)
	if b := p.world.AskPaths(100); b != nil {
		var answers []msg.PathAnswer
		for _, q := range b.Queries {
			answers = append(answers, msg.PathAnswer{Status: msg.PathComplete, Points: []msg.Point{*q.From, q.To}})
		}
		p.world.AnswerPaths(b, answers)
	}
	p.world.BeginStep(now)
	p.world.Complete(mapcache.NewPool(1))
	return p.world.Finish(now).Snapshot
}

func ownerlessOrders(s *snapshot.Snapshot) map[msg.AgentID]snapshot.Order {
	orders := map[msg.AgentID]snapshot.Order{}
	for slot := range s.Movers.Slots() {
		if m, ok := s.Movers.Saved(slot); ok && s.Agents.Record(slot).State == snapshot.Ownerless {
			orders[s.Agents.Record(slot).ID] = m.Order
		}
	}
	return orders
}

func TestAFileAlwaysHasTheOwnerlessAgentsOrders(t *testing.T) {
	dir, rng, cfg := t.TempDir(), rand.New(rand.NewPCG(3, 4)), parse(t, worldFile)
	p, f := newPlayer(cfg), open(t, dir)
	s := p.tick(msg.OpPut, crowd(rng, 1500)...)
	for round := range 40 {
		if rng.IntN(2) == 0 {
			s = p.tick([]msg.Op{msg.OpPut, msg.OpClaim, msg.OpRemove}[rng.IntN(3)], crowd(rng, 300)...)
		} else {
			var orders []msg.Order
			for _, a := range crowd(rng, 10) {
				orders = append(orders, msg.Order{ID: a.ID, Kind: msg.OrderKind(rng.IntN(5)), To: a.At, Target: 7, Points: []msg.Point{a.At, {1, 0, 1}}, Radius: 0.01, Tag: rng.Uint32()})
			}
			s = p.step(time.Now(), orders...)
		}
		testenv.Check(t, f.Save(s, ""))
		if rng.IntN(5) == 0 {
			testenv.Check(t, f.Close())
			f = open(t, dir)
		}
		got := map[msg.AgentID]snapshot.Order{}
		for id, m := range testenv.Must(f.Load())(t).Movers {
			got[id] = m.Order
		}
		if want := ownerlessOrders(s); !reflect.DeepEqual(got, want) {
			t.Fatalf("in round %d the file's %d orders are not the world's %d", round, len(got), len(want))
		}
	}
	restored := testenv.Must(world.Restore(testenv.Must(f.Load())(t), cfg, 1))(t)
	if got, want := ownerlessOrders(restored), ownerlessOrders(s); len(want) < 10 || !reflect.DeepEqual(got, want) {
		t.Errorf("%d orders were restored, which are not the world's %d", len(got), len(want))
	}
}

func TestStepsAreSavedOnceASecond(t *testing.T) {
	p, f := newPlayer(parse(t, worldFile)), open(t, t.TempDir())
	p.tick(msg.OpPut, msg.Agent{ID: 1, At: msg.Point{1, 0, 1}, Faction: "red", Profile: "soldier"})
	now, writes := time.Now(), 0
	testenv.Check(t, f.Save(p.step(now, msg.Order{ID: 1, To: msg.Point{39, 0, 1}}), ""))
	for range 30 {
		now = now.Add(100 * time.Millisecond)
		s := p.step(now)
		if testenv.Check(t, f.Save(s, "")); f.Summary().Tick == s.Tick {
			writes++
		}
	}
	if x := testenv.Must(f.Load())(t).Agents[0].Vec().X; writes != 3000/statefile.StepsMS || x < 9 {
		t.Errorf("%d writes in 3 s, and the file has it at x = %v", writes, x)
	}
}
