package e2e

import (
	"fmt"
	"reflect"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testcluster"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestTwelveClientsHoldTwelveSlots(t *testing.T) {
	t.Parallel()
	const text = "world: test\nlevel: test.kehai\nfactions: {red: {}}\nprofiles: {player: {threat: {range: 20}}}\n"
	level := testlevel.Build(t, 0, testlevel.Rect(0, 40, 0, 40, 0))
	path, _ := writeWorld(t, text, level)
	testenv.Program(t, "redis-server")
	testenv.Check(t, buildBin())
	fleet := testenv.Must(testcluster.Start(t.Context(), testcluster.Options{Bin: binDir, Dir: t.TempDir(), World: "test", Config: path, Propagators: 1, Pathfinders: 3}))(t)
	t.Cleanup(fleet.Kill)
	local := testenv.Must(engine.New([]byte(text), level, engine.Options{}))(t)
	defer local.Close()
	var clients []*client.Client
	for range 12 {
		clients = append(clients, connect(t, fleet.NATSURL(), "test"))
	}
	move := func(world client.API, x float64) msg.Tick {
		return testenv.Must(world.Put(t.Context(), []msg.Agent{{ID: 99, At: msg.Point{x, 0, 20}, Faction: "red", Profile: "player"}}))(t).Tick
	}
	ask := func(world client.API, group string, i int, tick msg.Tick) msg.BestAnswer {
		answers, err := world.Best(t.Context(), []msg.BestQuery{{
			Fresh: msg.Fresh{MinTick: tick}, Asker: msg.Asker{Agents: map[string]msg.AgentID{"t": 99}}, Formula: "ring(t, 1.5, 2.5)", At: &msg.Point{10, 0, 20},
			Radius: 30, Claim: 1, Hold: &msg.Hold{Key: fmt.Sprint(i), Group: group, Follow: "t", TTLMS: 600_000},
		}})
		if err != nil {
			return msg.BestAnswer{Stamp: msg.Stamp{Error: msg.Errorf(msg.CodeUnavailable, "%v", err)}}
		}
		return answers[0]
	}
	round := func(x float64, want msg.Held) {
		t.Helper()
		tick, answers := move(clients[0], x), make([]msg.BestAnswer, len(clients))
		var asking sync.WaitGroup
		for i, c := range clients {
			asking.Go(func() { answers[i] = ask(c, "at once", i, tick) })
		}
		asking.Wait()
		for i, got := range answers {
			// A request that is sent twice may find the spot that its twin took, so a new one can read as kept.
			if got.Held != want && got.Held != msg.HeldKept || got.Spots[0].Score != 1 {
				t.Fatalf("at %v, client %d has %+v, error %v", x, i, got, got.Error)
			}
			for _, other := range answers[:i] {
				if graph.UpY.In(got.Spots[0].At).Dist(graph.UpY.In(other.Spots[0].At)) < 0.9999 {
					t.Fatalf("at %v, %v and %v are too near", x, got.Spots, other.Spots)
				}
			}
		}
	}
	round(20, msg.HeldNew)
	round(22.5, msg.HeldKept)

	tick := move(clients[0], 25)
	move(local, 25)
	for i, c := range clients {
		if i == 6 {
			for _, world := range []client.API{c, local} {
				if got := testenv.Must(world.Release(t.Context(), []msg.ReleaseQuery{{Key: "0", Group: "in turn"}}))(t)[0]; got.Error != nil {
					t.Fatal(got.Error)
				}
			}
		}
		if got, want := ask(c, "in turn", i, tick), ask(local, "in turn", i, 0); len(got.Spots) != 1 || !reflect.DeepEqual(got.Spots, want.Spots) {
			t.Errorf("client %d has %+v, and in the engine %+v", i, got, want)
		}
	}

	// A new leader has no claims, and the holders sort themselves out again.
	testenv.Must(fleet.Service(t.Context(), "standby", "coordinator", "--config", path))(t)
	fleet.Coordinator.Kill()
	round(27, msg.HeldNew)
	round(28, msg.HeldKept)
}
