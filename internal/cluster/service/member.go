package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
)

// A Member is one service's part in one world.
type Member struct {
	ID, World  string
	NATS       *natsconn.Conn // the host's
	Store      *Store
	Heartbeats *Heartbeats
	Log        *zap.Logger
	Metrics    *telemetry.Metrics
	Health     *telemetry.Health

	// Quit makes Run stop the service, and return why.
	Quit context.CancelCauseFunc
	life context.Context
}

// Join makes the host a member of a world. The labels go on all of its metrics.
func (h *Host) Join(world string, labels prometheus.Labels) (*Member, error) {
	if err := natsconn.CheckWorld(world); err != nil {
		return nil, err
	}
	m := &Member{ID: h.ID, World: world, NATS: h.NATS, Log: h.log.With(zap.String("world", world)), Metrics: telemetry.NewMetrics(labels)}
	m.life, m.Quit = context.WithCancelCause(context.Background())
	m.Store, m.Heartbeats = &Store{World: h.redis.World(world), member: m}, &Heartbeats{member: m, now: make(chan struct{}, 1)}
	m.Health = telemetry.NewHealth(m.Log, m.Metrics, func() error {
		if !h.NATS.IsConnected() {
			return errors.New("not connected to NATS")
		}
		return cmp.Or(h.NATS.SubscriptionRefusal(), context.Cause(m.life))
	})
	m.Metrics.Flag("kehai_nats_connected", "1 while connected to NATS.", h.NATS.IsConnected)
	for direction, count := range map[string]func() float64{
		"in":  func() float64 { in, _ := h.NATS.Bytes(); return float64(in) },
		"out": func() float64 { _, out := h.NATS.Bytes(); return float64(out) },
	} {
		m.Metrics.NewCounterFunc(prometheus.CounterOpts{
			Name: "kehai_nats_bytes_total", Help: "Payload bytes over NATS.", ConstLabels: prometheus.Labels{"direction": direction},
		}, count)
	}
	return m, nil
}

// Run serves in a role until ctx ends. If the member is refused a place in the world, it ends early with the cause.
func (m *Member) Run(ctx context.Context, role Role) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	defer m.Heartbeats.close()
	return cmp.Or(role.Serve(ctx, m), context.Cause(m.life))
}
