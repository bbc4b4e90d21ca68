package graph_test

import (
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

func Example() {
	floor := graph.Polygon{Corners: []graph.Vec{{X: 0, Z: 0}, {X: 8, Z: 0}, {X: 8, Z: 4}, {X: 0, Z: 4}}}
	level, err := graph.Build(&graph.Mesh{Polygons: []graph.Polygon{floor}}, graph.Options{Spacing: 4})
	if err != nil {
		fmt.Println(err)
		return
	}
	spot, _ := level.Snap(graph.Vec{X: 1, Y: 1.5, Z: 2}, level.DefaultReach())
	end, clear := level.Ray(spot, graph.Vec{X: 17, Z: 2}, 0)
	fmt.Println(level.NumCells(), "cells and", level.NumNodes(), "nodes")
	fmt.Println("from", spot.Pos, "to", end.Pos, "clear:", clear)
	// Output:
	// 2 cells and 7 nodes
	// from {1 0 2} to {8 0 2} clear: false
}
