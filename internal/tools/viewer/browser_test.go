//go:build !race

// The browser is another process, and its driver is slow to compile for the race detector.

package viewer

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// A browser is a tab of headless Chromium. It is worked by real clicks and keys, and any error in a script or a shader fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

// newBrowser makes the test parallel. Its window is the smallest that the page is laid out for.
func newBrowser(t *testing.T) browser {
	if testing.Short() {
		t.Skip("drawing without a GPU is slow")
	}
	t.Parallel()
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
	b.do(chromedp.EmulateViewport(1024, 640))
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			unreachable := strings.HasPrefix(m.Text, "WebSocket connection to") || strings.HasPrefix(m.Text, "Failed to load resource: net::") ||
				strings.Contains(m.Text, "status of 401")
			if m.Type == "error" && !unreachable || m.IsException() || strings.Contains(m.Text, "GL_INVALID") {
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
	return b.awaitValue(fmt.Sprintf(`(e => e.checkVisibility() ? e.innerText : "")(document.getElementById(%q))`, id), pattern)
}

// awaitValue is await for the value of an expression.
func (b browser) awaitValue(expression, pattern string) (groups []string) {
	b.t.Helper()
	re, pauseMS := regexp.MustCompile(pattern), 0
	testenv.Eventually(b.t, func() error {
		text := evaluate[string](b, `new Promise(done => setTimeout(() => done(String(%s)), %d))`, expression, pauseMS)
		if groups, pauseMS = re.FindStringSubmatch(text), 50; groups == nil {
			return fmt.Errorf("%s is %q, want %s", expression, text, pattern)
		}
		return nil
	})
	return groups[1:]
}

// open waits until the page shows a world.
func (b browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
	b.await("legend-range", "over the level|everywhere")
}

func (b browser) awaitField(id, pattern string) {
	b.t.Helper()
	b.awaitValue(fmt.Sprintf(`document.getElementById(%q).value`, id), pattern)
}

// awaitGreen waits until the strip has some green in it, or has none.
func (b browser) awaitGreen(want bool) {
	b.t.Helper()
	testenv.Eventually(b.t, func() error {
		if n := b.picture().count(b.box("footer"), "#5fe0a0"); n > 0 != want {
			return fmt.Errorf("the strip has %d green pixels", n)
		}
		return nil
	})
}

// boxes returns where the elements that are shown lie in the window.
func (b browser) boxes(selector string) (boxes []image.Rectangle) {
	b.t.Helper()
	for _, r := range evaluate[[][4]float64](b, `[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())
		.map(e => e.getBoundingClientRect()).map(r => [r.left, r.top, r.right, r.bottom])`, selector) {
		boxes = append(boxes, image.Rect(int(r[0]+0.5), int(r[1]+0.5), int(r[2]+0.5), int(r[3]+0.5)))
	}
	return boxes
}

func (b browser) box(selector string) image.Rectangle {
	b.t.Helper()
	boxes := b.boxes(selector)
	if len(boxes) == 0 {
		b.t.Fatalf("%s is not shown", selector)
	}
	return boxes[0]
}

func (b browser) click(selector string) {
	b.t.Helper()
	evaluate[bool](b, `document.querySelector(%q).scrollIntoView({block: "nearest"}), true`, selector)
	box := b.box(selector)
	b.clickAt(box.Min.Add(box.Max).Div(2))
}

func (b browser) clickAt(p image.Point) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(float64(p.X), float64(p.Y)))
}

func (b browser) keys(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// enter replaces a field's text, and presses Enter.
func (b browser) enter(id, text string) {
	b.t.Helper()
	evaluate[bool](b, `{ const field = document.getElementById(%q); field.focus(); field.select(); true }`, id)
	b.keys(text + kb.Enter)
}

// choose takes the choice with that label from a menu, once it has it.
func (b browser) choose(id, label string) {
	b.t.Helper()
	b.awaitValue(fmt.Sprintf(`(menu => {
		const option = [...menu.options].find(o => o.label === %q);
		return !!option && (option.selected = true) && menu.dispatchEvent(new Event("change"));
	})(document.getElementById(%q))`, label, id), "true")
}

// lookDown shows the whole yard from above, and returns what finds a point of it in the window.
func (b browser) lookDown() func(x, z float64) image.Point {
	b.t.Helper()
	b.click("#camera-top")
	b.click("#camera-fit")
	box := b.box("#scene")
	middle, scale := box.Min.Add(box.Max).Div(2), float64(box.Dx())/200/1.12
	return func(x, z float64) image.Point { return middle.Add(image.Pt(int(x*scale), int(z*scale))) }
}

type picture struct{ image.Image }

func (b browser) picture() picture {
	b.t.Helper()
	data := testenv.Must(chromedp.Run(b.ctx, chromedp.CaptureScreenshot()))(b.t)
	return picture{testenv.Must(png.Decode(bytes.NewReader(data)))(b.t)}
}

// count returns how many pixels in a box have nearly that colour.
func (p picture) count(box image.Rectangle, color string) (n int) {
	want, _ := strconv.ParseUint(color[1:], 16, 24)
	near := func(channel uint32, shift int) bool {
		return max(int(channel>>8)-int(want>>shift&255), int(want>>shift&255)-int(channel>>8)) < 40
	}
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			if r, g, b, _ := p.At(x, y).RGBA(); near(r, 16) && near(g, 8) && near(b, 0) {
				n++
			}
		}
	}
	return n
}

// awaitColor waits until a colour is within two pixels of each of some points, and of none of some others.
func (b browser) awaitColor(color string, at, notAt []image.Point) {
	b.t.Helper()
	testenv.Eventually(b.t, func() error {
		shown := b.picture()
		for i, p := range slices.Concat(at, notAt) {
			if has := shown.count(image.Rectangle{p, p}.Inset(-2), color) > 0; has != (i < len(at)) {
				return fmt.Errorf("%s at %v: %v", color, p, has)
			}
		}
		return nil
	})
}

func number(t *testing.T, text string) float64 {
	t.Helper()
	return testenv.Must(strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64))(t)
}
