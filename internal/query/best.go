package query

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// defaultClearance is how far a spot is kept from a wall, in metres, counting
// the margin that the navmesh was eroded by.
const defaultClearance = 0.3

// claimHeight is how far up and down a claim reaches at least, in metres. Claims are measured in
// plan, so that they stay apart as they follow someone up a slope.
const claimHeight = 2

// Best returns the best spots to stand on near each asker. The rows that claim
// are answered in their order, so the answers do not depend on Workers.
func (a *Answerer) Best(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.BestQuery) []msg.BestAnswer {
	var taken []claims.Area // only the goroutine with the claiming rows touches it
	answers := answerAll(ctx, a, s, now, qs, isClaiming, func(w *scratch, q *msg.BestQuery, out *msg.BestAnswer) *msg.Error {
		switch {
		case q.Hold != nil:
			return checkHold(q) // it is answered with its group
		case !isClaiming(q):
			return best(w, q, nil, nil, out)
		}
		err := best(w, q, taken, nil, out)
		if err == nil && len(out.Spots) > 0 {
			taken = append(taken, claimAt(s.Level, s.Level.Up().In(out.Spots[0].At), q.Claim))
		}
		return err
	})
	a.hold(ctx, s, now, qs, answers)
	return answers
}

func isClaiming(q *msg.BestQuery) bool { return q.Claim > 0 }

func claimAt(l *graph.Level, at graph.Vec, radius float64) claims.Area {
	return claims.Area{At: at, Radius: radius, Height: claimHeight * l.Metre()}
}

// best answers one row, which keeps out of what others have taken. own, if it is not nil, is the spot that it holds.
func best(w *scratch, q *msg.BestQuery, taken []claims.Area, own *graph.Vec, out *msg.BestAnswer) *msg.Error {
	if err := checkBest(w.shared.level, q); err != nil {
		return err
	}
	if err := w.begin(&q.Asker); err != nil {
		return err
	}
	route, err := w.asker.findRoute(q.Route)
	if err != nil {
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
	w.best.begin(q, f, me, route, taken)
	w.best.score()
	scores := w.best.choose()
	if own != nil && w.best.keep(*own, scores) {
		out.Held, scores = msg.HeldKept, true
	}
	w.best.write(scores, out)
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
	case q.MinScore != nil && math.IsNaN(*q.MinScore):
		return msg.Errorf(msg.CodeInvalid, "min_score is NaN; give a number")
	case q.MinScore != nil && q.Lowest:
		return msg.Errorf(msg.CodeInvalid, "min_score is for the highest score; in place of lowest, negate the formula and the score")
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
