// Package queryserver answers requests from NATS out of a service's newest snapshot, within bounds.
package queryserver

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// A Server answers requests from the newest snapshot that a service has.
type Server struct {
	Latest snapshot.Latest

	member    *service.Member
	admission admission
	answered  atomic.Int64

	queries, expired *prometheus.CounterVec
	errors           *prometheus.CounterVec
	latency          *prometheus.HistogramVec
}

// New returns a server with no snapshot yet.
func New(member *service.Member) *Server {
	srv := &Server{member: member}
	srv.admission.cores = semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0)))
	srv.queries = member.Metrics.CounterVec("kehai_queries_total", "Queries answered.", "type")
	srv.expired = member.Metrics.CounterVec("kehai_requests_expired_total", "Requests dropped because their sender had stopped waiting.", "type")
	srv.errors = member.Metrics.CounterVec("kehai_query_errors_total", "Queries, or whole requests, refused.", "type", "code")
	srv.latency = member.Metrics.NewHistogramVec(prometheus.HistogramOpts{
		Name: "kehai_request_seconds", Help: "From a batch of queries arriving to its reply.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	}, []string{"type"})
	member.Metrics.Gauge("kehai_requests_held", "Requests waiting or being answered.", func() float64 { return float64(srv.admission.held()) })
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
	for deadline := time.Now().Add(timeout); srv.admission.held() > 0 && time.Now().Before(deadline); {
		<-poll.C
	}
}
