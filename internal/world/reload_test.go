package world_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const movedDoor = "{min: [22, 0, 0], max: [23, 3, 4]}"

// edited returns the world file with some replacements.
func edited(oldnew ...string) string { return strings.NewReplacer(oldnew...).Replace(worldFile) }

func (s *stage) beginReload(file string, cause world.ReloadCause) {
	s.Helper()
	if err := s.world.Reload(s.parse(file), cause); err != nil {
		s.Fatal(err)
	}
}

// reload has the world move to a file.
func (s *stage) reload(file string, cause world.ReloadCause) {
	s.Helper()
	s.beginReload(file, cause)
	s.tick()
	if s.tick(); string(s.last.Config.Text) != file {
		s.Fatal("the world has not moved to the new file")
	}
}

func TestAReloadChangesOnlyWhatTheEditChanged(t *testing.T) {
	otherBox, half := edited("{min: [12, 0, 0], max: [13, 3, 4]}", movedDoor), worldFile[:strings.Index(worldFile, "gates:")]
	for name, c := range map[string]struct {
		files []string
		cause world.ReloadCause
		x     float64
	}{
		"a comment":                     {[]string{worldFile + "# a note\n"}, world.Edit, 40},
		"a file saved in two halves":    {[]string{half, worldFile}, world.Edit, 40},
		"an edit of the box":            {[]string{otherBox}, world.Edit, 22},
		"a standby with another box":    {[]string{otherBox}, world.Takeover, 40},
		"a standby that lacks the gate": {[]string{half, worldFile}, world.Takeover, 40},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, world.Options{})
			s.send(s.update("a", msg.OpPut, 1, soldier(1, 38)))
			s.send(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true, Min: &msg.Point{40, 0, 0}, Max: &msg.Point{41, 3, 4}}))
			for _, file := range c.files {
				if c.cause == world.Takeover {
					s.takeOver()
				}
				s.reload(file, c.cause)
			}
			s.expectDoor(c.x, true)
		})
	}
}

func TestAGateThatNoClientHasChangedFollowsTheFile(t *testing.T) {
	s := newStage(t, world.Options{})
	s.reload(edited("{min: [12, 0, 0], max: [13, 3, 4]}", strings.Replace(movedDoor, "}", ", shut: true}", 1)), world.Takeover)
	s.expectDoor(22, true)
}

func TestUpdatesGoOnWhileAReloadIsPrepared(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10), soldier(2, 60)))
	was := s.last.Config
	s.beginReload(edited("range: 6", "range: 600"), world.Edit)
	for seq := range uint64(20) {
		s.now = s.now.Add(100 * time.Millisecond)
		s.submit(s.update("a", msg.OpUpsert, 2+seq, soldier(1, float64(20+2*seq))))
		if replies := s.hurry(); len(replies) != 1 || s.last.Config != was || s.last.AgeMS(s.now) != 0 {
			t.Fatalf("tick %d has %d replies and is %v ms old", s.last.Tick, len(replies), s.last.AgeMS(s.now))
		}
	}
	s.beginReload(worldFile, world.Edit)
	if s.world.Coming() != nil || s.cache.Missing(mapcache.Background) != 0 {
		t.Errorf("the file is as it was, and %d maps are still asked for", s.cache.Missing(mapcache.Background))
	}
}

func TestTheLastStepOfAReloadHoldsUpdatesForASecondAtMost(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.beginReload(edited("range: 6", "range: 600"), world.Edit)
	s.submit(s.update("a", msg.OpUpsert, 2, soldier(1, 50)))
	s.hurry()
	s.supply(mapcache.Background)
	s.submit(s.update("a", msg.OpUpsert, 3, soldier(1, 10))) // its maps are at hand
	began := s.now
	for len(s.starve()) == 0 {
		if !s.world.Switching() || s.now.Sub(began) > time.Second {
			t.Fatalf("the update has waited %v for %s", s.now.Sub(began), s.world.WaitsFor())
		}
		s.now = s.now.Add(100 * time.Millisecond)
	}
	if s.now.Equal(began) || s.world.Coming() == nil {
		t.Fatal("the reload had no last step, or was given up")
	}
	for range 3 {
		s.tick()
	}
	if s.world.Coming() != nil {
		t.Error("the reload never ended")
	}
}

func TestAnswersAreAsOldAsTheOldestUpdateThatTheyLack(t *testing.T) {
	s := newStage(t, world.Options{})
	s.submit(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	for range 5 {
		s.starve()
		s.now = s.now.Add(time.Second)
	}
	s.starve()
	if stamp := s.last.Stamp(s.now, msg.Fresh{MaxAgeMS: 1000}); stamp.AgeMS != 5000 || stamp.Error == nil || stamp.Error.Code != msg.CodeTooOld {
		t.Errorf("with an update held for 5 s the stamp is %+v", stamp)
	}
	if s.tick(); s.last.AgeMS(s.now) != 0 {
		t.Errorf("the tick that has it is %v ms old", s.last.AgeMS(s.now))
	}
}

func TestAReloadThatWouldExhaustTheMemoryIsRefused(t *testing.T) {
	s := newStage(t, world.Options{MaxReloadBytes: 1000})
	var agents []msg.Agent
	for i := range 50 {
		agents = append(agents, soldier(msg.AgentID(i+1), float64(2*i+1)))
	}
	s.send(s.update("a", msg.OpUpsert, 1, agents...))
	s.beginReload(edited("range: 6", "range: 600"), world.Edit)
	s.hurry()
	sample := s.cache.Take(mapcache.Background, 4)
	s.feed(sample)
	if s.hurry(); s.refused == nil || !strings.Contains(s.refused.Error(), "shorten its ranges") || s.cache.Missing(mapcache.Background) != 0 {
		t.Errorf("refused: %v, with %d maps asked for", s.refused, s.cache.Missing(mapcache.Background))
	}
}

func TestAReloadKeepsAgentsAndGatesByName(t *testing.T) {
	s := newStage(t, world.Options{})
	s.send(s.update("a", msg.OpUpsert, 1, soldier(1, 10)))
	s.send(s.gates("a", 2, msg.GateChange{Name: "door", Shut: true}))
	s.level = testlevel.Build(t, 3, testlevel.Rect(0, 60, 0, 4, 0))
	next := s.parse(strings.NewReplacer("blue: {}", "amber: {}, azure: {}", "range: 6", "range: 9").Replace(worldFile))
	if err := s.world.Reload(next, world.Edit); err != nil {
		t.Fatal(err)
	}
	dropped := soldier(3, 30)
	dropped.Faction = "blue"
	s.submit(s.update("a", msg.OpUpsert, 3, soldier(2, 20), dropped))
	if replies := s.hurry(); len(replies) != 1 || len(replies[0].Refused) != 1 || replies[0].Refused[0].Code != msg.CodeUnknownName {
		t.Fatalf("replies: %+v", replies)
	}
	if s.last.Config == next {
		t.Fatal("the config changed before its maps had come")
	}
	s.tick()
	s.expect("1@10", "2@20")
	if s.last.Config != next || !s.doorShut() || s.last.PublicAgents()[0].Faction != "red" {
		t.Errorf("gates %+v, agents %+v", s.last.PublicGates(), s.last.PublicAgents())
	}
}

func TestAReloadThatDropsANameInUseIsRefused(t *testing.T) {
	s := newStage(t, world.Options{})
	s.submit(s.update("a", msg.OpUpsert, 1, soldier(7, 10)))
	was := s.last.Config
	for _, step := range []func() []world.Reply{s.starve, s.tick, s.tick} { // the row is pending, staged, then applied
		for old, want := range map[string]string{"red": `faction "red", which agent 7`, "soldier": `profile "soldier", which agent 7`, "test": "renames"} {
			err := s.world.Reload(s.parse(strings.Replace(worldFile, old, "other", 1)), world.Edit)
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
	if err := s.world.Reload(s.parse(worldFile), world.Edit); err != nil {
		t.Fatal(err)
	}
	if s.starve(); s.cache.Missing(mapcache.Background) == 0 {
		t.Fatal("the reload asked for no map")
	}
	s.world.Close()
	world.Resume(s.last, s.last.Head, s.cache, s.now, world.Options{})
	if s.cache.Missing(mapcache.Background) != 0 || s.cache.Queued(mapcache.Background) != 0 {
		t.Errorf("%d maps are still missing, and %d queued", s.cache.Missing(mapcache.Background), s.cache.Queued(mapcache.Background))
	}
}
