//go:build linux || darwin

// Command detour compares Kehai's paths and spatial queries with C++ Detour's, on the same navmesh, field and
// queries, and prints the ratios. It needs a C++ compiler and librecast-dev, and is no part
// of the product.
//
//	KEHAI_CORPUS=DIR go run ./bench/detour [-level aurora_t128] [-rounds 3] [-only paths|spatial]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
)

var (
	corpus   = flag.String("corpus", os.Getenv("KEHAI_CORPUS"), "the folder of test levels, with the scenes folder beside it")
	level    = flag.String("level", "aurora_t128", "the navmesh, by its name in the corpus's detour folder")
	spacing  = flag.Float64("spacing", 8, "the spacing to import it at")
	only     = flag.String("only", "", "compare only paths, or only spatial queries")
	rounds   = flag.Int("rounds", 3, "how often each side answers each row; a row's least CPU time counts")
	mostRows = flag.Int("rows", 1000, "the most rows to take from each query file")
	costRows = flag.Int("cost-rows", 200, "the most reachable rows on which to compare costs")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("detour: ")
	flag.Parse()
	if *corpus == "" {
		log.Fatal("give -corpus, or set KEHAI_CORPUS")
	}
	if *rounds < 1 || *mostRows < 1 || *costRows < 1 {
		log.Fatal("-rounds, -rows and -cost-rows must be at least 1")
	}
	if *only != "" && *only != "paths" && *only != "spatial" {
		log.Fatal("-only must be paths or spatial")
	}
	// One thread answers, and collects its own garbage.
	runtime.GOMAXPROCS(1)

	stem := filepath.Join(*corpus, "detour", *level)
	s := loadScene(stem+".mset.gz", filepath.Join(*corpus, "..", "scenes"), *spacing)
	defer s.world.Close()
	detour := startPeer(stem+".mset.gz", &s.reference)
	defer detour.Close()

	fmt.Printf("%s at spacing %g: %d nodes, %d sources\n", *level, *spacing, s.reference.Level.NumNodes(), len(s.agents))
	if *only != "spatial" {
		comparePaths(s, detour, stem)
	}
	if *only != "paths" {
		compareProbes(s, detour, *rounds)
		reportNearby(s, *rounds)
	}
}

func comparePaths(s *scene, detour *detourPeer, stem string) {
	var savings []saving
	for _, set := range []struct{ name, suffix string }{{"far", ".queries.csv"}, {"near", ".near.queries.csv"}} {
		rows := readRows(stem+set.suffix, *mostRows)
		sides := compare(s, detour, rows, *rounds)
		report(s, set.name, rows, sides, *costRows)
		savings = append(savings, saving{set.name, sides[adHoc].meanMicros(rows, true) - sides[named].meanMicros(rows, true)})
	}
	reportReweighting(s, savings, *rounds)
}
