package coordinator

import (
	"context"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/queryserver"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var errFlooded = msg.Errorf(msg.CodeOverloaded, "updates are arriving faster than the coordinator takes them in; send fewer")

// An outlet is the talking over NATS that a world and its instances do alike. It is safe for concurrent use.
type outlet struct {
	member *service.Member
	server *queryserver.Server
	counts *traffic
	// ctx ends when the coordinator has stopped.
	ctx context.Context
}

// send carries out an effect that is only a message. post takes any answer.
func (o *outlet) send(from msg.Subjects, effect core.Effect, post func(core.Event)) {
	switch e := effect.(type) {
	case core.Reply:
		o.reply(e.To, &e.UpdateReply)
	case core.SendJob:
		service.Publish(o.member, membership.Subjects(o.member.World).Jobs(e.Worker), e.Job)
	case core.AskPaths:
		go func() { post(o.findPaths(from, e)) }()
	case core.Warn:
		if o.ctx.Err() == nil {
			o.member.Health.Warn(e.What, e.Err)
		}
	}
}

// announce tells of a commit that wrote that many bytes, and sends its replies.
func (o *outlet) announce(from msg.Subjects, c *core.Commit, bytes int) *msg.TickReport {
	report := c.Report(bytes, time.Now())
	service.Publish(o.member, from.Ticks(), &report)
	for i := range c.Replies {
		o.reply(c.Replies[i].To, &c.Replies[i].UpdateReply)
	}
	return &report
}

func (o *outlet) reply(to string, reply *msg.UpdateReply) {
	o.counts.reply(reply)
	if to != "" {
		service.Publish(o.member, to, reply)
	}
}

func (o *outlet) replyTo(m *nats.Msg) string {
	if bus.MayReply(o.member.World, m.Reply) {
		return m.Reply
	}
	return ""
}

// refuse answers an update or a request, whose replies have an error under the same key.
func (o *outlet) refuse(m *nats.Msg, why *msg.Error) {
	o.reply(o.replyTo(m), &msg.UpdateReply{V: msg.Version, Error: why})
}

// decodeUpdate refuses a message that is none.
func (o *outlet) decodeUpdate(m *nats.Msg) (core.UpdateReceived, bool) {
	update := new(msg.Update)
	err := msg.Decode(m.Data, update)
	if err != nil {
		o.refuse(m, bus.AsError(err))
	}
	return core.UpdateReceived{Update: update, ReplyTo: o.replyTo(m)}, err == nil
}

// arbitrate answers a pathfinder's request about held claims.
func (o *outlet) arbitrate(table *claims.Table, m *nats.Msg) {
	var request claims.Request
	if err := msg.Decode(m.Data, &request); err != nil {
		o.member.Health.Warn("a message from another service was refused", err)
	} else if strings.HasPrefix(m.Reply, m.Subject+".") {
		service.Publish(o.member, m.Reply, table.Apply(time.Now(), &request))
	}
}
