//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/redis/go-redis/v9"
	"github.com/rs/zerolog"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A site is two of each service. The second of each reaches the servers through toxiproxy.
type site struct {
	*testcluster.Fleet
	*traffic
	coordinators        []*testcluster.Process
	natsLink, redisLink *toxiproxy.Proxy
}

func startSite(t testing.TB, serviceArgs ...string) *site {
	t.Helper()
	file, cfg := writeArena(t)
	f := startFleet(t, file, 1, serviceArgs...)
	s := &site{Fleet: f, natsLink: proxy(t, f.NATS.Addr), redisLink: proxy(t, f.Redis.Addr)}
	add := func(program string, args ...string) *testcluster.Process {
		args = append(args, "--nats", "nats://"+s.natsLink.Listen, "--redis", "redis://"+s.redisLink.Listen)
		return testenv.Must(f.Service(t.Context(), program+"-proxied", program, args...))(t)
	}
	s.coordinators = []*testcluster.Process{f.Coordinator, add("coordinator", "--config", file)}
	f.Propagators = append(f.Propagators, add("propagator-worker", "--world", cfg.Name))
	f.Pathfinders = append(f.Pathfinders, add("pathfinder-worker", "--world", cfg.Name))
	s.traffic = startTraffic(t, cfg, f.NATSURL())
	return s
}

func proxy(t testing.TB, upstream string) *toxiproxy.Proxy {
	t.Helper()
	p := toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), upstream, "127.0.0.1:0", upstream)
	testenv.Check(t, p.Start())
	t.Cleanup(p.Stop)
	return p
}

// poison adds a toxic to both directions of a link.
func poison(t testing.TB, link *toxiproxy.Proxy, kind, attributes string) {
	t.Helper()
	for _, stream := range []string{"upstream", "downstream"} {
		testenv.Must(link.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": {%s}}`, kind, stream, attributes))))(t)
	}
}

// get returns the status and text of one of a service's pages.
func get(p *testcluster.Process, path string) (int, string, error) {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get("http://" + p.Addr + path)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	return response.StatusCode, string(text), err
}

// leader returns the one coordinator that leads.
func (s *site) leader() (leader *testcluster.Process) {
	s.t.Helper()
	testenv.Eventually(s.t, func() error {
		leaders := 0
		for _, p := range s.coordinators {
			if _, metrics, _ := get(p, "/metrics"); strings.Contains(metrics, "\nkehai_leader 1") {
				leader = p
				leaders++
			}
		}
		if leaders != 1 {
			return fmt.Errorf("%d coordinators lead", leaders)
		}
		return nil
	})
	return leader
}

func (s *site) restart(p *testcluster.Process) {
	s.t.Helper()
	testenv.Check(s.t, p.Restart())
	testenv.Check(s.t, p.AwaitReady(s.t.Context()))
}

// leadThroughProxy makes the proxied coordinator the leader.
func (s *site) leadThroughProxy() {
	for s.leader() != s.coordinators[1] {
		s.coordinators[0].Stop()
		s.awaitFlow()
		s.restart(s.coordinators[0])
	}
}

// endure causes a fault, waits for updates to flow in spite of it, and mends it.
func (s *site) endure(what string, cause, mend func()) {
	s.t.Helper()
	s.settle()
	cause()
	s.awaitFlow()
	s.awaitFlow()
	s.t.Logf("%-36s longest without a tick: %v", what, s.takeGap().Round(10*time.Millisecond))
	mend()
}

// outlast takes a server away until a coordinator has noticed, and brings it back.
func (s *site) outlast(what string, server *testcluster.Process, noticed string) {
	s.t.Helper()
	s.settle()
	leader := s.leader()
	server.Kill()
	testenv.Eventually(s.t, func() error {
		if _, metrics, _ := get(leader, "/metrics"); !strings.Contains(metrics, noticed) {
			return errors.New("the leader has not noticed")
		}
		return nil
	})
	for _, p := range s.Processes()[2:] {
		if status, _, err := get(p, "/livez"); status != http.StatusOK {
			s.t.Errorf("%s is not live without %s: %v", p.Name, server.Name, err)
		}
	}
	s.restart(server)
	back := time.Now()
	tick := s.untilTick(back)
	s.awaitFlow()
	s.t.Logf("%-36s once back, a tick in %v and a new update seen in %v", what, tick.Round(10*time.Millisecond), time.Since(back).Round(10*time.Millisecond))
}

// settle waits until everything is ready and updates flow.
func (s *site) settle() {
	s.t.Helper()
	for _, p := range s.Processes() {
		testenv.Check(s.t, p.AwaitReady(s.t.Context()))
	}
	s.awaitFlow()
	s.takeGap()
}

// TestChaos logs the recovery times; run it with -v to see them.
func TestChaos(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes about a minute")
	}
	t.Parallel()
	s := startSite(t)
	signal := func(p *testcluster.Process, sig syscall.Signal) func() {
		return func() { testenv.Check(t, p.Signal(sig)) }
	}

	// An owner whose link is cut for good must leave nothing behind.
	ghostLink := proxy(t, s.NATS.Addr)
	ghost := testenv.Must(client.Connect(t.Context(), client.Options{URL: "nats://" + ghostLink.Listen, World: "test", Timeout: 5 * time.Second}))(t)
	defer ghost.Close()
	testenv.Eventually(t, func() error {
		return refusal(ghost.Upsert(t.Context(), []msg.Agent{{ID: 5000, At: msg.Point{9, 0, 9}, Faction: "red", Profile: "soldier"}}))
	})
	ghostLink.Stop()

	for role, victim := range map[string]func() *testcluster.Process{
		"propagator": func() *testcluster.Process { return s.Propagators[0] },
		"pathfinder": func() *testcluster.Process { return s.Pathfinders[0] },
		"leader":     s.leader,
	} {
		p := victim()
		s.endure(role+" killed", p.Kill, func() { s.restart(p) })
		p = victim()
		s.endure(role+" paused", signal(p, syscall.SIGSTOP), signal(p, syscall.SIGCONT))
	}
	s.outlast("NATS killed", s.NATS, "\nkehai_nats_connected 0")
	s.outlast("Redis killed, and empty", s.Redis, "\nkehai_leader 0")

	r := redis.NewClient(&redis.Options{Addr: s.Redis.Addr})
	defer r.Close()
	testenv.Check(t, r.Save(t.Context()).Err())
	s.awaitFlow()
	s.outlast("Redis killed, and back in time", s.Redis, "\nkehai_leader 0")
	s.endure("Redis flushed", func() { testenv.Check(t, r.FlushAll(t.Context()).Err()) }, func() {})

	links := map[string]*toxiproxy.Proxy{"NATS": s.natsLink, "Redis": s.redisLink}
	for name, link := range links {
		mend := func() { link.Toxics.ResetToxics(t.Context()) }
		s.leadThroughProxy()
		s.endure("leader's link to "+name+" delayed", func() { poison(t, link, "latency", `"latency": 60, "jitter": 40`) }, mend)
		s.leadThroughProxy()
		s.endure("leader's link to "+name+" silent", func() { poison(t, link, "timeout", `"timeout": 0`) }, mend)
		s.leadThroughProxy()
		s.endure("leader's link to "+name+" cut", link.Stop, func() { testenv.Check(t, link.Start()) })
	}

	s.settle()
	testenv.Eventually(t, func() error {
		if answers := testenv.Must(s.watcher.Sample(t.Context(), []msg.SampleQuery{{Asker: msg.Asker{Agent: new(msg.AgentID(5000))}, Formula: "1"}}))(t); answers[0].Error == nil {
			return errors.New("the ghost is still there")
		}
		return nil
	})
	s.verify()
}

func TestARollingRestartFailsNothing(t *testing.T) {
	t.Parallel()
	s := startSite(t, "--drain-delay", "200ms")
	for _, p := range []*testcluster.Process{s.coordinators[0], s.coordinators[1], s.Propagators[0], s.Propagators[1], s.Pathfinders[0], s.Pathfinders[1]} {
		s.endure(p.Name+" stopped", func() {
			testenv.Check(t, p.Signal(syscall.SIGTERM))
			testenv.Eventually(t, func() error {
				if p.Check() == nil {
					return errors.New("it is still running")
				}
				return nil
			})
			if !strings.Contains(p.LogTail(), `"msg":"stopped"`) {
				t.Errorf("%s did not drain: %v", p.Name, p.Check())
			}
		}, func() { s.restart(p) })
	}
	s.settle()
	s.verify()
}

func TestWhenEveryCopyIsLostClientsAreToldAndSendTheirAgentsAgain(t *testing.T) {
	t.Parallel()
	file, cfg := writeArena(t)
	f := startFleet(t, file, 1)
	restored := make(chan client.Restore, 1)
	c := testenv.Must(client.Connect(t.Context(), client.Options{
		URL: f.NATSURL(), World: cfg.Name, Timeout: patience, OnRestore: func(r client.Restore) { restored <- r },
	}))(t)
	defer c.Close()
	agents := []msg.Agent{{ID: 1, At: msg.Point{9, 0, 9}, Faction: "red", Profile: "soldier"}}
	before := accepted(c.Upsert(t.Context(), agents))(t)

	// They come back in the worst order: the workers first and the servers last.
	processes := f.Processes()
	f.Kill()
	for i := range processes {
		testenv.Check(t, processes[len(processes)-1-i].Restart())
	}
	select {
	case r := <-restored:
		if !r.WorldLost || r.Restored != 1 {
			t.Errorf("after tick %d: %+v", before, r)
		}
	case <-time.After(patience):
		t.Fatal("the client was not told")
	}
	awaitWorld(t, c, cfg, agents)
}

func TestSIGHUPReadsTheLevelAgain(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeArena(t)
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	agents := []msg.Agent{{ID: 1, At: msg.Point{9, 0, 9}, Faction: "red", Profile: "soldier"}}
	accepted(c.Upsert(t.Context(), agents))(t)

	otherFile, other := writeWorld(t, arena, smallLevel(t))
	testenv.Check(t, os.Rename(filepath.Join(filepath.Dir(otherFile), "test.kehai"), filepath.Join(filepath.Dir(file), "test.kehai")))
	testenv.Check(t, f.Coordinator.Signal(syscall.SIGHUP))
	awaitWorld(t, c, other, agents)
}
