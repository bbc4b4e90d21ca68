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

// The file has the keys that the first release left after furnish: by field, or under "" for a string.
func TestAWorldThatTheFirstReleaseLeftInRedisOpensWhole(t *testing.T) {
	t.Parallel()
	packed := testenv.Must(os.Open("testdata/redis_layout1.json.gz"))(t)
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
