package movers

import (
	"testing"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

func TestATickWithNoMoversAllocatesNothing(t *testing.T) {
	var (
		s    Set
		last snapshot.Movers
		head snapshot.Head
	)
	tick := func() {
		s.Step(0.1, 1, 2)
		s.AskPaths(64)
		last = s.Publish(&last, &head, 2)
	}
	if n := testing.AllocsPerRun(10, tick); n > 0 {
		t.Errorf("%v allocations a tick", n)
	}
}
