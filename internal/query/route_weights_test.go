package query_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func pathFrom(t *testing.T, a *query.Answerer, s *snapshot.Snapshot, now time.Time, q msg.PathQuery) msg.PathAnswer {
	t.Helper()
	answer := a.Path(t.Context(), s, now, []msg.PathQuery{q})[0]
	if answer.Error != nil {
		t.Fatal(answer.Error)
	}
	answer.Micros = 0
	return answer
}

func TestPathDependsOnlyOnTheTickThatItNames(t *testing.T) {
	w := newPathWorld(t, testlevel.BuildMesh(t, 1, testlevel.Maze(5, 12, 12)), "")
	background := query.NewBackground()
	defer background.Close()
	service := query.New(query.Options{Background: background})
	rng := rand.New(rand.NewPCG(1, 2))
	room := func() msg.Point { return msg.Point{float64(4*rng.IntN(12)) + 1, 0, float64(4*rng.IntN(12)) + 2} }
	ticks := map[msg.Tick]*snapshot.Snapshot{}
	w.put(9, "red", "pin", room())
	for i := range 20 {
		w.now = w.now.Add(90 * time.Millisecond)
		w.put(msg.AgentID(1+i%4), []string{"blue", "red"}[i%2], "turret", room())
		w.put(9, "red", "pin", room())
		if i%7 == 6 {
			w.gate("door", i%2 == 0, 20, 23, 20, 23)
		}
		s := w.Snapshot()
		ticks[s.Tick] = s
		service.Advance(s)
		asker, from := msg.AgentID(9), room()
		fresh := query.New(query.Options{})
		for _, q := range []msg.PathQuery{
			{Asker: msg.Asker{Agent: &asker}, To: room(), Route: "careful", Costs: true},
			{Asker: msg.Asker{Faction: "blue"}, From: &from, To: room(), Route: "careful"},
			{From: &from, To: room(), Route: "scaled"},
		} {
			for _, a := range []*query.Answerer{service, w.Answerer()} {
				got := pathFrom(t, a, s, w.now, q)
				if want := pathFrom(t, fresh, ticks[got.Tick], w.now, q); !reflect.DeepEqual(got, want) {
					t.Fatalf("round %d: the answer is %+v, but with no history %+v", i, got, want)
				}
			}
		}
	}
}

func TestOlderWeightsAnswerOnlyWhileTheyWillDo(t *testing.T) {
	w := floorsWorld(t, 2, testlevel.Rect(0, 40, 0, 40, 0))
	background := query.NewBackground()
	defer background.Close()
	service := query.New(query.Options{Background: background})
	q := byRoute(between(1, 20, 39, 20), "careful")
	// The service is not told of new ticks, so its background never catches up.
	step := func(d time.Duration) {
		w.now = w.now.Add(d)
		w.put(1, "blue", "turret", msg.Point{20, 0, float64(10 + w.Snapshot().Tick)})
	}
	want := func(when string, q msg.PathQuery, tick msg.Tick) {
		t.Helper()
		if got := pathFrom(t, service, w.Snapshot(), w.now, q); got.Tick != tick {
			t.Errorf("%s, the answer is from tick %d, want %d", when, got.Tick, tick)
		}
	}
	first := w.Snapshot().Tick
	want("at first", q, first)
	step(50 * time.Millisecond)
	want("a tick later", q, first)
	if age := pathFrom(t, service, w.Snapshot(), w.now, q).AgeMS; age != 50 {
		t.Errorf("the age is %g ms, want 50", age)
	}

	picky := q
	picky.MinTick = w.Snapshot().Tick
	want("with min_tick", picky, picky.MinTick)
	step(50 * time.Millisecond)
	picky.Fresh = msg.Fresh{MaxAgeMS: 20}
	want("with max_age_ms", picky, w.Snapshot().Tick)
	step(600 * time.Millisecond)
	want("after half a second", q, w.Snapshot().Tick)
	before := w.Snapshot().Tick
	w.gate("aside", true, 30, 31, 0, 2)
	want("after a gate has shut out of the way", q, before)
	w.gate("aside", false, 30, 31, 0, 2)
	w.gate("wall", true, 30, 31, 3, 40)
	want("after a gate has shut across the path", q, w.Snapshot().Tick)
	w.gate("wall", false, 30, 31, 3, 40)
	want("after a gate has opened a better way", q, w.Snapshot().Tick)
	w.gate("crate", true, 38, 40, 19, 21)
	want("after a gate has shut on the goal", q, w.Snapshot().Tick)
	w.gate("aside", true, 30, 31, 0, 2)
	want("for a partial path, after any change", q, w.Snapshot().Tick)
	newcomer := msg.AgentID(2)
	w.put(newcomer, "red", "pin", msg.Point{1, 0, 1})
	want("for a new agent", msg.PathQuery{Asker: msg.Asker{Agent: &newcomer}, To: q.To, Route: "careful"}, w.Snapshot().Tick)

	step(50 * time.Millisecond)
	testenv.Eventually(t, func() error {
		service.Advance(w.Snapshot())
		if got := pathFrom(t, service, w.Snapshot(), w.now, q); got.Tick != w.Snapshot().Tick {
			return fmt.Errorf("the background is at tick %d of %d", got.Tick, w.Snapshot().Tick)
		}
		return nil
	})
}
