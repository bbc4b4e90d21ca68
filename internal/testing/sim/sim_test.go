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
func run(kind func(uint64, Options) Result, seed uint64, o Options) (result Result) {
	defer func() {
		if p := recover(); p != nil {
			stack := make([]byte, 4096)
			result.Violation = &Violation{Promise: "no panic", Detail: fmt.Sprintf("%v\n%s", p, stack[:runtime.Stack(stack, false)])}
		}
	}()
	return kind(seed, o)
}

func report(t *testing.T, seed uint64, v *Violation) {
	t.Helper()
	t.Errorf("seed %d: %v\nreplay: go test ./internal/testing/sim -run %s -sim.trace -sim.seed %d", seed, v, t.Name(), seed)
}

// runSeeds runs the seeds that the flags ask for, or else a quick set of that many, which must reach all that is wanted.
func runSeeds(t *testing.T, kind func(uint64, Options) Result, quick int, wanted []string) {
	n, o := *seeds, Options{}
	switch {
	case *trace:
		n, o.Trace = 1, os.Stdout
	case n == 0 && testing.Short():
		n = 12
	case n == 0:
		n = quick
	}
	var mu sync.Mutex
	counts, recoveries := map[string]int{}, map[string]time.Duration{}
	parallel.For(runtime.GOMAXPROCS(0), n, func(_, i int) {
		seed := *firstSeed + uint64(i)
		result := run(kind, seed, o)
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
	if n < quick {
		return
	}
	for _, what := range wanted {
		if counts[what] == 0 {
			t.Errorf("no seed reached %q, so it went unchecked", what)
		}
	}
}

func TestSeeds(t *testing.T) {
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
	runSeeds(t, Run, 200, wanted)
}

func TestInstanceSeeds(t *testing.T) {
	wanted := []string{
		"instance moved", "instance reloaded", "instance written again", "instance expired", "instance has an owned agent",
		"instance changed, remove true", "instance changed, remove false",
	}
	for _, f := range realmFaults {
		wanted = append(wanted, f.name)
	}
	runSeeds(t, RunInstances, 60, wanted)
}

func TestPlantedBugsOfInstancesAreCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("it searches many seeds")
	}
	for _, bug := range []Bug{NoFence, NoCount, FreshUpdates} {
		caught := false
		for seed := uint64(0); seed < 500 && !caught; seed++ {
			if v := RunInstances(seed, Options{Bug: bug}).Violation; v != nil {
				t.Logf("%s, seed %d: %v", bug, seed, v)
				caught = RunInstances(seed, Options{}).Violation == nil
			}
		}
		if !caught {
			t.Errorf("no seed shows %q", bug)
		}
	}
}

func TestASeedReplays(t *testing.T) {
	traceOf := func(seed uint64) []byte {
		var text bytes.Buffer
		Run(seed, Options{Trace: &text})
		RunInstances(seed, Options{Trace: &text})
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
