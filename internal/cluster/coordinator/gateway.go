package coordinator

import (
	"context"
	"encoding/binary"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// A gateway has up to maxRelayed requests under way, each for up to relayFor. Past either, its sender tries again.
	maxRelayed = 256
	relayFor   = 5 * time.Second
	// A partition that has not answered within partitionPatience is asked again, in case it has moved.
	partitionPatience = time.Second
	// listedBytes is more than one instance takes in a reply.
	listedBytes = 200
)

// A gateway answers requests about a world's instances, by asking the coordinator of each partition that they touch.
type gateway struct {
	*outlet
	instances  *instances
	held, sent atomic.Int64
}

// take doesn't block.
func (g *gateway) take(m *nats.Msg) {
	if g.replyTo(m) == "" {
		return
	}
	// One that has waited out a pause of this process may have been carried out, and undone, through another.
	if !g.instances.attentive() {
		g.refuse(m, msg.Errorf(msg.CodeNotReady, "this coordinator has just started, or been out of touch; send it again"))
		return
	}
	if g.held.Add(1) > maxRelayed {
		g.held.Add(-1)
		g.refuse(m, msg.Errorf(msg.CodeOverloaded, "too many requests about instances are under way; put more in each"))
		return
	}
	go func() {
		defer g.held.Add(-1)
		reply := g.answer(m.Data)
		reply.V = msg.Version
		service.Publish(g.member, m.Reply, &reply)
	}()
}

func (g *gateway) answer(data []byte) msg.InstancesReply {
	var r msg.InstancesRequest
	if err := msg.Decode(data, &r); err != nil {
		return msg.InstancesReply{Error: bus.AsError(err)}
	}
	timeout := relayFor
	if r.TimeoutMS > 0 && r.TimeoutMS < timeout.Milliseconds() {
		timeout = time.Duration(r.TimeoutMS) * time.Millisecond
	}
	ctx, cancel := context.WithTimeout(g.ctx, timeout)
	defer cancel()
	switch {
	case len(r.Changes) > msg.MaxInstanceRows:
		return msg.InstancesReply{Error: msg.Errorf(msg.CodeLimit, "a request may have %d changes, and this has %d", msg.MaxInstanceRows, len(r.Changes))}
	case r.List && len(r.Changes) > 0:
		return msg.InstancesReply{Error: msg.Errorf(msg.CodeInvalid, "a request has changes or list, not both")}
	case max(len(r.Key), len(r.After)) > msg.MaxNameBytes:
		return msg.InstancesReply{Error: msg.Errorf(msg.CodeInvalid, "key and after may have up to %d bytes", msg.MaxNameBytes)}
	case r.List:
		return g.list(ctx, &r)
	}
	return g.change(ctx, &r)
}

func (g *gateway) change(ctx context.Context, r *msg.InstancesRequest) (reply msg.InstancesReply) {
	var (
		parts  [msg.Partitions]msg.InstancesReply
		asking sync.WaitGroup
	)
	rows, refused := batch.SortInstanceChanges(r.Changes)
	for p, mine := range &rows {
		part := &msg.InstancesRequest{V: msg.Version, Key: r.Key}
		for _, row := range mine {
			part.Changes = append(part.Changes, r.Changes[row])
		}
		if len(mine) > 0 {
			asking.Go(func() { parts[p] = g.ask(ctx, p, part) })
		}
	}
	asking.Wait()
	reply.Refused = refused
	for p, part := range &parts {
		if part.Error != nil {
			return msg.InstancesReply{Error: part.Error}
		}
		reply.Tick = max(reply.Tick, part.Tick)
		for _, group := range part.Refused {
			own := group.Rows
			group.Rows = nil
			for _, row := range batch.Rows(msg.RowGroup{Rows: own}, len(rows[p])) {
				group.Rows = binary.LittleEndian.AppendUint32(group.Rows, uint32(rows[p][row]))
			}
			reply.Refused = append(reply.Refused, group)
		}
	}
	return reply
}

func (g *gateway) list(ctx context.Context, r *msg.InstancesRequest) (reply msg.InstancesReply) {
	if len(r.Prefix) > msg.MaxNameBytes {
		return reply
	}
	p, room := 0, pageRoom(g.member)
	if r.After != "" {
		p = msg.PartitionOf(r.After)
	}
	for after := r.After; p < msg.Partitions; p, after = p+1, "" {
		part := g.ask(ctx, p, &msg.InstancesRequest{V: msg.Version, List: true, Prefix: r.Prefix, After: after})
		if part.Error != nil {
			return msg.InstancesReply{Error: part.Error}
		}
		if reply.Instances = append(reply.Instances, part.Instances...); part.More || len(reply.Instances) > room {
			reply.Instances, reply.More = reply.Instances[:min(room, len(reply.Instances))], true
			break
		}
	}
	return reply
}

// pageRoom returns how many instances fit one reply.
func pageRoom(m *service.Member) int { return max(1, int(min(m.NATS.MaxPayload(), 1<<20))/listedBytes) }

// ask asks one partition until it answers, or ctx ends.
func (g *gateway) ask(ctx context.Context, p int, r *msg.InstancesRequest) (reply msg.InstancesReply) {
	data, _ := msg.Encode(r) // any value of this type can be encoded
	subject := membership.Subjects(g.member.World).Partition(p)
	why := msg.Errorf(msg.CodeNotReady, "no coordinator leads partition %d of the instances just now", p)
	for pause := 5 * time.Millisecond; ctx.Err() == nil; pause = min(2*pause, 100*time.Millisecond) {
		attempt, cancel := context.WithTimeout(ctx, partitionPatience)
		answer, err := g.member.NATS.Request(attempt, subject, subject+"."+g.member.ID+"."+strconv.FormatInt(g.sent.Add(1), 36), data)
		cancel()
		if reply = (msg.InstancesReply{}); err == nil && msg.Decode(answer, &reply) == nil {
			if reply.Error == nil || reply.Error.Code != msg.CodeNotReady {
				return reply
			}
			why = reply.Error
		}
		sleep.For(ctx, pause)
	}
	return msg.InstancesReply{Error: why}
}
