package cli

import (
	"fmt"
	"math"

	"github.com/schollz/progressbar/v3"

	"github.com/kehai-mesh/kehai/internal/tools/loadtest"
)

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
