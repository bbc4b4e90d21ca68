package coordinator

import (
	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// maxUpdateBytes bounds the updates that wait for the core.
const maxUpdateBytes = 256 << 20

// takeUpdate decodes an update from NATS, and queues it for the core.
func (l *loop) takeUpdate(m *nats.Msg) {
	received, ok := l.decodeUpdate(m)
	switch {
	case !ok:
	case received.Update.Op != msg.OpPing && (len(l.events) > maxEvents/2 || l.updateBytes.Load() > maxUpdateBytes):
		l.refuse(m, errFlooded) // but not a ping, since that would make a live owner look silent
	default:
		l.updateBytes.Add(size(received.Update))
		l.post(received)
	}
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
