//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (r rig) awaitLog(p *testcluster.Process, text string) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		if !strings.Contains(string(testenv.Must(os.ReadFile(filepath.Join(r.dir, p.Name+".log")))(r.t)), text) {
			return fmt.Errorf("%s has not logged %q", p.Name, text)
		}
		return nil
	})
}

// reload has the NATS server take another configuration, and waits for it to log the change.
func (r rig) reload(server *testcluster.Process, config, change string) {
	testenv.Check(r.t, os.WriteFile(filepath.Join(r.dir, "nats.conf"), []byte(config), 0o600))
	testenv.Check(r.t, server.Signal(syscall.SIGHUP))
	r.awaitLog(server, change)
}

func TestALoweredMaxPayloadIsSurvivedAndRespected(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := r.nats("max_payload: 1048576")
	url := "nats://" + server.Addr
	services := r.services(url, "redis://"+r.redis(`save ""`).Addr)
	game := connect(t, url, "test")
	agents := make([]msg.Agent, 3000)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i%2900 + 1), At: msg.Point{float64(i%29) + 0.5, 0, float64(i%37) + 0.5}, Faction: "red", Profile: "soldier"}
	}
	accepted(game.Upsert(t.Context(), agents[:1]))(t)
	testenv.Must(game.Agents(t.Context()))(t)

	r.reload(server, "max_payload: 16384", "max_payload = 16384")
	// The update, its maps and a page of agents are each over the new limit.
	agents[7].Faction = "nobody's"
	ack := testenv.Must(game.Upsert(t.Context(), agents))(t)
	if ack.Accepted != len(agents)-1 || ack.Errors[0].Row != 7 {
		t.Errorf("got %+v", ack)
	}
	_, err := game.Agents(t.Context())
	testenv.ErrorHas(t, err, "max_payload of 16384")
	queries := make([]msg.PathQuery, 2900)
	for i := range queries {
		queries[i] = msg.PathQuery{Asker: msg.Asker{Agent: new(msg.AgentID(i + 1))}, To: msg.Point{15, 0, 20}}
	}
	for i, path := range testenv.Must(game.Path(t.Context(), queries))(t) {
		last := i
		if i < 100 {
			last += 2900
		}
		if path.Error != nil || path.Points[0] != agents[last].At {
			t.Fatalf("agent %d is not where its last row put it: %+v", i+1, path)
		}
	}
	r.awaitLog(services[3], "Maximum Payload Violation")
}

func TestARefusedSubjectIsNamed(t *testing.T) {
	t.Parallel()
	users := func(mended bool) string {
		deny := func(name, action, subject string) string {
			if mended {
				subject = "elsewhere"
			}
			return fmt.Sprintf("{user: %s, password: p, permissions: {%s: {deny: [%q]}}}\n", name, action, subject)
		}
		return "authorization {users: [\n{user: service, password: p}\n" + deny("deaf", "subscribe", "kehai.test.>") +
			deny("mute", "publish", "kehai.test.>") + "]}"
	}
	r := newRig(t)
	server := r.nats(users(false))
	as := func(user string) string { return "nats://" + user + ":p@" + server.Addr }
	redisURL := "redis://" + r.redis(`save ""`).Addr
	r.services(as("service"), redisURL)
	worker := r.launch("deaf", "", filepath.Join(binDir, "pathfinder-worker"), "--world=test", "--nats", as("deaf"), "--redis", redisURL)
	r.awaitLog(worker, `Subscription to \"kehai.test.`)

	refused := func(err error, subject string) {
		t.Helper()
		if !errors.Is(err, nats.ErrPermissionViolation) || errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("got %v", err)
		}
		testenv.ErrorHas(t, err, subject)
	}
	conn := testenv.Must(nats.Connect(as("deaf"), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})))(t)
	defer conn.Close()
	deaf := []*client.Client{connect(t, as("deaf"), "test"), testenv.Must(client.New(t.Context(), conn, client.Options{World: "test"}))(t)}
	one := []msg.Agent{{ID: 1, At: msg.Point{5, 0, 5}, Faction: "red", Profile: "soldier"}}
	for _, c := range deaf {
		defer c.Close()
		_, err := c.WatchTicks(func(msg.TickReport) {})
		refused(err, "kehai.test.ticks")
		_, err = c.Status(t.Context())
		refused(err, "kehai.test.reply.")
		_, err = c.Put(t.Context(), one)
		refused(err, "kehai.test.reply.")
	}

	// Each of several calls at once learns of its own refusal.
	mute := connect(t, as("mute"), "test")
	wait := make(chan error)
	go func() {
		_, err := mute.Put(t.Context(), one)
		wait <- err
	}()
	_, err := mute.Sample(t.Context(), []msg.SampleQuery{{Formula: "1", At: &one[0].At}})
	refused(err, "kehai.test.query.sample")
	refused(<-wait, "kehai.test.update")

	// Mended permissions need no restart.
	r.reload(server, users(true), "Reloaded server configuration")
	testenv.Eventually(t, func() error {
		for _, c := range append(deaf, mute) {
			if status, err := c.Status(t.Context()); err != nil || status.Pathfinders != 2 || status.Agents != 0 {
				return errors.Join(err, fmt.Errorf("the status is %+v", status))
			}
		}
		return nil
	})
}
