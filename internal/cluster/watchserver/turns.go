package watchserver

import (
	"context"
	"runtime"
	"time"
)

// leastRest is the shortest rest worth a timer. Shorter ones are added up.
const leastRest = 5 * time.Millisecond

// turns keep watches from starving queries. There is one for every two cores, given first come first
// served, and each rests for as long as it has worked. That is by the clock, so on a busy host it rests longer.
type turns chan *turn

type turn struct{ owed time.Duration }

func newTurns() turns {
	t := make(turns, max(1, runtime.GOMAXPROCS(0)/2))
	for range cap(t) {
		t <- new(turn)
	}
	return t
}

// take returns nil if ctx ends first.
func (t turns) take(ctx context.Context) *turn {
	select {
	case one := <-t:
		return one
	case <-ctx.Done():
		return nil
	}
}

func (t turns) give(one *turn, worked time.Duration) {
	if one.owed += worked; one.owed < leastRest {
		t <- one
		return
	}
	rest := one.owed
	one.owed = 0
	time.AfterFunc(rest, func() { t <- one })
}
