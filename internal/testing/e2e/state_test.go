//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const withDoor = oneProfile + `gates:
  door: {min: [10, 0, 0], max: [11, 3, 40]}
`

var (
	sentry    = []msg.Agent{{ID: 7, At: msg.Point{14, 0, 20.5}, Faction: "red", Profile: "soldier"}}
	movedDoor = msg.Gate{Name: "door", Min: msg.Point{20, 0, 0}, Max: msg.Point{21, 3, 40}, Shut: true}
)

// furnish puts the sentry, and moves and shuts the door.
func furnish(t *testing.T, c *client.Client) {
	t.Helper()
	accepted(c.Put(t.Context(), sentry))(t)
	accepted(c.SetGates(t.Context(), []msg.GateChange{{Name: "door", Min: &movedDoor.Min, Max: &movedDoor.Max, Shut: true}}))(t)
}

// awaitFurnished waits for a world to run from a file, and checks that it is as furnish left it.
func awaitFurnished(t *testing.T, c *client.Client, file string) {
	t.Helper()
	awaitWorld(t, c, testenv.Must(config.Load(file, ""))(t), sentry)
	testenv.Equal(t, testenv.Must(c.Status(t.Context()))(t).Gates, []msg.Gate{movedDoor})
}

// awaitProblem waits until the status has a problem with that text or, for none, lacks it.
func awaitProblem(t *testing.T, c *client.Client, code msg.ProblemCode, text string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		status, err := c.Status(t.Context())
		i := slices.IndexFunc(status.Problems, func(p msg.Problem) bool { return p.Code == code })
		if err != nil || i < 0 != (text == "") || i >= 0 && !strings.Contains(status.Problems[i].Message, text) {
			return fmt.Errorf("the problems are %+v (%w)", status.Problems, err)
		}
		return nil
	})
}

// startServe runs kehai serve as a process, and returns a client of it.
func startServe(t *testing.T, file string, args ...string) (*testcluster.Process, *client.Client) {
	t.Helper()
	testenv.Check(t, buildBin())
	addr := testenv.Must(testcluster.FreeAddr())(t)
	args = append([]string{"serve", "--config", file, "--nats-listen", addr, "--http", "127.0.0.1:0"}, args...)
	p := testenv.Must(testcluster.Launch(t.TempDir(), "serve", addr, filepath.Join(binDir, "kehai"), args...))(t)
	t.Cleanup(p.Kill)
	testenv.Eventually(t, func() error {
		if testenv.Check(t, p.Check()); !strings.Contains(p.LogTail(), "Serving") {
			return errors.New("it has not started")
		}
		return nil
	})
	return p, connect(t, "nats://"+addr, "test")
}

func TestServeKeepsWhatHasNoOwnerThroughKill9(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, withDoor, smallLevel(t))
	p, c := startServe(t, file)
	accepted(c.Upsert(t.Context(), []msg.Agent{{ID: 1, At: msg.Point{5, 0, 5}, Faction: "blue", Profile: "soldier"}}))(t)
	furnish(t, c)
	p.Kill()

	p, c = startServe(t, file)
	awaitFurnished(t, c, file)
	awaitProblem(t, c, msg.ProblemStateLost, "")
	if state := filepath.Join(filepath.Dir(file), "world.state", "test.state"); !strings.Contains(p.LogTail(), state) {
		t.Errorf("it does not say that it keeps %s:\n%s", state, p.LogTail())
	}
	p.Kill()

	_, c = startServe(t, file, "--fresh")
	awaitWorld(t, c, cfg, nil)
}

func TestEditsUnderServeLeaveGatesAsClientsLeftThem(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, _ := writeWorld(t, withDoor, smallLevel(t))
	p, c := startServe(t, file, "--log-level", "info")
	furnish(t, c)
	write := func(text string) { testenv.Check(t, os.WriteFile(file, []byte(text), 0o600)) }

	write(withDoor + "# a comment\n")
	awaitFurnished(t, c, file)

	write(oneProfile) // the first half
	awaitWorld(t, c, testenv.Must(config.Load(file, ""))(t), sentry)
	write(withDoor)
	awaitFurnished(t, c, file)

	testenv.Check(t, testlevel.Build(t, 2, testlevel.Rect(0, 50, 0, 40, 0)).Save(filepath.Join(filepath.Dir(file), "test.kehai")))
	awaitFurnished(t, c, file)

	_, line, found := strings.Cut(p.LogTail(), "runs under a new world file")
	if line, _, _ = strings.Cut(line, "\n"); !found || strings.Contains(line, `"level":`) {
		t.Errorf("the reload is not logged, or has the key level twice:\n%s", p.LogTail())
	}
}

func TestAStandbyWithAnOlderFileSaysSoAndKeepsTheGates(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, withDoor, smallLevel(t))
	older, _ := writeWorld(t, strings.Replace(withDoor, "[10, 0, 0]", "[9, 0, 0]", 1), cfg.Level)
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	furnish(t, c)
	testenv.Must(f.Service(t.Context(), "standby", "coordinator", "--config", older))(t)
	awaitProblem(t, c, msg.ProblemWorldFileDiffers, "not the one in use")
	f.Coordinator.Kill()
	awaitFurnished(t, c, older)
}

func TestALossIsToldToTheLogTheStatusAndTheSDK(t *testing.T) {
	t.Parallel()
	file, cfg := writeWorld(t, withDoor, smallLevel(t))
	f := startFleet(t, file, 1)
	restores := make(chan client.Restore, 1)
	c := testenv.Must(client.Connect(t.Context(), client.Options{
		URL: f.NATSURL(), World: cfg.Name, Timeout: patience, OnRestore: func(r client.Restore) { restores <- r },
	}))(t)
	defer c.Close()
	furnish(t, c)

	f.Coordinator.Kill()
	for _, p := range []*testcluster.Process{f.Redis, f.Coordinator} {
		testenv.Check(t, p.Restart())
		testenv.Check(t, p.AwaitReady(t.Context()))
	}
	awaitProblem(t, c, msg.ProblemStateLost, "may have been lost")
	if log := f.Coordinator.LogTail(); !strings.Contains(log, "may have been lost") {
		t.Errorf("the log does not say so:\n%s", log)
	}
	accepted(c.Put(t.Context(), sentry))(t)
	select {
	case r := <-restores:
		testenv.Equal(t, r.WorldLost, true)
	case <-time.After(patience):
		t.Error("OnRestore was not called")
	}
}

func TestNoServiceIsReadyWithoutRedis(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, _ := writeWorld(t, oneProfile, smallLevel(t))
	f := startFleet(t, file, 1)
	f.Redis.Kill()
	for _, p := range []*testcluster.Process{f.Coordinator, f.Pathfinders[0]} {
		testenv.Eventually(t, func() error {
			if status, text, _ := get(p, "/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(text, "Redis") {
				return fmt.Errorf("%s says %d %s", p.Name, status, text)
			}
			return nil
		})
	}
	testenv.Check(t, f.Redis.Restart())
	for _, p := range f.Processes() {
		testenv.Check(t, p.AwaitReady(t.Context()))
	}
}

func TestANewcomerThatWouldSplitAWorldIsRefused(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	unnamed := strings.Replace(oneProfile, "world: test\n", "", 1)
	file, cfg := writeWorld(t, unnamed, smallLevel(t))
	otherFile, _ := writeWorld(t, unnamed, testlevel.Build(t, 2, testlevel.Rect(0, 9, 0, 9, 0)))
	f, elsewhere := startNamedFleet(t, cfg.Name, file, 1), startNamedFleet(t, cfg.Name, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	accepted(c.Put(t.Context(), sentry))(t)
	elsewhere.Coordinator.Stop() // its Redis keeps an old world of that name

	for name, newcomer := range map[string]struct {
		program, redis, cause string
		args                  []string
	}{
		"another file":   {"coordinator", f.RedisURL(), "give each file its own name", []string{"--config", otherFile}},
		"an empty Redis": {"coordinator", elsewhere.RedisURL() + "/1", "with another Redis", []string{"--config", file}},
		"an old Redis":   {"coordinator", elsewhere.RedisURL(), "with another Redis", []string{"--config", file}},
		"a pathfinder":   {"pathfinder-worker", elsewhere.RedisURL(), "with another Redis", []string{"--world", cfg.Name}},
	} {
		args := append(newcomer.args, "--nats", f.NATSURL(), "--redis", newcomer.redis)
		p := testenv.Must(testcluster.Launch(t.TempDir(), name, "", filepath.Join(binDir, newcomer.program), args...))(t)
		t.Cleanup(p.Kill)
		testenv.Eventually(t, func() error {
			if agents := testenv.Must(c.Agents(t.Context()))(t); len(agents) != 1 {
				t.Fatalf("with %s, an answer has the agents %v", name, agents)
			}
			if p.Check() == nil {
				return errors.New("the one with " + name + " is running")
			}
			return nil
		})
		testenv.ErrorHas(t, p.Check(), "exit status 1", newcomer.cause)
	}
	awaitWorld(t, c, cfg, sentry)
}

func TestHeldUpdatesShowInTheStatusAndInTheAgeOfAnswers(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, smallLevel(t))
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	f.Propagators[0].Stop()
	wait := c.StartUpsert(t.Context(), sentry)
	awaitProblem(t, c, msg.ProblemUpdatesHeld, "no propagator is running")
	testenv.Eventually(t, func() error {
		a := testenv.Must(c.Sample(t.Context(), []msg.SampleQuery{{Fresh: msg.Fresh{MaxAgeMS: 900}, Formula: "threat(red)", At: &sentry[0].At}}))(t)[0]
		if !errors.Is(a.Error, msg.CodeTooOld) || !strings.Contains(a.Error.Message, "lacks updates") {
			return fmt.Errorf("an answer is %+v", a)
		}
		return nil
	})
	testenv.Check(t, f.Propagators[0].Restart())
	accepted(wait())(t)
	awaitProblem(t, c, msg.ProblemUpdatesHeld, "")
}

func TestUpdatesAreAcknowledgedWhileAReloadCannotBePrepared(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, smallLevel(t))
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	accepted(c.Upsert(t.Context(), sentry))(t)
	f.Propagators[0].Stop()

	testenv.Check(t, os.WriteFile(file, []byte(strings.Replace(oneProfile, "range: 10", "range: 3000", 1)), 0o600))
	awaitProblem(t, c, msg.ProblemReloading, "no propagator is running")
	twin := sentry[0]
	twin.ID++
	accepted(c.Upsert(t.Context(), []msg.Agent{twin}))(t)

	testenv.Check(t, os.WriteFile(file, []byte(oneProfile), 0o600))
	awaitProblem(t, c, msg.ProblemReloading, "")
	awaitWorld(t, c, cfg, append([]msg.Agent{twin}, sentry...))
}
