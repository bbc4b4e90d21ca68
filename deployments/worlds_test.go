package deployments

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
)

func TestSeveralWorldsAndTheirInstancesRunInOneRelease(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "redis-server")
	// The first and the last share a level.
	root, widths := t.TempDir(), map[string]float64{"yard": 10, "harbor": 40, "yard-2": 10}
	for _, name := range []string{"yard", "harbor"} {
		write(t, filepath.Join(root, name+".kehai"), string(testlevel.Build(t, 2, testlevel.Rect(0, widths[name], 0, 20, 0)).Encode()))
	}
	file := func(name string) string {
		return "world: " + name + "\nlevel: unused.kehai\nfactions: {red: {}}\nprofiles: {soldier: {threat: {range: 6}}}\n"
	}
	n := newNode(t, render(t, "--values", testenv.File(t, "values.yaml", fmt.Sprintf(`
worldFile: %q
level: {source: volume, volume: {persistentVolumeClaim: {claimName: levels}}, path: yard.kehai}
moreWorlds:
  harbor: {file: %q, level: {source: image, image: example.com/harbor, path: maps/harbor.kehai}}
  yard-2: {file: %q}
coordinator: {cacheMB: 64}
loadTest: {world: harbor, scenario: instances, instances: {count: 4, npcs: 5, lifetime: 2s}, qps: 20, warmup: 0s, duration: 1s, extraArgs: [--json]}
`, file("yard"), file("harbor"), file("yard-2")))))
	n.claims, n.outside = map[string]string{"levels": root}, append(n.outside, "/maps/", root+"/")
	n.start("kehai-nats", "kehai-redis")
	n.start(roles...)
	n.awaitReady(roles...)

	var result struct{ Verified bool }
	if output := n.runJob("kehai-load"); json.Unmarshal([]byte(output), &result) != nil || !result.Verified {
		t.Errorf("the load test printed %s", output)
	}

	pathfinder, users := n.podsOf("kehai-pathfinder")[0], map[string]string{"yard": "game", "harbor": "game-harbor", "yard-2": "game-yard-2"}
	metrics := testenv.Must(n.podsOf("kehai-coordinator")[0].get("http", "/metrics"))(t)
	for world, width := range widths {
		if !strings.Contains(metrics, fmt.Sprintf("\nkehai_partitions_unled{world=%q} ", world)) {
			t.Errorf("the metrics have no label for %s", world)
		}
		var path struct{ Status string }
		output, _ := n.exec(pathfinder, "kehai", "path", "--json", "--world", world, "--from=1,0,1", "--to=39,0,1")
		if err := json.Unmarshal([]byte(output), &path); err != nil || (path.Status == "complete") != (width > 39) {
			t.Errorf("%s is %v wide, and a path of 38 gives %s (%v)", world, width, output, err)
		}
		for own, user := range users {
			_, err := try([]string{"KEHAI_NATS_USER=" + user, "KEHAI_NATS_PASSWORD=" + n.secret("kehai-passwords", "nats-"+user)},
				n.program(container{Command: []string{"kehai"}}), "instance", "create", "crypt", "--world", world, "--nats=nats://"+n.podsOf("kehai-nats")[0].addr("nats"))
			if own == world {
				testenv.Check(t, err)
			} else {
				testenv.ErrorHas(t, err, "kehai."+world+".")
			}
		}
	}
}
