//go:build !race

package viewer

import (
	"fmt"
	"image"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/demo"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// What is seen from above, as colors.js and the shaders' light make it.
const obstacleTop, tileEdge, chosenPath, patchEdge = "#b08356", "#d4ff4f", "#c8c8cc", "#e8c062"

func TestObstacleIsPlacedTurnedAndRemoved(t *testing.T) {
	b, world := newBrowser(t), localYard(t)
	b.open(serve(t, Options{Worlds: world, Editable: true}))
	b.await("verdict", "From files")
	at := b.lookDown()
	points := func(xz ...float64) (all []image.Point) {
		for i := 0; i < len(xz); i += 2 {
			all = append(all, at(xz[i], xz[i+1]))
		}
		return all
	}
	b.click("#tool-obstacle")
	b.enter("obstacle-length", "30")
	b.enter("obstacle-width", "4")
	b.enter("typed", "0,0,0")
	name := b.await("obstacle-name", `Obstacle (viewer_\w+)`)[0]
	b.await("obstacle-facts", "^30 by 4 m, 2.5 m high, yaw 0")
	b.awaitColor(obstacleTop, points(-13, 0, 13, 0), points(9, 9, 17, 0))
	b.await("view-note", `^8 tiles changed by tick 2`)

	b.click("#tool-ray")
	b.enter("typed", "10,0,-15")
	b.enter("typed", "10,0,15")
	b.await("ray-answer", `(?s)On foot: stops at.10,0,-2, normal.0,0,-1.*Sight: stops at.10,1.6,-2,`)
	b.enter("ray-eye", "3")
	b.await("ray-answer", `(?s)On foot: stops.*Sight: clear`)

	// It is chosen again by a click, and turned by keys that come faster than the answers.
	b.click("#obstacle-clear")
	b.click("#tool-obstacle")
	b.clickAt(at(-10, 0))
	b.await("obstacle-facts", "yaw 0")
	b.keys("eeeeq")
	b.await("obstacle-facts", "yaw 45")
	b.awaitColor(obstacleTop, points(-9, -9, 6, 6), points(-13, 0, 6, -6))
	testenv.Equal(t, world.Snapshot().PublicObstacles(""), []msg.Obstacle{{Name: name, Min: msg.Point{-15, 0, -2}, Max: msg.Point{15, 2.5, 2}, Yaw: 45}})
	b.keys(kb.Delete)
	b.await("ray-answer", "On foot: clear")
	b.awaitColor(obstacleTop, nil, points(-9, -9))
	testenv.Equal(t, len(world.Snapshot().PublicObstacles("")), 0)

	b.choose("obstacle-shape", "cylinder")
	b.enter("obstacle-yaw", "0")
	b.clickAt(at(-50, 0))
	b.awaitColor(obstacleTop, points(-63, 0, -50, 13), points(-63, 13))

	// A hole is outlined and named, and so is the edge of a tile that it is in, for a while.
	hole := msg.PatchChange{Name: "pit", Min: &msg.Point{51, -1, 3}, Max: &msg.Point{59, 1, 9}}
	tile := world.Snapshot().Level.TileBounds(world.Snapshot().Level.TileAt(testlevel.At(55, 0, 6)))
	edge := points(55, tile.Max.Z)
	testenv.Eventually(t, func() error {
		testenv.Check(t, msg.FirstError(world.SetPatches(t.Context(), []msg.PatchChange{hole})))
		b.await("labels", "patch pit")
		if b.picture().count(image.Rectangle{edge[0], edge[0]}.Inset(-2), tileEdge) > 0 {
			return nil
		}
		testenv.Check(t, msg.FirstError(world.SetPatches(t.Context(), []msg.PatchChange{{Name: "pit", Remove: true}})))
		b.await("labels", `^door\s*from\s*to$`)
		return fmt.Errorf("no tile is outlined at %v", edge)
	})
	b.awaitColor(tileEdge, nil, edge)
	b.awaitColor(patchEdge, points(51, 6, 55, 9), points(55, 12))
}

func TestAgentsAreOrderedToAPoint(t *testing.T) {
	b, world := newBrowser(t), localYard(t)
	testenv.Check(t, msg.FirstError(world.Put(t.Context(), []msg.Agent{
		soldier(1, "red", -60, 0, 0), soldier(2, "red", -60, 0, 2), soldier(3, "blue", -60, 0, 5), soldier(4, "red", -80, 0, 0),
	})))
	b.open(serve(t, Options{Worlds: world, Editable: true}))
	at := b.lookDown()
	b.click("#tool-order")
	b.clickAt(at(-60, -1))
	b.await("squad-states", "^2 agents: 2 with no order$")
	b.clickAt(at(80, 0))
	b.await("squad-states", "^2 agents: 2 walking$")
	b.awaitColor(chosenPath, []image.Point{at(70, 0), at(80, 2)}, []image.Point{at(70, 10), at(90, 0)})
	b.await("view-note", "Paths of 2 of the 2 movers")
	b.click("#squad-stop")
	b.await("squad-states", "2 stopped$")
	b.awaitColor(chosenPath, nil, []image.Point{at(70, 0)})

	b.click("#tool-agent")
	b.clickAt(at(-80, 0))
	b.await("agent-name", "^Agent 4$")
	b.click("#agent-command")
	b.choose("squad-route", "careful")
	b.enter("typed", "-80,0,-3")
	b.await("agent-order", `^Go to.-80,0,-3 by careful: arrived$`)
	b.await("agent-facts", `at.-80,0,-3$`)

	// A viewer that may change nothing says so.
	b.open(serve(t, Options{Worlds: world}))
	b.click("#tool-order")
	b.await("outcome", "read-only.*--edit")
	b.await("switches", "^$")
}

func TestPageSwitchesWorldsAndInstances(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	changes := []msg.InstanceChange{{ID: "raid"}}
	for i := range maxListed {
		changes = append(changes, msg.InstanceChange{ID: fmt.Sprint("cave-", i)})
	}
	b.open(s.url)
	b.await("agents", "^2$")
	testenv.Check(t, msg.FirstError(s.world.SetInstances(t.Context(), changes)))
	raid := testenv.Must(s.world.Instance("raid"))(t)
	testenv.Check(t, msg.FirstError(raid.Put(t.Context(), []msg.Agent{soldier(7, "red", 0, 0, 0)})))

	b.await("finder", "200 of 201 instances")
	b.enter("instance-prefix", "r")
	b.choose("instance", "raid")
	b.await("agents", "^1$")
	b.await("verdict", "^At rest$")
	b.click(doorSwitch)
	b.await("labels", "door: shut")
	testenv.Equal(t, [2]bool{testenv.Must(raid.Status(t.Context()))(t).Gates[0].Shut, s.isShut("door")}, [2]bool{true, false})

	testenv.Check(t, msg.FirstError(s.world.SetInstances(t.Context(), []msg.InstanceChange{{ID: "raid", Remove: true}})))
	b.await("troubles", `(?s)No such instance.*raid`)
	b.awaitGreen(false)

	b.choose("world", "keep")
	b.await("legend-formula", `^chill\(all\)$`)
	b.await("verdict", "^Live$")
	b.await("labels", "^$")
	b.awaitValue("document.title + location.hash", "^keep · Kehai#world=keep$")
	evaluate[bool](b, `location.hash = "world=<b>", true`)
	b.await("notice", `no world "<b>"`)
	b.choose("world", "yard")
	b.await("agents", "^2$")
	testenv.Eventually(t, func() error {
		sources := &s.viewer.Load().sources
		sources.mu.Lock()
		defer sources.mu.Unlock()
		if len(sources.open) != 1 {
			return fmt.Errorf("these are still followed: %v", sources.open)
		}
		return nil
	})
}

func TestDemoTakesTheUsersPart(t *testing.T) {
	b := newBrowser(t)
	d := testenv.Must(demo.Start(t.Context(), demo.Options{Field: testenv.Must(demo.Town())(t), NPCs: 60, Seed: 1}))(t)
	t.Cleanup(d.Close)
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := d.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(running.Wait)
	s := &site{t: t}
	s.serve(d.Cluster, d)
	b.open(s.url)
	b.await("key", `(?s)blue.*red.*soldier.*drop.*goal`)
	// Drawing the town is slow, so the camera looks at little of it.
	b.click("#camera-top")
	b.keys("++++++++")

	const bridge = `[data-key="great_bridge"]`
	for _, want := range []string{"shut", "open"} {
		b.click(bridge)
		b.await("gate-switches", "great_bridge "+want)
	}

	const corner = "150,-2,232" // of the canal, where no one goes
	b.enter("typed", corner)
	before := number(t, b.await("explain-answer", `Value\s+(\S+)\s+threat\(all\)`)[0])
	b.click("#tool-threat")
	b.enter("typed", corner)
	testenv.Eventually(t, func() error {
		if now := number(t, b.await("explain-answer", `Value\s+(\S+)`)[0]); now < before+2 {
			return fmt.Errorf("the opening layer went from %v to %v", before, now)
		}
		return nil
	})

	b.click("#tool-path")
	b.enter("typed", "25,0,120")
	b.enter("typed", "275,0,120")
	paths := b.await("paths-answer", `direct\s+([\d.]+) m\s+\S+\s+careful\s+([\d.]+) m`)
	if direct, careful := number(t, paths[0]), number(t, paths[1]); direct < 240 || direct > 300 || careful < 0.98*direct {
		t.Errorf("from base to base, got %v", paths)
	}

	// The battle owns its NPCs, and leaves one to the user's order while it breaks the bridge. The gate there stays as it was left.
	b.enter("typed", "1")
	b.await("agent-facts", "^red")
	b.click("#agent-command")
	b.await("squad-states", "^1 agent")
	b.enter("typed", "25,0,120")
	b.await("outcome", "^Ordering 1 agent to 25,0,120: done")
	b.await("agent-order", `^Go to.25,0,120`)
	b.await("view-note", "changed by tick")
	b.awaitValue(`document.getElementById("labels").textContent`, "patch breach")
	b.await("agent-order", `^Go to.25,0,120`)
	b.await("gate-switches", "great_bridge open")
	testenv.Equal(t, s.isShut("great_bridge"), false)
}
