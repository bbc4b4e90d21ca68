package loadtest

import (
	"fmt"
	"math"
	"strings"
)

// The frame of a plot, within the viewBox that report.html gives it.
const plotLeft, plotRight, plotTop, plotBottom = 56.0, 510.0, 10.0, 190.0

// plotColours stay apart for colour-blind readers.
var plotColours = []string{"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8a7a00", "#777777"}

// A series is a line, or a band on top of the bands before it.
type series struct {
	Name    string
	Stacked bool
	values  []float64 // one for each Second

	Colour, Points string
}

// A bound is a level to stay under. The zero bound is none.
type bound struct {
	name  string
	value float64
}

// A mark is a label at some place along an axis.
type mark struct {
	At   float64
	Text string
}

// A plot is a chart over a run's time, in SVG's coordinates.
type plot struct {
	Title       string
	Series      []series
	Xs, Ys      []mark
	Bound       *mark
	WarmupWidth float64
}

// newPlot returns nil if every value is zero.
func newPlot(title string, timeline []Second, warmup float64, b bound, all []series) *plot {
	tops, highest := stack(all, len(timeline))
	if highest == 0 {
		return nil
	}
	// A bound far above the data would flatten it, and is plainly met.
	if b.value > 5*highest {
		b = bound{}
	}
	step := roundStep(max(highest, b.value) / 4)
	ceiling := step * math.Ceil(1.02*max(highest, b.value)/step)
	end := timeline[len(timeline)-1].At
	x := func(seconds float64) float64 { return plotLeft + (plotRight-plotLeft)*seconds/end }
	y := func(value float64) float64 { return plotBottom - (plotBottom-plotTop)*value/ceiling }

	p := &plot{Title: title, Series: all, WarmupWidth: x(warmup) - plotLeft}
	for v := 0.0; v < ceiling+step/2; v += step {
		p.Ys = append(p.Ys, mark{y(v), sprintf("%.*f", max(0, -int(math.Floor(math.Log10(step)))), v)})
	}
	for s := 0.0; s <= end; s += max(1, roundStep(end/6)) {
		p.Xs = append(p.Xs, mark{x(s), sprintf("%.0f s", s)})
	}
	if b.value > 0 {
		p.Bound = &mark{y(b.value), b.name}
	}
	for i := range all {
		var points strings.Builder
		fmt.Fprintf(&points, "%.1f,%.1f ", x(0), y(tops[i][0]))
		for t, top := range tops[i] {
			fmt.Fprintf(&points, "%.1f,%.1f ", x(timeline[t].At), y(top))
		}
		if all[i].Stacked { // back along its underside
			for t := len(timeline) - 1; t >= 0; t-- {
				fmt.Fprintf(&points, "%.1f,%.1f ", x(timeline[t].At), y(tops[i][t]-all[i].values[t]))
			}
			fmt.Fprintf(&points, "%.1f,%.1f", x(0), y(tops[i][0]-all[i].values[0]))
		}
		all[i].Colour, all[i].Points = plotColours[i%len(plotColours)], points.String()
	}
	return p
}

// stack returns the height at which each series is drawn, and the highest of all.
func stack(all []series, length int) (tops [][]float64, highest float64) {
	piled := make([]float64, length)
	for _, s := range all {
		top := make([]float64, length)
		for t, v := range s.values {
			if s.Stacked {
				piled[t] += v
				v = piled[t]
			}
			top[t], highest = v, max(highest, v)
		}
		tops = append(tops, top)
	}
	return tops, highest
}

// roundStep returns the least of 1, 2 or 5 times a power of ten that reaches least.
func roundStep(least float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, factor := range []float64{1, 2, 5} {
		if factor*power >= least {
			return factor * power
		}
	}
	return 10 * power
}
