package conformance

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"
)

const (
	// patience bounds any one wait, generously, since the machine may be busy.
	patience = 30 * time.Second
	// pollEvery is the pause before a step with Until is tried again.
	pollEvery = 25 * time.Millisecond
	// firstHandle makes the calls of steps that name no other.
	firstHandle = "a"
)

// queryCalls take a list of queries.
var queryCalls = []string{"sample", "path", "best", "release", "explain", "links", "nearest", "ray", "slide", "random", "nearby", "level"}

// A runner takes one driver through the steps of one case.
type runner struct {
	t       *testing.T
	driver  *pipe
	cluster *cluster
	handles []handle           // that are open
	ticks   map[string]float64 // of the latest change, by instance
	saved   map[string]any
}

type handle struct{ name, instance string }

// run does a step, and returns what of its result every SDK must agree on.
func (r *runner) run(s *step) (any, error) {
	if s.Fault != "" {
		return nil, r.cluster.inject(s)
	}
	q, err := r.request(s)
	if err != nil {
		return nil, err
	}
	var result any
	poll := time.NewTicker(pollEvery)
	defer poll.Stop()
	for deadline := time.Now().Add(patience); ; {
		answer, err := r.driver.ask(q)
		if err != nil {
			return nil, err
		}
		result = gather(s.Call, result, answer.Result)
		if err = r.check(s, answer, result); err == nil {
			r.note(s, q, answer)
			r.saved[s.Save] = result
			return steady(result, s.Vary), nil
		}
		if !s.Until || (<-poll.C).After(deadline) {
			return nil, err
		}
	}
}

// request returns what to ask the driver. A handle connects at its first call, and a query reads the changes before it.
func (r *runner) request(s *step) (request, error) {
	q := request{Call: s.Call, On: cmp.Or(s.By, firstHandle), Start: s.Start}
	var err error
	if q.Args, err = s.arguments(r.saved); err != nil {
		return q, err
	}
	if s.Call == "connect" {
		options := map[string]any{"url": r.cluster.proxy.url(), "world": worldName, "timeout_ms": patience.Milliseconds()}
		given, _ := q.Args.(map[string]any)
		maps.Copy(options, given)
		q.Args = options
		return q, nil
	}
	if r.find(q.On) < 0 {
		if _, err := r.run(&step{Call: "connect", By: q.On}); err != nil {
			return q, fmt.Errorf("connecting: %w", err)
		}
	}
	queries := listOf(q.Args)
	if s.Call == "poll_frame" || s.Call == "wait_frame" {
		queries = []any{q.Args}
	} else if !slices.Contains(queryCalls, s.Call) {
		return q, nil
	}
	for _, query := range queries {
		if fields, ok := query.(map[string]any); ok && fields["min_tick"] == nil {
			fields["min_tick"] = r.ticks[r.handles[r.find(q.On)].instance]
		}
	}
	return q, nil
}

func (r *runner) find(name string) int {
	return slices.IndexFunc(r.handles, func(h handle) bool { return h.name == name })
}

func (r *runner) check(s *step, answer reply, result any) error {
	switch {
	case answer.Error != nil && answer.Error.Code != s.Error:
		return fmt.Errorf("it failed with %w: %s", answer.Error.Code, answer.Error.Message)
	case answer.Error != nil && answer.Error.Message == "":
		return errors.New("its error has no message")
	case answer.Error != nil && answer.Error.Held != s.Held:
		return fmt.Errorf("held is %t in its error: %w", answer.Error.Held, answer.Error)
	case answer.Error == nil && s.Error != "":
		return fmt.Errorf("it did not fail with %w", s.Error)
	case s.Want != nil:
		return match(result, s.Want, "", r.saved)
	}
	// Unless the case says what is refused, nothing may be.
	if _, isList := result.([]any); !isList {
		return match(result, map[string]any{"refused": 0.0}, "", nil)
	}
	return match(result, "?all(it, .error == nil)", "", r.saved)
}

// note keeps track of the handles, and of the ticks that hold their changes.
func (r *runner) note(s *step, q request, answer reply) {
	switch result, _ := answer.Result.(map[string]any); {
	case s.Call == "close":
		r.handles = slices.Delete(r.handles, r.find(q.On), r.find(q.On)+1)
	case answer.Error != nil:
	case s.Call == "connect":
		r.handles = append(r.handles, handle{q.On, textOf(q.Args, "instance")})
	case s.Call == "instance":
		r.handles = append(r.handles, handle{textOf(q.Args, "as"), textOf(q.Args, "id")})
	case s.Call == "set_instances":
		for _, change := range listOf(q.Args) {
			delete(r.ticks, textOf(change, "id"))
		}
	case result["accepted"] != nil:
		r.ticks[r.handles[r.find(q.On)].instance], _ = result["tick"].(float64)
	}
}

func (r *runner) closeHandles() {
	for _, h := range slices.Backward(r.handles) {
		answer, err := r.driver.ask(request{Call: "close", On: h.name})
		if !r.t.Failed() && (err != nil || answer.Error != nil) {
			r.t.Errorf("closing %s: %v, %v", h.name, err, answer.Error)
		}
	}
}
