package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// redisGrace is how long exchanges with Redis may fail before the service is not ready.
const redisGrace = time.Second

// health is what a service finds wrong. Env.mu guards it.
type health struct {
	problems    map[msg.ProblemCode]string
	failedSince time.Time // of the exchanges with Redis, or zero
	witness     membership.Witness
}

// Run serves a command until ctx ends. If the service is refused a place in the world, it ends early with the cause.
func (e *Env) Run(ctx context.Context, command Command) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(e.life, cancel)()
	return cmp.Or(command.Serve(ctx, e), context.Cause(e.life))
}

// Quit makes Run stop the service, and return why.
func (e *Env) Quit(why error) { e.quit(why) }

// SetProblem puts a problem in the log, the metrics and the world's status, until it is
// set again with no message. Only its beginning and its end are logged.
func (e *Env) SetProblem(code msg.ProblemCode, message string) {
	e.mu.Lock()
	had := e.problems[code] != ""
	e.problems[code] = message
	e.mu.Unlock()
	switch gauge := e.problemGauge.WithLabelValues(string(code)); {
	case message != "" && !had:
		gauge.Set(1)
		e.Log.Warn(message, zap.String("problem", string(code)))
	case message == "" && had:
		gauge.Set(0)
		e.Log.Info("a problem is over", zap.String("problem", string(code)))
	}
}

func (e *Env) listProblems() (problems []msg.Problem) {
	const longest = 1000 // so that a status fits one message
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, code := range slices.Sorted(maps.Keys(e.problems)) {
		if text := e.problems[code]; text != "" {
			problems = append(problems, msg.Problem{Code: code, Message: fmt.Sprintf("%.*s", longest, text)})
		}
	}
	return problems
}

// unfit returns the problem, if any, that keeps the service from doing its work.
func (e *Env) unfit() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if text := cmp.Or(e.problems[msg.ProblemRedis], e.problems[msg.ProblemOtherRedis], e.problems[msg.ProblemStateNotSaved]); text != "" {
		return errors.New(text)
	}
	return context.Cause(e.life)
}

// NoteRedis takes the outcome of an exchange with Redis that began at that time.
func (e *Env) NoteRedis(began time.Time, err error) {
	e.mu.Lock()
	if err == nil {
		e.failedSince = time.Time{}
	} else if e.failedSince.IsZero() {
		e.failedSince = began
	}
	lasting := time.Since(e.failedSince) >= redisGrace
	e.mu.Unlock()
	if err == nil {
		e.SetProblem(msg.ProblemRedis, "")
	} else if lasting {
		e.SetProblem(msg.ProblemRedis, "the world in Redis is out of reach: "+err.Error())
	}
}

// CatchUp runs a replica. It also checks that this Redis is the one that the leader on NATS
// uses. If not, it ends the service, unless that is just as likely to be a failover of Redis.
func (e *Env) CatchUp(ctx context.Context, f *store.Replica, base *snapshot.Snapshot, news bool) (store.View, error) {
	began := time.Now()
	view, err := e.Redis.CatchUp(ctx, f, base, news)
	if ctx.Err() == nil {
		e.NoteRedis(began, err)
	}
	if err != nil {
		return view, err
	}
	var stored snapshot.Head
	if view.Snapshot != nil {
		stored = view.Snapshot.Head
	}
	if view.Behind {
		stored.Leader = ""
	}
	e.mu.Lock()
	stranger, agreed := e.witness.Check(stored.Leader, e.roster.Leaders(time.Now()), time.Now()), e.witness.Agreed
	e.mu.Unlock()
	switch {
	case stranger == nil:
		e.SetProblem(msg.ProblemOtherRedis, "")
	case agreed && stranger.Lineage == stored.Lineage:
		e.SetProblem(msg.ProblemOtherRedis, membership.OtherRedis(e.World, stranger).Error())
	default:
		e.Quit(membership.OtherRedis(e.World, stranger))
	}
	return view, nil
}

// Unopposed reports whether no leader is heard, or this service has found that one's ticks in its Redis.
func (e *Env) Unopposed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.witness.Agreed || len(e.roster.Leaders(time.Now())) == 0
}
