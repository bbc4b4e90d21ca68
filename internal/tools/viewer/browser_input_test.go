//go:build !race

package viewer

import (
	"image"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestKeysDoWhatThePointerDoes(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.open(s.url)
	b.lookDown() // by clicks on the toolbar
	b.keys(" ")
	b.await("notice", "^Paused")
	b.keys(" ")
	b.await("notice", "^$")

	// Eighteen steps to the west are 33 m when the whole yard is in view.
	west := strings.Repeat(kb.ArrowLeft, 18) + kb.Enter
	b.keys("+++" + west)
	b.await("explain-at", `^At -12\.\d+,0,`)
	b.click("#tool-explain")
	b.keys("f" + west)
	b.await("explain-at", `^At -33\.\d+,0,`)
	b.await("explain-answer", `Value\s+0\.\d+`)
	b.keys("4" + kb.Enter)
	b.await("agent-facts", "^red soldier")

	b.click("#formula")
	b.keys("f 4" + kb.Escape)
	b.awaitField("formula", "f 4")
	b.await("agent-name", "Agent 1")
	b.await("explain-at", "^At")
	b.keys(kb.Escape)
	b.await("picks", "^$")

	b.click(doorSwitch)
	b.await("gate-switches", "door shut")
	b.keys(kb.Enter)
	b.await("gate-switches", "door open")
	b.keys(" ")
	b.await("gate-switches", "door shut")

	// A typed point finds the agent that is there, though the page has only those in view.
	b.click("#tool-agent")
	b.keys("f" + west + "++++++++")
	b.enter("typed", "1")
	b.await("agent-facts", "^red soldier")
	b.enter("typed", "41,0,0")
	b.await("agent-facts", "^blue soldier")

	b.enter("typed", "1,2")
	b.await("typed-error", "three numbers")
}

func TestLayoutHolds(t *testing.T) {
	b, s := newBrowser(t), newSite(t)
	b.open(s.url)
	for _, window := range []image.Rectangle{image.Rect(0, 0, 1024, 640), image.Rect(0, 0, 1440, 900)} {
		b.do(chromedp.EmulateViewport(int64(window.Dx()), int64(window.Dy())))
		b.await("workers", `(?s)propagator.*propagator`)
		pause := b.box("#pause")
		b.click("#pause")
		b.await("notice", "^Paused")

		for _, pick := range []struct {
			tool, panel, answer string
			points              []string
		}{
			{"agent", "agent", "Score", []string{"1"}},
			{"path", "paths", "careful", []string{"-60,0,0", "90.5,0,19"}},
			{"ray", "ray", "Sight", []string{"90,0,18", "90,0,19"}},
			{"obstacle", "obstacle", "Shape", nil},
			{"explain", "explain", "Value", []string{"90.5,0,19"}},
			{"agent", "agent", "Score", []string{"2"}},
		} {
			b.click("#tool-" + pick.tool)
			for _, point := range pick.points {
				b.enter("typed", point)
			}
			b.await(pick.panel, pick.answer)
			if panel, aside := b.box("#"+pick.panel), b.box("aside"); !panel.In(aside) {
				t.Errorf("at %v, the %s panel is at %v, outside %v", window.Max, pick.panel, panel, aside)
			}
			testenv.Equal(t, b.box("#pause"), pause)
		}

		// Four pins stand at the door, with its label.
		for _, selector := range []string{"#labels span", "nav button, #messages > *, .card", "footer > :not(#workers), .worker"} {
			boxes := b.boxes(selector)
			for i, box := range boxes {
				if !box.In(window) || slices.ContainsFunc(boxes[:i], box.Overlaps) {
					t.Errorf("at %v, one of %s is at %v, among %v", window.Max, selector, box, boxes)
				}
			}
		}
		if len(b.boxes("#labels span")) < 7 || evaluate[bool](b, `[...document.querySelectorAll("footer, footer *")].some(e => e.scrollWidth > e.clientWidth + 1)`) {
			t.Errorf("at %v, labels are missing or something on the strip is cut off", window.Max)
		}
		b.click("#pause")
		b.keys(kb.Escape)
	}
}
