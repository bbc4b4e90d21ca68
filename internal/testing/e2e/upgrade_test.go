//go:build unix

package e2e

import (
	"compress/gzip"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"github.com/redis/go-redis/v9"
)

func TestAWorldThatAReleaseLeftInRedisOpensWhole(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"redis_layout1", "redis_layout1_second_release"} {
		t.Run(name, func(t *testing.T) { openStored(t, "testdata/"+name+".json.gz") })
	}
}

// openStored takes a file with the keys that a release left after furnish: by field, or under "" for a string.
func openStored(t *testing.T, path string) {
	packed := testenv.Must(os.Open(path))(t)
	defer packed.Close()
	var keys map[string]map[string][]byte
	testenv.Check(t, json.NewDecoder(testenv.Must(gzip.NewReader(packed))(t)).Decode(&keys))
	server := testenv.Must(embedded.Redis(""))(t)
	t.Cleanup(server.Close)
	r := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer r.Close()
	var level *graph.Level
	for key, fields := range keys {
		for field, value := range fields {
			if field == "" {
				testenv.Check(t, r.Set(t.Context(), key, value, 0).Err())
			} else {
				testenv.Check(t, r.HSet(t.Context(), key, field, value).Err())
			}
			if strings.HasPrefix(field, "level:") {
				level = testenv.Must(graph.Decode(value))(t)
			}
		}
	}
	file, _ := writeWorld(t, withDoor+"# edited since\n", level)
	_, c := startServe(t, file, "--redis", server.URL())
	awaitFurnished(t, c, file)
	awaitProblem(t, c, msg.ProblemStateLost, "")
}
