package query_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func holding(key any, at *msg.Point) msg.BestQuery {
	return msg.BestQuery{Asker: naming("t", 20, 20), Formula: "ring(t, 1.5, 2.5)", At: at, Radius: 20, Claim: 1, Hold: &msg.Hold{Key: fmt.Sprint(key), Follow: "t"}}
}

func wantApart(t *testing.T, answers []msg.BestAnswer) {
	t.Helper()
	for i, got := range answers {
		if got.Error != nil || got.Held == "" || got.Spots[0].Score <= 0 {
			t.Fatalf("holder %d: %+v", i, got)
		}
		for j, other := range answers[:i] {
			if apart(got.Spots[0].At, other.Spots[0].At) < 1-1e-5 {
				t.Fatalf("holders %d and %d share %v and %v", i, j, got.Spots, other.Spots)
			}
		}
	}
}

func field(t *testing.T) *arena {
	return newArena(t, skirmish, testlevel.Build(t, 0, testlevel.Rect(0, 40, 0, 40, 0)))
}

// All read the group before any proposes, which is the worst that can happen.
func TestRivalsOnDifferentPathfindersGetDifferentSpots(t *testing.T) {
	a, table := field(t), claims.NewTable()
	answers := make([]msg.BestAnswer, 13)
	var read, done sync.WaitGroup
	read.Add(len(answers))
	for i := range answers {
		first := true
		answerer := query.New(query.Options{Claims: func(_ context.Context, now time.Time, r *claims.Request) (*claims.Reply, *msg.Error) {
			reply := table.Apply(now, r)
			if first {
				first = false
				read.Done()
				read.Wait()
			}
			return reply, nil
		}})
		// The last is the first one's request, sent again.
		done.Go(func() {
			answers[i] = answerer.Best(t.Context(), a.Snapshot(), a.clock, []msg.BestQuery{holding(i%12, spot(12, 20))})[0]
		})
	}
	done.Wait()
	if wantApart(t, answers[:12]); apart(answers[12].Spots[0].At, answers[0].Spots[0].At) > 1e-9 {
		t.Errorf("one key was given %v and %v", answers[0].Spots, answers[12].Spots)
	}
}

func TestAFullRingKeepsItsHoldersAndFreesWhatEnds(t *testing.T) {
	a := field(t)
	var qs []msg.BestQuery
	for i := range 30 {
		qs = append(qs, holding(i, spot(12, 20)))
	}
	first, n := a.bests(qs...), 0
	for first[n].Status != msg.BestNone {
		n++
	}
	if wantApart(t, first[:n]); n < 12 || first[n].Held != "" {
		t.Fatalf("the ring holds %d, and then %+v", n, first[n])
	}
	for i := range qs {
		qs[i].Asker = naming("t", 23.3, 18.1)
	}
	a.clock = a.clock.Add(4 * time.Second)
	for i, got := range a.bests(qs[:n]...) {
		if was := first[i].Spots[0].At; got.Held != msg.HeldKept || apart(got.Spots[0].At, *spot(was[0]+3.3, was[2]-1.9)) > 1e-6 {
			t.Errorf("holder %d had %v, and now %+v", i, was, got)
		}
	}
	late := qs[29]
	a.clock = a.clock.Add(4 * time.Second)
	for late.Hold.Key = "0 late"; a.best(late).Held != ""; { // gaps that only the new bearing shows
		late.Hold.Key = "0" + late.Hold.Key
	}
	other := holding("elsewhere", spot(12, 20))
	if other.Hold.Group = "other"; a.best(other).Spots[0] != first[0].Spots[0] {
		t.Errorf("another group's claims got in the way: %+v", a.best(other))
	}
	if released := testenv.Must(a.Release(t.Context(), []msg.ReleaseQuery{{Key: "0"}, {Key: "1"}, {Key: "2"}, {Key: "nobody"}, {}}))(t); released[3].Error != nil || released[4].Error == nil {
		t.Errorf("%+v", released)
	}
	if got := a.best(late); got.Held != msg.HeldNew {
		t.Errorf("after a release: %+v", got)
	}
	a.clock = a.clock.Add(time.Second)
	if got := a.best(qs[5]); got.Held != msg.HeldNew {
		t.Errorf("after its time: %+v", got)
	}
}

func TestAHolderGivesUpASpotThatHasGoneBad(t *testing.T) {
	a, q := field(t), holding("a", spot(12, 20))
	q.Formula += " * interest(40)"
	held := a.best(q).Spots[0].At
	q.At = spot(20, 12)
	if got := a.best(q); got.Held != msg.HeldKept || apart(got.Spots[0].At, held) > 1e-9 {
		t.Errorf("for a small gain: %+v", got)
	}
	q.Hold.Slack = new(0.01)
	got := a.best(q)
	if held = got.Spots[0].At; got.Held != msg.HeldNew || apart(held, *spot(20, 17.5)) > 0.3 {
		t.Errorf("with little slack: %+v", got)
	}
	a.shut("crate", msg.Point{19.5, 0, 17}, msg.Point{20.5, 2, 18})
	if got := a.best(q); got.Held != msg.HeldNew || math.Abs(got.Spots[0].At[0]-20) < 0.75 {
		t.Errorf("under a crate: %+v", got)
	}
}

func TestHoldRefusals(t *testing.T) {
	a := field(t)
	for text, spoil := range map[string]func(*msg.BestQuery){
		"set claim": func(q *msg.BestQuery) { q.Claim = 0 }, "needs a key": func(q *msg.BestQuery) { q.Hold.Key = "" },
		`"tt"`: func(q *msg.BestQuery) { q.Hold.Follow = "tt" }, "ttl_ms": func(q *msg.BestQuery) { q.Hold.TTLMS = msg.MaxHoldMS + 1 },
		"65 bytes": func(q *msg.BestQuery) { q.Hold.Group = strings.Repeat("g", 65) }, "column 4": func(q *msg.BestQuery) { q.Formula = "1 +" },
		"negate": func(q *msg.BestQuery) { q.Lowest, q.MinScore = true, new(1.0) },
	} {
		qs := []msg.BestQuery{holding(1, spot(12, 20)), holding(2, spot(12, 20)), holding(3, spot(12, 20))}
		spoil(&qs[1])
		got := testenv.Must(a.Best(t.Context(), qs))(t)
		if wantApart(t, []msg.BestAnswer{got[0], got[2]}); got[1].Error == nil || !strings.Contains(got[1].Error.Message, text) {
			t.Errorf("got %+v, want %s", got[1], text)
		}
	}
	qs := make([]msg.BestQuery, msg.MaxGroupClaims+2)
	for i := range qs {
		qs[i] = msg.BestQuery{Formula: "1", At: spot(1+float64(i%30), 1+float64(i/30)), Radius: 1, Claim: 0.1, Hold: &msg.Hold{Key: fmt.Sprint(i % (len(qs) - 1)), Group: "full"}}
	}
	got := testenv.Must(a.Best(t.Context(), qs))(t)
	wantRefusal(t, got[msg.MaxGroupClaims].Error, msg.CodeLimit, "a group of its own")
	if got[msg.MaxGroupClaims-1].Held == "" || got[msg.MaxGroupClaims+1].Held == "" {
		t.Errorf("round the limit: %+v", got[msg.MaxGroupClaims-1:])
	}
}
