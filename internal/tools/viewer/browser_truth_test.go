//go:build !race

package viewer

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	doorSwitch = `#gate-switches [data-key="door"]`
	heatChoice = `document.getElementById("preset").selectedOptions[0].label`
)

func TestPageShowsEditsAndRefusals(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.open(s.url)
	b.await("verdict", "^Live$")
	b.awaitGreen(true)
	b.choose("preset", "what careful avoids")
	b.await("legend-formula", `^20 \* threat\(enemies\)$`)

	s.edit("range:", "rnage:")
	b.await("troubles", `(?s)World file refused.*yard.yaml:8.*rnage`)
	b.awaitGreen(false)

	s.edit("20 *", "7 *")
	b.await("troubles", "^$")
	b.await("verdict", "^Live$")
	b.await("legend-formula", `^7 \* threat\(enemies\)$`)
	b.awaitValue(heatChoice, "^what careful avoids$")

	b.enter("formula", "2+threat(all)")
	b.await("legend-range", `^2 to`)
	b.enter("formula", "thret(all)")
	b.await("formula-error", `column 1: .*thret.*threat`)
	b.enter("formula", "<i>")
	b.await("formula-error", `<i>`)
	b.await("legend-formula", `^2\+threat\(all\)$`)

	// The heat is read for the faction that the menu names, whoever is chosen.
	testenv.Check(t, msg.FirstError(s.world.Put(t.Context(), []msg.Agent{soldier(3, "blue", 40, 0, 0)})))
	b.enter("formula", "threat(allies)")
	b.choose("faction", "red")
	b.enter("typed", "40,0,0")
	b.await("explain-answer", `Value\s+0\s`)
	b.enter("typed", "2")
	b.await("legend-formula", `^threat\(me\)$`)
	// The Heat menu does not name a formula that is not on the ground, and an edit leaves the agent's own map there.
	b.awaitValue(heatChoice, "^the agent's own map$")
	s.edit("routes:", "routes:\n  bold: {}")
	b.awaitValue(`document.getElementById("squad-route").textContent`, "bold")
	b.awaitField("agent-map", `^threat\(me\)$`)
	b.choose("agent-map", "the formula, as it reads it")
	b.awaitValue(heatChoice, `^threat\(allies\)$`)
	b.await("explain-answer", `Value\s+(1|0\.9\d*)\s+threat\(allies\)`)
	b.await("legend-range", "as blue sees it")
	b.awaitField("faction", "^blue$")
	b.choose("faction", "red")
	b.await("agent", "^$")
	b.await("explain-answer", `Value\s+0\s`)
}

func TestPageSaysThatAChangeIsHeld(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	testenv.Check(t, msg.FirstError(s.world.Put(t.Context(), []msg.Agent{soldier(3, "red", 86, 0, 18)})))
	b.open(s.url)
	b.await("workers", `propagator \w+\s+\d+ shards/s`)
	for i := 1; i <= 2; i++ {
		b.click(fmt.Sprintf(`[data-key="propagator %d"]`, i))
		b.await("propagator-switches", fmt.Sprintf("propagator %d off", i))
	}
	b.await("troubles", "No propagator")
	b.awaitGreen(false)

	b.click(doorSwitch)
	b.keys(kb.Escape) // whatever the user does meanwhile
	b.await("outcome", "Shutting door: .*held.*will be applied")
	b.await("troubles", "Updates held")
	b.await("gate-switches", "door open")

	b.click(`[data-key="propagator 1"]`)
	b.await("gate-switches", "door shut")
	b.await("labels", "door: shut")
	b.await("verdict", "^Live$")
}

func TestPageSaysThatTheServerIsHungOrGone(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.open(s.url)
	at := b.lookDown()
	b.clickAt(at(-40, 0))
	b.await("explain-answer", `Value\s+(1|0\.9)`)

	for _, outage := range []struct {
		begin  func() (end func())
		notice string
		x      float64
		value  string
	}{
		{s.hang, `has not answered for \d+ s`, 0, "0"},
		{func() func() { s.stop(); return s.start }, "The server is gone", 40, `(1|0\.9\d*)`},
	} {
		b.await("verdict", "^Live$")
		end := outage.begin()
		// At once, before the page knows of the outage, and again when it does.
		b.clickAt(at(outage.x, 0))
		for range 2 {
			b.await("explain-answer", "^Waiting for the answer")
			b.await("labels", `^door\s*\?$`)
			b.await("notice", outage.notice)
		}
		b.await("verdict", "^Not live$")
		b.awaitGreen(false)
		b.click(doorSwitch)
		b.await("outcome", "not sent")

		end()
		b.await("explain-answer", `Value\s+`+outage.value+`\s`)
	}
	b.await("verdict", "^Live$")
	b.await("outcome", "^$")
	testenv.Equal(t, s.isShut("door"), false)

	s.cluster.Close()
	b.await("troubles", `no new tick for \d+ s`)
	b.awaitGreen(false)

	// It comes back with no tick, and then with a token.
	s.stop()
	s.options = Options{Worlds: fixed{new(snapshot.Latest)}}
	s.start()
	b.await("notice", "first tick")
	b.await("explain-answer", "^Waiting for the answer")
	for _, id := range []string{"labels", "legend", "switches"} {
		b.await(id, "^$")
	}
	s.stop()
	s.options.Token = "sixteen or more letters"
	s.start()
	b.await("notice", "another token")
}

func TestPausedPageKeepsItsTickAndTrueSwitches(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.open(s.url)
	b.click("#pause")
	held := b.await("notice", `^Paused at tick (\d+)`)[0]
	for _, want := range []string{"shut", "open", "shut"} {
		b.click(doorSwitch)
		b.await("outcome", `done in tick \d+. Resume to see it`)
		b.await("gate-switches", "door "+want)
		testenv.Equal(t, s.isShut("door"), want == "shut")
	}
	b.await("labels", "^door$")
	b.await("tick", "^"+held+"$")

	s.stop()
	s.start()
	now := b.await("notice", `^Tick `+held+`, which you held, was lost.* Paused at tick (\d+)`)[0]
	b.await("tick", "^"+now+"$")
	b.await("labels", "door: shut")
	b.click("#pause")
	b.await("notice", "^$")
}
