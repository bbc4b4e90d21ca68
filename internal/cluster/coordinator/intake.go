package coordinator

import (
	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"github.com/nats-io/nats.go"
)

// maxUpdateBytes bounds the updates that wait for the core.
const maxUpdateBytes = 256 << 20

// takeUpdate decodes an update from NATS, and queues it for the core.
func (l *loop) takeUpdate(m *nats.Msg) {
	to := m.Reply
	if !bus.MayReply(l.member.World, to) {
		to = ""
	}
	update := new(msg.Update)
	if err := msg.Decode(m.Data, update); err != nil {
		l.reply(to, &msg.UpdateReply{V: msg.Version, Error: bus.AsError(err)})
		return
	}
	// A ping is let through, since refusing it would make a live owner look silent.
	if update.Op != msg.OpPing && (len(l.events) > maxEvents/2 || l.updateBytes.Load() > maxUpdateBytes) {
		l.reply(to, &msg.UpdateReply{V: msg.Version, Error: msg.Errorf(msg.CodeOverloaded, "updates are arriving faster than the coordinator takes them in; send fewer")})
		return
	}
	l.updateBytes.Add(size(update))
	l.post(core.UpdateReceived{Update: update, ReplyTo: to})
}

// size is about the bytes of an update's columns.
func size(u *msg.Update) int64 {
	n := len(u.IDs) + len(u.Pos) + len(u.Faction) + len(u.Profile) + len(u.Strength) + len(u.Facing) + len(u.TTL) +
		len(u.Kind) + len(u.Target) + len(u.Route) + len(u.Within) + len(u.Speed) + len(u.Radius) + len(u.Tag)
	for _, patrol := range u.Patrols {
		n += 24 * (1 + len(patrol))
	}
	return int64(n)
}

func (l *loop) reply(to string, reply *msg.UpdateReply) {
	l.metrics.reply(reply)
	if to != "" {
		service.Publish(l.member, to, reply)
	}
}
