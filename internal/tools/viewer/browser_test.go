//go:build !race

// The browser is another process, and its driver is slow to compile for the race detector.

package viewer

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/tools/demo"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A browser is a tab of headless Chromium. Anything that it reports as an error fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	if testing.Short() {
		t.Skip("drawing without a GPU is slow")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("use-angle", "swiftshader"),
		chromedp.Flag("enable-unsafe-swiftshader", true),
		chromedp.Flag("disable-gpu-compositing", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it won't start as root otherwise
	)
	ctx, stop := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopAllocator := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		stopAllocator()
		stop()
		listening.Wait()
	})
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(760, 440))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			if m.Type == "error" || m.IsException() || strings.Contains(m.Text, "GL_INVALID") {
				t.Errorf("console: %v", m)
			}
		}
	})
	return b
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testenv.Check(b.t, chromedp.Do(b.ctx, actions...))
}

func evaluate[T any](b browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
	testenv.Check(b.t, err)
	return value
}

// await waits until the text that an element shows matches a pattern, and returns the groups.
func (b browser) await(id, pattern string) (groups []string) {
	b.t.Helper()
	re := regexp.MustCompile(pattern)
	testenv.Eventually(b.t, func() error {
		text := evaluate[string](b, `new Promise(done => setTimeout(() => done(document.getElementById(%q).innerText), 50))`, id)
		if groups = re.FindStringSubmatch(text); groups == nil {
			return fmt.Errorf("#%s shows %q, want %s", id, text, pattern)
		}
		return nil
	})
	return groups[1:]
}

func (b browser) press(selector string) {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector(%q).click(), true`, selector)
}

// clickTown clicks the middle of the scene, or some metres east and south of it.
// The camera must look down on the whole town.
func (b browser) clickTown(east, south float64) {
	b.t.Helper()
	box := evaluate[struct{ X, Y, Width, Height float64 }](b, `document.getElementById("scene").getBoundingClientRect().toJSON()`)
	scale := min(box.Width/300, box.Height/240) / 1.12
	b.do(chromedp.MouseClickXY(box.X+box.Width/2+east*scale, box.Y+box.Height/2+south*scale))
}

func (b browser) typeFormula(formula string) {
	b.t.Helper()
	evaluate[bool](b, `{ const field = document.getElementById("formula"); field.focus(); field.select(); true }`)
	b.do(chromedp.KeyEvent(formula))
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	testenv.Check(t, err)
	return n
}

// startDemo returns the options of a viewer of a small battle.
func startDemo(t *testing.T) Options {
	field, err := demo.Town()
	testenv.Check(t, err)
	d, err := demo.Start(t.Context(), demo.Options{Field: field, NPCs: 100, Seed: 1})
	testenv.Check(t, err)
	t.Cleanup(d.Close)
	c, err := client.Connect(t.Context(), client.Options{URL: d.Cluster.NATS().URL, World: field.World.Name})
	testenv.Check(t, err)
	var running sync.WaitGroup
	running.Go(func() {
		if _, err := d.Run(t.Context()); err != nil {
			t.Error(err)
		}
		_ = c.Close()
	})
	t.Cleanup(running.Wait)
	return Options{Latest: &d.Cluster.Latest, Cluster: c, Controls: d, Propagators: d.Cluster}
}

func TestDemoInChromium(t *testing.T) {
	b := newBrowser(t)
	options := startDemo(t)
	var current atomic.Pointer[Viewer]
	current.Store(newViewer(t, options))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	// The page leaves before the server does, or it would report that.
	defer b.do(chromedp.Navigate("about:blank"))

	b.do(chromedp.Navigate(server.URL))
	first := number(t, b.await("tick", `(\d+)`)[0])
	testenv.Eventually(t, func() error {
		if tick := number(t, b.await("tick", `(\d+)`)[0]); tick < first+3 {
			return fmt.Errorf("the tick went from %v to %v", first, tick)
		}
		return nil
	})
	b.await("legend-range", `^0 to [\d.]+ over the level`)
	b.await("workers", `propagator \w+\s+[\d.]+ shards/s`)
	b.await("key", `(?s)blue.*red.*soldier.*drop`)

	// From here on, the scene is drawn only when the test changes something.
	b.press("#pause")
	paused := b.await("notice", `Paused at tick (\d+)`)[0]
	b.press("#camera-top")
	b.press("#camera-fit")

	b.typeFormula("2+threat(all)")
	b.await("legend-formula", `^2\+threat\(all\)$`)
	b.await("legend-range", `^2 to`)
	b.typeFormula("thret(all)")
	b.await("formula-error", `column 1: .*thret.*threat`)
	b.typeFormula("<i>")
	b.await("formula-error", `<i>`)
	b.await("legend-formula", `^2\+threat\(all\)$`)

	b.clickTown(-45, 0) // the market
	at := b.await("explain-at", `At ([\d.]+),0,([\d.]+)`)
	if x, z := number(t, at[0]), number(t, at[1]); x < 102 || x > 108 || z < 117 || z > 123 {
		t.Errorf("a click on 105,0,120 picked %v", at)
	}
	values := b.await("explain-answer", `Value\s+(\S+)\s+threat\(all\)\s+(\S+)`)
	if rest := number(t, values[0]) - number(t, values[1]); rest < 1.9 || rest > 2.1 {
		t.Errorf("the value and its term are %v", values)
	}

	b.press("#tool-path")
	b.clickTown(-125, 0)
	b.clickTown(125, 0)
	paths := b.await("paths-answer", `direct\s+([\d.]+) m\s+(\S+)\s+careful\s+([\d.]+) m\s+(\S+)`)
	if direct, careful := number(t, paths[0]), number(t, paths[2]); direct < 240 || direct > 300 || careful < 0.98*direct {
		t.Errorf("from base to base, got %v", paths)
	}

	b.press("#tool-agent")
	for east := -100.0; east < 100 && evaluate[bool](b, `document.getElementById("agent").hidden`); east += 10 {
		b.clickTown(east, 0)
	}
	b.await("legend-formula", `^\w+\(me\)$`)
	b.await("agent-facts", `^(red|blue) \w+, strength`)
	b.await("tick", "^"+paused+"$")

	b.press("#demo-propagators button")
	b.await("workers", `^(?s)[^/]*queries/s[^/]*shards/s[^/]*maps/s\s*$`)

	// The paused page sees the gate shut only by reconnecting: a new server holds its newest tick.
	b.press("#demo-gates button")
	testenv.Eventually(t, func() error {
		if gate := options.Latest.Get().PublicGates()[0]; !gate.Shut {
			return fmt.Errorf("%s is open", gate.Name)
		}
		return nil
	})
	current.Swap(newViewer(t, options)).Close()
	b.await("labels", `blue_gate: shut`)
}

func TestChangingGroundInChromium(t *testing.T) {
	b, y := newBrowser(t), newYard(t)
	y.put(soldier(1, "blue", 5, 0, 0))
	url := serve(t, Options{Latest: &y.latest})
	defer b.do(chromedp.Navigate("about:blank"))
	b.do(chromedp.Navigate(url))
	b.await("legend-range", "over the level")
	b.press("#camera-top")
	b.press("#camera-fit")
	// The page names the ground under the pointer, which is put over the middle of the yard.
	wantGround := func(pattern string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			text := evaluate[string](b, `new Promise(done => setTimeout(() => {
				const scene = document.getElementById("scene"), box = scene.getBoundingClientRect();
				scene.dispatchEvent(new PointerEvent("pointermove", {clientX: box.x + box.width / 2, clientY: box.y + box.height / 2}));
				done(document.getElementById("pointer").textContent);
			}, 100))`)
			if !regexp.MustCompile(pattern).MatchString(text) {
				return fmt.Errorf("the pointer is over %q, want %s", text, pattern)
			}
			return nil
		})
	}
	wantGround(`,0,`)
	for _, round := range []bool{false, true} {
		y.publish(y.world.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: "it", Min: &msg.Point{-4, 0, -4}, Max: &msg.Point{4, 2, 4}, Round: round}}))
		wantGround(`^$`)
		y.publish(y.world.SetObstacles(t.Context(), []msg.ObstacleChange{{Name: "it", Remove: true}}))
		wantGround(`,0,`)
	}
}
