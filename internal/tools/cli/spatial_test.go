package cli

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
)

func TestSpatialQueriesAreEqualInProcessAndInACluster(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.write("crates.csv", "name,min_x,min_y,min_z,max_x,max_y,max_z\ncrate,4,0,-1,6,2,1\n")
	running := y.serve()
	y.changed("put @agents.csv", running)
	fresh := y.changed("obstacle --file @crates.csv", running)
	for line, want := range map[string]map[string]string{
		"nearest --at=4.5,0,0":                      {"at": "[4 0 0]", "distance": "0.5"},
		"ray --from=2,0,0 --to=10,0,0":              {"clear": "false", "at": "[4 0 0]", "normal": "[-1 0 0]"},
		"ray --from=5,3,0 --to=5,1,0 --sight":       {"clear": "false", "at": "[5 2 0]", "normal": "[0 1 0]"},
		"slide --from=3,0,0 --to=5,0,0.5":           {"at": "[4 0 0.5]"},
		"random --count 40000 --seed 3":             nil,
		"random --count 50 --at=3,0,0 --radius 4":   nil,
		"agents --agent 10 --radius 9 --walk":       nil,
		"agents --at=9,0,0 --radius 30 --visible":   {"agents": "[]"},
		"agents --at=9,0,0 --radius 30 --count 1":   {"more": "true"},
		"agents --agent 10 --radius 9 --who allies": {"agents": "[]"},
	} {
		local, remote := y.expect(0, line+" --obstacles @crates.csv"+yardFiles, want), y.expect(0, line+fresh, want)
		for _, key := range []string{"tick", "age_ms"} {
			delete(local, key)
			delete(remote, key)
		}
		testenv.Equal(t, remote, local)
	}
	for _, line := range []string{
		"nearest --at=0,0,0 --within=-1", "nearest --at=0,0,0 --route none", "ray --from=900,0,0 --to=0,0,0", "random --count 2000000",
		"agents --at=0,0,0 --radius 0", "agents --at=0,0,0 --radius 5 --who enemies", "agents --at=0,0,0 --radius 5 --who reds",
		"agents --at=0,0,0 --radius 5 --cone 90", "agents --radius 5", "agents --at=0,0,0 --radius 5000 --walk",
	} {
		if status, _, _ := y.run(line + fresh); status != exitFailed {
			t.Errorf("%s: exit status %d", line, status)
		}
	}
}

func TestLevelFetchesTheFileInParts(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	level := testlevel.Build(t, 1, testlevel.Rect(-40, 40, -40, 40, 0))
	testenv.Check(t, level.Save(filepath.Join(y.dir, "yard.kehai")))
	running := y.serve()
	described := y.expect(0, "level"+running, map[string]string{"min": "[-40 0 -40]", "level_hash": level.Hash()})
	testenv.Equal(t, y.expect(0, "level -o @copy.kehai"+running, nil), described)
	testenv.Equal(t, testenv.Must(os.ReadFile(filepath.Join(y.dir, "copy.kehai")))(t), level.Encode())
}
