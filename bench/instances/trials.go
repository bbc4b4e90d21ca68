package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// forgotten is longer than a pathfinder follows an idle instance, and than a coordinator remembers a request.
const forgotten = 32 * time.Second

func spreadOf(times []time.Duration) string {
	slices.Sort(times)
	at := func(share float64) time.Duration {
		return times[int(share*float64(len(times)-1))].Round(100 * time.Microsecond)
	}
	return fmt.Sprintf("median %v, p99 %v, most %v", at(0.5), at(0.99), at(1))
}

func (t *trial) making() {
	var times []time.Duration
	for i := range 200 {
		began := time.Now()
		t.firstPath(t.set(i, 1, false)[0])
		times = append(times, time.Since(began))
	}
	fmt.Println("one, until its first path:", spreadOf(times))
	began := time.Now()
	handles := t.set(1000, 1000, false)
	made := time.Since(began)
	parallel.For(16, len(handles), func(_, i int) { t.firstPath(handles[i]) })
	fmt.Printf("1,000 in one call: %v, and %v until each has answered a path\n", made.Round(time.Millisecond), time.Since(began).Round(time.Millisecond))
}

func (t *trial) idleCores() float64 {
	const over = 10 * time.Second
	before, _ := t.cpuAndResident()
	time.Sleep(over)
	after, _ := t.cpuAndResident()
	return (after - before) / over.Seconds()
}

func (t *trial) still() {
	const n = 1000
	without, before := t.idleCores(), t.usage()
	for _, c := range t.set(0, n, false) {
		t.firstPath(c)
	}
	after := t.usage()
	fmt.Printf("without: %v; %.3f cores\n1,000:   %v; %.3f cores\n", before, without, after, t.idleCores())
	fmt.Printf("each: %.3f MB resident, %.3f MB of heap and Redis\n", (after.residentMB-before.residentMB)/n, (after.heapMB+after.redisMB-before.heapMB-before.redisMB)/n)
}

// keepBusy moves 30 agents in each instance ten times a second, or as often as it is answered, until stop is called. That returns what each was last told.
func (t *trial) keepBusy(handles []*client.Client, took func(time.Duration)) (stop func() [][]msg.Agent) {
	ctx, cancel := context.WithCancel(t.ctx)
	last := make([][]msg.Agent, len(handles))
	var busy sync.WaitGroup
	for i, c := range handles {
		busy.Go(func() {
			time.Sleep(100 * time.Millisecond * time.Duration(i) / time.Duration(len(handles)))
			frames := time.NewTicker(100 * time.Millisecond)
			defer frames.Stop()
			for frame := 0; ctx.Err() == nil; frame++ {
				// Each frame adds an agent that no later one sends again, so a lost update would show.
				began, agents := time.Now(), t.agents(30, i+frame/10)
				agents[0].ID = msg.AgentID(100 + frame)
				accepted(c.Upsert(t.ctx, agents))
				took(time.Since(began))
				last[i] = append(slices.DeleteFunc(last[i], func(a msg.Agent) bool { return a.ID < 100 }), agents...)
				<-frames.C
			}
		})
	}
	return func() [][]msg.Agent {
		cancel()
		busy.Wait()
		return last
	}
}

func (t *trial) spread() {
	coordinators := []*testcluster.Process{t.Coordinator}
	for _, name := range []string{"second", "third"} {
		coordinators = append(coordinators, fatal.Must(t.Service(t.ctx, name, "coordinator", "--config", t.worldFile, "--level", t.Level)))
	}
	handles := t.set(0, 200, false)
	var longest atomic.Int64
	stop := t.keepBusy(handles, func(d time.Duration) {
		for was := longest.Load(); int64(d) > was && !longest.CompareAndSwap(was, int64(d)); was = longest.Load() {
		}
	})
	work := func() (ticks, cpu [3]float64) {
		for i, p := range coordinators {
			metrics := get(p, "/metrics")
			ticks[i], cpu[i] = figure(metrics, "kehai_instance_ticks_total"), figure(metrics, "process_cpu_seconds_total")
		}
		return ticks, cpu
	}
	busiest := func(before, after [3]float64) float64 {
		a, b, c := after[0]-before[0], after[1]-before[1], after[2]-before[2]
		return 100 * max(a, b, c) / (a + b + c)
	}
	time.Sleep(3 * time.Second)
	ticks, cpu := work()
	time.Sleep(5 * time.Second)
	laterTicks, laterCPU := work()
	fmt.Printf("the busiest of three has %.0f%% of the ticks, and %.0f%% of the CPU\n", busiest(ticks, laterTicks), busiest(cpu, laterCPU))
	longest.Store(0)
	t.Coordinator.Kill()
	time.Sleep(6 * time.Second)
	for i, agents := range stop() {
		status := fatal.Must(handles[i].Status(t.ctx))
		if status.Agents != len(agents) || status.Checksum != fatal.Must(oracle.Checksum(t.config, nil, agents)) {
			fatal.Check(fmt.Errorf("instance %d has %d agents, and %d were acknowledged", i, status.Agents, len(agents)))
		}
	}
	fmt.Printf("the world's leader was killed: the longest update took %v, and nothing was lost\n", time.Duration(longest.Load()).Round(time.Millisecond))
}

// neighbour times the ticks of quiet instances, beside one that is sent and asked all that a client can.
func (t *trial) neighbour() {
	handles := t.set(0, 51, false)
	abuser, quiet := handles[0], handles[1:]
	var (
		mu          sync.Mutex
		times       []time.Duration
		ticks, late int
	)
	for _, c := range quiet {
		defer fatal.Must(c.WatchTicks(func(r msg.TickReport) {
			mu.Lock()
			defer mu.Unlock()
			if ticks++; r.Late {
				late++
			}
		}))()
	}
	defer t.keepBusy(quiet, func(time.Duration) {})()
	measure := func(title string) {
		mu.Lock()
		times, ticks, late = nil, 0, 0
		mu.Unlock()
		for i, end := 0, time.Now().Add(8*time.Second); time.Now().Before(end); i++ {
			began := time.Now()
			t.firstPath(quiet[i%len(quiet)])
			times = append(times, time.Since(began))
			time.Sleep(10 * time.Millisecond)
		}
		mu.Lock()
		defer mu.Unlock()
		fmt.Printf("%s: %d of %d ticks late; paths %s\n", title, late, ticks, spreadOf(times))
	}
	time.Sleep(2 * time.Second)
	measure("alone")
	ctx, stop := context.WithCancel(t.ctx)
	var abuse sync.WaitGroup
	defer abuse.Wait()
	defer stop()
	for seed := range 4 {
		crowd := t.agents(100_000, seed)
		paths := slices.Repeat([]msg.PathQuery{{From: new(t.point(1)), To: t.point(2), Avoid: "threat(all)"}}, msg.MaxQueries)
		abuse.Go(func() {
			for ctx.Err() == nil {
				_, _ = abuser.Upsert(ctx, crowd) // it may well be refused
			}
		})
		abuse.Go(func() {
			for ctx.Err() == nil {
				_, _ = abuser.Path(ctx, paths)
			}
		})
	}
	measure("beside 100,000 agents that teleport, and a flood of paths")
}

func (t *trial) churn() {
	const atOnce = 500
	live := func(first int) {
		handles := t.set(first, atOnce, false)
		parallel.For(128, atOnce/5, func(_, i int) { // a fifth of them are played in
			accepted(handles[i].Upsert(t.ctx, t.agents(30, 0)))
			t.firstPath(handles[i])
		})
		t.set(first, atOnce, true)
	}
	live(0)
	time.Sleep(forgotten)
	fmt.Println("before:", t.usage())
	began := time.Now()
	for first := atOnce; first <= t.Churn; first += atOnce {
		live(first)
	}
	took := time.Since(began)
	time.Sleep(forgotten)
	fmt.Printf("after:  %v; %d came and went in %v\n", t.usage(), t.Churn, took.Round(time.Second))
}
