// Package typescript_test runs programs that use the packed SDK against the demo's town.
package typescript_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testnode"
	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// startTown returns the URL of a NATS that lets anyone do anything, but for two users.
func startTown(t *testing.T) string {
	deny := func(subjects ...string) *server.SubjectPermission { return &server.SubjectPermission{Deny: subjects} }
	nats := testenv.Must(embedded.NATSWith("", &server.Options{NoAuthUser: "anyone", Users: []*server.User{
		{Username: "anyone"},
		{Username: "reader", Password: "s3cret/", Permissions: &server.Permissions{Publish: deny("kehai.town.update"), Subscribe: deny("kehai.town.ticks")}},
		{Username: "deaf", Password: "s3cret/", Permissions: &server.Permissions{Subscribe: deny("kehai.town.reply.>")}},
	}}))(t)
	t.Cleanup(nats.Close)
	text := []byte(strings.Replace(town.WorldFile, "tick_rate: 10", "tick_rate: 50", 1))
	world := testenv.Must(config.Parse("town.yaml", text, testenv.Must(town.Level())(t)))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: world, NATS: bus.Options{URL: nats.URL()}, Alone: true}))(t)
	t.Cleanup(cluster.Close)
	return nats.URL()
}

func TestTheInstalledPackage(t *testing.T) {
	project := testnode.Install(t, "sdk/typescript/test/client.test.js", "examples/node/main.js")
	url := startTown(t)

	if out := project.Run("node", "main.js", url); !strings.HasPrefix(out, "the path is complete") || strings.Count(out, "hide at") != 3 {
		t.Errorf("the example printed:\n%s", out)
	}
	if out := project.Run("node", "client.test.js", url); strings.Contains(out, "Warning") {
		t.Errorf("Node warned:\n%s", out)
	}

	// The game loop on the SDK's page must compile, and print what the page says.
	page := testenv.Must(os.ReadFile(filepath.Join(testenv.Root(t), "docs", "sdk-typescript.md")))(t)
	project.Write("game.ts", regexp.MustCompile("(?s)```ts\n(.*?)```").FindSubmatch(page)[1])
	project.Run("node", filepath.Join(project.Tools, "typescript", "bin", "tsc"),
		"--strict", "--module", "nodenext", "--types", "node", "--typeRoots", filepath.Join(project.Tools, "@types"), "game.ts")
	testenv.Equal(t, project.Run("node", "game.js", url), string(regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(page)[1]))
}
