//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// sentries is enough watches to take several messages to register, and to report.
const sentries = 6000

// A vigil is many like watches, of radius 5 round one point. Agent 1 stays within their margin, so it
// leaves if the hysteresis is lost. The other agent is new in each round.
type vigil struct {
	t       *testing.T
	world   *client.Client
	inside  map[[2]uint64]bool
	counts  map[msg.AgentID]int
	visitor msg.AgentID
	tick    msg.Tick
	stale   bool
}

func (v *vigil) place(id msg.AgentID, x float64) {
	accepted(v.world.Upsert(v.t.Context(), []msg.Agent{{ID: id, At: msg.Point{x, 0, 10}, Faction: "red", Profile: "soldier"}}))(v.t)
}

// await reads events until done.
func (v *vigil) await(what string, done func() bool) {
	v.t.Helper()
	testenv.Eventually(v.t, func() error {
		news := testenv.Must(v.world.PollEvents(v.t.Context()))(v.t)
		v.stale = news.Stale != nil
		for _, e := range news.Events {
			key, enters := [2]uint64{uint64(e.Watch), uint64(e.Agent)}, e.Kind == msg.EventEnter
			if v.inside[key] == enters || e.Tick < v.tick {
				v.t.Fatalf("%s: %+v is out of turn, after tick %d", what, e, v.tick)
			}
			v.inside[key], v.tick = enters, e.Tick
			if enters {
				v.counts[e.Agent]++
			} else {
				v.counts[e.Agent]--
			}
		}
		if !done() {
			return fmt.Errorf("%s: the watches have %v, and stale is %t", what, v.counts, news.Stale != nil)
		}
		return nil
	})
}

// swap changes the visitor, and returns the wait for every watch to say so.
func (v *vigil) swap(what string) (await func()) {
	accepted(v.world.Remove(v.t.Context(), []msg.AgentID{v.visitor}))(v.t)
	v.visitor++
	v.place(v.visitor, 11)
	return func() {
		v.t.Helper()
		v.await(what, func() bool { return !v.stale && v.counts[v.visitor-1] == 0 && v.counts[v.visitor] == sentries })
	}
}

func TestWatchesOutliveTheirServers(t *testing.T) {
	t.Parallel()
	file, _ := writeWorld(t, plainWorld, smallLevel(t))
	f := startFleet(t, file, 1)
	standby := testenv.Must(f.Service(t.Context(), "standby", "coordinator", "--config", file))(t)
	v := &vigil{t: t, world: connect(t, f.NATSURL(), "test"), inside: map[[2]uint64]bool{}, counts: map[msg.AgentID]int{}, visitor: 2}
	v.place(1, 14)
	watches := make([]msg.Watch, sentries)
	for i := range watches {
		watches[i] = msg.Watch{ID: msg.WatchID(i), At: &msg.Point{10, 0, 10}, Radius: 5, Visible: true}
	}
	accepted(v.world.Watch(t.Context(), watches))(t)
	v.await("at first", func() bool { return v.counts[1] == sentries })
	v.place(1, 15.3)
	v.swap("with no fault")()

	host, other := f.Pathfinders[0], testenv.Must(f.Service(t.Context(), "pathfinder-2", "pathfinder-worker", "--world", "test"))(t)
	restart := func(p *testcluster.Process) {
		testenv.Check(t, errors.Join(p.Restart(), p.AwaitReady(t.Context())))
	}
	for _, fault := range []struct {
		what  string
		cause func(*testcluster.Process)
	}{
		{"killed", (*testcluster.Process).Kill},
		{"drained", (*testcluster.Process).Stop},
		{"frozen", func(p *testcluster.Process) { testenv.Check(t, p.Signal(syscall.SIGSTOP)) }},
	} {
		if _, metrics, _ := get(host, "/metrics"); !strings.Contains(metrics, "\nkehai_watches ") || strings.Contains(metrics, "\nkehai_watches 0") {
			t.Fatalf("%s does not have the watches", host.Name)
		}
		fault.cause(host)
		v.swap("with their pathfinder " + fault.what)()
		host.Kill()
		restart(host)
		host, other = other, host
	}

	f.Coordinator.Kill()
	v.swap("with the leader killed")()

	host.Kill()
	other.Kill()
	caughtUp := v.swap("after a time with no pathfinder")
	v.await("with no pathfinder", func() bool { return v.stale })
	restart(host)
	caughtUp()
	testenv.Equal(t, v.counts[1], sentries)

	// With Redis and the leader both gone, the world starts a new lineage, and the client sends its agents again.
	standby.Kill()
	f.Redis.Kill()
	v.await("with no leader", func() bool { return v.stale })
	restart(f.Redis)
	restart(standby)
	v.tick = 0
	v.swap("in a new lineage")()
}
