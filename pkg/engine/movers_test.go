package engine_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const moversFile = "world: field\nfactions: {npcs: {}}\nprofiles: {wolf: {threat: {range: 8}}}\n"

// A wolf crosses a field, on the game's own clock.
func ExampleEngine_Order() {
	floor := graph.Polygon{Corners: []graph.Vec{{X: 0, Z: 0}, {X: 60, Z: 0}, {X: 60, Z: 40}, {X: 0, Z: 40}}}
	level, err := graph.Build(&graph.Mesh{Polygons: []graph.Polygon{floor}}, graph.Options{})
	if err != nil {
		log.Fatal(err)
	}
	gameTime := time.Now()
	world, err := engine.New([]byte(moversFile), level, engine.Options{Now: func() time.Time { return gameTime }})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	ctx := context.Background()
	_, err = world.Upsert(ctx, []msg.Agent{{ID: 1, At: msg.Point{5, 0, 20}, Faction: "npcs", Profile: "wolf"}})
	if err == nil {
		_, err = world.Order(ctx, []msg.Order{{ID: 1, To: msg.Point{55, 0, 30}}})
	}
	var frame msg.Frame
	for err == nil && len(frame.Events) == 0 {
		gameTime = gameTime.Add(time.Second / 30)
		err = world.PollFrame(ctx, msg.FrameQuery{}, &frame)
	}
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%v at %.1f\n", frame.Events[0].Kind, frame.Events[0].At)
	// Output: arrived at [55.0 0.0 30.0]
}

// A pack is an engine on a clock of its own, with movers that are bound for random goals.
type pack struct {
	*engine.Engine
	now    time.Time
	rng    *rand.Rand
	level  *graph.Level
	orders []msg.Order
}

func newPack(tb testing.TB, level *graph.Level, movers int) *pack {
	p := &pack{now: time.Unix(1e9, 0), rng: rand.New(rand.NewPCG(1, 1)), level: level}
	p.Engine = testenv.Must(engine.New([]byte(moversFile), level, engine.Options{Now: func() time.Time { return p.now }}))(tb)
	tb.Cleanup(func() { testenv.Check(tb, p.Close()) })
	agents := make([]msg.Agent, movers)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: p.anywhere(), Faction: "npcs", Profile: "wolf"}
		p.orders = append(p.orders, msg.Order{ID: agents[i].ID, To: p.anywhere()})
	}
	testenv.Must(p.Upsert(tb.Context(), agents))(tb)
	testenv.Equal(tb, testenv.Must(p.Order(tb.Context(), p.orders))(tb).Accepted, movers)
	return p
}

func (p *pack) anywhere() msg.Point {
	return p.level.Up().Out(testlevel.RandomSpot(p.level, p.rng).Pos)
}

func (p *pack) poll(tb testing.TB, after time.Duration, view msg.View, f *msg.Frame) {
	p.now = p.now.Add(after)
	testenv.Check(tb, p.PollFrame(tb.Context(), msg.FrameQuery{View: view}, f))
}

func TestMoversDependNeitherOnCoresNorOnHowOftenAnyoneLooks(t *testing.T) {
	level := testlevel.BuildMesh(t, 4, testlevel.Maze(1, 8, 8))
	run := func(cores int, every time.Duration) []msg.Mover {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		p := newPack(t, level, 150)
		var f msg.Frame
		for range 4 * time.Second / every {
			p.poll(t, every, msg.View{All: true}, &f)
		}
		return f.Movers
	}
	want := run(1, 100*time.Millisecond)
	if len(want) != 150 || !slices.Equal(run(4, time.Second), want) || !slices.Equal(run(2, 16*time.Millisecond), want) {
		t.Error("the movers differ")
	}
}

func TestFramesKeepToTheirView(t *testing.T) {
	p := newPack(t, testlevel.Build(t, 4, testlevel.Rect(0, 100, 0, 100, 0)), 50)
	var all, west msg.Frame
	box := msg.View{Min: &msg.Point{0, -1, 0}, Max: &msg.Point{50, 1, 100}}
	for range 20 {
		p.poll(t, time.Second, msg.View{All: true}, &all)
		p.poll(t, 0, box, &west)
		if !slices.Equal(west.Movers, slices.DeleteFunc(all.Movers, func(m msg.Mover) bool { return m.At[0] > 50 })) ||
			!slices.Equal(west.Events, slices.DeleteFunc(all.Events, func(e msg.MoveEvent) bool { return e.At[0] > 50 })) {
			t.Fatalf("in tick %d the box has the wrong movers or events", all.Tick)
		}
	}
	for _, view := range []msg.View{{Min: box.Min}, {Min: box.Max, Max: box.Min}} {
		if err := p.PollFrame(t.Context(), msg.FrameQuery{View: view}, &west); !errors.Is(err, msg.CodeInvalid) {
			t.Errorf("a bad box gives %v", err)
		}
	}
}

func TestAFloodOfNewMoversIsTakenInOverSomeSteps(t *testing.T) {
	const movers = 4500
	p := newPack(t, testlevel.Build(t, 20, testlevel.Rect(0, 400, 0, 400, 0)), movers)
	offMesh := msg.Agent{ID: movers, At: msg.Point{-50, 0, 0}, Faction: "npcs", Profile: "wolf"}
	testenv.Must(p.Upsert(t.Context(), []msg.Agent{offMesh}))(t)
	ack := testenv.Must(p.Order(t.Context(), []msg.Order{{ID: movers - 1, Kind: msg.OrderStop}, {ID: movers - 2, Kind: msg.OrderRelease}, {ID: movers}}))(t)
	if ack.Accepted != 3 || len(ack.Warnings) != 1 || ack.Warnings[0].Row != 2 {
		t.Errorf("the ack is %+v", ack)
	}
	var f msg.Frame
	p.poll(t, 700*time.Millisecond, msg.View{All: true}, &f)
	states := map[msg.MoverState]int{}
	for _, m := range f.Movers {
		states[m.State]++
	}
	if states[msg.MoverWalking]+states[msg.MoverArrived] != movers-2 || states[msg.MoverStopped] != 1 || states[msg.MoverBlocked] != 1 {
		t.Errorf("the movers' states are %v", states)
	}
}

func TestMoversSleepThroughALongPause(t *testing.T) {
	p := newPack(t, testlevel.Build(t, 4, testlevel.Rect(0, 100, 0, 100, 0)), 1)
	var f msg.Frame
	p.poll(t, 0, msg.View{}, &f)
	before := f.Tick
	p.poll(t, time.Hour, msg.View{}, &f)
	testenv.Equal(t, f.Tick-before, 10)
	p.poll(t, 100*time.Millisecond, msg.View{}, &f)
	testenv.Equal(t, f.Tick-before, 11)
}

func TestWaitFrameWaitsForTheNextStep(t *testing.T) {
	e := testenv.Must(engine.New([]byte(moversFile+"tick_rate: 100\n"), testlevel.Build(t, 4, testlevel.Rect(0, 9, 0, 9, 0)), engine.Options{}))(t)
	upsert(t, e, msg.Agent{ID: 1, At: msg.Point{1, 0, 1}, Faction: "npcs", Profile: "wolf"})
	testenv.Must(e.Order(t.Context(), []msg.Order{{ID: 1, To: msg.Point{1.2, 0, 1}}}))(t)
	var f msg.Frame
	for len(f.Events) == 0 {
		before := f.Tick
		if testenv.Check(t, e.WaitFrame(t.Context(), msg.FrameQuery{}, &f)); f.Tick <= before {
			t.Fatalf("tick %d follows %d", f.Tick, before)
		}
	}
	testenv.Check(t, e.Close())
	if err := e.WaitFrame(t.Context(), msg.FrameQuery{}, &f); !errors.Is(err, msg.CodeUnavailable) {
		t.Errorf("a closed engine gives %v", err)
	}
}

// BenchmarkMovers times whole ticks, with paths, influence and a frame. Movers that arrive get new goals.
func BenchmarkMovers(b *testing.B) {
	level := testlevel.Build(b, 4, testlevel.Rect(0, 1000, 0, 1000, 0))
	for _, movers := range []int{30, 1000, 50_000} {
		b.Run(fmt.Sprint(movers), func(b *testing.B) {
			p := newPack(b, level, movers)
			var f msg.Frame
			tick := func() {
				p.poll(b, 100*time.Millisecond, msg.View{}, &f)
				p.orders = p.orders[:0]
				for _, e := range f.Events {
					p.orders = append(p.orders, msg.Order{ID: e.Agent, To: p.anywhere()})
				}
				testenv.Must(p.Order(b.Context(), p.orders))(b)
			}
			for range 60 {
				tick()
			}
			b.ReportAllocs()
			for b.Loop() {
				tick()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*movers), "ns/mover")
		})
	}
}
