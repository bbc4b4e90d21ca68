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
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	replyTimeout = 10 * time.Second // after which an update or query counts as failed
	readyTimeout = 30 * time.Second // for a cluster that is still starting
	placeTimeout = 2 * time.Minute  // for one batch to get its first maps
	retryPause   = 200 * time.Millisecond
	probePause   = 10 * time.Millisecond
	maxDuration  = 24 * time.Hour // the timeline is kept in memory
)

// A Cluster is the part of a *client.Client that a run uses.
type Cluster interface {
	client.API
	StartUpsert(context.Context, []msg.Agent) func() (msg.Ack, error)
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
	Watch  []Process
	Limits []Limit

	// Stage, if set, is told when a stage starts, and Progress of each second
	// of the warm-up and the measuring. They are not called at the same time.
	Stage    func(Stage)
	Progress func(Second)
}

// A Stage is a part of a run.
type Stage string

// The stages, in order.
const (
	Placing   Stage = "placing"
	Warming   Stage = "warming up"
	Measuring Stage = "measuring"
	Finishing Stage = "finishing"
	Verifying Stage = "verifying"
)

// A run is the state of one call of Run.
type run struct {
	Options
	cluster    Cluster
	cast       *Cast
	questioner *questioner
	meter      *meter

	pending  sync.WaitGroup // replies being waited for
	requests atomic.Int32   // query batches in flight

	probeMu sync.Mutex
	seen    msg.Tick // the newest tick that a query has been answered from

	strayMu sync.Mutex
	strays  []msg.AgentID // whose removal failed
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
	}
	return checkRange("qps", o.QPS, MaxQPS)
}

// Run plays a scenario and returns its figures. A run that breaks a limit or
// doesn't verify still has a Result, whose Failures say so. However it ends,
// its agents are taken away.
func Run(ctx context.Context, o Options) (result *Result, err error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	r := &run{Options: o}
	if r.cast, err = NewCast(o.World, o.Scenario, o.NPCs, o.Seed, o.FirstID); err != nil {
		return nil, err
	}
	r.questioner = newQuestioner(r.cast, o.Seed)
	watcher, err := newWatcher(o.Watch)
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

	result = newResult(&o)
	if err := r.checkCluster(ctx, result); err != nil {
		return nil, err
	}
	r.stage(Placing)
	began := time.Now()
	if err := r.place(ctx); err != nil {
		return nil, fmt.Errorf("placing the agents: %w", err)
	}
	result.PlaceMS = millis(time.Since(began))
	if err := r.measure(ctx, watcher, result); err != nil {
		return nil, err
	}
	if o.Verify {
		r.stage(Verifying)
		err := r.verify(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if result.Verified = err == nil; err != nil {
			result.Failures = append(result.Failures, "not verified: "+err.Error())
		}
	}
	result.Failures = append(result.Failures, broken(result, o.Limits)...)
	return result, nil
}

func (r *run) stage(s Stage) {
	if r.Stage != nil {
		r.Stage(s)
	}
}

// checkCluster waits until the cluster answers, and makes sure that it runs
// this level and understands the scenario's queries.
func (r *run) checkCluster(ctx context.Context, result *Result) error {
	var status msg.Status
	err := whileNotReady(ctx, func(ctx context.Context) (err error) {
		if status, err = r.cluster.Status(ctx); err != nil {
			return err
		}
		return r.probe(ctx, status.Tick)
	})
	switch {
	case err != nil:
		return fmt.Errorf("world %s is not answering: %w", r.World.Name, err)
	case status.LevelHash != r.World.Level.Hash():
		return fmt.Errorf("the cluster runs level %.12s and this is level %.12s; give the level file that the coordinator has",
			status.LevelHash, r.World.Level.Hash())
	case status.ConfigHash != r.World.Hash:
		result.Notes = append(result.Notes, "the cluster's world file is not the same text as this one")
	}
	if r.QPS == 0 {
		return nil
	}
	for i := range r.Scenario.Queries {
		err := whileNotReady(ctx, func(ctx context.Context) error {
			return errors.Join(r.questioner.make(&r.Scenario.Queries[i], 1, false)(ctx, r.cluster).errs...)
		})
		if err != nil {
			return fmt.Errorf("scenario %s: query %d: %w", r.Scenario.Name, i+1, err)
		}
	}
	return nil
}

// whileNotReady repeats try, for up to readyTimeout, while it finds nobody there.
func whileNotReady(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for {
		err := try(ctx)
		if !errors.Is(err, msg.CodeUnavailable) && !errors.Is(err, msg.CodeNotReady) {
			return err
		}
		if !sleepUntil(ctx, time.Now().Add(retryPause)) {
			return err
		}
	}
}

// place sends every squad whose last update, if any, was not acknowledged, and
// waits until queries see them.
func (r *run) place(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(minSquads)
	for _, s := range r.cast.squads {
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
				return fmt.Errorf("%d were refused: %w", ack.Refused, refusal(ack.Errors[0]))
			}
			s.confirmed.Store(true)
			return r.probe(ctx, ack.Tick)
		})
	}
	return group.Wait()
}

func refusal(e msg.RowError) error { return &msg.Error{Code: e.Code, Message: e.Message} }

// probe returns once a query has been answered from tick or a later one.
// Callers that wait for the same tick share one query.
func (r *run) probe(ctx context.Context, tick msg.Tick) error {
	r.probeMu.Lock()
	defer r.probeMu.Unlock()
	if r.seen >= max(tick, 1) {
		return nil
	}
	level := r.World.Level
	at := msg.Point(level.Up().Out(level.NodePos(0)))
	query := []msg.SampleQuery{{Fresh: msg.Fresh{MinTick: tick}, Formula: "0", At: &at}}
	for {
		answers, err := r.cluster.Sample(ctx, query)
		if err == nil && answers[0].Error != nil {
			err = answers[0].Error
		}
		if err == nil {
			r.seen = answers[0].Tick
			return nil
		}
		// A full pathfinder makes the update late, not failed.
		if !errors.Is(err, msg.CodeOverloaded) || !sleepUntil(ctx, time.Now().Add(probePause)) {
			return err
		}
	}
}

// sleepUntil reports false if ctx ends first.
func sleepUntil(ctx context.Context, t time.Time) bool {
	if wait := time.Until(t); wait > 0 {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
