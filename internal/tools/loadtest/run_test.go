package loadtest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A stage is an engine that plays a cluster, with faults to order. The tests
// that use it run on synctest's clock, so their times are exact.
type stage struct {
	client.API
	// onUpsert may change a streamed batch. What it returns runs before the reply.
	onUpsert func([]msg.Agent) func() error
	onCrates func([]msg.ObstacleChange) error
	onStatus func(*msg.Status)
	onSample func() error
	closed   atomic.Bool
}

func (s *stage) StartUpsert(ctx context.Context, agents []msg.Agent) func() (msg.Ack, error) {
	agents = slices.Clone(agents)
	reply := func() error { return nil }
	if s.onUpsert != nil {
		reply = s.onUpsert(agents)
	}
	ack, err := s.Upsert(ctx, agents)
	return func() (msg.Ack, error) { return ack, errors.Join(err, reply()) }
}

func (s *stage) StartSetObstacles(ctx context.Context, changes []msg.ObstacleChange) func() (msg.Ack, error) {
	var failure error
	if changes = slices.Clone(changes); s.onCrates != nil {
		failure = s.onCrates(changes)
	}
	ack, err := s.SetObstacles(ctx, changes)
	return func() (msg.Ack, error) { return ack, errors.Join(err, failure) }
}

func (s *stage) StartOrder(ctx context.Context, orders []msg.Order) func() (msg.Ack, error) {
	ack, err := s.Order(ctx, orders)
	return func() (msg.Ack, error) { return ack, err }
}

func (s *stage) Sample(ctx context.Context, qs []msg.SampleQuery) ([]msg.SampleAnswer, error) {
	if s.onSample != nil {
		if err := s.onSample(); err != nil {
			return nil, err
		}
	}
	return s.API.Sample(ctx, qs)
}

func (s *stage) Status(ctx context.Context) (msg.Status, error) {
	status, err := s.API.Status(ctx)
	if s.onStatus != nil {
		s.onStatus(&status)
	}
	return status, err
}

// WatchTicks reports 20 ticks a second, of which every tenth is late.
func (s *stage) WatchTicks(report func(msg.TickReport)) (func(), error) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for n := 1; sleep.Until(ctx, time.Now().Add(49999*time.Microsecond)); n++ {
			report(msg.TickReport{Agents: 16, TotalMS: 7, ReduceMS: 4, Late: n%10 == 0, RedisBytes: 100})
		}
	}()
	return stop, nil
}

func (s *stage) Close() error {
	s.closed.Store(true)
	return s.API.Close()
}

func init() { inGoroutine = func(task func()) { go task() } }

func newStage(t *testing.T, w *config.Config, s *Scenario) (*stage, Options) {
	t.Helper()
	e, err := engine.New(w.Text, w.Level, engine.Options{})
	if err != nil {
		t.Fatal(err)
	}
	cluster := &stage{API: e}
	return cluster, Options{
		World: w, Scenario: s, NPCs: 16, QPS: min(s.QPS, 120), Warmup: time.Second, Duration: 2 * time.Second,
		Seed: 1, FirstID: 100, Verify: true, StillWait: time.Second,
		Connect: func(context.Context) (Cluster, error) { return cluster, nil },
	}
}

func mustRun(t *testing.T, o Options) *Result {
	t.Helper()
	r, err := Run(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEveryBuiltInScenarioVerifies(t *testing.T) {
	world := newWorld(t, strings.Replace(testWorld, "tick_rate: 20", "tick_rate: 2", 1))
	for _, name := range Scenarios() {
		synctest.Test(t, func(t *testing.T) {
			s, err := LoadScenario(name)
			if err != nil {
				t.Fatal(err)
			}
			cluster, o := newStage(t, world, s)
			o.Duration, o.QPS = 5*time.Second, min(o.QPS, 6)
			r := mustRun(t, o)
			if !r.Verified || len(r.Errors) > 0 || r.OffMesh > 0 || !cluster.closed.Load() {
				t.Errorf("%s: failures %v, errors %v, %d off the mesh", name, r.Failures, r.Errors, r.OffMesh)
			}
			if still := name == "still"; still != (r.Updates+r.FrameRows == 0) || still != (r.Queries == 0) {
				t.Errorf("%s sent %d updates and %d queries", name, r.Updates, r.Queries)
			}
		})
	}
}

const walkAndAsk = "about: <b>Mine</b>\ngroups: [{speed: 5}]\nqueries: [{type: path, within: 30}, {type: best, within: 9, share: 3}]"

func TestTheFiguresCoverTheMeasuredTimeAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, o := newStage(t, newWorld(t, testWorld), scenario(t, walkAndAsk))
		cluster.onUpsert = func([]msg.Agent) func() error {
			return func() error { time.Sleep(60 * time.Millisecond); return nil }
		}
		o.Thresholds = []Threshold{
			{Figure: "late_percent", Value: 5}, {Figure: "queries", Value: 240, Least: true},
			{Figure: "ticks", Value: 41, Least: true}, {Figure: "query_ms_by_type.sample.p99", Value: 1},
		}
		r := mustRun(t, o)
		if r.Ticks != 40 || r.LateTicks != 4 || r.RedisBytes != 4000 || r.StageMS["reduce"].P50 < 4 {
			t.Errorf("ticks: %+v", r.Counts)
		}
		if r.Updates != 16*40 || r.SkippedUpdates != 0 || r.VisibleMS.P50 < 60 || r.VisibleMS.Max > 61 {
			t.Errorf("%d updates, visible after %+v", r.Updates, r.VisibleMS)
		}
		if r.Paths[msg.PathComplete] != 60 || r.QueryMSByType[msg.QueryBest].Count != 180 {
			t.Errorf("paths %v, queries %+v", r.Paths, r.QueryMSByType)
		}
		if got := strings.Join(r.Failures, "\n"); len(r.Failures) != 3 || !strings.Contains(got, "late_percent is 10, over") ||
			!strings.Contains(got, "ticks is 40, under") || !strings.Contains(got, "nothing of the sort") {
			t.Errorf("failures:\n%s", got)
		}

		var page, text bytes.Buffer
		_, jsonErr := json.Marshal(r)
		if err := errors.Join(r.WriteHTML(&page), r.WriteText(&text), jsonErr); err != nil {
			t.Fatal(err)
		}
		for _, bad := range []string{"<b>", "NaN", "ZgotmplZ", "http"} {
			if strings.Contains(page.String(), bad) {
				t.Errorf("the report contains %q", bad)
			}
		}
		if !strings.Contains(page.String(), "<polygon") || !strings.Contains(text.String(), "20.00 Hz") {
			t.Errorf("the report has no plot, or the text no rate:\n%s", &text)
		}
	})
}

func TestAStallIsTimedFromWhenUpdatesWereDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, o := newStage(t, newWorld(t, testWorld), scenario(t, walkAndAsk))
		from := time.Now().Add(1500 * time.Millisecond)
		cluster.onUpsert = func([]msg.Agent) func() error {
			return func() error {
				if !time.Now().Before(from) {
					time.Sleep(time.Until(from.Add(time.Second)))
				}
				return nil
			}
		}
		r := mustRun(t, o)
		// Of the stall's 20 frames, those past the bound are skipped. All 20 are timed.
		if skipped := r.SkippedUpdates / 16; skipped != 20-maxUpdatesInFlight || r.VisibleMS.Count != 16*40 {
			t.Errorf("%d frames skipped, %d rows timed", skipped, r.VisibleMS.Count)
		}
		if r.VisibleMS.Mean < 240 || r.VisibleMS.Max < 1000 || r.Queries != 240 || !r.Verified {
			t.Errorf("visible after %+v; %d queries; failures %v", r.VisibleMS, r.Queries, r.Failures)
		}
		if shortfalls := strings.Join(r.Shortfalls(), "\n"); !strings.Contains(shortfalls, "skipped_percent") {
			t.Errorf("shortfalls: %s", shortfalls)
		}
	})
}

func TestAnUpdateIsNotVisibleUntilAQuerySeesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster, o := newStage(t, newWorld(t, testWorld), scenario(t, "groups: [{speed: 5}]"))
		o.NPCs = 1
		asked := 0
		cluster.onSample = func() error {
			time.Sleep(10 * time.Millisecond)
			if asked++; asked%2 == 1 {
				return msg.CodeOverloaded
			}
			return nil
		}
		if r := mustRun(t, o); r.VisibleMS.P50 < 30 || r.UpdateErrors > 0 {
			t.Errorf("visible after %+v, with %d errors", r.VisibleMS, r.UpdateErrors)
		}
	})
}

func TestCratesChangeAtTheirRateAndAreVerified(t *testing.T) {
	world := newWorld(t, testWorld)
	for _, c := range []struct {
		turn   float64 // added to what is sent
		reply  error
		errors int64
		want   string
	}{{}, {turn: 1, want: "was last sent at"}, {turn: 1, reply: msg.CodeOverloaded, errors: 100}} {
		synctest.Test(t, func(t *testing.T) {
			cluster, o := newStage(t, world, scenario(t, walkAndAsk))
			o.Crates, o.ObstacleRate, o.QPS = 6, 50, 10
			removals := 0
			cluster.onCrates = func(changes []msg.ObstacleChange) error {
				for i := range changes {
					if changes[i].Remove {
						removals++
					} else {
						changes[i].Yaw += c.turn
					}
				}
				return c.reply
			}
			r := mustRun(t, o)
			testenv.Equal(t, [4]int64{r.ObstacleChanges, r.ObstacleMS.Count, r.ObstacleErrors, int64(removals)}, [4]int64{100, 100, c.errors, 50})
			if r.Verified != (c.want == "") || !strings.Contains(strings.Join(r.Failures, ""), c.want) {
				t.Errorf("want %q, got %v", c.want, r.Failures)
			}
		})
	}
}

func TestVerifyCatchesFaults(t *testing.T) {
	world := newWorld(t, testWorld)
	misplace := func(reply error) func([]msg.Agent) func() error {
		return func(agents []msg.Agent) func() error {
			agents[0].At[0] += 0.002
			return func() error { return reply }
		}
	}
	stranger := func(x float64) []msg.Agent {
		return []msg.Agent{{ID: 7, At: msg.Point{x, 0, 9}, Faction: "red", Profile: "guard"}}
	}
	for name, c := range map[string]struct {
		arrange func(*testing.T, *stage, *Options)
		want    string // nothing, if it must verify
	}{
		"an acknowledged update is wrong": {func(_ *testing.T, s *stage, _ *Options) { s.onUpsert = misplace(nil) }, "was last sent or read as"},
		"updates fail and say so":         {func(_ *testing.T, s *stage, _ *Options) { s.onUpsert = misplace(msg.CodeOverloaded) }, ""},
		"the layers are wrong": {func(_ *testing.T, s *stage, _ *Options) {
			s.onStatus = func(status *msg.Status) { status.Checksum = "00" }
		}, "a sum from scratch"},
		"an agent is lost": {func(t *testing.T, s *stage, o *Options) {
			o.Phase = func(now Phase) {
				if now == Verifying {
					_, _ = s.Remove(t.Context(), []msg.AgentID{103})
				}
			}
		}, "1 of the agents sent are not in the world"},
		"a stranger stands by": {func(t *testing.T, s *stage, _ *Options) { _, _ = s.Put(t.Context(), stranger(9)) }, ""},
		"a stranger never stops": {func(t *testing.T, s *stage, _ *Options) {
			x := 0.0
			var mu sync.Mutex
			s.onStatus = func(*msg.Status) {
				mu.Lock()
				defer mu.Unlock()
				x += 3
				_, _ = s.Put(t.Context(), stranger(x))
			}
		}, "did not stand still"},
	} {
		synctest.Test(t, func(t *testing.T) {
			cluster, o := newStage(t, world, scenario(t, "groups: [{speed: 5}]"))
			o.Warmup, o.Duration = 0, 200*time.Millisecond
			c.arrange(t, cluster, &o)
			r := mustRun(t, o)
			if r.Verified != (c.want == "") || !strings.Contains(strings.Join(r.Failures, ""), c.want) {
				t.Errorf("%s: verified is %v, with failures %q", name, r.Verified, r.Failures)
			}
		})
	}
}

func TestARunThatCannotGoOnClosesItsClient(t *testing.T) {
	world := newWorld(t, testWorld)
	for want, arrange := range map[string]func(*stage, *Options, context.CancelFunc){
		"context canceled": func(_ *stage, o *Options, cancel context.CancelFunc) { o.Progress = func(Second) { cancel() } },
		"give the level file": func(s *stage, _ *Options, _ context.CancelFunc) {
			s.onStatus = func(status *msg.Status) { status.LevelHash = "other" }
		},
		`query 2: `: func(_ *stage, o *Options, _ context.CancelFunc) { o.Scenario.Queries[1].Formula = "thraet(all)" },
	} {
		synctest.Test(t, func(t *testing.T) {
			cluster, o := newStage(t, world, scenario(t, walkAndAsk))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			arrange(cluster, &o, cancel)
			_, err := Run(ctx, o)
			if testenv.ErrorHas(t, err, want); !cluster.closed.Load() {
				t.Errorf("%s: the client is still open", want)
			}
		})
	}
}

func TestSearchFindsTheMostThatHold(t *testing.T) {
	for _, c := range []struct{ first, capacity, least, most int }{
		{1000, 37_000, 35_200, 37_000}, {90_000, 500, 476, 500}, {1000, 1 << 30, 100_000, 100_000}, {1000, 0, 1, 1},
	} {
		r, err := Search(t.Context(), c.first, 100_000, func(_ context.Context, npcs int) (*Result, error) {
			r := &Result{Agents: npcs, Seconds: 10, WorldTickRate: 10, Counts: Counts{Ticks: 100}}
			if npcs > c.capacity {
				r.LatePercent = 2
			}
			return r, nil
		})
		if err != nil || r.Agents < c.least || r.Agents > c.most || (len(r.Failures) > 0) != (c.capacity == 0) {
			t.Errorf("%+v: got %+v, %v", c, r, err)
		}
	}
}

func TestLimitsAndProcessesAreParsed(t *testing.T) {
	if l, err := ParseThreshold("visible_ms.p99=300", false); err != nil || l != (Threshold{Figure: "visible_ms.p99", Value: 300}) {
		t.Errorf("got %v, %v", l, err)
	}
	_, err := ParseThreshold("late_tick=0", false)
	testenv.ErrorHas(t, err, `did you mean "late_ticks"?`)
	_, err = ParseThreshold("late_ticks", false)
	testenv.ErrorHas(t, err, "FIGURE=NUMBER")
	_, err = ParseProcess("redis")
	testenv.ErrorHas(t, err, "NAME=PID")
	if usage, err := (Process{PID: os.Getpid()}).Usage(); runtime.GOOS == "linux" && (err != nil || usage.MemoryBytes < 1e6) {
		t.Errorf("this process uses %+v, %v", usage, err)
	}
}

func TestMembersAreCountedFromTheStartOfMeasuring(t *testing.T) {
	var r Result
	r.addMembers(
		[]msg.Member{{ID: "a", CPUSeconds: 5, BytesIn: 10}, {ID: "gone"}},
		[]msg.Member{{ID: "new", CPUSeconds: 1, BytesOut: 4}, {ID: "a", CPUSeconds: 7, BytesIn: 30}})
	if len(r.Members) != 2 || r.Members[0].CPUSeconds != 2 || r.Members[1].CPUSeconds != 1 || r.NATSBytes != 24 {
		t.Errorf("got %+v", r.Members)
	}
}
