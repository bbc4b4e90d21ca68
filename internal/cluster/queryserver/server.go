// Package queryserver answers requests from NATS out of a service's newest snapshot, within bounds.
package queryserver

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Server answers requests from the newest snapshot that a service has.
type Server struct {
	Latest snapshot.Latest

	member               *service.Member
	admission, instances *admission
	answered             atomic.Int64

	queries, expired *prometheus.CounterVec
	errors           *prometheus.CounterVec
	latency          *prometheus.HistogramVec
}

// New returns a server with no snapshot yet.
func New(member *service.Member) *Server {
	srv := &Server{member: member}
	cores := runtime.GOMAXPROCS(0)
	srv.admission = newAdmission(2*cores, maxRequests, maxRequestBytes)
	srv.instances = newAdmission(2*cores+2, instancesTimes*maxRequests, instancesTimes*maxRequestBytes)
	srv.queries = member.Metrics.CounterVec("kehai_queries_total", "Queries answered.", "type")
	srv.expired = member.Metrics.CounterVec("kehai_requests_expired_total", "Requests dropped because their sender had stopped waiting.", "type")
	srv.errors = member.Metrics.CounterVec("kehai_query_errors_total", "Queries, or whole requests, refused.", "type", "code")
	srv.latency = member.Metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "kehai_request_seconds", Help: "From a batch of queries arriving to its reply.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	}, []string{"type"})
	member.Metrics.Gauge("kehai_requests_held", "Requests waiting or being answered.", func() float64 { return float64(srv.held()) })
	member.Metrics.Gauge("kehai_tick", "The newest committed tick that this service holds.", func() float64 {
		return float64(srv.TickID().Tick)
	})
	started := time.Now()
	member.Metrics.Gauge("kehai_snapshot_age_seconds", "The age that answers from that tick have, or with none the service's own.", func() float64 {
		if s := srv.Latest.Get(); s != nil {
			return s.AgeMS(time.Now()) / 1000
		}
		return time.Since(started).Seconds()
	})
	return srv
}

// A Target is a world or an instance, as requests find it.
type Target interface {
	// Await waits for a tick, or until ctx ends. It fails if there is none at all to answer from.
	Await(ctx context.Context, tick msg.Tick) *msg.Error
	// Get returns the newest tick, once Await has not failed.
	Get() *snapshot.Snapshot
	Share() *Share
}

// Await makes the Server the Target that is the world itself.
func (srv *Server) Await(ctx context.Context, tick msg.Tick) *msg.Error {
	if srv.Latest.Wait(ctx, tick) == nil {
		return msg.Errorf(msg.CodeNotReady, "the world has no committed tick yet; is its coordinator running?")
	}
	return nil
}

// Get implements Target.
func (srv *Server) Get() *snapshot.Snapshot { return srv.Latest.Get() }

// Share implements Target.
func (srv *Server) Share() *Share { return &Share{own: srv.admission} }

func (srv *Server) held() int { return srv.admission.held() + srv.instances.held() }

// TickID returns that of the newest snapshot, or zero.
func (srv *Server) TickID() snapshot.TickID {
	if s := srv.Latest.Get(); s != nil {
		return s.TickID
	}
	return snapshot.TickID{}
}

// Ready returns an error until the server has a tick to answer from.
func (srv *Server) Ready() error {
	if srv.Latest.Get() == nil {
		return errors.New("no tick yet")
	}
	return nil
}

// Answered returns the number of queries answered so far.
func (srv *Server) Answered() int64 { return srv.answered.Load() }

// Wait returns when no request is held, or after timeout.
func (srv *Server) Wait(timeout time.Duration) {
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(timeout); srv.held() > 0 && time.Now().Before(deadline); {
		<-poll.C
	}
}
