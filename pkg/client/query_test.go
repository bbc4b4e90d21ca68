package client_test

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type (
	sampleRequest  = msg.Request[msg.SampleQuery]
	sampleResponse = msg.Response[msg.SampleAnswer]
	statusRequest  = msg.Request[msg.StatusQuery]
	statusResponse = msg.Response[msg.Status]
)

// echo answers up to most queries, whose formulas are numbers.
func echo(r *sampleRequest, most int) *sampleResponse {
	response := &sampleResponse{V: msg.Version}
	for _, q := range r.Queries[:min(most, len(r.Queries))] {
		value, _ := strconv.ParseFloat(q.Formula, 64)
		response.Answers = append(response.Answers, msg.SampleAnswer{Value: value, Stamp: msg.Stamp{AgeMS: q.MaxAgeMS}})
	}
	return response
}

var oneSample = []msg.SampleQuery{{Formula: "1"}}

func TestQueriesAreSplitAndShortResponsesContinued(t *testing.T) {
	t.Parallel()
	s := newStage(t, 16<<10)
	answer(s, subjects.Query(msg.QuerySample), func(r *sampleRequest) *sampleResponse { return echo(r, 250) })
	queries := make([]msg.SampleQuery, msg.MaxQueries+500)
	for i := range queries {
		queries[i].Formula = strconv.Itoa(i)
	}
	queries[1000].Formula = strings.Repeat("9", 20<<10)
	answers, err := s.connect(client.Options{}).Sample(t.Context(), queries)
	if err != nil || len(answers) != len(queries) {
		t.Fatal(len(answers), err)
	}
	for i, a := range answers {
		if i == 1000 && (a.Error == nil || a.Error.Code != msg.CodeLimit) || i != 1000 && (a.Error != nil || a.Value != float64(i)) {
			t.Fatalf("answer %d is %+v", i, a)
		}
	}
}

func TestAQueryGetsPastStuckAndUnreadyPathfinders(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	tries := 0
	answer(s, subjects.Query(msg.QuerySample), func(r *sampleRequest) *sampleResponse {
		switch tries++; tries {
		case 1, 2:
			return nil
		case 3:
			return &sampleResponse{V: msg.Version, Error: msg.Errorf(msg.CodeNotReady, "no tick")}
		case 4:
			return &sampleResponse{V: msg.Version, Answers: []msg.SampleAnswer{{Stamp: msg.Stamp{Error: msg.Errorf(msg.CodeTooOld, "behind")}}}}
		}
		return echo(r, 1)
	})
	answers, err := s.connect(client.Options{}).Sample(t.Context(), oneSample)
	if err != nil || answers[0].Error != nil || answers[0].Value != 1 {
		t.Errorf("got %+v, %v", answers, err)
	}
}

func TestOverloadIsReportedAfterAFewTries(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	answer(s, subjects.Query(msg.QuerySample), func(*sampleRequest) *sampleResponse {
		return &sampleResponse{V: msg.Version, Error: msg.Errorf(msg.CodeOverloaded, "busy")}
	})
	_, err := s.connect(client.Options{}).Sample(t.Context(), oneSample)
	if !errors.Is(err, msg.CodeOverloaded) || errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestMaxAgeIsTheDefaultOfEachQuery(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	answer(s, subjects.Query(msg.QuerySample), func(r *sampleRequest) *sampleResponse { return echo(r, 2) })
	queries := []msg.SampleQuery{{}, {Fresh: msg.Fresh{MaxAgeMS: 7}}}
	answers, err := s.connect(client.Options{MaxAge: time.Second}).Sample(t.Context(), queries)
	if err != nil || answers[0].AgeMS != 1000 || answers[1].AgeMS != 7 || queries[0].MaxAgeMS != 0 {
		t.Errorf("got %+v, %v, and the queries are %+v", answers, err, queries)
	}
}

func TestAMisshapenReplyIsAnError(t *testing.T) {
	t.Parallel()
	for code, response := range map[msg.Code]*sampleResponse{
		msg.CodeVersion: {V: 2, Answers: make([]msg.SampleAnswer, 1)},
		msg.CodeInvalid: {V: msg.Version},
	} {
		s := newStage(t, 0)
		answer(s, subjects.Query(msg.QuerySample), func(*sampleRequest) *sampleResponse { return response })
		if _, err := s.connect(client.Options{}).Sample(t.Context(), oneSample); !errors.Is(err, code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestStatusFallsBackToAPathfinder(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	var leaderUp atomic.Bool
	status := func(leader string, r *statusRequest) *statusResponse {
		return &statusResponse{V: msg.Version, Answers: []msg.Status{{Leader: leader, Stamp: msg.Stamp{Tick: r.Queries[0].MinTick}}}}
	}
	answer(s, subjects.Query(msg.QueryStatus), func(r *statusRequest) *statusResponse {
		if leaderUp.Load() {
			return nil
		}
		return status("", r)
	})
	c := s.connect(client.Options{})
	if got, err := c.FreshStatus(t.Context(), msg.Fresh{MinTick: 9}); err != nil || got.Tick != 9 {
		t.Errorf("with no leader: %+v, %v", got, err)
	}
	leaderUp.Store(true)
	answer(s, subjects.Status(), func(r *statusRequest) *statusResponse { return status("me", r) })
	if got, err := c.Status(t.Context()); err != nil || got.Leader != "me" {
		t.Errorf("with a leader: %+v, %v", got, err)
	}
}

func TestWhenNothingAnswers(t *testing.T) {
	t.Parallel()
	s := newStage(t, 0)
	_, err := s.connect(client.Options{AbsentTimeout: 30 * time.Millisecond}).Upsert(t.Context(), soldiers(1, 1))
	if !errors.Is(err, msg.CodeUnavailable) || !strings.Contains(err.Error(), `no coordinator of world "w" is listening`) {
		t.Errorf("with nobody there: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	defer cancel()
	_, err = s.connect(client.Options{}).Sample(ctx, oneSample)
	if !errors.Is(err, msg.CodeUnavailable) || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("at the deadline: %v", err)
	}
}

func TestConnectRefusesBadOptionsWithoutShowingSecrets(t *testing.T) {
	t.Parallel()
	for _, o := range []client.Options{
		{World: "a.>"}, {World: ""}, {World: "w", URL: "nats://me:hunter%2@127.0.0.1:1"}, {World: "w", URL: "nats://me:hunter/2@127.0.0.1:1"},
	} {
		if _, err := client.Connect(t.Context(), o); !errors.Is(err, msg.CodeInvalid) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%+v: got %v", o, err)
		}
	}
}

func TestTheSDKLinksNoServer(t *testing.T) {
	t.Parallel()
	out, err := exec.Command(testenv.Program(t, "go"), "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "nats-io/nats.go") {
		t.Fatal(err, string(out))
	}
	for _, heavy := range []string{"nats-server", "redis", "go.uber.org/zap", "prometheus"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("it links %s", heavy)
		}
	}
}
