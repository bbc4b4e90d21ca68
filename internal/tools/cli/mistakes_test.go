package cli

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestJSONIsNeverCSV(t *testing.T) {
	t.Parallel()
	if got := newYard(t).expect(1, "inspect @yard.kehai --links-csv", nil); got["error"] == nil {
		t.Errorf("got %v", got)
	}
}

func TestAnInterruptionIsCalledOne(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var out bytes.Buffer
	status := Main(ctx, []string{"path", "--json", "--level", filepath.Join(y.dir, "yard.kehai"), "--from=0,0,0", "--to=1,0,1"}, &out, &out)
	if status != 1 || !strings.Contains(out.String(), `{"code":"unavailable","message":"interrupted"}`) {
		t.Errorf("exit %d, %s", status, &out)
	}
}

func TestServeRefusesASecondCopyOfARunningWorld(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	nats := strings.Fields(y.serve())[1]
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var out, log bytes.Buffer
	status := Main(ctx, []string{"serve", "--config", filepath.Join(y.dir, "yard.yaml"), "--nats", nats, "--state-dir", t.TempDir()}, &out, &log)
	if status != 1 || !strings.Contains(log.String(), `world "yard" is already running`) {
		t.Errorf("exit %d, %s", status, &log)
	}
}

func TestAChangeThatIsHeldForAPropagatorSaysSo(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	cluster := y.startCluster(t)
	running := " --world yard --nats " + cluster.NATS().URL
	y.expect(0, "instance create cellar attic"+running, nil)
	y.write("guard.csv", "id,x,y,z,faction,profile\n1,8,0,0,red,soldier\n")
	places := []string{running, running + " --instance cellar"}
	for _, place := range places {
		y.expect(0, "put @guard.csv"+place, nil)
	}
	testenv.Check(t, cluster.SetPropagator(0, false))
	for _, place := range places {
		y.awaitStatus(1, place, "no propagator is running")
		refusal, _ := y.expect(1, "gate door --shut --timeout 1500ms"+place, nil)["error"].(jsonObject)
		testenv.Equal(t, refusal, jsonObject{
			"code": "unavailable", "held": true,
			"message": "the change is held until its agent maps come, and no propagator is running; it will be applied when a propagator is back",
		})
		y.awaitStatus(1, place, "PROBLEM   updates have waited")
	}
	if _, stdout, _ := y.run("status --instance attic" + running); strings.Contains(stdout, "have waited") {
		t.Errorf("an instance in which nothing waits has the status:\n%s", stdout)
	}
	testenv.Check(t, cluster.SetPropagator(0, true))
	for _, place := range places {
		y.awaitStatus(0, place, "1 shut: door")
	}
}

func TestStatusSaysWhenThereIsNotOneLeader(t *testing.T) {
	t.Parallel()
	members := []msg.Member{{ID: "a", Role: msg.RoleLeader}, {ID: "b", Role: msg.RoleLeader}}
	for count := range len(members) + 1 {
		var stdout, stderr bytes.Buffer
		if err := printStatus(&output{Stdout: &stdout, Stderr: &stderr}, msg.Status{Leader: "a", Members: members[:count]}, true); err != nil {
			t.Fatal(err)
		}
		none, two := strings.Contains(stdout.String(), "no coordinator"), strings.Contains(stderr.String(), "a and b each claim to lead")
		if none != (count == 0) || two != (count == 2) {
			t.Errorf("with %d leaders:\n%s%s", count, &stdout, &stderr)
		}
	}
}
