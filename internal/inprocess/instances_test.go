package inprocess

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/oracle"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func yard(t *testing.T, mesh *graph.Level, threatRange int) *config.Config {
	return testenv.Must(config.Parse("yard", fmt.Appendf(nil, `
factions: {red: {}}
profiles:
  soldier: {threat: {range: %d}}
  guard: {threat: {range: 5, anchor: exact}}
gates:
  door: {min: [10, 0, 0], max: [11, 3, 12]}
`, threatRange), mesh))(t)
}

func squad(rng *rand.Rand) (agents []msg.Agent) {
	for id := range msg.AgentID(12) {
		at := msg.Point{float64(rng.IntN(20)), 0, float64(rng.IntN(20))}
		agents = append(agents, msg.Agent{ID: id, At: at, Faction: "red", Profile: []string{"soldier", "guard"}[id%2]})
	}
	return agents
}

func instance(t *testing.T, w *World, id string) *World {
	testenv.Must(w.SetInstances(t.Context(), []msg.InstanceChange{{ID: id}}))(t)
	return w.Instance(id)
}

func TestASecondInstanceComputesNoMapAgain(t *testing.T) {
	w := New(yard(t, testlevel.Build(t, 1, testlevel.Rect(0, 20, 0, 20, 0)), 8), nil)
	agents := slices.DeleteFunc(squad(rand.New(rand.NewPCG(1, 1))), func(a msg.Agent) bool { return a.Profile == "guard" })
	for _, id := range []string{"first", "second"} {
		in := instance(t, w, id)
		testenv.Must(in.SetGates(t.Context(), []msg.GateChange{{Name: "door", Shut: true}}))(t)
		testenv.Must(in.Upsert(t.Context(), agents))(t)
		if misses := in.cache.TakeMisses(); misses > 0 != (id == "first") {
			t.Errorf("%d maps were computed for the %s", misses, id)
		}
	}
}

func TestInstancesThatShareASmallCacheStayExact(t *testing.T) {
	mesh := testlevel.Build(t, 1, testlevel.Rect(0, 20, 0, 20, 0))
	configs := []*config.Config{yard(t, mesh, 6), yard(t, mesh, 9)}
	root := NewWithCache(configs[0], nil, 16<<10)
	var playing sync.WaitGroup
	for seed := range uint64(4) {
		w, rng := instance(t, root, fmt.Sprint(seed)), rand.New(rand.NewPCG(seed, 2))
		playing.Go(func() {
			for range 10 * (1 + seed) {
				_, err := w.Upsert(t.Context(), squad(rng))
				_, gateErr := w.SetGates(t.Context(), []msg.GateChange{{Name: "door", Shut: rng.IntN(2) == 0}})
				_, reloadErr := w.Reload(t.Context(), configs[rng.IntN(2)])
				s := w.Snapshot()
				want, oracleErr := oracle.Of(s)
				if err = errors.Join(err, gateErr, reloadErr, oracleErr); err != nil || s.Checksum() != want {
					t.Errorf("world %d, tick %d: checksum %s, want %s (%v)", seed, s.Tick, s.Checksum(), want, err)
					return
				}
			}
		})
	}
	playing.Wait()
}

func TestAReloadThatReadsTheSameLevelAgainKeepsTheFirstCopy(t *testing.T) {
	mesh := testlevel.Build(t, 1, testlevel.Rect(0, 20, 0, 20, 0))
	w, edited := New(yard(t, mesh, 6), nil), yard(t, testenv.Must(graph.Decode(mesh.Encode()))(t), 9)
	testenv.Must(w.Reload(t.Context(), edited))(t)
	if got := w.Snapshot().Config; !got.Same(edited) || got.Level != mesh {
		t.Error("the world is not under the edited file, or is on a second copy of the level")
	}
}
