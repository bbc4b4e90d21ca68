package coordinator

import (
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// arbitrate returns the handler that keeps held claims for one time in the lead. It runs beside the core,
// so a claim waits for no tick.
func (l *loop) arbitrate() nats.MsgHandler {
	table := claims.NewTable()
	return func(m *nats.Msg) {
		var request claims.Request
		if err := msg.Decode(m.Data, &request); err != nil {
			l.member.Health.Warn("a message from another service was refused", err)
		} else if strings.HasPrefix(m.Reply, m.Subject+".") {
			service.Publish(l.member, m.Reply, table.Apply(time.Now(), &request))
		}
	}
}
