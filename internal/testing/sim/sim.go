// Package sim runs a whole cluster in one goroutine and in virtual time, under
// faults drawn from a seed, and checks the promises of docs/reliability.md.
//
// The coordinator's core, the world, the reducer, the propagation, the paths, the commit's
// plan and the replica are the real ones. NATS, Redis, the disks, the clients and
// the loops around the services are models. Equal seeds give equal runs.
package sim

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// A Promise names what a run checks.
type Promise string

// The promises.
const (
	SameLayers   Promise = "same input, same layers"
	WholeTicks   Promise = "whole ticks"
	Fenced       Promise = "a deposed leader commits nothing"
	Acknowledged Promise = "acknowledged means committed"
	Ordered      Promise = "a late update never undoes a newer one"
	NoGhosts     Promise = "no ghosts"
	OwnersStay   Promise = "a live owner keeps its agents"
	NoLeaps      Promise = "no mover leaps"
	Frames       Promise = "frames lose nothing"
	NotSilent    Promise = "nothing silent"
	Bounded      Promise = "everything is bounded"
	Progress     Promise = "progress once faults end"
)

// A Violation is the first broken promise of a run.
type Violation struct {
	Promise Promise
	At      time.Duration // virtual time
	Detail  string
}

func (v *Violation) Error() string { return fmt.Sprintf("at %v, %q: %s", v.At, v.Promise, v.Detail) }

// Options vary a run. They don't change what its seed draws.
type Options struct {
	// Trace, if set, gets a line for each fault, update, commit and change of leader.
	Trace io.Writer
	// Bug is a defect to plant, to show that the checks see it.
	Bug Bug
}

// A Result says what a run did.
type Result struct {
	Violation *Violation // nil if every promise held
	// Counts has how often each fault and each notable outcome occurred.
	Counts map[string]int
	// Recoveries has the longest wait for a tick after each kind of lone fault.
	Recoveries map[string]time.Duration
}

// A sim is one run.
type sim struct {
	Options
	Result
	timeline
	rng *rand.Rand

	schedule   schedule
	scene      *scene
	config     *config.Config // the world file as it is now
	limits     world.Options
	cacheBytes int64
	maxSkew    time.Duration
	disks      bool // the coordinators have state files

	nats         nats
	redis        redis
	coordinators []*coordinator
	propagators  []*propagator
	pathfinders  []*pathfinder
	clients      []*client  // those that have ended too
	crowd        *crowd     // or nil
	commander    *commander // or nil
	born         int        // processes so far

	history history
	onTick  func(published time.Duration) // hears the leader's reports, as a client would
	healed  bool                          // the faults have ended
	over    bool
}

// Run simulates one seed.
func Run(seed uint64, o Options) Result {
	s := &sim{
		Options: o, rng: rand.New(rand.NewPCG(seed, 0x6b65686169)),
		Result: Result{Counts: map[string]int{}, Recoveries: map[string]time.Duration{}},
	}
	s.setUp()
	for !s.over && s.Violation == nil {
		s.step()
	}
	return s.Result
}

func (s *sim) setUp() {
	s.schedule = pick(s, oneAtATime, oneAtATime, overlapping, overlapping, disastrous)
	s.scene = slowScene()
	if s.chance(0.03) {
		s.scene = fastScene()
	} else if s.chance(0.15) {
		s.scene = bakedScene()
	}
	s.config = s.scene.configs[0]
	s.limits = world.Options{OwnerTimeout: pick(s, time.Second, 2*time.Second, 2*time.Second, 3*time.Second)}
	s.cacheBytes = pick[int64](s, 1, 4<<10, 1<<20)
	s.maxSkew = pick(s, 0, 50*time.Millisecond, 20*time.Second)
	s.history.init()
	s.redis.sim, s.nats.sim = s, s
	s.redis.empty()
	s.note("%s, %v ticks a second, owner timeout %v, cache of %d bytes, skew up to %v",
		s.schedule, s.config.TickRate, s.limits.OwnerTimeout, s.cacheBytes, s.maxSkew)

	s.disks = s.chance(0.7)
	for range pick(s, 2, 2, 3) {
		var d *disk
		if s.disks {
			d = new(disk)
		}
		s.coordinators = append(s.coordinators, s.newCoordinator(d))
	}
	for range pick(s, 2, 3) {
		s.propagators = append(s.propagators, s.newPropagator())
	}
	s.pathfinders = append(s.pathfinders, s.newPathfinder())
	s.awaitTick("start", 5*time.Second, func() {
		if s.chance(0.15) {
			s.crowd = s.newCrowd()
		}
		if s.chance(0.3) {
			s.commander = s.newCommander()
		}
		for range 3 {
			s.newClient()
		}
		s.after(time.Second, s.startFaults)
	})
}

// fail ends the run, unless an earlier violation has.
func (s *sim) fail(p Promise, format string, args ...any) {
	if s.Violation == nil {
		s.Violation = &Violation{Promise: p, At: s.now, Detail: fmt.Sprintf(format, args...)}
		s.note("VIOLATION %v", s.Violation)
	}
}

func (s *sim) note(format string, args ...any) {
	if s.Trace != nil {
		fmt.Fprintf(s.Trace, "%10.6f %s\n", s.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

func (s *sim) count(what string) { s.Counts[what]++ }

func (s *sim) chance(p float64) bool { return p > 0 && s.rng.Float64() < p }

// between draws a duration from low to high.
func (s *sim) between(low, high time.Duration) time.Duration {
	return low + time.Duration(s.rng.Int64N(int64(high-low)+1))
}

func pick[T any](s *sim, choices ...T) T { return choices[s.rng.IntN(len(choices))] }
