package sim

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
)

var (
	firstSeed = flag.Uint64("sim.seed", 1, "the first seed to run")
	seeds     = flag.Int("sim.seeds", 0, "how many seeds to run (default: a quick set)")
	trace     = flag.Bool("sim.trace", false, "run one seed, and print what happens")
)

// run turns a panic in the real code into a violation, so that its seed is printed.
func run(seed uint64, o Options) (result Result) {
	defer func() {
		if p := recover(); p != nil {
			stack := make([]byte, 4096)
			result.Violation = &Violation{Promise: "no panic", Detail: fmt.Sprintf("%v\n%s", p, stack[:runtime.Stack(stack, false)])}
		}
	}()
	return Run(seed, o)
}

func report(t *testing.T, seed uint64, v *Violation) {
	t.Helper()
	t.Errorf("seed %d: %v\nreplay: go test ./internal/testing/sim -run TestSeeds -sim.trace -sim.seed %d", seed, v, seed)
}

func TestSeeds(t *testing.T) {
	n, o := *seeds, Options{}
	switch {
	case *trace:
		n, o.Trace = 1, os.Stdout
	case n == 0 && testing.Short():
		n = 12
	case n == 0:
		n = 200
	}
	var mu sync.Mutex
	counts, recoveries := map[string]int{}, map[string]time.Duration{}
	parallel.For(runtime.GOMAXPROCS(0), n, func(_, i int) {
		seed := *firstSeed + uint64(i)
		result := run(seed, o)
		mu.Lock()
		defer mu.Unlock()
		if result.Violation != nil {
			report(t, seed, result.Violation)
		}
		for what, count := range result.Counts {
			counts[what] += count
		}
		for what, took := range result.Recoveries {
			recoveries[what] = max(recoveries[what], took)
		}
	})
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%9d %s", counts[what], what)
	}
	for _, what := range slices.Sorted(maps.Keys(recoveries)) {
		t.Logf("%9v at most until a tick, after: %s", recoveries[what].Round(ms), what)
	}
	if n < 200 {
		return
	}
	wanted := []string{
		"change of leader", "change of writer", "world written again", "commit repeated", "commit aborted by WATCH",
		"session ended", "agents restored", "reload refused", "row refused: conflict", "row refused: not_owner",
		"world restored from a state file", "loss reported", "crowd checked in three chunks", "shared agent past the first chunk",
		"baked tile checked", "tile baked with two patches", "obstacle committed", "patch committed", "obstacle or patch expired", "obstacle or patch left with its owner",
		"order acknowledged", "mover arrived", "mover blocked", "mover target_lost", "mover walks on under a new leader", "request for paths timed out",
	}
	for _, f := range faults {
		wanted = append(wanted, f.name)
	}
	for _, what := range wanted {
		if counts[what] == 0 {
			t.Errorf("no seed reached %q, so it went unchecked", what)
		}
	}
}

func TestASeedReplays(t *testing.T) {
	traceOf := func(seed uint64) []byte {
		var text bytes.Buffer
		Run(seed, Options{Trace: &text})
		return text.Bytes()
	}
	var previous []byte
	for seed := range uint64(3) {
		first := traceOf(seed)
		if !bytes.Equal(first, traceOf(seed)) {
			t.Errorf("two runs of seed %d differ", seed)
		}
		if bytes.Equal(first, previous) {
			t.Errorf("seed %d runs as the one before does", seed)
		}
		previous = first
	}
}

func TestPlantedBugsAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches many seeds")
	}
	for bug, broken := range map[Bug]Promise{NoFence: Fenced, NoWatch: Fenced, FreshUpdates: Ordered, FreshResults: SameLayers} {
		t.Run(string(bug), func(t *testing.T) {
			for seed := range uint64(1000) {
				v := Run(seed, Options{Bug: bug}).Violation
				if v == nil || v.Promise != broken {
					continue
				}
				t.Logf("seed %d: %v", seed, v)
				if without := Run(seed, Options{}).Violation; without != nil {
					report(t, seed, without)
				}
				return
			}
			t.Errorf("no seed breaks %q", broken)
		})
	}
}
