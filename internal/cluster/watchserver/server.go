// Package watchserver keeps copies of clients' watches on a pathfinder. A group of them is looked at
// only when its client asks, in the newest tick. So a slow client or a busy pathfinder skips ticks, and
// nothing queues.
package watchserver

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// Past these a pathfinder takes no more groups or watches, and lets no more agents into them.
	maxGroups = 4096
	maxBytes  = 256 << 20
	// A group whose client is silent for that long is forgotten.
	forgetAfter = 10 * time.Second
)

var errFull = msg.Errorf(msg.CodeOverloaded, "this pathfinder has no room for more watches; add pathfinders")

// A Server answers requests for events.
type Server struct {
	// Host is its name in subjects. It is new in each run, since a restart loses the groups.
	Host string

	member  *service.Member
	turns   turns
	serving sync.WaitGroup

	mu     sync.Mutex
	groups map[string]*group
	total  usage

	events, skipped, registered prometheus.Counter
	refused                     *prometheus.CounterVec
	seconds                     prometheus.Histogram
}

type usage struct{ watches, members, bytes int }

// A World is a world or an instance, which has a tick.
type World struct {
	Instance string // or ""
	Answerer *query.Answerer
	Ticks
}

// Ticks are a World's, as those of a snapshot.Latest.
type Ticks interface {
	Get() *snapshot.Snapshot
	Wait(ctx context.Context, tick msg.Tick) *snapshot.Snapshot
}

// New returns a server with no groups.
func New(member *service.Member) *Server {
	srv := &Server{Host: rand.Text(), member: member, turns: newTurns(), groups: map[string]*group{}}
	m := member.Metrics
	srv.events = m.Counter("kehai_watch_events_total", "Events of watches.")
	srv.skipped = m.Counter("kehai_watch_skipped_ticks_total", "Ticks that a group of watches was not looked at in.")
	srv.registered = m.Counter("kehai_watch_registrations_total", "Groups of watches made: a client's first, and one at each move.")
	srv.refused = m.CounterVec("kehai_watch_errors_total", "Requests for events refused.", "code")
	srv.refused.WithLabelValues(string(msg.CodeOverloaded))
	srv.seconds = m.NewHistogram(prometheus.HistogramOpts{
		Name: "kehai_watch_seconds", Help: "Time spent looking at watches for one reply.", Buckets: prometheus.ExponentialBuckets(0.00025, 2, 12),
	})
	gauge := func(name, help string, value func() int) {
		m.Gauge(name, help, func() float64 {
			srv.mu.Lock()
			defer srv.mu.Unlock()
			return float64(value())
		})
	}
	gauge("kehai_watch_groups", "Groups of watches held.", func() int { return len(srv.groups) })
	gauge("kehai_watches", "Watches held.", func() int { return srv.total.watches })
	gauge("kehai_watch_members", "Agents in watches.", func() int { return srv.total.members })
	gauge("kehai_watch_bytes", "What watches count as against the limit.", func() int { return srv.total.bytes })
	return srv
}

// Handle takes an EventsRequest. It doesn't block.
func (srv *Server) Handle(w World, m *nats.Msg) {
	if !bus.MayReply(srv.member.World, m.Reply) {
		return
	}
	send := func(data []byte) {
		if err := srv.member.NATS.Publish(m.Reply, data); err != nil {
			srv.member.Health.Warn("a reply could not be sent", err)
		}
	}
	request := new(msg.EventsRequest)
	if err := msg.Decode(m.Data, request); err != nil {
		send(srv.refusal(bus.AsError(err)))
		return
	}
	g, reply := srv.claim(w, request)
	if g != nil {
		srv.serving.Go(func() { send(srv.serve(w, g, request)) })
	} else if reply != nil {
		send(reply)
	}
}

// claim returns the group whose next request this is, which is then the caller's until release. Otherwise
// it returns the reply, or nil if the request is a copy of one that is being served or is long past.
func (srv *Server) claim(w World, request *msg.EventsRequest) (*group, []byte) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	name := w.Instance + "." + request.Group
	g := srv.groups[name]
	switch {
	case g != nil && (g.busy || request.Seq < g.seq):
		return nil, nil
	case g != nil && request.Seq == g.seq:
		g.heard = time.Now()
		return nil, g.reply
	case g != nil && request.Seq == g.seq+1:
	case g != nil || request.Group != "" && request.Seq != 1:
		return nil, srv.refusal(msg.Errorf(msg.CodeUnknownOwner, "this pathfinder has forgotten the group, or missed a request; make a new one"))
	case len(srv.groups) >= maxGroups || srv.total.bytes >= maxBytes:
		return nil, srv.refusal(errFull)
	case request.Group == "":
		reply := describe(w.Get())
		reply.Host = srv.Host
		return nil, encode(reply)
	case !msg.ValidName(request.Group):
		return nil, srv.refusal(msg.Errorf(msg.CodeInvalid, "group is %.80q; give 1 to %d letters, digits, '_' or '-'", request.Group, msg.MaxNameBytes))
	default:
		g = &group{name: name, set: w.Answerer.NewWatchSet()}
		srv.groups[name] = g
		srv.registered.Inc()
	}
	g.seq, g.busy = request.Seq, true
	return g, nil
}

// release keeps a group's reply, in case it is lost, and counts what the group now holds.
func (srv *Server) release(g *group, reply []byte) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	g.reply, g.busy, g.heard = reply, false, time.Now()
	srv.account(g, usage{g.set.Len(), g.set.Members(), g.set.Bytes() + len(reply)})
}

func (srv *Server) account(g *group, now usage) {
	t := &srv.total
	t.watches, t.members, t.bytes = t.watches+now.watches-g.watches, t.members+now.members-g.members, t.bytes+now.bytes-g.bytes
	g.usage = now
}

// room returns the bytes that a group may grow by.
func (srv *Server) room(g *group) int {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	srv.account(g, usage{g.set.Len(), g.set.Members(), g.set.Bytes()})
	return maxBytes - srv.total.bytes
}

func (srv *Server) forget(name string) {
	srv.account(srv.groups[name], usage{})
	delete(srv.groups, name)
}

// Sweep forgets the groups of silent clients, until ctx ends.
func (srv *Server) Sweep(ctx context.Context) {
	ticker := time.NewTicker(forgetAfter / 10)
	defer ticker.Stop()
	for {
		select {
		case now := <-ticker.C:
			srv.sweep(now)
		case <-ctx.Done():
			return
		}
	}
}

func (srv *Server) sweep(now time.Time) {
	srv.mu.Lock()
	defer srv.mu.Unlock()
	for name, g := range srv.groups {
		if !g.busy && now.Sub(g.heard) > forgetAfter {
			srv.forget(name)
		}
	}
}

// Wait returns when every request that was taken has been answered.
func (srv *Server) Wait() { srv.serving.Wait() }

func (srv *Server) refusal(why *msg.Error) []byte {
	srv.refused.WithLabelValues(string(why.Code)).Inc()
	return encode(&msg.EventsReply{V: msg.Version, Error: why})
}

func encode(reply *msg.EventsReply) []byte {
	data, _ := msg.Encode(reply) // any value of these types can be encoded
	return data
}

func describe(s *snapshot.Snapshot) *msg.EventsReply {
	return &msg.EventsReply{V: msg.Version, Tick: s.Tick, Lineage: s.Lineage, AgeMS: s.AgeMS(time.Now()), TickRate: s.Config.TickRate}
}
