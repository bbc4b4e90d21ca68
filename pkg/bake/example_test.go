package bake_test

import (
	"fmt"
	"log"

	"github.com/kehai-mesh/kehai/pkg/bake"
)

func ExampleTriangles() {
	a, b, c, d := [3]float64{0, 0, 0}, [3]float64{0, 0, 12}, [3]float64{12, 0, 12}, [3]float64{12, 0, 0}
	floor := []bake.Triangle{{Corners: [3][3]float64{a, b, c}, Area: "grass"}, {Corners: [3][3]float64{a, c, d}, Area: "grass"}}
	level, err := bake.Triangles(floor, bake.Options{AgentRadius: new(0.5), Voxel: new(0.25)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f square metres of %v\n", level.GroundArea(), level.Areas())
	// Output: 121 square metres of [grass]
}
