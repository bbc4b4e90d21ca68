package query

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// CheckWatch refuses the watches that are wrong in themselves or for this world. An agent that is
// missing or a place that is off the mesh is no refusal, since that may pass.
func (a *Answerer) CheckWatch(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.WatchQuery) []msg.WatchAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.WatchQuery, _ *msg.WatchAnswer) *msg.Error {
		err := tryWatch(w, &q.Watch)
		if err != nil && (err.Code == msg.CodeUnknownAgent || err.Code == msg.CodeOffMesh) {
			return nil
		}
		return err
	})
}

// tryWatch checks first what does not need the watch's agents to be there.
func tryWatch(w *scratch, q *msg.Watch) *msg.Error {
	if err := checkWatch(q); err != nil {
		return err
	}
	anyone := q.Asker
	anyone.Agent = nil
	if err := w.begin(&anyone); err != nil {
		return err
	}
	if q.At != nil {
		if _, err := checkPoint(w.snapshot.Level, "at", *q.At); err != nil {
			return err
		}
	}
	if q.Formula == "" {
		if byAgent := q.Agent != nil && (q.Who == "allies" || q.Who == "enemies"); !byAgent {
			if err := new(factionSet).resolve(w.snapshot.Config, q.Who, w.asker.faction); err != nil {
				return err
			}
		}
		if err := checkRadius(w.snapshot.Level, "radius", q.Radius); err != nil {
			return err
		}
		return w.begin(&q.Asker)
	}
	if _, err := w.eval.formulas.compile(w.snapshot.Config, q.Formula); err != nil {
		return err
	}
	_, err := readWatch(w, q)
	return err
}

// checkWatch checks what does not depend on the world.
func checkWatch(q *msg.Watch) *msg.Error {
	invalid := func(format string, args ...any) *msg.Error { return msg.Errorf(msg.CodeInvalid, format, args...) }
	_, faces := q.Facings["me"]
	switch {
	case q.Bytes() > msg.MaxWatchBytes:
		return msg.Errorf(msg.CodeLimit, "the watch counts as %d bytes, and the limit is %d; shorten its formula and names", q.Bytes(), msg.MaxWatchBytes)
	case q.At == nil && q.Agent == nil:
		return invalid("the watch has no place; give at, or an agent")
	case q.Margin != nil && !(*q.Margin >= 0 && *q.Margin <= math.MaxFloat64):
		return invalid("margin is %v; give a number, 0 or more", *q.Margin)
	case q.Formula != "" && (q.Radius != 0 || q.Who != "" || q.Visible || q.Cone != 0 || q.Count != 0 || q.LingerMS != nil):
		return invalid("a watch of a formula takes no radius, who, visible, cone, count or linger_ms; make two watches")
	case q.Formula != "" && !(math.Abs(q.Above) <= math.MaxFloat64):
		return invalid("above is %v; give a number", q.Above)
	case q.Formula != "":
		return nil
	case q.Above != 0:
		return invalid("above needs a formula")
	case !(q.Radius > 0):
		return invalid("radius is %v; give a distance above 0, or a formula", q.Radius)
	case q.Margin != nil && *q.Margin > q.Radius:
		return invalid("margin is %v; it cannot be more than the radius, %v", *q.Margin, q.Radius)
	case !(q.Cone >= 0 && q.Cone <= 360):
		return invalid("cone is %v; give its width, up to 360 degrees", q.Cone)
	case q.Cone != 0 && q.Agent == nil && !faces:
		return invalid(`a cone needs a facing; watch as an agent, or give one for "me"`)
	case q.LingerMS != nil && !(*q.LingerMS >= 0 && *q.LingerMS <= msg.MaxLingerMS):
		return invalid("linger_ms is %v; give 0 to %d", *q.LingerMS, msg.MaxLingerMS)
	}
	return checkCount("count", q.Count, msg.MaxWatchCount)
}

// readWatch returns the value of a watch's formula, as Sample would.
func readWatch(w *scratch, q *msg.Watch) (float64, *msg.Error) {
	var stamp msg.Stamp
	spot, err := beginSample(w, &msg.SampleQuery{Asker: q.Asker, Formula: q.Formula, At: q.At}, &stamp)
	if err != nil {
		return 0, err
	}
	return w.eval.valueAt(spot, wholeFormula), nil
}
