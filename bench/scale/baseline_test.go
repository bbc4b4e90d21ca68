package main

import (
	"math"
	"os"
	"testing"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// A baseline that did less than the cluster's work would make the ratios meaningless.
func TestTheBaselinesBuildAboutTheSameLayers(t *testing.T) {
	src, err := os.ReadFile("../worlds/crowd.yaml")
	if err != nil {
		t.Fatal(err)
	}
	world, err := config.Parse("crowd.yaml", src, testlevel.Build(t, 8, testlevel.Rect(0, 200, 0, 200, 0)))
	if err != nil {
		t.Fatal(err)
	}
	scenario, err := loadtest.LoadScenario("crowd")
	if err != nil {
		t.Fatal(err)
	}
	cast, err := loadtest.NewPopulation(world, scenario, 100, 1, 1)
	if err != nil {
		t.Fatal(err)
	}
	sources, err := sourcesOf(world, cast.AppendAgents(nil))
	if err != nil {
		t.Fatal(err)
	}
	floor := newFloor(world, sources)
	floor.tick()
	floor.tick()
	plain := plainTick(world, sources)
	if len(floor.layers) != 4 || len(plain) != 4 {
		t.Fatalf("the floor has %d layers and the plain method %d, not 4", len(floor.layers), len(plain))
	}
	for key, sums := range floor.layers {
		var total, plainTotal float64
		for _, v := range plain[key] {
			plainTotal += v
		}
		for _, chunk := range sums.Touched() {
			for _, sum := range sums.Take(int(chunk)) {
				total += float64(sum) / (influence.WeightOne * influence.StrengthOne)
			}
		}
		// Distances from midpoint to midpoint run a little long.
		if math.Abs(plainTotal/total-1) > 0.2 {
			t.Errorf("layer %v adds up to %.0f by the plain method, and to %.0f from cached maps", key, plainTotal, total)
		}
	}
}
