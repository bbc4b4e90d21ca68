package cases

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/testbake"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (f frame) placed(triangles [][3]graph.Vec) [][3]graph.Vec {
	triangles = slices.Clone(triangles)
	for i := range triangles {
		for k, p := range triangles[i] {
			triangles[i][k] = f.vec(p.X, p.Y, p.Z)
		}
	}
	return triangles
}

func (s *scene) openBaked(worldFile string, triangles [][3]graph.Vec) {
	level := testenv.Must(testbake.Level(bake.Defaults(s.metre), s.up, s.placed(triangles)))(s.t)
	s.Engine = testenv.Must(engine.New([]byte("world: cases\n"+worldFile), level, engine.Options{}))(s.t)
	s.t.Cleanup(func() { testenv.Check(s.t, s.Close()) })
}

func (s *scene) patch(name string, triangles [][3]graph.Vec) msg.Ack {
	s.t.Helper()
	change := testbake.Patch(name, s.up, s.placed(triangles))
	change.Remove = triangles == nil
	return s.accepted(s.SetPatches(s.t.Context(), []msg.PatchChange{change}))
}

func (s *scene) toTerrace() msg.PathAnswer {
	return s.ask(msg.PathQuery{From: new(s.at(20, 15)), To: s.up.Out(s.vec(50, 3, 15))})
}

func TestARampLeadsUpUntilItIsRemoved(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.openBaked(s.profile(40, "spread: walk"), testbake.Yard())
		s.put(25, 15)
		first := s.status().Checksum
		testenv.Equal(t, s.toTerrace().Status, msg.PathPartial)

		testenv.Equal(t, len(s.patch("ramp", testbake.Ramp()).Warnings), 0)
		s.wantLength(s.toTerrace(), 20+math.Hypot(10, 3), 0.5)
		listed := testenv.Must(s.Patches(t.Context(), ""))(t)
		if len(listed) != 1 || listed[0].Triangles != 2 || s.status().Patches != 1 || s.status().Checksum == first {
			t.Errorf("the patches are %+v, and the status is %+v", listed, s.status())
		}

		s.patch("ramp", nil)
		testenv.Equal(t, s.toTerrace().Status, msg.PathPartial)
		testenv.Equal(t, s.status().Checksum, first)
	})
}

func TestABuiltWallStopsFeetAndEyes(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.openBaked(s.profile(30, "spread: sight, curve: flat"), testbake.Yard())
		s.put(3, 15)
		s.wantValue(msg.Asker{}, "threat(all)", 25, 15, 0.99, 1.01)
		s.patch("wall", testbake.Block(12, 13, 5, 25, 4))
		s.wantValue(msg.Asker{}, "threat(all)", 25, 15, 0, 0)
		s.wantValue(s.target(3, 15), "visible(t)", 25, 15, 0, 0)
		s.wantLength(s.path(3, 15, 22, 15), 2*math.Hypot(8.4, 10.6)+2.2, 1.2)
		s.patch("wall", nil)
		s.wantValue(msg.Asker{}, "threat(all)", 25, 15, 0.99, 1.01)
	})
}

func TestGeometryThatChangesNoGroundStillStopsSight(t *testing.T) {
	s := &scene{frame: frames["plain"], t: t}
	s.openBaked(s.profile(40, "spread: sight, curve: flat"), testlevel.Floor(testlevel.Rect(0, 10, 0, 10, 0), testlevel.Rect(20, 30, 0, 10, 0)))
	s.put(5, 5)
	s.wantValue(msg.Asker{}, "threat(all)", 25, 5, 0.99, 1.01)
	ack := s.patch("screen", testlevel.Wall(15, -20, 15, 30, -1, 9))
	s.wantValue(msg.Asker{}, "threat(all)", 25, 5, 0, 0)
	if len(ack.Warnings) != 1 || !strings.Contains(ack.Warnings[0].Message, "near no other") {
		t.Errorf("the warnings are %+v", ack.Warnings)
	}
}

func TestANavmeshPatchAndAnObstacleCutBakedGround(t *testing.T) {
	s := &scene{frame: frames["plain"], t: t}
	s.openBaked("", testbake.Yard())
	s.accepted(s.SetPatches(t.Context(), []msg.PatchChange{{Name: "-", Min: &msg.Point{34, 0, 0}, Max: &msg.Point{35, 3, 30}}}))
	s.patch("ramp", testbake.Ramp())
	testenv.Equal(t, s.toTerrace().Status, msg.PathPartial)
	s.patch("-", nil)
	testenv.Equal(t, s.toTerrace().Status, msg.PathComplete)
	s.set(s.box("cart", rect{33, 34, 10, 20}))
	testenv.Equal(t, s.toTerrace().Status, msg.PathPartial)
}

func TestBadGeometryIsRefusedAndChangesNothing(t *testing.T) {
	s := &scene{frame: frames["plain"], t: t}
	refused := func(want string, change func(*msg.PatchChange)) {
		t.Helper()
		p := testbake.Patch("ramp", graph.UpY, testbake.Ramp())
		change(&p)
		ack := testenv.Must(s.SetPatches(t.Context(), []msg.PatchChange{p}))(t)
		if ack.Refused != 1 || !strings.Contains(ack.Errors[0].Message, want) || s.status().Patches != 0 {
			t.Errorf("got %+v, want a refusal with %q", ack, want)
		}
	}
	s.open("", s.floors(rect{0, 60, 0, 30}))
	refused("made by kehai bake", func(*msg.PatchChange) {})
	s.openBaked("", testbake.Yard())
	refused("not three for each", func(p *msg.PatchChange) { p.Triangles = p.Triangles[1:] })
	refused("triangles[1]: there is no vertex 99", func(p *msg.PatchChange) { p.Triangles[4] = 99 })
	refused("takes no polygons", func(p *msg.PatchChange) { p.Polygons = [][]uint32{{0, 1, 2}} })
	refused("no area called", func(p *msg.PatchChange) { p.Areas = []string{"lava"} })
	refused("must be numbers", func(p *msg.PatchChange) { p.Vertices[0] = math.NaN() })
	refused("check its unit", func(p *msg.PatchChange) { p.Vertices[0] = 1e8 })
	refused("split it", func(p *msg.PatchChange) { p.Triangles = make([]uint32, 3*30_000) })
	refused("too far from the origin", func(p *msg.PatchChange) { p.At[0] = 9e8 })
}

func TestOtherCallsGoOnWhileGeometryIsBaked(t *testing.T) {
	s := &scene{frame: frames["plain"], t: t}
	s.openBaked(s.profile(10, "spread: walk"), testbake.Yard())
	s.put(9, 9)
	first := s.status().Checksum
	var running sync.WaitGroup
	for i := range 3 {
		running.Go(func() {
			for range 3 {
				s.patch(fmt.Sprint("hut", i), testbake.Block(5+6*float64(i), 8+6*float64(i), 2, 6, 3))
				s.put(9, 9)
				s.patch(fmt.Sprint("hut", i), nil)
			}
		})
	}
	running.Wait()
	testenv.Equal(t, s.status().Checksum, first)
}
