package world_test

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// reloadCorner puts a crowd on a level and replaces that with another. It returns how many maps each took.
func reloadCorner(t *testing.T, file string, agents int, level, next *graph.Level) (placing, reloading int) {
	s, rng := newStageOn(t, level, file, world.Options{Prompt: true}), rand.New(rand.NewPCG(1, 1))
	s.cacheBytes, s.unchecked = 1<<30, true
	s.takeOver()
	s.send(s.obstacles(1, msg.ObstacleChange{Name: "crate", Min: &msg.Point{100, -1, 100}, Max: &msg.Point{103, 3, 103}}))
	for first := 0; first < agents; first += 1000 {
		crowd := make([]msg.Agent, 1000)
		for i := range crowd {
			crowd[i] = soldier(msg.AgentID(first+i), 0)
			crowd[i].At = level.Up().Out(testlevel.RandomSpot(level, rng).Pos)
		}
		s.submit(s.update("a", msg.OpPut, 2, crowd...))
	}
	s.tick()
	placing, s.level = s.supplied, next
	s.reload(file, world.Edit)
	s.unchecked = false
	s.tick()
	testenv.Equal(t, s.last.Config.Level.Hash(), next.Hash())
	return placing, s.supplied - placing
}

func TestANewLevelAsksOnlyForTheMapsNearWhatDiffers(t *testing.T) {
	floor := testlevel.Rect(0, 120, 0, 120, 0)
	placing, reloading := reloadCorner(t, worldFile, 3000, testlevel.Build(t, 2, floor), testlevel.Build(t, 2, floor, testlevel.Rect(-30, 0, 0, 10, 0)))
	if reloading == 0 || reloading > placing/50 {
		t.Errorf("placing the agents took %d maps, and a change to one corner %d", placing, reloading)
	}
}

func TestChangingACornerOfAuroraAsksOnlyForItsMaps(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a large level twice")
	}
	mesh := testenv.Must(formats.Read(testenv.Corpus(t, "detour/aurora_t128.mset.gz"), formats.Options{}))(t)
	scene := testenv.Must(os.ReadFile(testenv.Scene(t, "crowd.yaml")))(t)
	level := testenv.Must(graph.Build(mesh, graph.Options{Spacing: 8}))(t)
	mesh.Polygons = slices.DeleteFunc(mesh.Polygons, func(p graph.Polygon) bool { return p.Corners[0].X+p.Corners[0].Z < 400 })
	next := testenv.Must(graph.Build(mesh, graph.Options{Spacing: 8}))(t)
	placing, reloading := reloadCorner(t, string(scene), 10_000, level, next)
	if t.Logf("placing the agents took %d maps, and the reload %d", placing, reloading); reloading == 0 || reloading > placing/50 {
		t.Fail()
	}
}
