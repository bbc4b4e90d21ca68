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
	var claims []claim // only the goroutine with the claiming rows touches it
	return answerAll(ctx, a, s, now, qs, isClaiming, func(w *scratch, q *msg.BestQuery, out *msg.BestAnswer) *msg.Error {
		if !isClaiming(q) {
			return best(w, q, nil, out)
		}
		err := best(w, q, claims, out)
		if err == nil && len(out.Spots) > 0 {
			claims = append(claims, claim{s.Config.Level.Up().In(out.Spots[0].At), q.Claim})
		}
		return err
	})
}

func isClaiming(q *msg.BestQuery) bool { return q.Claim > 0 }

func best(w *scratch, q *msg.BestQuery, claims []claim, out *msg.BestAnswer) *msg.Error {
	if err := checkBest(w.shared.level, q); err != nil {
		return err
	}
	if err := w.begin(&q.Asker); err != nil {
		return err
	}
	if route, err := w.asker.findRoute(q.Route); err != nil {
		return err
	} else if route != nil {
		w.asker.keepTo(&route.Rules)
	}
	me, err := w.asker.place("at", q.At, &out.Stamp)
	if err != nil {
		return err
	}
	w.asker.setMe(me.Pos)
	f, err := w.eval.bind(q.Formula)
	if err != nil {
		return err
	}
	w.best.score(q, f, me)
	out.Status, out.Spots = w.best.choose(q, me.Pos, claims)
	if !q.Path || len(out.Spots) == 0 {
		return nil
	}
	return w.path.toSpot(q, me, out)
}

func checkBest(l *graph.Level, q *msg.BestQuery) *msg.Error {
	if !(q.Radius > 0) {
		return msg.Errorf(msg.CodeInvalid, "radius is %v; it must be above 0", q.Radius)
	}
	if err := checkRadius(l, "radius", q.Radius); err != nil {
		return err
	}
	clearance := clearanceOf(l, q)
	for _, field := range [...]struct {
		name  string
		value float64
	}{{"apart", q.Apart}, {"margin", q.Margin}, {"within", q.Within}, {"claim", q.Claim}, {"clearance", clearance}} {
		if !(field.value >= 0) || math.IsInf(field.value, 1) {
			return msg.Errorf(msg.CodeInvalid, "%s is %v; give a number, 0 or more", field.name, field.value)
		}
	}
	if limit := msg.MaxClearMetres * l.Metre(); clearance > limit {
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

func clearanceOf(l *graph.Level, q *msg.BestQuery) float64 {
	if q.Clearance != nil {
		return *q.Clearance
	}
	return max(0, float64(defaultClearance*l.Metre())-l.AgentRadius())
}
