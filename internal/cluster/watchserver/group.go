package watchserver

import (
	"context"
	"time"

	"github.com/kehai-mesh/kehai/internal/protocol/watching"
	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A request is answered after maxHold even if there is no new tick or no turn, so that its client
	// can tell a quiet pathfinder from a dead one. The last turnWait of that is kept for getting a turn.
	maxHold  = 500 * time.Millisecond
	turnWait = 200 * time.Millisecond
	// maxStep is the time after which a group gives its turn up, and replies with the events that it has.
	maxStep = 100 * time.Millisecond
	// maxEventBytes ends a reply, as does a quarter of NATS's limit: the last watch may add 67 KiB.
	maxEventBytes = 256 << 10
)

// A group is a copy of one client's watches. The Server's lock guards all but set, which is the busy goroutine's.
type group struct {
	name string
	set  *query.WatchSet
	usage
	seq   uint64 // of the latest request
	reply []byte // to that, unless busy
	busy  bool
	heard time.Time
}

// serve returns the reply to a request that has claimed its group.
func (srv *Server) serve(w World, g *group, request *msg.EventsRequest) []byte {
	before := g.set.Bytes()
	err := g.set.Change(request)
	if err == nil && srv.room(g) < 0 && g.set.Bytes() > before {
		err = errFull
	}
	if err != nil {
		srv.mu.Lock()
		defer srv.mu.Unlock()
		srv.forget(g.name)
		return srv.refusal(err)
	}
	reply := &msg.EventsReply{V: msg.Version}
	if !request.More {
		reply = srv.look(w, g, request)
	}
	data := encode(reply)
	srv.release(g, data)
	return data
}

// look waits for something to look at and for a turn, and returns a reply with the events.
func (srv *Server) look(w World, g *group, request *msg.EventsRequest) *msg.EventsReply {
	ctx, cancel := context.WithTimeout(context.Background(), maxHold)
	defer cancel()
	idle, last, wanted := &msg.EventsReply{V: msg.Version}, g.set.Snapshot(), request.MinTick
	if g.set.Current() && len(request.Drop) == 0 {
		wanted = last.Tick + 1
	}
	tickWait, cancelTickWait := context.WithTimeout(ctx, maxHold-turnWait)
	defer cancelTickWait()
	if s := w.Wait(tickWait, wanted); s.Tick < request.MinTick && s.Lineage == request.Lineage {
		return idle
	}
	turn := srv.turns.take(ctx)
	if turn == nil {
		return idle
	}
	began := time.Now()
	g.set.MaxMembers = min(msg.MaxWatchedAgents, g.set.Members()+srv.room(g)/query.MemberBytes)
	room := min(maxEventBytes, int(srv.member.NATS.MaxPayload())/4)
	events := g.set.Step(w.Get(), room, func() bool { return time.Since(began) > maxStep })
	s := g.set.Snapshot()
	reply := describe(s)
	reply.Current = g.set.Current()
	watching.PackEvents(reply, events)
	took := time.Since(began)
	srv.turns.give(turn, took)

	srv.seconds.Observe(took.Seconds())
	srv.events.Add(float64(len(events)))
	if last != nil && last.Epoch == s.Epoch && s.Tick > last.Tick {
		srv.skipped.Add(float64(s.Tick - last.Tick - 1))
	}
	return reply
}
