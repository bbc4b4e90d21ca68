package watchserver

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A rig is a server on an embedded NATS, whose ticks the test makes.
type rig struct {
	*Server
	t       *testing.T
	world   *inprocess.World
	queries *queryserver.Server
	conn    *nats.Conn
	latest  *snapshot.Latest
}

const subjects = msg.Subjects("test")

// newRig passes each request for a group's events through link.
func newRig(t *testing.T, link func(nats.MsgHandler, *nats.Msg)) *rig {
	natsServer, redis := testenv.Must(embedded.NATS(""))(t), testenv.Must(embedded.Redis(""))(t)
	t.Cleanup(natsServer.Close)
	t.Cleanup(redis.Close)
	host := testenv.Must(service.Connect("pathfinder-worker", bus.Options{URL: natsServer.URL()}, store.Options{URL: redis.URL()}, zap.NewNop()))(t)
	t.Cleanup(host.Close)
	member := testenv.Must(host.Join("test", nil))(t)
	text := []byte("world: test\nfactions: {red: {}}\nprofiles: {soldier: {threat: {range: 2}}}\n")
	cfg := testenv.Must(config.Parse("world.yaml", text, testlevel.Build(t, 2, testlevel.Rect(0, 30, 0, 30, 0))))(t)
	r := &rig{t: t, world: inprocess.New(cfg, nil), queries: queryserver.New(member), conn: testenv.Must(nats.Connect(natsServer.URL()))(t)}
	t.Cleanup(r.conn.Close)
	r.Server, r.latest = New(member), &r.queries.Latest
	world := World{Answerer: r.world.Answerer(), Ticks: r.latest}
	handle := func(m *nats.Msg) { r.Handle(world, m) }
	check := queryserver.Handler(r.queries, msg.QueryWatch, func(queryserver.Target) queryserver.AnswerFunc[msg.WatchQuery, msg.WatchAnswer] {
		return world.Answerer.CheckWatch
	})
	r.place(1, 12)
	testenv.Must(member.Subscribe(subjects.Query(msg.QueryWatch), "", func(m *nats.Msg) { check(r.queries, m) }))(t)
	testenv.Must(member.Subscribe(subjects.Query(msg.QueryEvents), "", handle))(t)
	testenv.Must(member.Subscribe(subjects.Events(r.Host), "", func(m *nats.Msg) { link(handle, m) }))(t)
	testenv.Eventually(t, func() error { return member.NATS.FlushTimeout(time.Minute) })
	return r
}

func (r *rig) place(id msg.AgentID, x float64) {
	testenv.Must(r.world.Upsert(r.t.Context(), []msg.Agent{{ID: id, At: msg.Point{x, 0, 10}, Faction: "red", Profile: "soldier"}}))(r.t)
	r.latest.Set(r.world.Snapshot())
}

func (r *rig) ask(request msg.EventsRequest) (reply msg.EventsReply) {
	request.V = msg.Version
	m := testenv.Must(r.conn.Request(subjects.Events(r.Host), testenv.Must(msg.Encode(&request))(r.t), time.Minute))(r.t)
	testenv.Check(r.t, msg.Decode(m.Data, &reply))
	return reply
}

var sentry = msg.Watch{ID: 1, At: &msg.Point{10, 0, 10}, Radius: 5}

func TestAGroupsRequestsAreAnsweredOnceAndInOrder(t *testing.T) {
	r := newRig(t, func(handle nats.MsgHandler, m *nats.Msg) { handle(m) })
	first := msg.EventsRequest{Group: "g", Seq: 1, Set: []msg.WatchState{{Watch: sentry}}}
	reply := r.ask(first)
	testenv.Equal(t, len(reply.Events), watching.EventBytes)
	r.place(1, 20)
	testenv.Equal(t, r.ask(first), reply)
	testenv.Equal(t, r.ask(msg.EventsRequest{Group: "g", Seq: 3}).Error.Code, msg.CodeUnknownOwner)
	testenv.Equal(t, len(r.ask(msg.EventsRequest{Group: "g", Seq: 2}).Events), watching.EventBytes)

	ahead := first
	ahead.Group, ahead.MinTick, ahead.Lineage = "ahead", reply.Tick+100, reply.Lineage
	testenv.Equal(t, r.ask(ahead).Tick, 0)
	ahead.Seq, ahead.Lineage = 2, "another"
	testenv.Equal(t, r.ask(ahead).Current, true)

	testenv.Equal(t, r.ask(msg.EventsRequest{Group: "a.b", Seq: 1}).Error.Code, msg.CodeInvalid)
	testenv.Equal(t, r.ask(msg.EventsRequest{Group: "odd", Seq: 1, Set: []msg.WatchState{{Watch: sentry, Inside: []byte{1}}}}).Error.Code, msg.CodeInvalid)

	r.sweep(time.Now().Add(2 * forgetAfter))
	testenv.Equal(t, r.ask(msg.EventsRequest{Group: "g", Seq: 3}).Error.Code, msg.CodeUnknownOwner)
	r.mu.Lock()
	testenv.Equal(t, r.total, usage{})
	r.total.bytes = maxBytes - 1
	r.mu.Unlock()
	testenv.Equal(t, r.ask(first).Error.Code, msg.CodeOverloaded)
}

func TestTheSDKMissesNothingOnABadLink(t *testing.T) {
	var mu sync.Mutex
	var faults []string
	rng := rand.New(rand.NewPCG(1, 0))
	var r *rig
	r = newRig(t, func(handle nats.MsgHandler, m *nats.Msg) {
		mu.Lock()
		defer mu.Unlock()
		fault := ""
		if len(faults) > 0 {
			fault, faults = faults[0], faults[1:]
		}
		switch fault {
		case "lose the request":
			return
		case "lose the reply":
			m.Reply = subjects.Replies() + ".nobody"
		case "repeat":
			handle(m)
		case "forget":
			r.sweep(time.Now().Add(2 * forgetAfter))
		}
		handle(m)
	})
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	c := testenv.Must(client.New(ctx, r.conn, client.Options{World: "test"}))(t)
	defer c.Close()
	ack := testenv.Must(c.Watch(ctx, []msg.Watch{sentry, {ID: 2, Radius: 1}}))(t)
	testenv.Equal(t, [2]int{ack.Accepted, ack.Refused}, [2]int{1, 1})
	await := func(want msg.EventKind) {
		t.Helper()
		var events []msg.Event
		for len(events) == 0 {
			events = testenv.Must(c.WaitEvents(ctx))(t).Events
		}
		if len(events) != 1 || events[0].Kind != want {
			t.Fatalf("got %+v, want one %s", events, want)
		}
	}
	await(msg.EventEnter)
	for _, script := range [][]string{{"lose the reply"}, {"lose the request", "repeat"}, {"forget"}, {"lose the reply", "forget", "repeat"}} {
		mu.Lock()
		faults = append(faults, script...)
		mu.Unlock()
		r.place(1, 20) // which may answer a request that was taken before the script began
		await(msg.EventLeave)
		r.place(1, 10+4*rng.Float64())
		await(msg.EventEnter)
	}
	testenv.Check(t, c.Unwatch(ctx, []msg.WatchID{1}))
	await(msg.EventLeave)
}
