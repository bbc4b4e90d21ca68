package core

import (
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (s *stage) expectProblem(code msg.ProblemCode, text string) {
	s.Helper()
	if got := s.core.Problems(s.now)[code]; !strings.Contains(got, text) || text == "" && got != "" {
		s.Fatalf("%s is %q, want %q", code, got, text)
	}
}

func (s *stage) parse(file string) *config.Config {
	s.Helper()
	cfg, err := config.Parse("world.yaml", []byte(file), s.core.Config.Level)
	if err != nil {
		s.Fatal(err)
	}
	return cfg
}

func TestHeldUpdatesAreReportedWithTheirCause(t *testing.T) {
	s := leading(t, 0)
	s.upsert(3)
	s.pass(noticeable / 2)
	s.expectProblem(msg.ProblemUpdatesHeld, "")
	s.pass(noticeable)
	s.expectProblem(msg.ProblemUpdatesHeld, "3 maps, for agents on new ground; no propagator is running")

	worker := &membership.Heartbeat{Member: msg.Member{ID: "w", Role: msg.RolePropagator}, Kernel: influence.Version + 1}
	s.members = []*membership.Heartbeat{worker}
	s.pass(membership.Interval)
	s.expectProblem(msg.ProblemUpdatesHeld, "no propagator is of the leader's version")
	worker.Kernel--
	s.pass(membership.Interval)
	s.expectProblem(msg.ProblemUpdatesHeld, "no propagator has loaded the level")
	worker.Levels = []string{s.core.Config.Level.Hash()}
	s.pass(membership.Interval + 2*stallAfter)
	s.expectProblem(msg.ProblemUpdatesHeld, "don't answer")

	for _, j := range s.takeJobs(0) {
		s.answer(j)
	}
	s.expectAck(3)
	s.expectProblem(msg.ProblemUpdatesHeld, "")
}

func TestASlowReloadIsReportedAndHoldsNothingUp(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("w", 1)
	s.upsert(1)
	s.answer(s.takeJobs(period)[0])
	s.expectAck(1)
	first := s.core.Config
	s.step(Reloaded{Config: s.parse(strings.Replace(string(first.Text), "range: 5", "range: 500", 1))})
	s.takeJobs(period) // the reload's, which never comes back
	s.upsert(1)
	s.answer(s.takeJobs(period)[0])
	s.expectAck(2)
	s.pass(noticeable)
	s.expectProblem(msg.ProblemReloading, "needs 1 more maps")
	s.expectProblem(msg.ProblemUpdatesHeld, "")
	s.step(Reloaded{Config: first})
	s.expectProblem(msg.ProblemReloading, "")
}

func TestAStandbyWithAnotherFileSaysSoOrQuitsIfThatHasNoName(t *testing.T) {
	for file, named := range map[string]bool{"world: w\nfactions: {blue: {}}\n": true, "factions: {blue: {}}\n": false} {
		s := newStage(t, 0)
		s.view = store.View{Snapshot: s.stored(7, 40), Lease: "other"}
		s.members = []*membership.Heartbeat{{Member: msg.Member{ID: "other", Role: msg.RoleLeader}, Lineage: "old", File: fileID(s.core.Config)}}
		s.step(Reloaded{Config: s.parse(file)})
		s.pass(differsFor + time.Second)
		s.expectProblem(msg.ProblemWorldFileDiffers, "not the one in use")
		if named != (s.quit == nil) || !named && !strings.Contains(s.quit.Error(), "give each file its own name") {
			t.Errorf("with %q it quits: %v", file, s.quit)
		}
	}
}
