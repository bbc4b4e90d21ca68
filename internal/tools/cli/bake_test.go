package cli

import (
	"bytes"
	"strings"
	"testing"
)

func TestBake(t *testing.T) {
	y := newYard(t)
	room := roomOBJ(inMetres, false)
	y.write("room.obj", room)
	const flags = " --agent-radius 0.5 --agent-height 1.8 --agent-climb 0.4 --voxel 0.25 --links --seed=2,0,2 --seed=8,0,2 --min=-1,-1,-1"
	status, baked, stderr := y.run("bake @room.obj -o @room.kehai --json" + flags)
	if _, inspected, _ := y.run("inspect @room.kehai --json"); status != 0 || stderr != "" || baked != inspected {
		t.Errorf("bake exits %d with %q and %s, but inspect gives %s", status, stderr, baked, inspected)
	}
	y.expect(0, "inspect @room.kehai", map[string]string{
		"components": "1", "agent_radius": "0.5", "geometry_triangles": "4", "min": "[0.5 0 0.5]",
		"bake_settings": "map[agent_climb:0.4 agent_height:1.8 agent_radius:0.5 min_island:4 slope:45 tile_size:32 voxel:0.25]",
	})
	y.expect(0, "path --level @room.kehai --from=1,0,2 --to=8,1.5,10", map[string]string{"status": "complete"})

	y.write("room.obj", room+"v 70 0 5\nv 70 0 15\nv 80 0 5\nf -3 -2 -1\n")
	if _, _, stderr := y.run("bake @room.obj -o @room.kehai" + flags); !strings.Contains(stderr, "baked 1 of ") {
		t.Errorf("baking again says %q", stderr)
	}
	again := y.read("room.kehai")
	if _, _, stderr := y.run("bake @room.obj -o @room.kehai --fresh" + flags); stderr != "" || !bytes.Equal(y.read("room.kehai"), again) {
		t.Errorf("a fresh bake says %q, or gives other bytes", stderr)
	}
}

func TestARefusedBakeLeavesNoFile(t *testing.T) {
	y := newYard(t)
	y.write("room.obj", roomOBJ(inMetres, false))
	y.write("walls.obj", "v 0 0 0\nv 0 0 4\nv 0 9 4\nv 4 0 0\nf 1 2 3\nf 1 2 4\n")
	for line, cause := range map[string]string{
		"bake @room.obj -o @room.obj":                    "overwrite an input",
		"bake @yard.kehai -o @a.kehai":                   "a level already",
		"bake @room.obj -o @a.kehai --voxel 0":           "--voxel is 0",
		"bake @room.obj -o @a.kehai --units cm":          "check --units",
		"bake @room.obj -o @a.kehai --climb 1":           "add --links",
		"bake @room.obj -o @a.kehai --area-names a=b":    "--area-names",
		"bake @room.obj -o @a.kehai --agent-radius=-0.1": "--agent-radius",
		"import @walls.obj -o @a.kehai":                  "kehai bake",
	} {
		y.leavesNothing(line, cause)
	}
}
