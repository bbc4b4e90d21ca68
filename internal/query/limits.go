package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// checkRadius refuses a search that would be too large.
func checkRadius(l *graph.Level, field string, radius float64) *msg.Error {
	if limit := min(msg.MaxRadiusMetres*l.Metre(), math.Floor(influence.MaxRange(l))); radius > limit {
		return msg.Errorf(msg.CodeLimit, "%s is %g; on this level the limit is %g", field, radius, limit)
	}
	return nil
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
