package queryserver

import (
	"cmp"
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"github.com/nats-io/nats.go"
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

// Status returns the handler of status requests.
func (srv *Server) Status() nats.MsgHandler {
	return Handler(srv, msg.QueryStatus, First(func(s *snapshot.Snapshot, now time.Time, q msg.StatusQuery) msg.Status {
		status := s.Status(now, q)
		srv.member.Heartbeats.Describe(&status)
		return status
	}))
}

type query interface{ Freshness() msg.Fresh }

// Handler returns the handler of one type of request. It doesn't block.
func Handler[Q query, A any, P msg.Answer[A]](srv *Server, kind msg.QueryType, answer AnswerFunc[Q, A]) nats.MsgHandler {
	handle := InternalHandler[Q, A, P](srv, kind, answer)
	return func(m *nats.Msg) {
		if bus.MayReply(srv.member.World, m.Reply) {
			handle(m)
		}
	}
}

// InternalHandler is Handler for a subject that only services may use, and so replies wherever it is asked to.
func InternalHandler[Q query, A any, P msg.Answer[A]](srv *Server, kind msg.QueryType, answer AnswerFunc[Q, A]) nats.MsgHandler {
	h := &handler[Q, A, P]{Server: srv, kind: string(kind), answer: answer}
	// Series that exist from the start show a first error as a rise.
	srv.queries.WithLabelValues(h.kind)
	srv.expired.WithLabelValues(h.kind)
	srv.latency.WithLabelValues(h.kind)
	srv.errors.WithLabelValues(h.kind, string(msg.CodeOverloaded))
	return func(m *nats.Msg) {
		arrived := time.Now()
		switch {
		case m.Reply == "":
		case !srv.admission.enter(len(m.Data), arrived):
			h.refuse(m, msg.Errorf(msg.CodeOverloaded, "too many queries are waiting; ask less, or add pathfinders"))
		default:
			go func() {
				defer srv.admission.leave(len(m.Data))
				h.serve(m, arrived)
			}()
		}
	}
}

type handler[Q query, A any, P msg.Answer[A]] struct {
	*Server
	kind   string
	answer AnswerFunc[Q, A]
}

func (h *handler[Q, A, P]) refuse(m *nats.Msg, why *msg.Error) {
	h.errors.WithLabelValues(h.kind, string(why.Code)).Inc()
	service.Publish(h.member, m.Reply, &msg.Response[A]{V: msg.Version, Error: why})
}

func (h *handler[Q, A, P]) serve(m *nats.Msg, arrived time.Time) {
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
