package viewer

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A steadyCluster always has the same status, and counts the requests for it.
type steadyCluster struct {
	status msg.Status
	asked  atomic.Int64
}

func (c *steadyCluster) Status(context.Context) (msg.Status, error) {
	c.asked.Add(1)
	return c.status, nil
}

func (*steadyCluster) WatchTicks(func(msg.TickReport)) (func(), error) { return func() {}, nil }

// watch returns a monitor that has had a status, and what reads it with a new tick after some time.
func watch(t *testing.T, cluster Cluster, s *snapshot.Snapshot) (*monitor, func(time.Duration) *health) {
	m := testenv.Must(newMonitor(cluster))(t)
	t.Cleanup(m.close)
	testenv.Equal(t, m.read(s).Checked, false)
	return m, func(after time.Duration) *health {
		time.Sleep(after)
		s.Tick++
		return m.read(s)
	}
}

func TestPageWithFewFramesHearsOfProblems(t *testing.T) {
	s := *newYard(t).latest.Get()
	synctest.Test(t, func(t *testing.T) {
		cluster := &steadyCluster{status: msg.Status{Problems: []msg.Problem{{Code: msg.ProblemRedis}}}}
		_, read := watch(t, cluster, &s)
		for range 3 {
			testenv.Equal(t, titles(read(2*maxRest).Troubles), []string{"Redis out of reach"})
		}

		// A hidden tab soon costs the cluster nothing, and is not told old news when it is shown.
		time.Sleep(askFor + statusEvery)
		asked := cluster.asked.Load()
		time.Sleep(time.Hour)
		testenv.Equal(t, cluster.asked.Load(), asked)
		testenv.Equal(t, read(0).Checked, false)
		testenv.Equal(t, read(time.Millisecond).Checked, true)
	})
}

func TestAnotherClustersRedisIsNoticed(t *testing.T) {
	s := *newYard(t).latest.Get()
	s.Lineage = "staging"
	synctest.Test(t, func(t *testing.T) {
		m, read := watch(t, &steadyCluster{status: msg.Status{Lineage: "live"}}, &s)
		for range 2 {
			if h := read(statusEvery / 2); h.Checked || len(h.Troubles) > 0 {
				t.Errorf("while the lineage may only be changing, got %+v", h)
			}
		}
		testenv.Equal(t, titles(read(2*statusEvery).Troubles), []string{"Wrong Redis"})
		src := &source{Feed: &Feed{Latest: new(snapshot.Latest)}, monitor: m}
		src.Latest.Set(&s)
		v := &Viewer{options: Options{Worlds: fixed{}}}
		if _, err := v.change(t.Context(), src, control{}); !errors.Is(err, errWrongRedis) {
			t.Errorf("a change got %v", err)
		}

		s.Lineage = "live"
		if h := read(0); !h.Checked || len(h.Troubles) > 0 || m.checkShown(&s) != nil {
			t.Errorf("with one lineage, got %+v", h)
		}
	})
}
