package telemetry

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

// warnEvery is how often one warning is logged while its cause lasts.
const warnEvery = 10 * time.Second

// Health is what a service finds wrong, and whether it is ready. It is safe for concurrent use.
type Health struct {
	log       *zap.Logger
	metrics   *Metrics
	connected func() error
	serving   atomic.Pointer[func() error]
	draining  atomic.Bool

	warnings *prometheus.CounterVec
	gauges   *prometheus.GaugeVec

	mu       sync.Mutex
	warned   map[string]time.Time
	problems map[msg.ProblemCode]string
}

// NewHealth returns the health of a service that is not ready until SetReady, or while connected fails.
func NewHealth(log *zap.Logger, m *Metrics, connected func() error) *Health {
	h := &Health{
		log: log, metrics: m, connected: connected, warned: map[string]time.Time{}, problems: map[msg.ProblemCode]string{},
		warnings: m.CounterVec("kehai_warnings_total", "Warnings, logged or not, by their log message.", "what"),
		gauges: m.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kehai_problem", Help: "1 while the service reports that problem in the world's status.",
		}, []string{"code"}),
	}
	m.Flag("kehai_ready", "1 while /readyz passes.", func() bool { return h.Ready() == nil })
	return h
}

// SetReady gives the service's own check of whether it is able to serve.
func (h *Health) SetReady(check func() error) { h.serving.Store(&check) }

// Drain makes the service unready for good.
func (h *Health) Drain() { h.draining.Store(true) }

// Ready returns why the service is not able to serve, or nil.
func (h *Health) Ready() error {
	h.mu.Lock()
	disabling := cmp.Or(h.problems[msg.ProblemRedis], h.problems[msg.ProblemOtherRedis], h.problems[msg.ProblemStateNotSaved])
	h.mu.Unlock()
	switch serving := h.serving.Load(); {
	case h.draining.Load():
		return errors.New("draining")
	case serving == nil:
		return errors.New("waiting for the world")
	case disabling != "":
		return errors.New(disabling)
	default:
		return cmp.Or(h.connected(), (*serving)())
	}
}

// Warn counts a failure and logs it, unless it did so lately. what is one of a
// few fixed texts.
func (h *Health) Warn(what string, err error) {
	h.warnings.WithLabelValues(what).Inc()
	h.mu.Lock()
	due := time.Since(h.warned[what]) >= warnEvery
	if due {
		h.warned[what] = time.Now()
	}
	h.mu.Unlock()
	if due {
		h.log.Warn(what, zap.Error(err))
	}
}

// The keys of a problem's log entries: its code, and true in the entry that ends it.
const (
	keyProblem = "problem"
	keyOver    = "over"
)

// endings are what is logged when each problem is over.
var endings = map[msg.ProblemCode]string{
	msg.ProblemUpdatesHeld:      "updates are no longer held",
	msg.ProblemPathsHeld:        "movers no longer wait for paths",
	msg.ProblemReloading:        "no world file or level is in preparation any more",
	msg.ProblemWorldFileRefused: "the world file is accepted again",
	msg.ProblemWorldFileDiffers: "this coordinator's world file is no longer at odds with the leader's",
	msg.ProblemInstances:        "the instances have no more problems",
	msg.ProblemRedis:            "Redis can be used again",
	msg.ProblemOtherRedis:       "this service and the leader no longer use different Redis servers",
	msg.ProblemStateNotSaved:    "the state file can be written again",
}

// SetProblem puts a problem in the log, the metrics and the world's status, until it is set again with no
// message. Its end is logged as a warning, so that it shows at the default level.
// Between them only a world file's new fault is logged. It reports whether anything was.
func (h *Health) SetProblem(code msg.ProblemCode, message string) (news bool) {
	h.mu.Lock()
	before := h.problems[code]
	h.problems[code] = message
	h.mu.Unlock()
	gauge, level := h.gauges.WithLabelValues(string(code)), zap.WarnLevel
	if news = (message == "") != (before == ""); code == msg.ProblemWorldFileRefused {
		news, level = message != before, zap.ErrorLevel
	}
	switch {
	case !news:
	case message != "":
		gauge.Set(1)
		fields := []zap.Field{zap.String(keyProblem, string(code))}
		if what, cause, found := strings.Cut(message, ": "); found && level == zap.ErrorLevel {
			message, fields = what, append(fields, zap.String("error", cause)) // as in any other error's entry
		}
		h.log.Log(level, message, fields...)
	default:
		gauge.Set(0)
		h.log.Warn(cmp.Or(endings[code], "a problem is over"), zap.String(keyProblem, string(code)), zap.Bool(keyOver, true))
	}
	return news
}

// Problems lists those that are set.
func (h *Health) Problems() (problems []msg.Problem) {
	const longest = 1000 // so that a status fits one message
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, code := range slices.Sorted(maps.Keys(h.problems)) {
		if text := h.problems[code]; text != "" {
			problems = append(problems, msg.Problem{Code: code, Message: fmt.Sprintf("%.*s", longest, text)})
		}
	}
	return problems
}
