package query

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// defaultClearance is how far a spot is kept from a wall, in metres, counting
// the margin that the navmesh was eroded by.
const defaultClearance = 0.3

// A claim is a spot that an earlier row of the batch has taken.
type claim struct {
	at     graph.Vec
	radius float64
}

// Best returns the best spots to stand on near each asker. The rows that claim
// are answered in their order, so the answers do not depend on Workers.
func (a *Answerer) Best(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.BestQuery) []msg.BestAnswer {
	var claims []claim // only the worker with the claiming rows touches it
	b := batch[msg.BestQuery, msg.BestAnswer, *msg.BestAnswer]{
		ctx: ctx, snapshot: s, now: now, queries: qs, answers: make([]msg.BestAnswer, len(qs)),
	}
	b.one = func(w *worker, q *msg.BestQuery, out *msg.BestAnswer) *msg.Error {
		if !isClaiming(q) {
			return w.answerBest(q, nil, out)
		}
		err := w.answerBest(q, claims, out)
		if err == nil && len(out.Spots) > 0 {
			claims = append(claims, claim{w.level.Up().In(out.Spots[0].At), q.Claim})
		}
		return err
	}
	b.run(a, isClaiming)
	return b.answers
}

func isClaiming(q *msg.BestQuery) bool { return q.Claim > 0 }

func (w *worker) answerBest(q *msg.BestQuery, claims []claim, out *msg.BestAnswer) *msg.Error {
	if err := w.checkBest(q); err != nil {
		return err
	}
	if err := w.setAsker(&q.Asker); err != nil {
		return err
	}
	if err := w.limitToRoute(q.Route); err != nil {
		return err
	}
	me, err := w.place("at", q.At, &out.Stamp)
	if err != nil {
		return err
	}
	w.setMe(me.Pos)
	f, err := w.bind(q.Formula)
	if err != nil {
		return err
	}
	w.score(q, f, me)
	out.Status, out.Spots = w.choose(q, me.Pos, claims)
	if !q.Path || len(out.Spots) == 0 {
		return nil
	}
	return w.pathToSpot(q, me, out)
}

func (w *worker) checkBest(q *msg.BestQuery) *msg.Error {
	if !(q.Radius > 0) {
		return msg.Errorf(msg.CodeInvalid, "radius is %v; it must be above 0", q.Radius)
	}
	if err := w.checkRadius("radius", q.Radius); err != nil {
		return err
	}
	clearance := w.clearance(q)
	for _, field := range [...]struct {
		name  string
		value float64
	}{{"apart", q.Apart}, {"margin", q.Margin}, {"within", q.Within}, {"claim", q.Claim}, {"clearance", clearance}} {
		if !(field.value >= 0) || math.IsInf(field.value, 1) {
			return msg.Errorf(msg.CodeInvalid, "%s is %v; give a number, 0 or more", field.name, field.value)
		}
	}
	if limit := msg.MaxClearMetres * w.level.Metre(); clearance > limit {
		return msg.Errorf(msg.CodeLimit, "clearance is %g; the limit is %g", clearance, limit)
	}
	switch {
	case q.Within > 0 && !q.Random:
		return msg.Errorf(msg.CodeInvalid, "within says how near the best a random pick must be; set random too")
	case q.Avoid != "" && !q.Path:
		return msg.Errorf(msg.CodeInvalid, "avoid prices the path to the spot; set path too")
	}
	return checkCount("count", q.Count, msg.MaxSpots)
}

func checkCount(field string, n, limit int) *msg.Error {
	switch {
	case n < 0:
		return msg.Errorf(msg.CodeInvalid, "%s is %d; it cannot be negative", field, n)
	case n > limit:
		return msg.Errorf(msg.CodeLimit, "%s is %d; the limit is %d", field, n, limit)
	}
	return nil
}

func (w *worker) clearance(q *msg.BestQuery) float64 {
	if q.Clearance != nil {
		return *q.Clearance
	}
	return max(0, float64(defaultClearance*w.level.Metre())-w.level.AgentRadius())
}

// limitToRoute keeps the asker to the links and areas of a route, if one is named.
func (w *worker) limitToRoute(name string) *msg.Error {
	if name == "" {
		return nil
	}
	cfg := w.snapshot.Config
	index, err := cfg.Route(name)
	if err != nil {
		return msg.Errorf(msg.CodeUnknownName, "%v", err)
	}
	w.asker.keepTo(&cfg.Routes[index].Rules)
	return nil
}

// score evaluates the bound formula at the asker's place and at every node
// within the radius.
func (w *worker) score(q *msg.BestQuery, f *parsed, me graph.Spot) {
	r, walked := &w.best, w.walkFrom(me, q.Radius)
	r.nodes, r.distances = r.nodes[:0], r.distances[:0]
	for i, distance := range walked.Distances {
		if distance <= float32(q.Radius) {
			r.nodes, r.distances = append(r.nodes, walked.Nodes[i]), append(r.distances, distance)
		}
	}
	if f.HasPeaks() {
		// The asker's place takes its value from the nodes of its cell, which
		// a radius smaller than the cell may leave out.
		w.surround(me)
		r.extent = append(append(r.extent[:0], r.nodes...), w.corners...)
		w.reader.PeaksOver(r.extent)
	}
	r.scores = resized(r.scores, len(r.nodes))
	w.reader.Values(r.scores, r.nodes)
	r.here = w.valueAt(me, wholeFormula)
}
