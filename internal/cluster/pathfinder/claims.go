package pathfinder

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/membership"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
	"github.com/kehai-mesh/kehai/internal/query/claims"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// leaderTimeout bounds the wait for the leader's word on claims, during which a request has a share of the pathfinder.
const leaderTimeout = 500 * time.Millisecond

var requestsSent atomic.Uint64

// replySubject returns one under prefix that no other request has.
func replySubject(prefix string, member *service.Member) string {
	return prefix + "." + member.ID + "." + strconv.FormatUint(requestsSent.Add(1), 36)
}

// leadersClaims reaches the held claims, which the leader keeps.
func leadersClaims(member *service.Member, of msg.Subjects) claims.Exchange {
	subject := membership.Subjects(of).Claims()
	var silent atomic.Int64 // when the leader last failed to answer in time, in Unix nanoseconds
	return func(ctx context.Context, _ time.Time, r *claims.Request) (*claims.Reply, *msg.Error) {
		// While a leader hangs, waiting for it each time would keep other queries from their turn.
		if time.Since(time.Unix(0, silent.Load())) < leaderTimeout {
			return nil, msg.Errorf(msg.CodeNotReady, "held claims need the leading coordinator, which has just failed to answer")
		}
		data, err := msg.Encode(r)
		if err != nil {
			return nil, bus.AsError(err)
		}
		waiting, cancel := context.WithTimeout(ctx, leaderTimeout)
		defer cancel()
		if data, err = member.NATS.Request(waiting, subject, replySubject(subject, member), data); err != nil {
			if waiting.Err() != nil && ctx.Err() == nil {
				silent.Store(time.Now().UnixNano())
			}
			return nil, msg.Errorf(msg.CodeNotReady, "held claims need the leading coordinator, which did not answer: %v", err)
		}
		reply := new(claims.Reply)
		if err := msg.Decode(data, reply); err != nil {
			return nil, bus.AsError(err)
		}
		return reply, nil
	}
}
