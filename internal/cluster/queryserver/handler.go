package queryserver

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	defaultTimeoutMS = 5_000
	maxTimeoutMS     = 60_000
	// maxTickWait bounds the wait for a min_tick, as does half of the request's timeout.
	maxTickWait = 2 * time.Second
)

// An AnswerFunc answers queries from one snapshot: all of them, or the first few.
type AnswerFunc[Q, A any] func(ctx context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) []A

// First makes an AnswerFunc that answers only the first query of a request, for
// types whose answers are large.
func First[Q, A any](answer func(*snapshot.Snapshot, time.Time, Q) A) AnswerFunc[Q, A] {
	return func(_ context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) []A {
		return []A{answer(s, now, queries[0])}
	}
}

// InParts makes an AnswerFunc that stops once its answers would fill a message of NATS's default
// size, for types whose answers may be large. That bounds a request's work and memory.
func InParts[Q, A any](answer AnswerFunc[Q, A], bytes func(*A) int) AnswerFunc[Q, A] {
	const enoughBytes, largestPart = 1 << 20, 256
	return func(ctx context.Context, s *snapshot.Snapshot, now time.Time, queries []Q) (answers []A) {
		for total := 0; len(answers) < len(queries) && total < enoughBytes; {
			done := len(answers)
			answers = append(answers, answer(ctx, s, now, queries[done:min(len(queries), done+min(done+1, largestPart))])...)
			for i := done; i < len(answers); i++ {
				total += bytes(&answers[i])
			}
		}
		return answers
	}
}

// Status returns the handler of status requests about the world.
func (srv *Server) Status() nats.MsgHandler {
	handle := srv.StatusOf()
	return func(m *nats.Msg) { handle(srv, m) }
}

// StatusOf is Status for any target.
func (srv *Server) StatusOf() func(Target, *nats.Msg) {
	return Handler(srv, msg.QueryStatus, func(target Target) AnswerFunc[msg.StatusQuery, msg.Status] {
		return First(func(s *snapshot.Snapshot, now time.Time, q msg.StatusQuery) msg.Status {
			status := s.Status(now, q)
			srv.member.Heartbeats.Describe(&status)
			if instance, ok := target.(Troubled); ok {
				status.Problems = append(slices.DeleteFunc(status.Problems, anothers), instance.Problems()...)
			}
			return status
		})
	})
}

// A Troubled is a Target that is an instance, and knows what is wrong with it.
type Troubled interface{ Problems() []msg.Problem }

// anothers reports whether a member's problem holds up only the world itself or some instance, which need not be the one asked about.
func anothers(p msg.Problem) bool {
	return p.Code == msg.ProblemUpdatesHeld || p.Code == msg.ProblemPathsHeld || p.Code == msg.ProblemInstances
}

type query interface{ Freshness() msg.Fresh }

// Handler returns the handler of one type of request, given how a target answers it. It doesn't block.
func Handler[T Target, Q query, A any, P msg.Answer[A]](srv *Server, kind msg.QueryType, answer func(T) AnswerFunc[Q, A]) func(T, *nats.Msg) {
	handle := InternalHandler[T, Q, A, P](srv, kind, answer)
	return func(t T, m *nats.Msg) {
		if bus.MayReply(srv.member.World, m.Reply) {
			handle(t, m)
		}
	}
}

// InternalHandler is Handler for a subject that only services may use, and so replies wherever it is asked to.
func InternalHandler[T Target, Q query, A any, P msg.Answer[A]](srv *Server, kind msg.QueryType, answer func(T) AnswerFunc[Q, A]) func(T, *nats.Msg) {
	h := &handler[Q, A, P]{Server: srv, kind: string(kind)}
	// Series that exist from the start show a first error as a rise.
	srv.queries.WithLabelValues(h.kind)
	srv.expired.WithLabelValues(h.kind)
	srv.latency.WithLabelValues(h.kind)
	srv.errors.WithLabelValues(h.kind, string(msg.CodeOverloaded))
	return func(t T, m *nats.Msg) {
		arrived := time.Now()
		if m.Reply != "" && !t.Share().Go(len(m.Data), func() { h.serve(t, answer(t), m, arrived) }) {
			h.refuse(m, ErrOverloaded)
		}
	}
}

// ErrOverloaded refuses a request for which a Share has no room.
var ErrOverloaded = msg.Errorf(msg.CodeOverloaded, "too many queries are waiting; ask less, or add pathfinders")

type handler[Q query, A any, P msg.Answer[A]] struct {
	*Server
	kind string
}

func (h *handler[Q, A, P]) refuse(m *nats.Msg, why *msg.Error) {
	h.errors.WithLabelValues(h.kind, string(why.Code)).Inc()
	service.Publish(h.member, m.Reply, &msg.Response[A]{V: msg.Version, Error: why})
}

func (h *handler[Q, A, P]) serve(t Target, answer AnswerFunc[Q, A], m *nats.Msg, arrived time.Time) {
	var request msg.Request[Q]
	if err := msg.Decode(m.Data, &request); err != nil {
		h.refuse(m, bus.AsError(err))
		return
	}
	if n := len(request.Queries); n == 0 || n > msg.MaxQueries {
		h.refuse(m, msg.Errorf(msg.CodeLimit, "a request must have 1 to %d queries, and this has %d", msg.MaxQueries, n))
		return
	}
	timeout := time.Duration(cmp.Or(min(max(request.TimeoutMS, 0), maxTimeoutMS), defaultTimeoutMS)) * time.Millisecond
	ctx, cancel := context.WithDeadline(context.Background(), arrived.Add(timeout))
	defer cancel()
	if why := awaitTick(ctx, t, request.Queries, min(timeout/2, maxTickWait)); why != nil {
		h.refuse(m, why)
		return
	}
	var answers []A
	t.Share().compute(ctx, func() { answers = answer(ctx, t.Get(), time.Now(), request.Queries) })
	if ctx.Err() != nil {
		h.expired.WithLabelValues(h.kind).Inc()
		return
	}
	h.reply(m, answers)
	h.latency.WithLabelValues(h.kind).Observe(time.Since(arrived).Seconds())
}

// awaitTick waits for the highest min_tick.
func awaitTick[Q query](ctx context.Context, t Target, queries []Q, patience time.Duration) *msg.Error {
	var minTick msg.Tick
	for i := range queries {
		minTick = max(minTick, queries[i].Freshness().MinTick)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return t.Await(ctx, minTick)
}

// reply sends as many leading answers as fit one message.
func (h *handler[Q, A, P]) reply(m *nats.Msg, answers []A) {
	limit := int(h.member.NATS.MaxPayload())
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
		err = h.member.NATS.Publish(m.Reply, data)
	}
	if err != nil {
		h.member.Health.Warn("a reply could not be sent", err)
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
