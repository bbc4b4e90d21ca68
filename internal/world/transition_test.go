package world_test

import (
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (s *stage) doorShut() bool { return s.last.PublicGates()[0].Shut }

func (s *stage) expectDoor(x float64, shut bool) {
	s.Helper()
	if gates := s.last.PublicGates(); len(gates) != 1 || gates[0].Min[0] != x || gates[0].Shut != shut {
		s.Fatalf("the gates are %+v; want the door at %v, shut: %v", gates, x, shut)
	}
}

func TestAGateRekeysStillAgentsInOneTick(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 10), soldier(2, 16), soldier(3, 50), soldier(4, 90)))
	open := s.last.Checksum()

	s.submit(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	if replies := s.starve(); len(replies) != 0 || s.doorShut() {
		t.Fatal("the door is shut, or acknowledged, before its maps have come")
	}
	if replies := s.tick(); len(replies) != 1 || !s.doorShut() || s.last.GatesTick != s.last.Tick || s.last.Checksum() == open {
		t.Fatalf("%d replies, gates %+v", len(replies), s.last.PublicGates())
	}
	if s.computed != 2 {
		t.Errorf("%d maps were asked for; two agents are in reach of the door", s.computed)
	}
	s.send(s.gates("a", 3, msg.GateChange{Name: "door"}))
	if s.computed != 0 || s.last.Checksum() != open {
		t.Errorf("opening it again took %d maps, and gives checksum %s, not %s", s.computed, s.last.Checksum(), open)
	}
}

func TestShuttingAGateThatReachesNoGroundIsAcceptedWithAWarning(t *testing.T) {
	s := newStage(t, world.Options{})
	aloft := msg.GateChange{Name: "hatch", Shut: true, Min: &msg.Point{5, 30, 0}, Max: &msg.Point{6, 33, 4}}
	ack := s.send(s.gates("a", 1, msg.GateChange{Name: "door", Shut: true}, aloft))
	if len(ack.Warnings) != 1 || ack.Warnings[0].Row != 1 || ack.Warnings[0].Code != msg.CodeOffMesh {
		t.Errorf("the warnings are %+v", ack.Warnings)
	}
}

func TestGateChangesAreOrderedAndChecked(t *testing.T) {
	s := newStage(t, world.Options{})
	lateOwn, lateOther := s.gates("a", 1, msg.GateChange{Name: "door"}), s.gates("b", 1, msg.GateChange{Name: "door"})
	s.send(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	s.send(lateOwn)
	s.send(lateOther, msg.CodeConflict)
	if !s.doorShut() {
		t.Fatal("a late update has opened the door")
	}

	low, high := &msg.Point{40, 0, 0}, &msg.Point{41, 3, 4}
	add := s.gates("a", 3,
		msg.GateChange{Name: "dor"}, msg.GateChange{Name: "a.b", Min: low, Max: high}, msg.GateChange{Name: "door", Remove: true},
		msg.GateChange{Name: "x", Min: low}, msg.GateChange{Name: "x", Min: high, Max: low},
		msg.GateChange{Name: "x", Min: low, Max: &msg.Point{math.NaN()}}, msg.GateChange{Name: "wall", Min: low, Max: high},
	)
	codes := []msg.Code{msg.CodeUnknownName, msg.CodeInvalid, msg.CodeInvalid, msg.CodeInvalid, msg.CodeInvalid, msg.CodeInvalid}
	s.send(add, codes...)
	if gates := s.last.PublicGates(); len(gates) != 2 {
		t.Fatalf("gates: %+v", gates)
	}
	s.send(s.gates("a", 4, msg.GateChange{Name: "wall", Remove: true}))
	s.send(add, codes...)
	if gates := s.last.PublicGates(); len(gates) != 1 {
		t.Errorf("gates after a removal and a late copy: %+v", gates)
	}
}

func TestAShuttingThatOvertakesAMoveKeepsBoth(t *testing.T) {
	low, high := &msg.Point{40, 0, 0}, &msg.Point{41, 3, 4}
	for _, inOrder := range []bool{true, false} {
		s := newStage(t, world.Options{})
		first, second := s.gates("a", 1, msg.GateChange{Name: "door", Min: low, Max: high}), s.gates("a", 2, msg.GateChange{Name: "door", Shut: true})
		if !inOrder {
			first, second = second, first
		}
		s.send(first)
		s.send(second)
		s.expectDoor(40, true)
	}
}
