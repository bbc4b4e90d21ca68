package e2e

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const oneProfile = `
world: test
level: test.kehai
tick_rate: 20
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  soldier:
    threat: {range: 10}
`

// awaitWorld waits until a cluster runs cfg, and checks its layers against the agents.
func awaitWorld(t *testing.T, c *client.Client, cfg *config.Config, agents []msg.Agent) msg.Tick {
	t.Helper()
	var status msg.Status
	testenv.Eventually(t, func() error {
		if status = testenv.Must(c.Status(t.Context()))(t); status.ConfigHash != cfg.Hash || status.LevelHash != cfg.Level.Hash() {
			return errors.New("another world file or level is in use")
		}
		return nil
	})
	if want := testenv.Must(oracle.Checksum(cfg, status.Gates, agents))(t); status.Checksum != want || status.Agents != len(agents) {
		t.Fatalf("%d agents with checksum %s, want %d with %s", status.Agents, status.Checksum, len(agents), want)
	}
	return status.Tick
}

func TestTheWorldFileIsReloadedWhenItChanges(t *testing.T) {
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, testlevel.Build(t, 1, testlevel.Rect(0, 40, 0, 40, 0)))
	logged, logs := observer.New(zap.ErrorLevel)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: cfg, ConfigFile: file, Log: zap.New(logged)}))(t)
	t.Cleanup(cluster.Close)
	c := connect(t, cluster.NATS().URL, cfg.Name)
	agents := []msg.Agent{{ID: 1, At: msg.Point{20, 0, 20.5}, Faction: "red", Profile: "soldier"}}
	accepted(c.Upsert(t.Context(), agents))(t)
	write := func(text string) { testenv.Check(t, os.WriteFile(file, []byte(text), 0o600)) }

	for text, cause := range map[string]string{
		strings.Replace(oneProfile, "range", "rnage", 1):     `did you mean "range"`,
		strings.Replace(oneProfile, "soldier", "trooper", 1): `drops profile "soldier"`,
	} {
		write(text)
		testenv.Eventually(t, func() error {
			for _, entry := range logs.TakeAll() {
				if strings.Contains(fmt.Sprint(entry.ContextMap()["error"]), cause) {
					return nil
				}
			}
			return fmt.Errorf("no refusal has said %s", cause)
		})
		awaitWorld(t, c, cfg, agents)
	}

	// A new faction renumbers the others.
	write(strings.NewReplacer("range: 10", "range: 20", "factions:", "factions:\n  amber: {}").Replace(oneProfile) + "maps:\n  doubled: 2 * threat(all)\n")
	tick := awaitWorld(t, c, testenv.Must(config.Load(file, ""))(t), agents)
	answer := testenv.Must(c.Sample(t.Context(), []msg.SampleQuery{{
		Fresh: msg.Fresh{MinTick: tick}, Asker: msg.Asker{Faction: "amber"}, Formula: "doubled", At: &msg.Point{35, 0, 20.5},
	}}))(t)[0]
	if answer.Error != nil || math.Abs(answer.Value-0.5) > 0.01 {
		t.Errorf("the new map reads %+v, want 0.5", answer)
	}
}

func TestANewCoordinatorKeepsTheAgentsOnANewLevel(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, testlevel.Build(t, 2, testlevel.Rect(0, 40, 0, 40, 0)))
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	agents := crowd(cfg, rand.New(rand.NewPCG(1, 1)), 50)
	accepted(c.Put(t.Context(), agents))(t)

	f.Coordinator.Stop()
	testenv.Check(t, smallLevel(t).Save(filepath.Join(filepath.Dir(file), "test.kehai")))
	testenv.Must(f.Service(t.Context(), "coordinator-2", "coordinator", "--config", file))(t)
	tick := awaitWorld(t, c, testenv.Must(config.Load(file, ""))(t), agents)
	path := testenv.Must(c.Path(t.Context(), []msg.PathQuery{{Fresh: msg.Fresh{MinTick: tick}, From: &msg.Point{1, 0, 1}, To: msg.Point{39, 0, 1}}}))(t)[0]
	if path.Status != msg.PathOffMesh {
		t.Errorf("a path to ground that is gone: %+v", path)
	}
}
