package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/world/movers"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// PathTimeout is how long a pathfinder may take over an AskPaths.
const PathTimeout = 2 * time.Second

const (
	// Movers' paths take at most pathShare of a pathfinder's cores, which leaves the rest to the
	// game's queries. The leader takes in at most maxPathsInTick, whatever the pathfinders could do.
	pathShare      = 0.3
	maxPathsInTick = 4096
	// A pathfinder has up to pathJobs at once, of minPathJob to maxPathJob queries. A mover may need two.
	pathJobs               = 2
	minPathJob, maxPathJob = 2, 512
	// A query is taken to cost firstPathCost until some have been timed, and then pathOverhead
	// more than its search, for its way there and back.
	firstPathCost = time.Millisecond
	pathOverhead  = 10 * time.Microsecond
	// A pathfinder that fails a job is given none for pathRest, and smaller ones after that.
	pathRest = 300 * time.Millisecond
	// pathsNoticeable is how long movers may go without any answer before that is a problem.
	pathsNoticeable = PathTimeout + time.Second
)

// A pathAsker shares the movers' path queries among the pathfinders. Each is sent its own, so one that
// hangs holds up only what it has.
type pathAsker struct {
	finders []*finder
	jobs    []*pathJob

	asked, answered int       // queries, since the last tick began
	starvedSince    time.Time // while movers wait and no answers come
	failure         error     // the last
}

// A finder is a pathfinder, and its budget.
type finder struct {
	id     string
	cores  int
	jobs   int
	credit time.Duration // of CPU time, left in this tick; below zero, it is owed
	cost   time.Duration // a running mean, of one query
	rests  time.Time     // until
}

type pathJob struct {
	id     uint64
	finder *finder
	batch  *movers.PathBatch
	charge time.Duration
}

func (f *finder) budget(period time.Duration) time.Duration {
	return time.Duration(pathShare * float64(f.cores) * float64(period))
}

// renew gives each pathfinder that is alive its budget for a tick.
func (a *pathAsker) renew(members []*membership.Heartbeat, period time.Duration) {
	was := a.finders
	a.finders, a.asked = nil, 0
	for _, heartbeat := range members {
		if heartbeat.Member.Role != msg.RolePathfinder {
			continue
		}
		f := &finder{id: heartbeat.Member.ID, cost: firstPathCost}
		if i := slices.IndexFunc(was, func(known *finder) bool { return known.id == f.id }); i >= 0 {
			f = was[i]
		}
		f.cores = min(max(heartbeat.Member.Cores, 1), maxCores)
		f.credit = min(f.credit, 0) + f.budget(period)
		a.finders = append(a.finders, f)
	}
}

// next returns the pathfinder with the most credit among those that can take a job, or nil.
func (a *pathAsker) next(now time.Time) (best *finder) {
	for _, f := range a.finders {
		if f.jobs < pathJobs && f.credit > 0 && !now.Before(f.rests) && (best == nil || f.credit > best.credit) {
			best = f
		}
	}
	return best
}

// askPaths gives out the paths that movers want, as far as the budgets go.
func (c *driver) askPaths(now time.Time) {
	l := c.leader
	a := &l.paths
	for l.making == nil && l.established && !c.stopping && a.asked < maxPathsInTick {
		f := a.next(now)
		if f == nil {
			return
		}
		affordable := int(min(f.credit, f.budget(l.period())/pathJobs) / f.cost)
		batch := l.world.AskPaths(max(minPathJob, min(affordable, maxPathJob, maxPathsInTick-a.asked)))
		if batch == nil {
			return
		}
		c.jobs++
		j := &pathJob{id: c.jobs, finder: f, batch: batch, charge: f.cost * time.Duration(len(batch.Queries))}
		f.jobs, f.credit = f.jobs+1, f.credit-j.charge
		a.jobs, a.asked = append(a.jobs, j), a.asked+len(batch.Queries)
		c.emit(AskPaths{Job: j.id, Pathfinder: f.id, Queries: batch.Queries})
	}
}

func (c *driver) pathsAnswered(ev PathsAnswered, now time.Time) {
	l := c.leader
	a := &l.paths
	i := slices.IndexFunc(a.jobs, func(j *pathJob) bool { return j.id == ev.Job })
	if i < 0 {
		return // it is of an earlier epoch
	}
	j, f := a.jobs[i], a.jobs[i].finder
	a.jobs, f.jobs = slices.Delete(a.jobs, i, i+1), f.jobs-1
	l.world.AnswerPaths(j.batch, ev.Answers)

	spent, served, why := timeSpent(ev.Answers)
	if served == 0 {
		a.failure = fmt.Errorf("%s: %w", f.id, cmp.Or(ev.Err, why))
		f.rests, f.cost = now.Add(pathRest), min(4*f.cost, f.budget(l.period()))
	} else {
		a.answered, a.starvedSince, a.failure = a.answered+served, time.Time{}, nil
		// A debt is bounded, so that one very long search does not stop the rest for long.
		f.credit = max(f.credit+j.charge-spent, -f.budget(PathTimeout))
		f.cost = (f.cost + spent/time.Duration(served)) / 2
	}
	c.askPaths(now)
}

// timeSpent returns the CPU time of the answers that a pathfinder could give, their number, and why it could give no more.
func timeSpent(answers []msg.PathAnswer) (spent time.Duration, served int, why error) {
	why = msg.CodeUnavailable
	for i := range answers {
		if e := answers[i].Error; e != nil && e.Code == msg.CodeNotReady {
			why = e
			continue
		}
		served++
		spent += pathOverhead
		if micros := answers[i].Micros; micros > 0 {
			spent += time.Duration(min(micros, float64(PathTimeout.Microseconds())) * float64(time.Microsecond))
		}
	}
	return spent, served, why
}

// noteTick notes how many movers wait at the end of a tick, and returns how many queries were answered for it.
func (a *pathAsker) noteTick(waiting int, now time.Time) (answered int) {
	if waiting == 0 {
		a.starvedSince = time.Time{}
	} else if a.starvedSince.IsZero() {
		a.starvedSince = now
	}
	answered, a.answered = a.answered, 0
	return answered
}

// problem says why movers get no paths, or "" if they do.
func (a *pathAsker) problem(waiting int, now time.Time) string {
	if a.starvedSince.IsZero() || now.Sub(a.starvedSince) < pathsNoticeable {
		return ""
	}
	why := "the pathfinders don't answer"
	if len(a.finders) == 0 {
		why = "no pathfinder is running"
	} else if a.failure != nil {
		why += ": " + a.failure.Error()
	}
	return fmt.Sprintf("%d movers have waited %v for paths; %s", waiting, now.Sub(a.starvedSince).Round(time.Second), why)
}
