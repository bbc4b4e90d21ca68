//go:build linux || darwin

package main

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A saving is how much sooner a named route answers one kind of query than a search does.
type saving struct {
	name   string
	micros float64
}

// reportReweighting times how long a query waits for the route's weights after a change.
func reportReweighting(s *scene, savings []saving, rounds int) error {
	move := func(count int) func(int) error {
		return func(round int) error {
			moved := slices.Clone(s.agents[:count])
			for i := range moved {
				moved[i].At = s.agents[(i+round+1)%len(s.agents)].At
				moved[i].At[0] += float64(8 * (round + 1))
			}
			return s.put(moved)
		}
	}
	shutGate := func(round int) error {
		low := s.agents[round%len(s.agents)].At
		high := msg.Point{low[0] + 1, low[1] + 3, low[2] + 10}
		_, err := s.world.SetGates(context.Background(), []msg.GateChange{{Name: "door", Shut: true, Min: &low, Max: &high}})
		return err
	}

	fmt.Println()
	for _, change := range []struct {
		name string
		make func(round int) error
	}{{"one source moved", move(1)}, {"every source moved", move(len(s.agents))}, {"a gate shut", shutGate}} {
		least := math.Inf(1)
		for round := range rounds + 2 {
			if err := change.make(round); err != nil {
				return err
			}
			micros, err := s.weigh()
			if err != nil {
				return err
			}
			least = min(least, micros)
		}
		fmt.Printf("re-weighting after %s: %.1f ms, which is repaid by", change.name, least/1000)
		for i, saved := range savings {
			if i > 0 {
				fmt.Print(" or")
			}
			fmt.Printf(" %.0f %s", math.Ceil(least/saved.micros), saved.name)
		}
		fmt.Println(" queries")
	}
	return nil
}
