package core

import (
	"errors"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestAStandbyTakesOverWhenTheLeaseIsFree(t *testing.T) {
	s := newStage(t, 0)
	const aheadOfTheClock = 1 << 50
	s.view = store.View{Snapshot: s.stored(aheadOfTheClock, 40), Lease: "other"}
	s.pass(5 * time.Second)
	s.upsert(1)
	if s.core.Leading() || !errors.Is(s.acks[0].Error, msg.CodeNotReady) {
		t.Fatalf("under another's lease it leads, or answers %+v", s.acks)
	}
	s.view.Lease = ""
	s.until("it leads", pollEvery+5*ms, s.core.Leading)
	if known := s.core.Known(); known.Tick != 41 || known.Epoch != aheadOfTheClock+1 || known.Lineage != "old" {
		t.Errorf("its first tick is %+v", known.Head)
	}
}

func TestAStandbyWaitsALeaseWhenRedisHasLostTicks(t *testing.T) {
	s := newStage(t, 0)
	s.view = store.View{Snapshot: s.stored(7, 40), Lease: "other"}
	s.pass(time.Second)
	s.view.Behind, s.view.Lease = true, ""
	s.members = []*membership.Heartbeat{{Member: msg.Member{ID: "p", Role: msg.RolePathfinder}, TickID: snapshot.TickID{Epoch: 7, Tick: 45}}}
	took := s.until("it leads", DefaultLease+3*pollEvery, s.core.Leading)
	if tick := s.core.Known().Tick; took < DefaultLease || tick <= 45 {
		t.Errorf("it led after %v, with tick %d; a pathfinder has served 45", took, tick)
	}
}

func TestAStandbyYieldsToOneThatKnowsMore(t *testing.T) {
	s := newStage(t, 0)
	s.members = []*membership.Heartbeat{{Member: msg.Member{ID: "other", Role: msg.RoleStandby}, TickID: snapshot.TickID{Epoch: 7, Tick: 40}}}
	if s.pass(3 * DefaultLease); s.view.Lease != "" {
		t.Fatal("it took an empty Redis from a coordinator that holds the world")
	}
	s.members = nil
	s.until("it leads", membership.Silence+2*pollEvery, s.core.Leading)
}

func TestALeaderOvertakesAnEpochThatRedisHasLost(t *testing.T) {
	s := leading(t, 0)
	lost := snapshot.TickID{Epoch: s.core.Known().Epoch + 1000, Tick: 500}
	s.members = []*membership.Heartbeat{{Member: msg.Member{ID: "p", Role: msg.RolePathfinder}, TickID: lost}}
	s.pass(membership.Interval + 4*period)
	if known := s.core.Known(); !s.core.Leading() || known.Epoch != lost.Epoch+1 || known.Tick <= lost.Tick {
		t.Errorf("its last tick is %+v, which a replica at %+v ignores", known.TickID, lost)
	}
}

func TestOfTwoLeadersThatOutlastALeaseTheNewcomerQuits(t *testing.T) {
	for _, rivalIsNewer := range []bool{false, true} {
		s := leading(t, 0)
		rival := &membership.Heartbeat{Member: msg.Member{ID: "other", Role: msg.RoleLeader}, Lineage: "other"}
		if s.members = []*membership.Heartbeat{rival}; rivalIsNewer {
			rival.StartedMS = s.now.UnixMilli()
		}
		if s.pass(DefaultLease); s.warns > 0 || s.quit != nil {
			t.Fatal("it minded one that may just have been deposed")
		}
		if s.pass(3 * membership.Interval); s.warns > 0 != rivalIsNewer || s.quit == nil != rivalIsNewer {
			t.Errorf("with a newer rival: %v; it gave %d warnings, and quit: %v", rivalIsNewer, s.warns, s.quit)
		}
	}
}

func TestALeaderThatWakesPastItsLeaseCommitsNothing(t *testing.T) {
	s := leading(t, 0)
	s.upsert(1)
	s.now, s.view.Lease, s.slowRedis = s.now.Add(DefaultLease), "other", true
	if s.pass(time.Second); s.core.Leading() || len(s.commits) > 0 {
		t.Errorf("it leads, or sent %d commits", len(s.commits))
	}
	if len(s.acks) != 1 || !errors.Is(s.acks[0].Error, msg.CodeUnavailable) {
		t.Errorf("the waiting update got %+v", s.acks)
	}
}

func TestAFailedCommitIsTriedAgainUnlessDeposed(t *testing.T) {
	s := leading(t, 0)
	s.slowRedis = true
	s.upsert(0)
	sent := func() bool { return len(s.commits) > 0 }
	s.until("it commits", period, sent)
	first := s.commits[0].Next
	for _, err := range []error{errors.New("the reply was lost"), store.ErrNoLease} {
		s.answerCommit(err)
		if s.until("it tries again", retryAfter+ms, sent); s.commits[0].Next != first || len(s.acks) > 0 {
			t.Fatalf("after %q it commits tick %d, with replies %+v", err, s.commits[0].Next.Tick, s.acks)
		}
	}
	s.answerCommit(store.ErrDeposed)
	if s.core.Leading() || s.core.Known() == first || len(s.acks) != 1 || s.acks[0].Error == nil {
		t.Errorf("once deposed it leads, or replies %+v", s.acks)
	}
}

func TestStoppingFinishesTheCommitAndReleasesTheLease(t *testing.T) {
	s := leading(t, 0)
	s.slowRedis = true
	s.upsert(0)
	s.until("it commits", period, func() bool { return len(s.commits) > 0 })
	if s.step(Stopping{}); s.core.Stopped() {
		t.Fatal("it stopped with a commit under way")
	}
	s.answerCommit(nil)
	s.expectAck(0)
	if s.pass(time.Second); !s.core.Stopped() || s.view.Lease != "" {
		t.Errorf("stopped: %v, lease: %q", s.core.Stopped(), s.view.Lease)
	}
}

func TestTicksStretchAndNeverQueue(t *testing.T) {
	s := leading(t, 0)
	s.slowRedis, s.reports = true, nil
	if s.pass(30 * period); len(s.commits) != 1 {
		t.Fatalf("%d commits are out at once", len(s.commits))
	}
	s.slowRedis = false
	s.answerCommit(nil)
	// Those already made, the one that was due, and the one that is due now.
	if s.pass(period / 2); len(s.reports) > maxMade+2 || !s.reports[0].Late {
		t.Fatalf("%d ticks followed a stall of 30; the first is %+v", len(s.reports), s.reports[0])
	}
	s.reports = nil
	if s.pass(10 * period); len(s.reports) != 10 || s.reports[9].Late {
		t.Errorf("%d ticks in the next 10 periods", len(s.reports))
	}
}

func TestSilenceCountsOnlyWhileTheLeaderCanHear(t *testing.T) {
	for _, timeout := range []time.Duration{time.Second, 3 * time.Second} {
		for _, outage := range []time.Duration{500 * ms, 900 * ms, 1300 * ms, 4 * time.Second} {
			s := leading(t, timeout)
			s.cutOff = true
			s.pass(outage)
			s.cutOff = false
			if s.pass(time.Second); len(s.core.Known().Owners) != 1 {
				t.Errorf("an outage of %v ended a session with a timeout of %v", outage, timeout)
			}
			s.pinging = false
			s.until("the silent owner leaves", timeout+2*period, func() bool { return len(s.core.Known().Owners) == 0 })
		}
	}
}

func TestASlowFirstCommitIsNotTheOwnersSilence(t *testing.T) {
	s := newStage(t, time.Second)
	s.view = store.View{Snapshot: s.stored(7, 40)}
	s.view.Snapshot.Owners = []snapshot.Owner{{Writer: 1, Session: 1}}
	s.slowRedis = true
	s.pass(4 * time.Second)
	s.slowRedis = false
	s.answerCommit(nil)
	if s.pass(5 * period); len(s.core.Known().Owners) != 1 {
		t.Error("an owner expired before the leader had listened for it")
	}
}

func TestACoordinatorCutOffNATSLeavesTheLeadToOthers(t *testing.T) {
	s := leading(t, 0)
	s.cutOff = true
	s.until("it resigns", DefaultLease+period, func() bool { return s.view.Lease == "" })
	if s.pass(2 * DefaultOwnerTimeout); s.view.Lease != "" {
		t.Fatal("it took the lease again")
	}
	s.cutOff = false
	s.until("it leads again", membership.Interval+2*pollEvery, s.core.Leading)
	if s.pass(time.Second); len(s.core.Known().Owners) != 1 {
		t.Error("the owner has lost its session")
	}
}

func TestACommitThatOutlastsTheLeaseIsAnsweredOnce(t *testing.T) {
	for _, err := range []error{nil, store.ErrDeposed} {
		s := leading(t, 0)
		s.slowRedis = true
		s.upsert(0)
		s.until("it commits", period, func() bool { return len(s.commits) > 0 })
		sent := s.commits[0].Next
		s.now = s.now.Add(DefaultLease)
		if s.pass(time.Second); s.core.Leading() || len(s.acks) > 0 || len(s.commits) > 1 {
			t.Fatalf("with a commit out it leads again, or replies %+v", s.acks)
		}
		if s.answerCommit(err); len(s.acks) != 1 || (s.acks[0].Error == nil) != (err == nil) || (s.core.Known() == sent) != (err == nil) {
			t.Errorf("after %v it replies %+v, and holds tick %d", err, s.acks, s.core.Known().Tick)
		}
	}
}
