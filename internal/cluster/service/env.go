package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/base/version"
	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// warnEvery is how often one warning is logged while its cause lasts.
	warnEvery = 10 * time.Second
	// A subscription buffers this much. Past it NATS drops messages, which
	// every protocol here allows for.
	pendingMessages = 1 << 16
	pendingBytes    = 128 << 20
)

// EnvOptions say what an Env connects to.
type EnvOptions struct {
	World string
	Name  string // of the service
	NATS  bus.Options
	Redis store.Options
	Log   *zap.Logger
	// Labels go on every metric, to tell apart services that share a process.
	Labels prometheus.Labels
}

// An Env is one running service's connections, log and metrics.
type Env struct {
	World   string
	ID      string // unique to this run of the service
	NATS    *natsconn.Conn
	Redis   *store.Redis
	Log     *zap.Logger
	Metrics promauto.Factory

	registry     *prometheus.Registry
	warnings     *prometheus.CounterVec
	ready        atomic.Pointer[func() error]
	draining     atomic.Bool
	problemGauge *prometheus.GaugeVec
	presence     atomic.Pointer[Presence] // nil until it appears
	listen       func() error
	// life ends when the service must, with the cause.
	life context.Context
	quit context.CancelCauseFunc

	mu     sync.Mutex
	warned map[string]time.Time
	roster membership.Roster
	health
}

// NewEnv connects. It doesn't wait for the servers, so processes can start in any order.
func NewEnv(o EnvOptions) (*Env, error) {
	if !msg.ValidName(o.World) {
		return nil, fmt.Errorf("the world's name %.80q must be 1 to %d letters, digits, '_' or '-'", o.World, msg.MaxNameBytes)
	}
	e := &Env{World: o.World, ID: newID(o.Name), registry: prometheus.NewRegistry(), warned: map[string]time.Time{}}
	e.problems, e.listen = map[msg.ProblemCode]string{}, sync.OnceValue(e.hearHeartbeats)
	e.life, e.quit = context.WithCancelCause(context.Background())
	e.Log = o.Log.With(zap.String("world", o.World), zap.String("member", e.ID))
	var err error
	if e.Redis, err = store.Open(o.Redis, o.World); err != nil {
		return nil, err
	}
	if e.NATS, err = bus.Connect(o.NATS, o.World, e.ID, e.Log); err != nil {
		return nil, errors.Join(err, e.Redis.Close())
	}
	e.Metrics = promauto.With(prometheus.WrapRegistererWith(o.Labels, e.registry))
	e.registerMetrics()
	return e, nil
}

// newID returns a name that says what runs where, and is new for each run. In
// Kubernetes the host's name is the pod's.
func newID(service string) string {
	role, _, _ := strings.Cut(service, "-")
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	switch {
	case !msg.ValidName(host):
		host = role
	case !strings.Contains(host, role):
		host = role + "-" + host[:min(len(host), 16)]
	}
	return host[max(0, len(host)-54):] + "-" + strings.ToLower(rand.Text()[:8])
}

// Close closes the connections.
func (e *Env) Close() {
	e.NATS.Close()
	_ = e.Redis.Close() // nothing is left to do about a connection that closes badly
}

// SetReady gives the service's own check of whether it is able to serve.
func (e *Env) SetReady(check func() error) { e.ready.Store(&check) }

// Ready returns why the service is not able to serve, or nil.
func (e *Env) Ready() error {
	check := e.ready.Load()
	switch {
	case e.draining.Load():
		return errors.New("draining")
	case check == nil:
		return errors.New("waiting for the world")
	case !e.NATS.IsConnected():
		return errors.New("not connected to NATS")
	}
	return cmp.Or(e.NATS.SubscriptionRefusal(), e.unfit(), (*check)())
}

// Warn counts a problem and logs it, unless it did so lately. what is one of a
// few fixed texts.
func (e *Env) Warn(what string, err error) {
	e.warnings.WithLabelValues(what).Inc()
	e.mu.Lock()
	due := time.Since(e.warned[what]) >= warnEvery
	if due {
		e.warned[what] = time.Now()
	}
	e.mu.Unlock()
	if due {
		e.Log.Warn(what, zap.Error(err))
	}
}

// Publish sends a message. While NATS is away it is dropped: the connection
// logs that, and nothing here counts on delivery.
func Publish[M any](e *Env, subject string, message *M) {
	data, err := msg.Encode(message)
	if err == nil {
		err = e.NATS.Publish(subject, data)
	}
	if err != nil && e.NATS.IsConnected() {
		e.Warn("a message could not be sent", err)
	}
}

// A Subscription holds through reconnections, until it is drained.
type Subscription = natsconn.Subscription

// Subscribe calls handle with each message on a subject, one at a time. With a
// queue name, only one of the subscribers that share it gets each.
func (e *Env) Subscribe(subject, queue string, handle nats.MsgHandler) (*Subscription, error) {
	return e.NATS.Subscribe(subject, queue, natsconn.Backlog{Messages: pendingMessages, Bytes: pendingBytes}, handle)
}

// Receive is Subscribe for the services' own messages, which it decodes.
func Receive[M any](e *Env, subject string, handle func(*M)) (*Subscription, error) {
	return e.Subscribe(subject, "", func(m *nats.Msg) {
		message := new(M)
		if err := msg.Decode(m.Data, message); err != nil {
			e.Warn("a message from another service was refused", err)
			return
		}
		handle(message)
	})
}

// Drain stops subscriptions, and waits until the messages that were on their
// way have been handled, or for timeout.
func (e *Env) Drain(timeout time.Duration, subs ...*Subscription) {
	var draining []<-chan nats.SubStatus
	for _, sub := range subs {
		if closed, err := sub.Drain(); err == nil && e.NATS.IsConnected() {
			draining = append(draining, closed)
		}
	}
	giveUp := time.After(timeout)
	for _, closed := range draining {
		select {
		case <-closed:
		case <-giveUp:
			return
		}
	}
}

func (e *Env) registerMetrics() {
	e.warnings = e.Metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "kehai_warnings_total", Help: "Problems met, logged or not, by their log message.",
	}, []string{"what"})
	e.problemGauge = e.Metrics.NewGaugeVec(prometheus.GaugeOpts{
		Name: "kehai_problem", Help: "1 while the service reports that problem in the world's status.",
	}, []string{"code"})
	e.Metrics.NewGauge(prometheus.GaugeOpts{
		Name: "kehai_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	e.Flag("kehai_ready", "1 while /readyz passes.", func() bool { return e.Ready() == nil })
	e.Flag("kehai_nats_connected", "1 while connected to NATS.", e.NATS.IsConnected)
	for direction, count := range map[string]func() float64{
		"in":  func() float64 { in, _ := e.NATS.Bytes(); return float64(in) },
		"out": func() float64 { _, out := e.NATS.Bytes(); return float64(out) },
	} {
		e.Metrics.NewCounterFunc(prometheus.CounterOpts{
			Name: "kehai_nats_bytes_total", Help: "Payload bytes over NATS.", ConstLabels: prometheus.Labels{"direction": direction},
		}, count)
	}
}

// Counter registers a counter.
func (e *Env) Counter(name, help string) prometheus.Counter {
	return e.Metrics.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
}

// Gauge registers a gauge whose value is read when it is scraped.
func (e *Env) Gauge(name, help string, value func() float64) {
	e.Metrics.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, value)
}

// Flag registers a gauge that is 1 or 0.
func (e *Env) Flag(name, help string, set func() bool) {
	e.Gauge(name, help, func() float64 {
		if set() {
			return 1
		}
		return 0
	})
}
