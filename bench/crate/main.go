//go:build linux || darwin

// Command crate measures what a crate costs a process, from the change to the first right path, and
// what it costs DetourTileCache on the same level. It needs a C++ compiler and librecast-dev, and is
// no part of the product.
//
//	KEHAI_CORPUS=DIR go run ./bench/crate [-levels aurora,aurora_x4] [-crates 200]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/kehai-mesh/kehai/bench/internal/fatal"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
)

var (
	corpus  = flag.String("corpus", os.Getenv("KEHAI_CORPUS"), "the folder of test levels, with the scenes folder beside it")
	levels  = flag.String("levels", "aurora,aurora_x4", "the levels, by their names in the corpus's detour and levels folders")
	spacing = flag.Float64("spacing", 4, "the spacing to import them at")
	crates  = flag.Int("crates", 200, "how many crates to add and remove, for each length of path")
	compare = flag.Bool("detour", true, "measure DetourTileCache too, which first bakes each level")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("crate: ")
	flag.Parse()
	if *corpus == "" {
		log.Fatal("give -corpus, or set KEHAI_CORPUS")
	}
	if *crates < 1 {
		log.Fatal("-crates must be at least 1")
	}
	// One thread does the work, and collects its own garbage.
	runtime.GOMAXPROCS(1)
	for name := range strings.SplitSeq(*levels, ",") {
		measure(name)
	}
}

// A side adds a trial's crate and finds its path, and then removes the crate and finds the path again.
type side struct {
	name string
	run  func(*trial) (added, removed outcome)
	// exact says that a wrong path ends the benchmark. Otherwise it is counted.
	exact bool
}

func measure(name string) {
	stem := filepath.Join(*corpus, "detour", name)
	level := fatal.Must(importer.Import(stem+".mset.gz", importer.Options{
		Spacing: *spacing, Geometry: filepath.Join(*corpus, "levels", name+".obj.gz"), Links: &importer.LinkOptions{},
	}))
	plain, routed := openWorld(level, ""), openWorld(level, filepath.Join(*corpus, "..", "scenes"))
	defer plain.Close()
	defer routed.Close()
	sides := []side{{"Kehai", plain.run, true}, {fmt.Sprintf("Kehai, named route, %d agents", routed.agents), routed.run, true}}
	if *compare {
		cache := startTileCache(level)
		defer cache.Close()
		sides = append(sides, side{fmt.Sprintf("DetourTileCache, %d layers", cache.layers), cache.run, false})
	}

	fmt.Printf("%s at spacing %g: %d nodes, %d triangles, %d links; CPU microseconds\n",
		name, *spacing, level.NumNodes(), len(level.Geometry()), len(level.Links()))
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tpaths\tcrates\tchange\tpath\tboth\tmedian\t99%\tto remove\twrong paths")
	for _, set := range []struct{ name, suffix string }{{"near", ".near.queries.csv"}, {"far", ".queries.csv"}} {
		trials := plain.plan(stem+set.suffix, *crates)
		for _, s := range sides {
			fmt.Fprintf(table, "%s\t%s\t%s\n", s.name, set.name, s.summarize(trials))
		}
	}
	fatal.Check(table.Flush())
	fmt.Println()
}

// summarize runs the trials, each once, so that no crate meets work that was done for it before.
func (s *side) summarize(trials []trial) string {
	var change, path, removal float64
	var totals []float64
	wrong := 0
	runtime.GC() // of what setting up has left
	for i := range trials {
		t := &trials[i]
		added, removed := s.run(t)
		if err := t.judge(&added, &removed); err != nil {
			if wrong++; s.exact {
				log.Fatalf("%s: from %v to %v with a crate in %v: %v", s.name, t.from, t.to, t.crate, err)
			}
		}
		change, path, removal = change+added.change, path+added.path, removal+removed.change+removed.path
		totals = append(totals, added.change+added.path)
	}
	slices.Sort(totals)
	n := float64(len(trials))
	return fmt.Sprintf("%d\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%.0f\t%d",
		len(trials), change/n, path/n, (change+path)/n, totals[len(totals)/2], totals[(len(totals)-1)*99/100], removal/n, wrong)
}
