package cli

import (
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
)

// A progress shows the stages of a long job on one line of a terminal, and nothing anywhere
// else. It is safe for concurrent use.
type progress struct {
	mu       sync.Mutex
	terminal io.Writer // nil if there is none, and after close
	bar      *progressbar.ProgressBar
	stage    string
}

func newProgress(w io.Writer) *progress {
	if isTerminal(w) {
		return &progress{terminal: w}
	}
	return &progress{}
}

// show says how much of a stage is done. A total of 0 is unknown.
func (p *progress) show(stage string, done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.terminal == nil {
		return
	}
	if p.bar == nil || stage != p.stage {
		p.erase()
		if total == 0 {
			total = -1 // a spinner
		}
		p.stage = stage
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionSetWidth(30),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	_ = p.bar.Set(done) // a failure to draw must not fail the job
}

// above lets write print whole lines. The bar comes back with the next show.
func (p *progress) above(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
}

func (p *progress) close() {
	p.above(func() { p.terminal = nil })
}

func (p *progress) erase() {
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}

// showLoadProgress makes a run draw a live bar on a terminal, and elsewhere
// print a line for each phase. It returns a function that clears the bar.
func showLoadProgress(out *output, o *loadtest.Options) (done func()) {
	if !isTerminal(out.Stderr) {
		o.Phase = func(s loadtest.Phase) { out.Notef("%d agents: %s", o.NPCs, s) }
		return func() {}
	}
	// One step more than the seconds, so that the bar stays while it verifies.
	steps := int(math.Ceil(o.Warmup.Seconds())+math.Ceil(o.Duration.Seconds())) + 1
	bar := progressbar.NewOptions(steps,
		progressbar.OptionSetWriter(out.Stderr), progressbar.OptionSetWidth(10),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
		progressbar.OptionShowDescriptionAtLineEnd())
	var phase loadtest.Phase
	o.Phase = func(s loadtest.Phase) {
		phase = s
		bar.Describe(fmt.Sprintf("%s, %d agents", s, o.NPCs))
	}
	// A bar that fails to draw must not fail the run.
	o.Progress = func(s loadtest.Second) {
		bar.Describe(fmt.Sprintf("%s: %d Hz, tick %.0f, visible %.0f, query %.0f ms",
			phase, s.Ticks, s.TickMaxMS, s.VisibleP99MS, s.QueryP99MS))
		_ = bar.Add(1)
	}
	return func() { _ = bar.Clear() }
}
