package core

import (
	"maps"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/mapjob"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func byWorker(jobs []SendJob) map[string]int {
	counts := map[string]int{}
	for _, j := range jobs {
		counts[j.Worker]++
	}
	return counts
}

func TestJobsGoToWhoeverHasRoom(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("small", 1)
	s.addWorker("large", 3)
	s.addWorker("old", 8).Kernel--
	s.addWorker("empty", 8).Levels = nil
	s.upsert(100)
	jobs := s.takeJobs(period)
	if got, want := byWorker(jobs), map[string]int{"small": jobsPerCore, "large": 3 * jobsPerCore}; !maps.Equal(got, want) {
		t.Fatalf("jobs went to %v, want %v", got, want)
	}
	var waiting []SendJob
	for len(jobs) > 0 { // only the small one answers, and so gets all the rest
		if j := jobs[0]; j.Worker == "small" {
			s.answer(j)
		} else {
			waiting = append(waiting, j)
		}
		jobs, s.jobs = append(jobs[1:], s.jobs...), nil
	}
	if len(waiting) != 3*jobsPerCore {
		t.Errorf("a worker that answered nothing was given %d jobs", len(waiting))
	}
	for _, j := range waiting {
		s.answer(j)
	}
	s.expectAck(100)
}

func TestADeadWorkersJobGoesToAnotherWhileTicksGoOn(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("a", 1)
	s.addWorker("b", 1)
	s.upsert(1)
	lost := s.takeJobs(period)[0]
	s.reports = nil
	again := s.takeJobs(stallAfter + ms)[0]
	if again.Worker == lost.Worker || len(s.reports) < 2 || s.reports[0].Waiting != 1 || len(s.acks) > 0 {
		t.Fatalf("it went to %s and then %s; ticks %+v, replies %+v", lost.Worker, again.Worker, s.reports, s.acks)
	}
	s.answer(again)
	s.answer(lost) // late, and counted once
	s.expectAck(1)

	s.upsert(1)
	if next := s.takeJobs(period)[0]; next.Worker == lost.Worker {
		t.Error("the worker that stalled was given the next job")
	}
}

func TestATickThatIsSlowToCommitWaitsLessForMaps(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("silent", 1)
	s.slowRedis = true
	waited := func(commit time.Duration) (mapsMS float64, late bool) {
		s.until("a commit goes out", 2*period, func() bool { return len(s.commits) > 0 })
		s.pass(commit)
		s.answerCommit(nil)
		last := s.reports[len(s.reports)-1]
		return last.MapsMS, last.Late
	}
	s.upsert(1)
	if maps, late := waited(70 * ms); maps != 40 || !late {
		t.Fatalf("the first tick waited %v ms for maps, and late is %t", maps, late)
	}
	waited(70 * ms) // it began before the first was committed
	if maps, late := waited(70 * ms); maps > 15 || late {
		t.Errorf("a later tick waited %v ms for maps, and late is %t", maps, late)
	}
}

func TestASlowWorkerIsEjectedForAWhile(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("fast", 1)
	s.addWorker("slow", 1)
	round := func() string {
		s.upsert(1)
		j := s.takeJobs(period + ms)[0]
		s.pass(map[string]time.Duration{"fast": ms, "slow": 80 * ms}[j.Worker])
		s.answer(j)
		s.expectAck(int(s.seq))
		return j.Worker
	}
	for i, want := range []string{"fast", "slow", "fast", "fast", "fast"} {
		if got := round(); got != want {
			t.Fatalf("job %d went to %s", i, got)
		}
	}
	if s.pass(ejectFor); round() != "slow" {
		t.Error("the slow worker is never tried again")
	}
}

func TestRepeatedAndEarlyPartsChangeNothing(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("a", 1)
	s.upsert(4)
	whole := s.compute(s.takeJobs(period)[0])
	cut := len(whole.Data)/2 + 1
	first := mapjob.Result{Job: whole.Job, Data: whole.Data[:cut]}
	second := mapjob.Result{Job: whole.Job, Offset: cut, Data: whole.Data[cut:]}
	for _, part := range []mapjob.Result{second, first, first, {Job: 999, Data: whole.Data}, second, second, *whole} {
		s.step(MapsReceived{Result: &part})
	}
	if s.expectAck(4); s.warns > 0 || len(s.jobs) > 0 {
		t.Errorf("%d warnings, %d more jobs", s.warns, len(s.jobs))
	}
}

func TestAWorkerThatFailsIsReportedAndNotFlooded(t *testing.T) {
	for name, bad := range map[string]mapjob.Result{"error": {Error: "no"}, "garbage": {Data: []byte("not a map at all")}} {
		t.Run(name, func(t *testing.T) {
			s := leading(t, 0)
			s.addWorker("bad", 1)
			s.upsert(1)
			given := 0
			for range freeAfter / ms {
				s.pass(ms)
				for ; len(s.jobs) > 0 && given < 100; given++ {
					bad.Job, s.jobs = s.jobs[0].Job.ID, s.jobs[1:]
					s.step(MapsReceived{Result: &bad})
				}
			}
			if given != jobsPerCore || s.warns != given || len(s.acks) > 0 {
				t.Fatalf("%d jobs, %d warnings, replies %+v", given, s.warns, s.acks)
			}
			s.addWorker("good", 1)
			s.answer(s.takeJobs(0)[0])
			s.expectAck(1)
		})
	}
}

func TestAWorkerIsSentOnlyWhatItsGroundLacks(t *testing.T) {
	s := leading(t, 0)
	s.addWorker("a", 1)
	s.upsert(1)
	s.answer(s.takeJobs(period)[0])
	s.expectAck(1)
	move := func(x float64) *mapjob.Job {
		s.seq++
		crate := msg.ObstacleChange{Name: "crate", Min: &msg.Point{x, 0, -1}, Max: &msg.Point{x + 0.1, 2, 0.5}}
		u := msg.Update{Op: msg.OpObstacles, Owner: "game", Seq: s.seq, Tick: s.core.Known().Tick, Obstacles: []msg.ObstacleChange{crate}}
		s.step(UpdateReceived{Update: &u, ReplyTo: "ack"})
		j := s.takeJobs(period)[0]
		s.answer(j)
		return j.Job
	}
	first := move(1.5)
	s.expectAck(1)
	if second := move(1.6); first.Edit.From != 0 || second.Edit.From != first.Ground {
		t.Fatalf("the edits are from %x to %x, and from %x to %x", first.Edit.From, first.Ground, second.Edit.From, second.Ground)
	}
	s.expectAck(1)

	delete(s.grounds, "a")
	refused := move(1.7)
	again := s.takeJobs(0)[0]
	if again.Job.Ground != refused.Ground || again.Job.Edit.From != 0 {
		t.Fatalf("a worker that has lost its ground is sent an edit from %x", again.Job.Edit.From)
	}
	s.answer(again)
	s.expectAck(1)
}
