package service

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	defaultTimeoutMS = 5_000
	maxTimeoutMS     = 60_000
	// maxTickWait bounds the wait for a min_tick, as does half of the request's timeout.
	maxTickWait = 2 * time.Second
)

// A Desk answers requests from the newest snapshot that a service has.
type Desk struct {
	Latest snapshot.Latest

	env       *Env
	admission admission
	answered  atomic.Int64

	queries, expired *prometheus.CounterVec
	errors           *prometheus.CounterVec
	latency          *prometheus.HistogramVec
}

// NewDesk returns a desk with no snapshot yet.
func NewDesk(env *Env) *Desk {
	d := &Desk{env: env}
	d.admission.cores = semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0)))
	byType := []string{"type"}
	d.queries = env.Metrics.NewCounterVec(prometheus.CounterOpts{Name: "kehai_queries_total", Help: "Queries answered."}, byType)
	d.expired = env.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "kehai_requests_expired_total", Help: "Requests dropped because their sender had stopped waiting.",
	}, byType)
	d.errors = env.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "kehai_query_errors_total", Help: "Queries, or whole requests, refused.",
	}, []string{"type", "code"})
	d.latency = env.Metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "kehai_request_seconds", Help: "From a batch of queries arriving to its reply.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	}, byType)
	env.Gauge("kehai_requests_held", "Requests waiting or being answered.", func() float64 { return float64(d.admission.held()) })
	env.Gauge("kehai_tick", "The newest committed tick that this service holds.", func() float64 {
		return float64(d.TickID().Tick)
	})
	started := time.Now()
	env.Gauge("kehai_snapshot_age_seconds", "The age that answers from that tick have, or with none the service's own.", func() float64 {
		if s := d.Latest.Get(); s != nil {
			return s.AgeMS(time.Now()) / 1000
		}
		return time.Since(started).Seconds()
	})
	return d
}

// TickID returns that of the newest snapshot, or zero.
func (d *Desk) TickID() snapshot.TickID {
	if s := d.Latest.Get(); s != nil {
		return s.TickID
	}
	return snapshot.TickID{}
}

// Ready returns an error until the desk has a tick to answer from.
func (d *Desk) Ready() error {
	if d.Latest.Get() == nil {
		return errors.New("no tick yet")
	}
	return nil
}

// Answered returns the number of queries answered so far.
func (d *Desk) Answered() int64 { return d.answered.Load() }

// Wait returns when no request is held, or after timeout.
func (d *Desk) Wait(timeout time.Duration) {
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(timeout); d.admission.held() > 0 && time.Now().Before(deadline); {
		<-poll.C
	}
}

// An AnswerFunc answers queries from one snapshot: all of them, or the first few.
type AnswerFunc[Q, A any] func(ctx context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) []A

// First makes an AnswerFunc that answers only the first query of a request, for
// types whose answers are large.
func First[Q, A any](answer func(*snapshot.Snapshot, time.Time, Q) A) AnswerFunc[Q, A] {
	return func(_ context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) []A {
		return []A{answer(s, now, queries[0])}
	}
}

// Status returns the handler of status requests.
func (d *Desk) Status() nats.MsgHandler {
	return Handler(d, msg.QueryStatus, First(func(s *snapshot.Snapshot, now time.Time, q msg.StatusQuery) msg.Status {
		status := s.Status(now, q)
		d.env.DescribeMembers(&status)
		return status
	}))
}

type (
	query          interface{ Freshness() msg.Fresh }
	stamped[A any] interface {
		*A
		Stamped() *msg.Stamp
	}
)

// Handler returns the handler of one type of request. It doesn't block.
func Handler[Q query, A any, P stamped[A]](d *Desk, kind msg.QueryType, answer AnswerFunc[Q, A]) nats.MsgHandler {
	h := &handler[Q, A, P]{Desk: d, kind: string(kind), answer: answer}
	// Series that exist from the start show a first error as a rise.
	d.queries.WithLabelValues(h.kind)
	d.expired.WithLabelValues(h.kind)
	d.latency.WithLabelValues(h.kind)
	d.errors.WithLabelValues(h.kind, string(msg.CodeOverloaded))
	return func(m *nats.Msg) {
		arrived := time.Now()
		switch {
		case !bus.MayReply(d.env.World, m.Reply):
		case !d.admission.enter(len(m.Data), arrived):
			h.refuse(m, msg.Errorf(msg.CodeOverloaded, "too many queries are waiting; ask less, or add pathfinders"))
		default:
			go func() {
				defer d.admission.leave(len(m.Data))
				h.serve(m, arrived)
			}()
		}
	}
}

type handler[Q query, A any, P stamped[A]] struct {
	*Desk
	kind   string
	answer AnswerFunc[Q, A]
}

func (h *handler[Q, A, P]) refuse(m *nats.Msg, why *msg.Error) {
	h.errors.WithLabelValues(h.kind, string(why.Code)).Inc()
	Publish(h.env, m.Reply, &msg.Response[A]{V: msg.Version, Error: why})
}

func (h *handler[Q, A, P]) serve(m *nats.Msg, arrived time.Time) {
	var request msg.Request[Q]
	if err := msg.Decode(m.Data, &request); err != nil {
		h.refuse(m, AsError(err))
		return
	}
	if n := len(request.Queries); n == 0 || n > msg.MaxQueries {
		h.refuse(m, msg.Errorf(msg.CodeLimit, "a request must have 1 to %d queries, and this has %d", msg.MaxQueries, n))
		return
	}
	timeout := time.Duration(cmp.Or(min(max(request.TimeoutMS, 0), maxTimeoutMS), defaultTimeoutMS)) * time.Millisecond
	ctx, cancel := context.WithDeadline(context.Background(), arrived.Add(timeout))
	defer cancel()
	if !h.awaitTick(ctx, request.Queries, min(timeout/2, maxTickWait)) {
		h.refuse(m, msg.Errorf(msg.CodeNotReady, "the world has no committed tick yet; is its coordinator running?"))
		return
	}
	var answers []A
	h.admission.compute(ctx, func() { answers = h.answer(ctx, h.Latest.Get(), time.Now(), request.Queries) })
	if ctx.Err() != nil {
		h.expired.WithLabelValues(h.kind).Inc()
		return
	}
	h.reply(m, answers)
	h.latency.WithLabelValues(h.kind).Observe(time.Since(arrived).Seconds())
}

// awaitTick waits for the highest min_tick, and reports whether there is any tick.
func (h *handler[Q, A, P]) awaitTick(ctx context.Context, queries []Q, patience time.Duration) bool {
	var minTick msg.Tick
	for i := range queries {
		minTick = max(minTick, queries[i].Freshness().MinTick)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return h.Latest.Wait(ctx, minTick) != nil
}

// reply sends as many leading answers as fit one message.
func (h *handler[Q, A, P]) reply(m *nats.Msg, answers []A) {
	limit := int(h.env.NATS.MaxPayload())
	data, err := msg.Encode(&msg.Response[A]{V: msg.Version, Answers: answers})
	for tooLarge := false; err == nil && len(data) > limit && !tooLarge; {
		if tooLarge = len(answers) == 1; tooLarge {
			stamp := *P(&answers[0]).Stamped()
			stamp.Error = msg.Errorf(msg.CodeLimit, "the answer is larger than NATS's max_payload of %d bytes; ask for less, or raise that", limit)
			answers = make([]A, 1)
			*P(&answers[0]).Stamped() = stamp
		}
		answers = answers[:max(1, len(answers)*(limit-limit/8)/len(data))]
		data, err = msg.Encode(&msg.Response[A]{V: msg.Version, Answers: answers})
	}
	if err == nil {
		err = h.env.NATS.Publish(m.Reply, data)
	}
	if err != nil {
		h.env.Warn("a reply could not be sent", err)
		return
	}
	h.answered.Add(int64(len(answers)))
	h.queries.WithLabelValues(h.kind).Add(float64(len(answers)))
	for i := range answers {
		if refused := P(&answers[i]).Stamped().Error; refused != nil {
			h.errors.WithLabelValues(h.kind, string(refused.Code)).Inc()
		}
	}
}

// AsError returns an error as a reply carries it.
func AsError(err error) *msg.Error {
	if coded, ok := errors.AsType[*msg.Error](err); ok {
		return coded
	}
	return &msg.Error{Code: msg.CodeInvalid, Message: err.Error()}
}
