// Package loadtest drives a cluster as game servers would, and measures it.
//
// The generator is an open loop: it sends on schedule whatever the replies do,
// and times everything from when it was due, so a stall shows in the figures at
// its full length.
package loadtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	replyTimeout  = 10 * time.Second // after which an update or query counts as failed
	readyTimeout  = 30 * time.Second // for a cluster that is still starting
	placeTimeout  = 2 * time.Minute  // for one batch to get its first maps
	retryPause    = 200 * time.Millisecond
	overloadPause = 10 * time.Millisecond
	maxDuration   = 24 * time.Hour // the timeline is kept in memory
)

// A Cluster is the part of a *client.Client that a run uses.
type Cluster interface {
	client.API
	StartUpsert(context.Context, []msg.Agent) func() (msg.Ack, error)
	StartOrder(context.Context, []msg.Order) func() (msg.Ack, error)
	StartSetObstacles(context.Context, []msg.ObstacleChange) func() (msg.Ack, error)
	WatchTicks(func(msg.TickReport)) (stop func(), err error)
}

// Options describe one run.
type Options struct {
	World    *config.Config
	Scenario *Scenario
	// Connect returns a new client. Run closes it, which takes its agents away.
	Connect func(context.Context) (Cluster, error)

	NPCs int
	QPS  float64
	// Crates is how many obstacles stand, and ObstacleRate how many are added, moved or removed a second.
	Crates       int
	ObstacleRate float64
	// Instances, if set, is how many instances the scenario is played in, with NPCs in each. Each is replaced after Lifetime, if that is set.
	Instances int
	Lifetime  time.Duration
	// Watches is how many watches the agents keep.
	Watches int
	// Warmup starts once every agent is placed. Duration follows it, and is
	// what the figures cover.
	Warmup, Duration time.Duration
	Seed             uint64
	// FirstID is the lowest id used. Generators that share a world need ranges apart.
	FirstID msg.AgentID

	// Verify checks the world at the end. StillWait is how long that waits for
	// agents that aren't this run's to stop moving.
	Verify    bool
	StillWait time.Duration
	// Watch lists processes on this machine to measure.
	Watch      []Process
	Thresholds []Threshold

	// Phase, if set, is told when a phase starts, and Progress of each second
	// of the warm-up and the measuring. They are not called at the same time.
	Phase    func(Phase)
	Progress func(Second)
}

// A Phase is a part of a run.
type Phase string

// The phases, in order.
const (
	Placing   Phase = "placing"
	Warming   Phase = "warming up"
	Measuring Phase = "measuring"
	Finishing Phase = "finishing"
	Verifying Phase = "verifying"
)

// A run is the state of one call of Run.
type run struct {
	Options
	cluster    Cluster
	population *Population
	queries    *queryGenerator
	crates     *crates
	herd       *herd
	copies     *copies // or nil
	watches    watches
	recorder   *recorder
	visible    visibility

	pending  sync.WaitGroup // replies being waited for
	requests atomic.Int32   // query batches in flight

	unremovedMu sync.Mutex
	unremoved   []msg.AgentID // whose removal failed
}

// Check reports what is wrong with the options, if anything.
func (o *Options) Check() error {
	switch {
	case o.NPCs < 1 || o.NPCs > MaxNPCs:
		return fmt.Errorf("npcs is %d; give 1 to %d", o.NPCs, MaxNPCs)
	case o.Duration <= 0 || o.Duration > maxDuration:
		return fmt.Errorf("the duration is %v; give a time such as 30s, up to %v", o.Duration, maxDuration)
	case o.Warmup < 0 || o.Warmup > maxDuration:
		return fmt.Errorf("the warm-up is %v; give 0 to %v", o.Warmup, maxDuration)
	case o.QPS > 0 && len(o.Scenario.Queries) == 0:
		return fmt.Errorf("scenario %s has no queries, so qps must be 0", o.Scenario.Name)
	case !(o.QPS >= 0 && o.QPS <= MaxQPS):
		return fmt.Errorf("qps is %v; give 0 to %d", o.QPS, MaxQPS)
	case !(o.ObstacleRate >= 0 && o.ObstacleRate <= MaxObstacleRate):
		return fmt.Errorf("the obstacle rate is %v; give 0 to %d changes a second", o.ObstacleRate, MaxObstacleRate)
	case o.Instances < 0 || o.Instances > MaxInstances || o.Lifetime != 0 && o.Lifetime < time.Second:
		return fmt.Errorf("instances is %d and their lifetime %v; give 0 to %d, and a second or more, or 0 for ever", o.Instances, o.Lifetime, MaxInstances)
	case o.Instances > 0 && (o.Crates+o.Watches > 0 || slices.ContainsFunc(o.Scenario.Groups, func(g Group) bool { return g.Orders > 0 })):
		return errors.New("a run in many instances has no crates, watches or movers; give --instance to load one with those")
	case o.Watches < 0 || o.Watches > msg.MaxWatches:
		return fmt.Errorf("watches is %d; give 0 to %d, and start several generators for more", o.Watches, msg.MaxWatches)
	case o.Crates < 0 || o.Crates > msg.MaxObstacles || o.ObstacleRate > 0 && o.Crates < 2:
		return fmt.Errorf("crates is %d; give up to %d, and at least 2 if they are to change", o.Crates, msg.MaxObstacles)
	}
	return nil
}

// Run plays a scenario and returns its figures. A run that breaks a threshold or
// doesn't verify still has a Result, whose Failures say so. However it ends,
// its agents and crates are taken away.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := &run{Options: o}
	if r.population, err = NewPopulation(o.World, o.Scenario, o.NPCs, o.Seed, o.FirstID); err != nil {
		return nil, err
	}
	r.queries, r.crates, r.herd = newQueryGenerator(r.population, o.Seed), newCrates(&o), newHerd(r.population, &o)
	monitor, err := newProcessMonitor(o.Watch)
	if err != nil {
		return nil, err
	}
	if r.cluster, err = o.Connect(ctx); err != nil {
		return nil, err
	}
	defer func() {
		if closeErr := r.cluster.Close(); closeErr != nil && result != nil {
			result.Notes = append(result.Notes, "the agents could not be taken away, and will time out: "+closeErr.Error())
		}
	}()

	r.visible = visibility{world: r.cluster, at: o.World.Level.Up().Out(o.World.Level.NodePos(0))}
	result = newResult(&o)
	result.Movers = len(r.herd.all(everyone))
	if err := r.checkCluster(ctx, result); err != nil {
		return nil, err
	}
	if o.Instances > 0 {
		if err := r.runInstances(ctx, monitor, result); err != nil {
			return nil, err
		}
		return result, nil
	}
	r.phase(Placing)
	if err := r.placeCrates(ctx, true); err != nil {
		return nil, fmt.Errorf("placing the crates: %w", err)
	}
	began := time.Now()
	if err := r.place(ctx); err != nil {
		return nil, fmt.Errorf("placing the agents: %w", err)
	}
	result.PlaceMS = millis(time.Since(began))
	if o.Watches > 0 {
		if err := r.placeWatches(ctx); err != nil {
			return nil, fmt.Errorf("placing the watches: %w", err)
		}
	}
	if err := r.measure(ctx, monitor, result); err != nil {
		return nil, err
	}
	if err := r.judge(ctx, result, r.verify); err != nil {
		return nil, err
	}
	return result, nil
}

// judge adds a run's failures to its result.
func (r *run) judge(ctx context.Context, result *Result, verify func(context.Context) error) error {
	if r.Verify {
		r.phase(Verifying)
		err := verify(ctx)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if result.Verified = err == nil; err != nil {
			result.Failures = append(result.Failures, "not verified: "+err.Error())
		}
	}
	result.Failures = append(result.Failures, breached(result, r.Thresholds)...)
	return nil
}

func (r *run) phase(s Phase) {
	if r.Phase != nil {
		r.Phase(s)
	}
}

// place sends every batch whose last update, if any, was not acknowledged, and
// waits until queries see them.
func (r *run) place(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(minBatches)
	for _, s := range r.population.batches {
		if len(s.agents) == 0 || s.confirmed != nil && s.confirmed.Load() {
			continue
		}
		s.confirmed = new(atomic.Bool)
		group.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, placeTimeout)
			defer cancel()
			ack, err := r.cluster.Upsert(ctx, s.agents)
			if err != nil {
				return err
			}
			if ack.Refused > 0 {
				return fmt.Errorf("%d were refused: %w", ack.Refused, msg.FirstError(ack, nil))
			}
			s.confirmed.Store(true)
			return r.visible.await(ctx, ack.Tick)
		})
	}
	return group.Wait()
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// measure plays the warm-up and the measured time, and fills in the result.
func (r *run) measure(ctx context.Context, w *processMonitor, result *Result) error {
	w.sample() // leaves out the placing
	start := time.Now()
	from := start.Add(r.Warmup)
	end := from.Add(r.Duration)
	r.recorder = newRecorder(from, end)
	play, ticked := r.play, r.recorder.ticked
	if r.copies != nil {
		play, ticked = r.copies.play, func(msg.TickReport) {} // the world's own are not the run's
	}
	stop, err := r.cluster.WatchTicks(ticked)
	if err != nil {
		return fmt.Errorf("watching the ticks: %w", err)
	}
	defer stop()
	r.pending.Go(func() { play(ctx, start, end) })
	if result.Movers > 0 {
		r.pending.Go(func() { r.drive(ctx, start, end) })
	}
	if r.Watches > 0 {
		r.pending.Go(func() { r.readEvents(ctx, end) })
	}

	r.phase(Warming)
	r.keepTimeline(ctx, w, result, start, start, from)
	// A status costs the leader a checksum, so there is one at each end only.
	var before []msg.Member
	r.pending.Go(func() { before = r.members(ctx) })
	w.begin()
	r.phase(Measuring)
	r.keepTimeline(ctx, w, result, start, from, end)
	result.Watched = w.used
	r.phase(Finishing)
	after := r.members(ctx)
	r.pending.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}

	for _, s := range r.population.batches {
		r.recorder.waited(s.skipped, s.walkers.Len()) // skipped, and never made up for
	}
	r.recorder.fill(result)
	result.addMembers(before, after)
	if before == nil || after == nil {
		result.Notes = append(result.Notes, "the cluster did not describe its members, so their use of CPU and memory is missing")
	}
	return nil
}

// keepTimeline adds a Second to the result for each second from from to end.
func (r *run) keepTimeline(ctx context.Context, w *processMonitor, result *Result, start, from, end time.Time) {
	for from.Before(end) {
		length := min(time.Second, end.Sub(from))
		if from = from.Add(length); !sleep.Until(ctx, from) {
			return
		}
		second := r.recorder.endSecond(length)
		second.At = from.Sub(start).Seconds()
		second.Cores, second.MemoryBytes = w.sample()
		result.Timeline = append(result.Timeline, second)
		if r.Progress != nil {
			r.Progress(second)
		}
	}
}

// members returns nil if the cluster doesn't answer.
func (r *run) members(ctx context.Context) []msg.Member {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	status, _ := r.cluster.Status(ctx)
	return status.Members
}
