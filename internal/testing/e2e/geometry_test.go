//go:build unix

package e2e

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/testbake"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestBakedGeometryIsTheEnginesAndOutlivesItsBaker(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, cfg := writeWorld(t, oneProfile, testenv.Must(testbake.Level(bake.Defaults(1), graph.UpY, testbake.Yard()))(t))
	// The hut's faces are repeated, so that its job takes several messages.
	patches := []msg.PatchChange{
		testbake.Patch("ramp", graph.UpY, testbake.Ramp()), testbake.Patch("hut", graph.UpY, slices.Repeat(testbake.Block(5, 9, 5, 9, 3), 150)),
	}
	build := func(api client.API, batch int) (tick msg.Tick) {
		accepted(api.Put(t.Context(), crowd(cfg, rand.New(rand.NewPCG(7, 7)), 60)))(t)
		for part := range slices.Chunk(patches, batch) {
			tick = accepted(api.SetPatches(t.Context(), part))(t)
		}
		return tick
	}
	local := testenv.Must(engine.Open(file, engine.Options{}))(t)
	defer local.Close()
	want := describe(t, local, cfg, build(local, 2))

	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), cfg.Name)
	testenv.Must(f.Service(t.Context(), "standby", "coordinator", "--config", file))(t)
	testenv.Equal(t, describe(t, c, cfg, build(c, 1)), want)
	f.Propagators[0].Kill()
	f.Coordinator.Kill()
	testenv.Check(t, f.Pathfinders[0].Restart())
	testenv.Equal(t, describe(t, c, cfg, accepted(c.Remove(t.Context(), []msg.AgentID{1 << 40}))(t)), want)

	testenv.Check(t, f.Propagators[0].Restart())
	remove := []msg.PatchChange{{Name: "hut", Remove: true}}
	testenv.Equal(t, describe(t, c, cfg, accepted(c.SetPatches(t.Context(), remove))(t)), describe(t, local, cfg, accepted(local.SetPatches(t.Context(), remove))(t)))
}
