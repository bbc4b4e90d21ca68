package viewer

import (
	"slices"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func titles(troubles []trouble) (all []string) {
	for _, t := range troubles {
		all = append(all, t.Title)
	}
	return all
}

func TestStallIsNoticedByThisClock(t *testing.T) {
	first, start := newYard(t).latest.Get(), time.Now().Add(time.Hour) // the leader's clock is an hour behind
	second, still := *first, *first
	second.Tick++
	still.Tick, still.TimeMS = second.Tick, first.TimeMS+200
	var d stallDetector
	for _, step := range []struct {
		seconds  int
		s        *snapshot.Snapshot
		reported msg.Tick
		want     []string
	}{
		{0, nil, 0, nil}, {2, nil, 0, nil}, {3, nil, 50, []string{"Viewer is behind"}},
		{4, first, 0, nil}, {5, first, 0, nil}, {6, first, first.Tick, []string{"Stalled"}}, {7, first, first.Tick + 20, []string{"Viewer is behind"}},
		{8, &second, 0, nil}, {10, &still, 0, nil},
	} {
		if got := titles(d.check(step.s, step.reported, start.Add(time.Duration(step.seconds)*time.Second))); !slices.Equal(got, step.want) {
			t.Errorf("at %d s: got %q, want %q", step.seconds, got, step.want)
		}
	}
}

func TestEveryProblemIsATrouble(t *testing.T) {
	refused := msg.Problem{Code: msg.ProblemWorldFileRefused, Message: "yard.yaml:3: no"}
	status := msg.Status{Problems: []msg.Problem{refused, refused, {Code: "of_a_later_release"}, {}}}
	testenv.Equal(t, titles(troublesOfStatus(&status, nil)), []string{"World file refused", "Of a later release", ""})
	testenv.Equal(t, titles(troublesOfStatus(&status, msg.Errorf(msg.CodeUnavailable, "no pathfinder"))), []string{"No status"})

	s := newYard(t).latest.Get()
	testenv.Equal(t, titles(lateness([]float32{500, 5, 5, 5, 5, 5, 101, 101, 101, 101}, s)), nil)
	testenv.Equal(t, titles(lateness([]float32{5, 5, 5, 5, 5, 101, 101, 101, 101, 101}, s)), []string{"Late"})
}
