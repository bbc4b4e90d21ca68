package loadtest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A deafStage loses the events of one kind.
type deafStage struct {
	*stage
	to msg.EventKind
}

func (s deafStage) WaitEvents(ctx context.Context) (msg.Events, error) {
	news, err := s.stage.WaitEvents(ctx)
	news.Events = slices.DeleteFunc(news.Events, func(e msg.Event) bool { return e.Kind == s.to })
	return news, err
}

func TestWatchesAreMeasuredAndVerified(t *testing.T) {
	world := newWorld(t, testWorld)
	for lost, want := range map[msg.EventKind]string{"": "", msg.EventEnter: "entered", msg.EventLeave: "watch "} {
		synctest.Test(t, func(t *testing.T) {
			cluster, o := newStage(t, world, testenv.Must(LoadScenario("crowd"))(t))
			o.Watches, o.QPS, o.Duration = 20, 0, 12*time.Second
			o.Connect = func(context.Context) (Cluster, error) { return deafStage{cluster, lost}, nil }
			r := mustRun(t, o)
			if r.Verified != (lost == "") || !strings.Contains(strings.Join(r.Failures, ""), want) || lost == "" && r.Events == 0 || r.EventMS.Count != r.Events {
				t.Errorf("losing %q: %d events, failures %v", lost, r.Events, r.Failures)
			}
		})
	}
}
