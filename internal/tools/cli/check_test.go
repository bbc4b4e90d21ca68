package cli

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// found returns the kind of each of a check's problems or warnings, by name.
func found(result jsonObject, key string) map[string]any {
	kinds := map[string]any{}
	for _, finding := range result[key].([]any) {
		kinds[fmt.Sprint(finding.(jsonObject)["name"])] = finding.(jsonObject)["kind"]
	}
	return kinds
}

func TestCheckFindsEachKindOfFault(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	// A hall, a pit below it, a perch above it, and an island that is larger than all three.
	level := tl.BuildMesh(t, 4, &graph.Mesh{
		Polygons: []graph.Polygon{tl.Rect(0, 40, 0, 8, 0), tl.Rect(0, 8, 10, 18, -5), tl.Rect(0, 8, -10, -2, 5), tl.Rect(100, 200, 0, 100, 0)},
		Links:    []graph.Link{{From: tl.At(4, 0, 7), To: tl.At(4, -5, 11)}, {From: tl.At(4, 5, -3), To: tl.At(4, 0, 1)}},
	})
	testenv.Check(t, level.Save(filepath.Join(y.dir, "yard.kehai")))
	y.write("yard.yaml", `level: yard.kehai
routes: {thief: {passes: [valut]}}
gates:
  vault: {min: [30, 0, 0], max: [31, 3, 8], shut: true}
  post: {min: [8, 0, 3], max: [9, 3, 4], shut: true}
  attic: {min: [0, 20, 0], max: [1, 23, 1]}
  cloud: {min: [0, 20, 0], max: [1, 23, 1], blocks: sight}
`)
	y.write("obstacles.csv", obstacleHeader+"crate,20,0,0,22,1,2\nstray,60,0,0,61,1,1\nupside,0,2,0,1,1,1\n")
	y.write("points.csv", `name,x,y,z
inn,2,0,2
well,12,0,6
pit,4,-5,15
perch,4,5,-6
island,150,0,50
gold,38,0,4
sea,70,0,4
boxed,21,0,1
jammed,30.5,0,4
ledge,15,0,9
`)
	const line = "check --config @yard.yaml --points @points.csv --obstacles @obstacles.csv"
	result := y.expect(1, line, map[string]string{"ok": "false", "gates": "4", "obstacles": "3", "points": "10"})
	testenv.Equal(t, found(result, "problems"), map[string]any{
		"attic": "no_ground", "stray": "no_ground", "upside": "refused",
		"pit": "cut_off", "perch": "cut_off", "island": "cut_off", "sea": "off_mesh", "boxed": "inside", "jammed": "inside",
	})
	testenv.Equal(t, found(result, "warnings"), map[string]any{"cloud": "no_ground", "valut": "undeclared_gate", "gold": "behind_gate", "ledge": "moved"})
	y.says(1, line, `points.csv:4: point "pit" at 4,-5,15 is cut off from the rest: one-way links lead to it`, "lead from it", "problems: 9; warnings: 4")
}

func TestCheckPassesWhatIsRight(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("points.csv", "x,y,z\n0,0,0\n15,0,0\n-9,0,0\n")
	y.expect(0, "check --config @yard.yaml --points @points.csv --strict", map[string]string{"ok": "true", "problems": "[]", "warnings": "[]"})
	y.write("shut.yaml", "level: yard.kehai\ngates: {door: {min: [10, 0, -11], max: [11, 3, 11], shut: true}}")
	y.expect(0, "check --config @shut.yaml --points @points.csv", map[string]string{"ok": "true"})
	y.expect(1, "check --config @shut.yaml --points @points.csv --strict", map[string]string{"ok": "false"})
	// A lone point has only the level to be cut off from.
	y.write("lone.csv", "x,y,z\n31,0,0\n")
	y.says(1, "check --config @yard.yaml --points @lone.csv", "lone.csv:2: the point at 31,0,0 is cut off")
}
