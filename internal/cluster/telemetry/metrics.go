package telemetry

import (
	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Metrics are one service's.
type Metrics struct {
	promauto.Factory
	registry *prometheus.Registry
}

// NewMetrics returns metrics that all have those labels, which tell apart the services of one process.
func NewMetrics(labels prometheus.Labels) *Metrics {
	registry := prometheus.NewRegistry()
	m := &Metrics{promauto.With(prometheus.WrapRegistererWith(labels, registry)), registry}
	m.NewGauge(prometheus.GaugeOpts{
		Name: "kehai_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	return m
}

// CounterVec registers a counter with labels.
func (m *Metrics) CounterVec(name, help string, labels ...string) *prometheus.CounterVec {
	return m.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// Counter registers a counter.
func (m *Metrics) Counter(name, help string) prometheus.Counter {
	return m.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
}

// Gauge registers a gauge whose value is read when it is scraped.
func (m *Metrics) Gauge(name, help string, value func() float64) {
	m.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
}

// Flag registers a gauge that is 1 or 0.
func (m *Metrics) Flag(name, help string, set func() bool) {
	m.Gauge(name, help, func() float64 {
		if set() {
			return 1
		}
		return 0
	})
}
