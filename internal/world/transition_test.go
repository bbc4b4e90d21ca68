package world_test

import (
	"math"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (s *stage) doorShut() bool { return s.last.PublicGates()[0].Shut }

func TestAGateRekeysStillAgentsInOneTick(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpPut, 1, soldier(1, 10), soldier(2, 16), soldier(3, 50), soldier(4, 90)))
	open := s.last.Checksum()

	s.submit(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	if replies := s.starve(); len(replies) != 0 || s.doorShut() {
		t.Fatal("the door is shut, or acknowledged, before its maps have come")
	}
	if replies := s.tick(); len(replies) != 1 || !s.doorShut() || s.last.GatesTick != s.last.Tick || s.last.Checksum() == open {
		t.Fatalf("%d replies, gates %+v", len(replies), s.last.Gates)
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

func TestAReloadKeepsAgentsAndGatesByName(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.send(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	s.level = testlevel.Build(t, 3, testlevel.Rect(0, 60, 0, 4, 0))
	next := s.parse(strings.NewReplacer("blue: {}", "amber: {}, azure: {}", "range: 6", "range: 9").Replace(worldFile))
	if err := s.world.Reload(next); err != nil {
		t.Fatal(err)
	}
	dropped := soldier(3, 30)
	dropped.Faction = "blue"
	s.submit(s.update("a", msg.OpUpsert, 3, soldier(2, 20), dropped))
	if s.starve(); s.last.Config == next {
		t.Fatal("the config changed before its maps had come")
	}
	if replies := s.tick(); len(replies) != 1 || len(replies[0].Refused) != 1 || replies[0].Refused[0].Code != msg.CodeUnknownName {
		t.Fatalf("replies: %+v", replies)
	}
	s.expect("1@10", "2@20")
	if s.last.Config != next || !s.doorShut() || s.last.PublicAgents()[0].Faction != "red" {
		t.Errorf("gates %+v, agents %+v", s.last.Gates, s.last.PublicAgents())
	}
}

func TestAReloadThatDropsANameInUseIsRefused(t *testing.T) {
	s := newStage(t, world.Options{})
	s.submit(s.update("a", msg.OpUpsert, 1, soldier(7, 10)))
	was := s.last.Config
	for _, step := range []func() []world.Reply{s.starve, s.tick, s.tick} { // the row is pending, staged, then applied
		for old, want := range map[string]string{"red": `faction "red", which agent 7`, "soldier": `profile "soldier", which agent 7`, "test": "renames"} {
			err := s.world.Reload(s.parse(strings.Replace(worldFile, old, "other", 1)))
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("without %q: %v", old, err)
			}
		}
		if step(); s.last.Config != was {
			t.Fatal("the config changed")
		}
	}
}

// No propagator would have the level of such maps, so their jobs would fail for ever.
func TestANewTermDropsTheMapsAskedForByAnAbandonedReload(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.level = testlevel.Build(t, 3, testlevel.Rect(0, 60, 0, 4, 0))
	if err := s.world.Reload(s.parse(worldFile)); err != nil {
		t.Fatal(err)
	}
	if s.starve(); s.cache.Missing() == 0 {
		t.Fatal("the reload asked for no map")
	}
	world.Resume(s.last, s.last.Head, s.cache, s.now, world.Options{})
	if s.cache.Missing() != 0 || s.cache.Queued() != 0 {
		t.Errorf("%d maps are still missing, and %d queued", s.cache.Missing(), s.cache.Queued())
	}
}
