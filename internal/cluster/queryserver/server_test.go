package queryserver

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const maxPayload = 4096

// newMember returns a service on an embedded NATS, whose Redis is away.
func newMember(t *testing.T) (*service.Member, *embedded.Server) {
	t.Helper()
	natsServer, err := embedded.NATSWith("", &server.Options{MaxPayload: maxPayload})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(natsServer.Close)
	redis, err := embedded.Redis("")
	if err != nil {
		t.Fatal(err)
	}
	redis.Close()
	host := testenv.Must(service.Connect("pathfinder-worker", bus.Options{URL: natsServer.URL()}, store.Options{URL: redis.URL()}, zap.NewNop()))(t)
	t.Cleanup(host.Close)
	return testenv.Must(host.Join("test", nil))(t), natsServer
}

// A rig is a server at tick 1 that takes explain requests, and a client of it.
type rig struct {
	*Server
	t      *testing.T
	client *nats.Conn
}

func newRig(t *testing.T, answer AnswerFunc[msg.ExplainQuery, msg.ExplainAnswer]) *rig {
	t.Helper()
	member, natsServer := newMember(t)
	c := &rig{Server: New(member), t: t}
	c.commit(1)
	handle := Handler(c.Server, msg.QueryExplain, func(Target) AnswerFunc[msg.ExplainQuery, msg.ExplainAnswer] { return answer })
	_, err := member.Subscribe("ask", "", func(m *nats.Msg) { handle(c.Server, m) })
	if err == nil {
		c.client, err = nats.Connect(natsServer.URL())
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.client.Close)
	testenv.Eventually(t, func() error { return member.NATS.FlushTimeout(time.Minute) })
	return c
}

func (c *rig) commit(tick msg.Tick) {
	s := new(snapshot.Snapshot)
	s.Tick = tick
	c.Latest.Set(s)
}

// send sends a request, and returns where its response will come.
func (c *rig) send(timeoutMS int64, queries ...msg.ExplainQuery) *nats.Subscription {
	c.t.Helper()
	data, err := msg.Encode(&msg.Request[msg.ExplainQuery]{V: msg.Version, TimeoutMS: timeoutMS, Queries: queries})
	sub, subErr := c.client.SubscribeSync(nats.NewInbox())
	if err := errors.Join(err, subErr, c.client.PublishRequest("ask", sub.Subject, data)); err != nil {
		c.t.Fatal(err)
	}
	return sub
}

func (c *rig) receive(sub *nats.Subscription) (response msg.Response[msg.ExplainAnswer]) {
	c.t.Helper()
	m, err := sub.NextMsg(time.Minute)
	if err == nil {
		err = msg.Decode(m.Data, &response)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return response
}

func (c *rig) awaitHeld(n int) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if c.admission.held() != n {
			return errors.New("another number of requests is held")
		}
		return nil
	})
}

// sized answers each query with a term of Top bytes.
func sized(_ context.Context, s *snapshot.Snapshot, _ time.Time, queries []msg.ExplainQuery) (answers []msg.ExplainAnswer) {
	for _, q := range queries {
		answers = append(answers, msg.ExplainAnswer{Stamp: msg.Stamp{Tick: s.Tick}, Terms: []msg.Term{{Term: strings.Repeat("x", q.Top)}}})
	}
	return answers
}

func TestAResponseIsCutToFitThePayload(t *testing.T) {
	c := newRig(t, sized)
	large := msg.ExplainQuery{Top: maxPayload / 3}
	if got := c.receive(c.send(0, large, large, large, large)); len(got.Answers) != 2 {
		t.Errorf("got %d answers, want the 2 that fit", len(got.Answers))
	}
	got := c.receive(c.send(0, msg.ExplainQuery{Top: maxPayload}, large))
	if len(got.Answers) != 1 || !errors.Is(got.Answers[0].Error, msg.CodeLimit) || got.Answers[0].Tick != 1 {
		t.Errorf("an answer that can't fit: %+v", got)
	}
}

func TestAQueryWaitsForItsTick(t *testing.T) {
	c := newRig(t, sized)
	var later msg.ExplainQuery
	later.MinTick = 3
	sub := c.send(0, later)
	c.awaitHeld(1)
	c.commit(2)
	c.commit(3)
	if got := c.receive(sub); got.Answers[0].Tick != 3 {
		t.Errorf("got %+v", got)
	}
}

func TestOverloadIsRefusedAndTheExpiredAreDropped(t *testing.T) {
	unblock := make(chan struct{})
	c := newRig(t, func(ctx context.Context, s *snapshot.Snapshot, now time.Time, queries []msg.ExplainQuery) []msg.ExplainAnswer {
		<-unblock
		return sized(ctx, s, now, queries)
	})
	cores := 2 * runtime.GOMAXPROCS(0)
	for range cores {
		c.send(maxTimeoutMS, msg.ExplainQuery{})
	}
	testenv.Eventually(t, func() error {
		if c.admission.cores.TryAcquire(1) {
			c.admission.cores.Release(1)
			return errors.New("a core is free")
		}
		return nil
	})
	expired := c.send(1, msg.ExplainQuery{})
	var queued *nats.Subscription
	for range shortQueue + 1 {
		queued = c.send(maxTimeoutMS, msg.ExplainQuery{})
	}
	testenv.Eventually(t, func() error {
		if c.admission.enter(0, time.Now()) {
			c.admission.leave(0)
			return errors.New("the queue is not stuck yet")
		}
		return nil
	})
	if got := c.receive(c.send(0, msg.ExplainQuery{})); got.Error == nil || got.Error.Code != msg.CodeOverloaded {
		t.Errorf("with the queue stuck: %+v", got)
	}
	close(unblock)
	if got := c.receive(queued); len(got.Answers) != 1 {
		t.Errorf("the one that queued: %+v", got)
	}
	if got := c.receive(c.send(0, msg.ExplainQuery{})); len(got.Answers) != 1 {
		t.Errorf("after the overload: %+v", got)
	}
	if n, _, _ := expired.Pending(); n != 0 {
		t.Error("the expired request was answered")
	}
}

func TestProbes(t *testing.T) {
	member, natsServer := newMember(t)
	probes := telemetry.Probes(func() []*telemetry.Health { return []*telemetry.Health{member.Health} }, false)
	expect := func(path string, status int, text string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			w := httptest.NewRecorder()
			probes.ServeHTTP(w, httptest.NewRequest(http.MethodGet, path, nil))
			if w.Code != status || !strings.Contains(w.Body.String(), text) {
				return errors.New(path + " says " + w.Body.String())
			}
			return nil
		})
	}
	expect("/readyz", 503, "waiting")
	member.Health.SetReady(func() error { return nil })
	expect("/readyz", 200, "ok")
	expect("/metrics", 200, "kehai_ready 1")
	expect("/debug/pprof/", 404, "")
	natsServer.Close()
	expect("/readyz", 503, "NATS")
	expect("/livez", 200, "ok")
	member.Health.Drain()
	expect("/readyz", 503, "draining")
}
