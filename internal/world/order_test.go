package world_test

import (
	"math"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/ordering"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestOneWritersUpdatesApplyInSequence(t *testing.T) {
	s := newStage(t, world.Options{})
	first, second := s.update("a", msg.OpUpsert, 1, soldier(1, 10), soldier(2, 10)), s.update("a", msg.OpUpsert, 2, soldier(1, 20))
	s.send(second)
	s.send(first)
	s.send(second)
	s.expect("1@20", "2@10")

	s.send(s.update("a", msg.OpRemove, 4, soldier(1, 0), soldier(3, 0)))
	s.takeOver()
	s.send(s.update("a", msg.OpUpsert, 3, soldier(1, 30), soldier(3, 30)))
	s.expect("2@10")
}

func TestAClaimHandsAnAgentOverInOneTick(t *testing.T) {
	s := newStage(t, world.Options{})
	claimByA := s.update("a", msg.OpClaim, 1, soldier(1, 10))
	s.send(claimByA)
	for _, op := range []msg.Op{msg.OpUpsert, msg.OpPut, msg.OpRemove} {
		s.send(s.update("b", op, 1, soldier(1, 20)), msg.CodeNotOwner)
	}
	s.send(s.update("b", msg.OpClaim, 2, soldier(1, 20)))
	s.expect("1@20")
	s.send(s.update("a", msg.OpUpsert, 2, soldier(1, 30)), msg.CodeNotOwner)
	s.send(claimByA, msg.CodeConflict)
	s.send(s.update("a", msg.OpBye, 3))
	s.expect("1@20")
}

func TestAClaimWinsARaceWithTheOldOwnersRemoval(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	claim := s.update("b", msg.OpClaim, 1, soldier(1, 20))
	s.send(s.update("a", msg.OpRemove, 2, soldier(1, 0)))
	s.send(claim)
	s.expect("1@20")
}

func TestACopyOfARefusedUpdateStaysRefusedOnceTheOwnerLetsGo(t *testing.T) {
	for name, ops := range map[string][]msg.Op{"remove": {msg.OpRemove}, "put": {msg.OpPut}, "both": {msg.OpRemove, msg.OpPut}, "bye": {msg.OpBye}} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, world.Options{})
			s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
			late := s.update("b", msg.OpUpsert, 1, soldier(1, 20))
			s.send(late, msg.CodeNotOwner)
			for i, op := range ops {
				if op == msg.OpBye {
					s.send(s.update("a", op, 2))
				} else {
					s.send(s.update("a", op, uint64(2+i), soldier(1, 30)))
				}
			}
			s.send(late, msg.CodeConflict)
			s.send(s.update("b", msg.OpUpsert, 2, soldier(1, 40)))
			s.expect("1@40")
		})
	}
}

func TestARemovalIsRememberedUntilEarlierUpdatesAreStale(t *testing.T) {
	s := newStage(t, world.Options{MaxAgents: 1})
	late := s.update("a", msg.OpPut, 1, soldier(1, 10))
	s.send(s.update("a", msg.OpRemove, 2, soldier(1, 0)))
	s.send(s.update("a", msg.OpPut, 3, soldier(2, 10)), msg.CodeLimit)
	for s.last.Tick <= late.Tick+ordering.Horizon {
		s.send(late)
		s.expect()
	}
	s.send(late, msg.CodeStale)
	s.tick()
	s.tick()
	s.send(s.update("a", msg.OpPut, 4, soldier(2, 10)))
	s.expect("2@10")

	future := s.update("a", msg.OpPut, 5, soldier(2, 20))
	future.Tick++
	s.send(future, msg.CodeStale)
}

func TestARetryNeitherExtendsNorRevivesATimeToLive(t *testing.T) {
	s := newStage(t, world.Options{})
	brief := soldier(1, 10)
	brief.TTL = time.Second
	u := s.update("a", msg.OpPut, 1, brief)
	s.send(u)
	s.now = s.now.Add(999 * time.Millisecond)
	s.send(u)
	s.expect("1@10")
	s.takeOver()
	s.now = s.now.Add(time.Millisecond)
	s.tick()
	s.expect()
	s.send(u)
	s.expect()
}

func TestTheBriefestAgentIsInOneTick(t *testing.T) {
	s := newStage(t, world.Options{})
	brief := soldier(1, 10)
	brief.TTL = time.Millisecond
	s.submit(s.update("a", msg.OpPut, 1, brief))
	s.now = s.now.Add(time.Second)
	s.tick()
	s.expect("1@10")
	s.tick()
	s.expect()
}

func TestASilentOwnerLosesItsAgents(t *testing.T) {
	s := newStage(t, world.Options{})
	late := s.update("a", msg.OpUpsert, 1, soldier(1, 10))
	s.send(late)
	s.send(s.update("a", msg.OpPut, 2, soldier(2, 20)))
	s.send(s.update("b", msg.OpUpsert, 1, soldier(3, 30)))
	s.now = s.now.Add(ownerTimeout)
	s.send(s.update("b", msg.OpPing, 0))
	s.tick()
	s.expect("1@10", "2@20", "3@30")
	s.now = s.now.Add(time.Millisecond)
	s.tick()
	s.expect("2@20", "3@30")

	s.send(s.update("a", msg.OpPing, 0), msg.CodeUnknownOwner)
	s.hello("a")
	s.send(late, msg.CodeUnknownOwner)
	s.now = s.now.Add(time.Hour)
	s.takeOver() // which restarts the owners' clocks
	s.tick()
	s.expect("2@20", "3@30")
}

// A client learns that its agents are gone only from its session being unknown.
func TestSessionsDifferWhileWorldTimeStandsStill(t *testing.T) {
	s := newStage(t, world.Options{})
	s.now = s.now.Add(-time.Hour)
	seen := map[uint64]bool{}
	for i := range 4 {
		if i%2 == 0 {
			s.takeOver()
		}
		s.hello("a")
		if id := s.sessions["a"]; seen[id] || id == 0 || id >= 1<<53 {
			t.Fatalf("session %d, after %v", id, seen)
		}
		seen[s.sessions["a"]] = true
		s.send(s.update("a", msg.OpBye, 1))
	}
}

func TestEachBadRowIsRefusedAlone(t *testing.T) {
	s := newStage(t, world.Options{})
	agents, want := []msg.Agent{soldier(1, 10), soldier(2, 500)}, []msg.Code{"", ""}
	bad := func(code msg.Code, spoil func(*msg.Agent)) {
		agent := soldier(msg.AgentID(10+len(agents)), 10)
		spoil(&agent)
		agents, want = append(agents, agent), append(want, code)
	}
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 2 * msg.MaxCoordinate} {
		for axis := range 3 {
			bad(msg.CodeInvalid, func(a *msg.Agent) { a.At[axis] = v })
		}
		bad(msg.CodeInvalid, func(a *msg.Agent) { a.Strength = &v })
	}
	bad(msg.CodeInvalid, func(a *msg.Agent) { a.Strength = new(-1.0) })
	bad(msg.CodeInvalid, func(a *msg.Agent) { a.Facing = math.NaN() })
	bad(msg.CodeInvalid, func(a *msg.Agent) { a.TTL = -1 })
	bad(msg.CodeUnknownName, func(a *msg.Agent) { a.Faction = "rde" })
	bad(msg.CodeUnknownName, func(a *msg.Agent) { a.Profile = "" })
	bad(msg.CodeInvalid, func(*msg.Agent) {})
	u := s.update("a", msg.OpUpsert, 1, append(agents, soldier(3, 30))...)
	u.Faction[len(agents)-1] = 200
	ack := s.send(u, want...)
	s.expect("1@10", "2@500", "3@30")
	if len(ack.Warnings) != 1 || ack.Warnings[0].Row != 1 || ack.Warnings[0].Code != msg.CodeOffMesh {
		t.Errorf("warnings: %+v", ack.Warnings)
	}

	ragged := s.update("a", msg.OpUpsert, 2, soldier(4, 10))
	ragged.Pos = ragged.Pos[1:]
	s.send(ragged, msg.CodeInvalid)
}

func TestARowWaitsUnacknowledgedForItsMaps(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.submit(s.update("a", msg.OpUpsert, 2, soldier(2, 50)))
	s.submit(s.update("b", msg.OpUpsert, 1, soldier(3, 10))) // its map is at hand
	if replies := s.starve(); len(replies) != 1 || replies[0].To != "b" || s.world.Waiting() != 1 {
		t.Fatalf("replies %+v, with %d rows waiting", replies, s.world.Waiting())
	}
	s.expect("1@10", "3@10")

	// An agent that never stops still gets through, and its moves coalesce.
	s.submit(s.update("a", msg.OpUpsert, 3, soldier(2, 60)))
	s.submit(s.update("a", msg.OpUpsert, 4, soldier(2, 70)))
	s.supply(mapcache.Urgent)
	if replies := s.starve(); len(replies) != 1 {
		t.Fatalf("%d replies", len(replies))
	}
	s.expect("1@10", "2@50", "3@10")
	if replies := s.tick(); len(replies) != 2 || s.computed != 1 {
		t.Fatalf("%d replies after %d maps", len(replies), s.computed)
	}
	s.expect("1@10", "2@70", "3@10")
}

func TestTooManyWaitingUpdatesAreRefusedAtOnce(t *testing.T) {
	s := newStage(t, world.Options{})
	u, taken := s.update("a", msg.OpUpsert, 1, soldier(1, 10)), 0
	for ; s.submit(u) == nil; taken++ {
		if taken > 1<<20 {
			t.Fatal("there is no bound")
		}
	}
	s.send(u, msg.CodeOverloaded)
	s.send(s.update("a", msg.OpPing, 0))
	if replies := s.tick(); len(replies) != taken {
		t.Errorf("%d replies to %d updates", len(replies), taken)
	}
	s.send(u)
}
