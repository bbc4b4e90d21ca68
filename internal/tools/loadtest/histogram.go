package loadtest

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// A histogram holds times to three significant digits.
type histogram struct{ micros *hdrhistogram.Histogram }

func newHistogram() histogram {
	return histogram{hdrhistogram.New(1, time.Hour.Microseconds(), 3)}
}

func (h histogram) add(ms float64, n int) {
	micros := min(max(int64(ms*1000), 0), time.Hour.Microseconds())
	_ = h.micros.RecordValues(micros, int64(n)) // it fails only out of range
}

func (h histogram) latency() Latency {
	if h.micros.TotalCount() == 0 {
		return Latency{}
	}
	return Latency{
		Count: h.micros.TotalCount(),
		Mean:  float64(int64(h.micros.Mean())) / 1000,
		P50:   float64(h.micros.ValueAtPercentile(50)) / 1000,
		P99:   float64(h.micros.ValueAtPercentile(99)) / 1000,
		Max:   float64(h.micros.Max()) / 1000,
	}
}

// takeP99 returns the 99th percentile, and starts afresh.
func (h histogram) takeP99() float64 {
	l := h.latency()
	h.micros.Reset()
	return l.P99
}
