package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// NATS gives a request to a pathfinder at random, stuck or not. So after a
	// silence of minHedgeDelay, plus hedgeFactor times what such queries usually
	// take, the request is sent again, and the first answer counts. The first
	// silence is at most maxHedgeDelay, or a fifth of the call's time if that is more.
	minHedgeDelay = 50 * time.Millisecond
	maxHedgeDelay = 2 * time.Second
	hedgeFactor   = 3
	hedgeGrowth   = 1.25
	// maxOverloadTries is how often a request is sent to pathfinders that are
	// overloaded or too far behind. More would only add to their load.
	maxOverloadTries = 3
	// maxRequests is how many requests of one call are in flight at once.
	maxRequests = 4
)

// newQueryLatencies returns first guesses at the time that one query of each type takes.
func newQueryLatencies() map[msg.QueryType]*latencyAverage {
	queryLatency := map[msg.QueryType]*latencyAverage{}
	for t, guess := range map[msg.QueryType]time.Duration{
		msg.QuerySample: 100 * time.Microsecond, msg.QueryBest: time.Millisecond, msg.QueryExplain: 5 * time.Millisecond,
		msg.QueryLinks: 5 * time.Millisecond,
		msg.QueryPath:  5 * time.Millisecond, msg.QueryAgents: 10 * time.Millisecond, msg.QueryStatus: 200 * time.Millisecond,
		msg.QueryWatch:   100 * time.Microsecond,
		msg.QueryNearest: 20 * time.Microsecond, msg.QueryRay: 20 * time.Microsecond, msg.QuerySlide: 20 * time.Microsecond,
		msg.QueryRandom: time.Millisecond, msg.QueryNearby: time.Millisecond, msg.QueryLevel: 50 * time.Millisecond,
		msg.QueryFrame: 20 * time.Millisecond, frameWaits: 100 * time.Millisecond,
		msg.QueryRelease:   time.Millisecond,
		msg.QueryObstacles: 10 * time.Millisecond, msg.QueryPatches: 10 * time.Millisecond,
	} {
		queryLatency[t] = &latencyAverage{}
		queryLatency[t].nanos.Store(int64(guess))
	}
	return queryLatency
}

// Sample returns a formula's value at a point, for each query in order. A batch
// too large for one message may be answered from several ticks; each answer names its own.
func (c *Client) Sample(ctx context.Context, queries []msg.SampleQuery) ([]msg.SampleAnswer, error) {
	return ask[msg.SampleAnswer](ctx, c, msg.QuerySample, queries, func(q *msg.SampleQuery) *msg.Fresh { return &q.Fresh })
}

// Path returns the cheapest way between two points, for each query in order.
func (c *Client) Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error) {
	return ask[msg.PathAnswer](ctx, c, msg.QueryPath, queries, func(q *msg.PathQuery) *msg.Fresh { return &q.Fresh })
}

// Best returns where to stand, for each query in order. Claims without a msg.Hold stand among
// the queries that travel together: up to msg.MaxQueries, if their answers fit one message.
func (c *Client) Best(ctx context.Context, queries []msg.BestQuery) ([]msg.BestAnswer, error) {
	return ask[msg.BestAnswer](ctx, c, msg.QueryBest, queries, func(q *msg.BestQuery) *msg.Fresh { return &q.Fresh })
}

// Explain returns a formula's terms at a point, for each query in order.
func (c *Client) Explain(ctx context.Context, queries []msg.ExplainQuery) ([]msg.ExplainAnswer, error) {
	return ask[msg.ExplainAnswer](ctx, c, msg.QueryExplain, queries, func(q *msg.ExplainQuery) *msg.Fresh { return &q.Fresh })
}

// Status describes the newest tick. It asks the leading coordinator, and if
// there is none, a pathfinder. Options.MaxAge does not apply to it.
func (c *Client) Status(ctx context.Context) (msg.Status, error) {
	return c.FreshStatus(ctx, msg.Fresh{})
}

// FreshStatus is Status from a tick as recent as fresh asks for.
func (c *Client) FreshStatus(ctx context.Context, fresh msg.Fresh) (msg.Status, error) {
	return askOne[msg.Status](ctx, c, msg.QueryStatus, msg.StatusQuery{Fresh: fresh})
}

// Agents lists every agent in the world, as of the tick of this client's last
// acknowledged update or later. An agent that stays throughout the call is listed once.
func (c *Client) Agents(ctx context.Context) ([]msg.Agent, error) {
	c.mu.Lock()
	query := msg.AgentsQuery{Fresh: msg.Fresh{MinTick: c.tick, MaxAgeMS: c.maxAgeMS()}}
	c.mu.Unlock()
	var agents []msg.Agent
	for {
		page, err := askOne[msg.AgentsAnswer](ctx, c, msg.QueryAgents, query)
		if err != nil {
			return nil, err
		}
		agents = append(agents, page.Agents...)
		if page.Next <= query.Cursor {
			return agents, nil
		}
		query.Cursor, query.MinTick = page.Next, page.Tick
	}
}

func (c *Client) maxAgeMS() float64 { return float64(c.options.MaxAge) / float64(time.Millisecond) }

// askOne asks a single query, whose refusal is the call's error.
func askOne[A any, PA msg.Answer[A], Q any](ctx context.Context, c *Client, t msg.QueryType, query Q) (A, error) {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	var one A
	answers, err := sendQueries[A, PA](ctx, c, t, []Q{query})
	if err != nil {
		return one, err
	}
	if one = answers[0]; PA(&one).Stamped().Error != nil {
		return one, PA(&one).Stamped().Error
	}
	return one, nil
}

// ask answers a batch of any size.
func ask[A any, PA msg.Answer[A], Q any](ctx context.Context, c *Client, t msg.QueryType, queries []Q, fresh func(*Q) *msg.Fresh) ([]A, error) {
	ctx, cancel := c.callContext(ctx)
	defer cancel()
	if c.options.MaxAge > 0 {
		queries = slices.Clone(queries)
		for i := range queries {
			if f := fresh(&queries[i]); f.MaxAgeMS == 0 {
				f.MaxAgeMS = c.maxAgeMS()
			}
		}
	}
	answers := make([]A, len(queries))
	if len(queries) <= msg.MaxQueries {
		if err := askInRequests[A, PA](ctx, c, t, queries, answers); err != nil {
			return nil, err
		}
		return answers, nil
	}
	var requests errgroup.Group
	requests.SetLimit(maxRequests)
	for start := 0; start < len(queries); start += msg.MaxQueries {
		end := min(start+msg.MaxQueries, len(queries))
		requests.Go(func() error {
			return c.guard(func() error { return askInRequests[A, PA](ctx, c, t, queries[start:end], answers[start:end]) })
		})
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	return answers, nil
}

// askInRequests answers queries in as many requests as their size and their answers' size call for.
func askInRequests[A any, PA msg.Answer[A], Q any](ctx context.Context, c *Client, t msg.QueryType, queries []Q, answers []A) error {
	for n := len(queries); len(queries) > 0; {
		n = min(n, len(queries))
		got, err := sendQueries[A, PA](ctx, c, t, queries[:n])
		switch tooLarge := errors.Is(err, errTooLarge); {
		case tooLarge && n > 1:
			n = (n + 1) / 2
			continue
		case tooLarge:
			got, n = make([]A, 1), len(queries)
			PA(&got[0]).Stamped().Error = msg.Errorf(msg.CodeLimit, "the query is larger than one NATS message, %d bytes", c.maxPayload())
		case err != nil:
			return err
		case len(got) < n:
			// Don't have the pathfinder work out much more than it can send.
			n = 2 * len(got)
		default:
			n *= 2
		}
		copy(answers, got)
		queries, answers = queries[len(got):], answers[len(got):]
	}
	return nil
}

// sendQueries sends one Request, and returns the answers to one or more of its leading queries.
func sendQueries[A any, PA msg.Answer[A], Q any](ctx context.Context, c *Client, t msg.QueryType, queries []Q) ([]A, error) {
	to := destination{subjects: []string{c.subjects.Query(t)}, latency: c.queryLatency[t], absentTimeout: c.options.AbsentTimeout}
	if t == msg.QueryStatus {
		to.service, to.subjects = "coordinator or pathfinder", []string{c.subjects.Status(), c.subjects.Query(t)}
	}
	return sendQueriesTo[A, PA](ctx, c, to, queries)
}

// A destination is who answers a Request. Its fields are those of a request.
type destination struct {
	service       string // if it is not a pathfinder
	subjects      []string
	latency       *latencyAverage // of one query
	absentTimeout time.Duration
}

func sendQueriesTo[A any, PA msg.Answer[A], Q any](ctx context.Context, c *Client, to destination, queries []Q) ([]A, error) {
	var response msg.Response[A]
	var decodeErr error
	refusals := 0
	deadline, _ := ctx.Deadline()
	expected := to.latency.usual() * time.Duration(len(queries))
	r := request{
		service: cmp.Or(to.service, "pathfinder"), subjects: to.subjects, absentTimeout: to.absentTimeout,
		resendAfter: min(minHedgeDelay+hedgeFactor*expected, max(maxHedgeDelay, time.Until(deadline)/5)), growth: hedgeGrowth,
		message: func(left time.Duration) any {
			// A pathfinder that waits for min_tick must give up in time to say so.
			return &msg.Request[Q]{V: msg.Version, TimeoutMS: max(1, (left * 9 / 10).Milliseconds()), Queries: queries}
		},
		read: func(data []byte) *msg.Error {
			if decodeErr = msg.Decode(data, &response); decodeErr != nil {
				return nil
			}
			refusal := sharedRefusal[A, PA](&response)
			switch {
			case refusal == nil:
			case refusal.Code == msg.CodeNotReady:
				return refusal
			case refusal.Code == msg.CodeOverloaded || refusal.Code == msg.CodeTooOld:
				if refusals++; refusals < maxOverloadTries {
					return refusal
				}
			}
			return nil
		},
	}
	err := c.roundTrip(ctx, &r)
	switch {
	case err != nil && (sharedRefusal[A, PA](&response) == nil || !errors.Is(err, context.DeadlineExceeded)):
		// But if time ran out after a refusal, that refusal says more.
		return nil, err
	case decodeErr != nil:
		return nil, decodeErr
	case response.Error != nil:
		return nil, response.Error
	case len(response.Answers) == 0 || len(response.Answers) > len(queries):
		return nil, msg.Errorf(msg.CodeInvalid, "the reply has %d answers to %d queries", len(response.Answers), len(queries))
	case err == nil:
		to.latency.observe(r.took / time.Duration(len(queries)))
	}
	return response.Answers, nil
}

// sharedRefusal returns the error that refuses a whole response, or that all its answers have.
func sharedRefusal[A any, PA msg.Answer[A]](r *msg.Response[A]) *msg.Error {
	if r.Error != nil {
		return r.Error
	}
	var shared *msg.Error
	for i := range r.Answers {
		refusal := PA(&r.Answers[i]).Stamped().Error
		if refusal == nil || shared != nil && refusal.Code != shared.Code {
			return nil
		}
		shared = refusal
	}
	return shared
}
