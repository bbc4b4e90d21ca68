//go:build linux || darwin

// Command detour compares Kehai's paths with C++ Detour's, on the same navmesh, field and
// queries, and prints the ratios. It needs a C++ compiler and librecast-dev, and is no part
// of the product.
//
//	KEHAI_CORPUS=DIR go run ./bench/detour [-level aurora_t128] [-rounds 3]
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

type options struct {
	corpus, level          string
	spacing                float64
	rounds, rows, costRows int
}

func main() {
	var o options
	flag.StringVar(&o.corpus, "corpus", os.Getenv("KEHAI_CORPUS"), "the folder of test levels, with the scenes folder beside it")
	flag.StringVar(&o.level, "level", "aurora_t128", "the navmesh, by its name in the corpus's detour folder")
	flag.Float64Var(&o.spacing, "spacing", 8, "the spacing to import it at")
	flag.IntVar(&o.rounds, "rounds", 3, "how often each side answers each row; a row's least CPU time counts")
	flag.IntVar(&o.rows, "rows", 1000, "the most rows to take from each query file")
	flag.IntVar(&o.costRows, "cost-rows", 200, "the most reachable rows on which to compare costs")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "detour:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.corpus == "" {
		return errors.New("give -corpus, or set KEHAI_CORPUS")
	}
	if o.rounds < 1 || o.rows < 1 || o.costRows < 1 {
		return errors.New("-rounds, -rows and -cost-rows must be at least 1")
	}
	// One thread answers, and collects its own garbage.
	runtime.GOMAXPROCS(1)
	dir, err := os.MkdirTemp("", "kehai-detour-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	stem := filepath.Join(o.corpus, "detour", o.level)
	s, err := loadScene(stem+".mset.gz", filepath.Join(o.corpus, "..", "scenes"), o.spacing)
	if err != nil {
		return err
	}
	defer s.world.Close()
	detour, err := startPeer(dir, stem+".mset.gz", &s.reference)
	if err != nil {
		return err
	}
	defer detour.close()

	fmt.Printf("%s at spacing %g: %d nodes, %d sources\n", o.level, o.spacing, s.reference.Level.NumNodes(), len(s.agents))
	var savings []saving
	for _, set := range []struct{ name, suffix string }{{"far", ".queries.csv"}, {"near", ".near.queries.csv"}} {
		rows, err := readRows(stem+set.suffix, o.rows)
		if err != nil {
			return err
		}
		sides, err := compare(s, detour, rows, o.rounds)
		if err != nil {
			return err
		}
		report(s, set.name, rows, sides, o.costRows)
		savings = append(savings, saving{set.name, sides[adHoc].meanMicros(rows, true) - sides[named].meanMicros(rows, true)})
	}
	return reportReweighting(s, savings, o.rounds)
}
