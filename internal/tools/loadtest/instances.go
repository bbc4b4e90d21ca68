package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// MaxInstances is the most that one generator keeps.
	MaxInstances = 50_000
	// Instances take turns through the tick period in that many groups, and that many are made or verified at once.
	instanceTurns, instancesAtOnce = 16, 64
	// abandonedAfter is the time to live of an instance, in case the generator dies.
	abandonedAfter = time.Minute
	// probeRate is about how many updates a second are timed until a query sees them. To time all would be a load of its own.
	probeRate = 100
)

// copies are the instances of a run. Each is a run of its own, with the same recorder.
type copies struct {
	*run
	made int // so far

	mu    sync.Mutex
	seats []*instance // nil while the next is being made
}

// An instance has one life of a seat.
type instance struct {
	schedule
	id        string
	stopTicks func()
}

func instanceOf(world Cluster, id string) (Cluster, error) {
	c, ok := world.(*client.Client)
	if !ok {
		return nil, errors.New("this world has no instances")
	}
	return c.Instance(id)
}

// runInstances is the rest of Run, for a scenario that is played in each of many instances.
func (r *run) runInstances(ctx context.Context, monitor *processMonitor, result *Result) error {
	c := &copies{run: r, seats: make([]*instance, r.Instances)}
	r.copies = c
	defer c.removeAll(result)
	r.phase(Placing)
	began := time.Now()
	making, makingCtx := errgroup.WithContext(ctx)
	making.SetLimit(instancesAtOnce)
	for seat := range c.seats {
		serial := c.nextSerial()
		making.Go(func() (err error) {
			c.seats[seat], err = c.open(makingCtx, serial, nil)
			return err
		})
	}
	if err := making.Wait(); err != nil {
		return fmt.Errorf("making the instances: %w", err)
	}
	result.PlaceMS = millis(time.Since(began))
	if err := r.measure(ctx, monitor, result); err != nil {
		return err
	}
	result.TickRate /= float64(r.Instances)
	return r.judge(ctx, result, c.verify)
}

func (c *copies) nextSerial() int {
	c.made++
	return c.made
}

// prefix begins the id of each of the run's instances.
func (c *copies) prefix() string { return fmt.Sprintf("load-%d-", c.FirstID) }

// open makes an instance and places its agents. A recorder, if there is one yet, is told how long its first path took.
func (c *copies) open(ctx context.Context, serial int, rec *recorder) (_ *instance, err error) {
	r := &run{Options: c.Options, recorder: rec, herd: c.herd, crates: c.crates}
	in := &instance{id: fmt.Sprint(c.prefix(), serial), stopTicks: func() {}, schedule: schedule{run: r, period: time.Duration(float64(time.Second) / c.World.TickRate)}}
	if r.population, err = newPopulation(c.World, c.Scenario, c.NPCs, c.Seed+uint64(serial), c.FirstID, 1); err != nil {
		return nil, err
	}
	if r.cluster, err = instanceOf(c.cluster, in.id); err != nil {
		return nil, err
	}
	r.queries = newQueryGenerator(r.population, c.Seed+uint64(serial))
	r.visible.world, r.visible.at, r.visible.oneIn = r.cluster, c.visible.at, int(float64(c.Instances)*c.World.TickRate/probeRate)
	r.visible.passed = serial
	began := time.Now()
	ack, err := c.cluster.SetInstances(ctx, []msg.InstanceChange{{ID: in.id, TTLMS: abandonedAfter.Milliseconds()}})
	if err == nil && ack.Refused > 0 {
		err = msg.FirstError(ack, nil)
	}
	if err == nil {
		err = errors.Join(r.queries.next(&QuerySpec{Type: msg.QueryPath, Within: 30}, 1, false)(ctx, r.cluster).errs...)
	}
	if rec != nil {
		rec.changed(began, 1, msg.Ack{}, err, rec.instance, &rec.counts.InstancesMade, &rec.counts.InstanceErrors)
	}
	if err != nil {
		return nil, err
	}
	return in, r.place(ctx)
}

// begin has an instance's updates and ticks recorded, from a frame on.
func (in *instance) begin(rec *recorder, frame int) {
	in.recorder = rec
	for _, b := range in.population.batches {
		b.frame = frame
	}
	if stop, err := in.cluster.WatchTicks(rec.ticked); err == nil { // the preflight has shown that it may
		in.stopTicks = stop
	}
}

// play is run.play for all the instances.
func (c *copies) play(ctx context.Context, start, end time.Time) {
	period := time.Duration(float64(time.Second) / c.World.TickRate)
	asked, replaced := make([]int, len(c.Scenario.Queries)), 0
	for turn := 0; ; turn++ {
		since := period * time.Duration(turn) / instanceTurns
		due, frame := start.Add(since), 1+turn/instanceTurns
		if !due.Before(end) || !sleep.Until(ctx, due) {
			break
		}
		c.mu.Lock()
		for seat := turn % instanceTurns; seat < len(c.seats); seat += instanceTurns {
			if in := c.seats[seat]; in != nil {
				in.play(ctx, c.recorder, frame, due)
			}
		}
		c.ask(ctx, asked, since, due)
		for ; c.Lifetime > 0 && replaced < int(since*time.Duration(len(c.seats))/c.Lifetime); replaced++ {
			c.replace(ctx, replaced%len(c.seats))
		}
		c.mu.Unlock()
	}
	for _, in := range c.present() {
		in.pending.Wait()
	}
}

func (in *instance) play(ctx context.Context, rec *recorder, frame int, due time.Time) {
	if in.recorder == nil {
		in.begin(rec, frame-1)
	}
	for _, b := range in.population.batches {
		if b.hasUpdate(frame) {
			in.update(ctx, b, frame, due)
		}
	}
}

// ask sends the queries that have fallen due, one to each instance in turn.
func (c *copies) ask(ctx context.Context, asked []int, since time.Duration, due time.Time) {
	for i := range c.Scenario.Queries {
		spec := &c.Scenario.Queries[i]
		for ; asked[i] < int(c.QPS*c.Scenario.shareOf(spec)*since.Seconds()); asked[i]++ {
			if in := c.seats[(asked[i]+i*len(c.seats)/len(asked))%len(c.seats)]; in != nil && in.recorder != nil {
				in.send(ctx, spec, 1, due)
			}
		}
	}
}

// replace removes a seat's instance, and makes another. It is called with the lock held.
func (c *copies) replace(ctx context.Context, seat int) {
	old := c.seats[seat]
	if old == nil {
		return
	}
	c.seats[seat] = nil
	serial := c.nextSerial()
	c.pending.Go(func() {
		old.pending.Wait()
		old.stopTicks()
		_, _ = c.cluster.SetInstances(ctx, []msg.InstanceChange{{ID: old.id, Remove: true}}) // removeAll tries again
	})
	c.pending.Go(func() {
		if next, err := c.open(ctx, serial, c.recorder); err == nil {
			next.recorder = nil
			c.mu.Lock()
			defer c.mu.Unlock()
			c.seats[seat] = next
		}
	})
}

func (c *copies) present() []*instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.seats), func(in *instance) bool { return in == nil })
}

func (c *copies) verify(ctx context.Context) error {
	all := c.present()
	if len(all) < len(c.seats) {
		return fmt.Errorf("%d instances could not be made", len(c.seats)-len(all))
	}
	checks, ctx := errgroup.WithContext(ctx)
	checks.SetLimit(instancesAtOnce)
	for _, in := range all {
		checks.Go(func() error {
			if err := in.verify(ctx); err != nil {
				return fmt.Errorf("instance %s: %w", in.id, err)
			}
			return nil
		})
	}
	return checks.Wait()
}

// removeAll takes away every instance that the run has left.
func (c *copies) removeAll(result *Result) {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	left, err := c.cluster.Instances(ctx, c.prefix())
	changes := make([]msg.InstanceChange, len(left))
	for i, in := range left {
		changes[i] = msg.InstanceChange{ID: in.ID, Remove: true}
	}
	if _, removeErr := c.cluster.SetInstances(ctx, changes); cmp.Or(err, removeErr) != nil {
		result.Notes = append(result.Notes, "the instances could not be removed, and will go a minute after their agents: "+cmp.Or(err, removeErr).Error())
	}
}
