package e2e

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestTwoWorldsShareServersAndNothingElse(t *testing.T) {
	t.Parallel()
	_, one := writeArena(t)
	_, two := writeWorld(t, strings.Replace(oneProfile, "world: test", "world: test-2", 1), smallLevel(t))
	first := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: one}))(t)
	t.Cleanup(first.Close)
	second := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: two, NATS: first.NATS(), Redis: store.Options{URL: first.RedisURL()}}))(t)
	t.Cleanup(second.Close)

	rng := rand.New(rand.NewPCG(1, 2))
	inOne, inTwo := crowd(one, rng, 40), crowd(two, rng, 30) // with the same ids
	a, b := connect(t, first.NATS().URL, one.Name), connect(t, first.NATS().URL, two.Name)
	accepted(a.Upsert(t.Context(), inOne))(t)
	accepted(b.Upsert(t.Context(), inTwo))(t)
	accepted(b.Remove(t.Context(), []msg.AgentID{1}))(t)
	awaitWorld(t, a, one, inOne)
	awaitWorld(t, b, two, inTwo[1:])
}

func TestTheServicesRefuseMalformedMessagesAndStayUp(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeArena(t)
	f := startFleet(t, file, 1)
	game := startTraffic(t, cfg, f.NATSURL())
	conn := testenv.Must(nats.Connect(f.NATSURL()))(t)
	defer conn.Close()

	public, own := msg.Subjects(cfg.Name), membership.Subjects(cfg.Name)
	answering := []string{public.Update(), public.Status()}
	for _, kind := range []msg.QueryType{msg.QuerySample, msg.QueryPath, msg.QueryBest, msg.QueryExplain, msg.QueryAgents, msg.QueryStatus} {
		answering = append(answering, public.Query(kind))
	}
	silent := []string{public.Ticks(), own.Heartbeats()}
	for _, m := range testenv.Must(game.watcher.Status(t.Context()))(t).Members {
		silent = append(silent, own.Jobs(m.ID), own.Maps(m.ID))
	}
	for name, data := range map[string][]byte{
		"nothing":           {},
		"a huge array":      []byte("\x81\xa1l\xdd\xff\xff\xff\xff"),
		"a huge bin":        []byte("\x82\xa1v\x01\xa3ids\xc6\xff\xff\xff\xff"),
		"deep nesting":      append([]byte("\x82\xa1v\x01\xa1x"), bytes.Repeat([]byte{0x91}, 900_000)...),
		"an extension":      []byte("\x82\xa1v\x01\xa1x\xd4\x01\x00"),
		"trailing bytes":    []byte("\x81\xa1v\x01\x00"),
		"a later version":   []byte("\x81\xa1v\x02"),
		"a wrapped version": []byte("\x81\xa1v\xcd\x01\x01"),
		"a NaN version":     []byte("\x81\xa1v\xca\x7f\xc0\x00\x00"),
		"nothing but v":     []byte("\x81\xa1v\x01"),
		"a ragged column":   testenv.Must(msg.Encode(&msg.Update{V: msg.Version, Op: msg.OpPut, Owner: "x", Seq: 1, IDs: make([]byte, 9)}))(t),
		"a name with >":     testenv.Must(msg.Encode(&msg.Update{V: msg.Version, Op: msg.OpHello, Owner: "a.> b"}))(t),
	} {
		for _, subject := range silent {
			testenv.Check(t, conn.Publish(subject, data))
		}
		for _, subject := range answering {
			var reply struct {
				Error *msg.Error `msgpack:"error"`
			}
			testenv.Check(t, msg.Decode(testenv.Must(conn.Request(subject, data, patience))(t).Data, &reply))
			if reply.Error == nil {
				t.Errorf("%s took %s", subject, name)
			}
		}
	}
	game.awaitFlow()
	for _, p := range f.Processes() {
		testenv.Check(t, p.Check())
	}
	game.verify()
}
