//go:build linux || darwin

// Command crowd measures how well and how fast Kehai's crowds move. It is no part of the product.
//
//	go run ./bench/crowd [-seeds 20] [-draw DIR] scenes   the four standard scenes
//	go run ./bench/crowd [-seeds 1] [-draw DIR] soak      300 movers for ten minutes, on two real levels
//	go run ./bench/crowd [-seeds 2] compare               a step's CPU time beside C++ DetourCrowd's
//
// soak and compare need KEHAI_CORPUS, and compare needs a C++ compiler and librecast-dev. scenes and
// soak fail if a result is out of bounds.
package main

import (
	"flag"
	"log"
	"os"
	"runtime"
)

var (
	corpus = flag.String("corpus", os.Getenv("KEHAI_CORPUS"), "the folder of test levels")
	seeds  = flag.Uint64("seeds", 0, "how many seeds to run, from 1")
	length = flag.Float64("seconds", 600, "the length of a soak, in world time")
	only   = flag.String("only", "", "run only the scene or level of this name")
	draw   = flag.String("draw", "", "a folder in which to draw the first seed's traces")
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("crowd: ")
	flag.Parse()
	// One thread steps, and collects its own garbage.
	runtime.GOMAXPROCS(1)
	mode, ok := map[string]struct {
		run   func(seeds uint64) (passed bool)
		seeds uint64
	}{"scenes": {scenes, 20}, "soak": {soak, 1}, "compare": {compare, 2}}[flag.Arg(0)]
	if !ok || flag.NArg() != 1 {
		log.Fatal("give any flags, and then scenes, soak or compare")
	}
	if *seeds > 0 {
		mode.seeds = *seeds
	}
	if !mode.run(mode.seeds) {
		log.Fatal("a result is out of bounds")
	}
}

func wanted(name string) bool { return *only == "" || *only == name }
