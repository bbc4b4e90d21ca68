package deployments

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// checkRestart puts agents and shuts gates, kills every pod of some workloads, and
// looks for both once they are back. Redis has no disk, so it comes back empty.
func checkRestart(t *testing.T, n *node, pathfinder string, workloads ...string) {
	kehai := func(args ...string) string {
		t.Helper()
		return testenv.Must(n.exec(n.podsOf(pathfinder)[0], append([]string{"kehai", "--json"}, args...)...))(t)
	}
	type state struct {
		Agents int
		Gates  []msg.Gate
		Value  float64
	}
	look := func(minTick string) (s state) {
		testenv.Check(t, json.Unmarshal([]byte(kehai("status", "--min-tick", minTick)), &s))
		testenv.Check(t, json.Unmarshal([]byte(kehai("sample", "--formula=threat(all)", "--at=140,0,120", "--min-tick", minTick)), &s))
		return s
	}
	kehai("put", testenv.File(t, "kept.csv", "id,x,y,z,faction,profile\n1,140,0,120,red,soldier\n2,142,0,120,blue,soldier\n"))
	kehai("gate", "barricade", "--shut", "--min=144,0,118", "--max=145,3,122")
	var ack struct{ Tick json.Number }
	testenv.Check(t, json.Unmarshal([]byte(kehai("gate", "blue_gate", "--shut")), &ack))
	before := look(ack.Tick.String())
	shut := slices.DeleteFunc(slices.Clone(before.Gates), func(g msg.Gate) bool { return !g.Shut })
	if before.Agents != 2 || len(shut) != 2 || before.Value == 0 {
		t.Fatalf("before the restart: %+v", before)
	}

	for _, p := range n.podsOf(workloads...) {
		p.Kill()
	}
	for _, p := range n.podsOf(workloads...) {
		testenv.Check(t, p.Restart())
	}
	n.awaitReady(pathfinder)
	testenv.Equal(t, look("0"), before)
}
