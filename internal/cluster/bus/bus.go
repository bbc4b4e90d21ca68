// Package bus connects Kehai's services and commands to NATS.
package bus

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// complainEvery spaces the log lines about a server that stays unreachable.
const complainEvery = 10 * time.Second

// Connect returns the connection of the service called name. It fails only if
// the options are wrong. If NATS is away, now or later, the connection keeps
// trying for ever; subscriptions hold, and publishing fails at once, so that
// nothing stale is replayed.
//
// The extra options are applied last.
func Connect(o Options, name string, log *zap.Logger, extra ...nats.Option) (*natsconn.Conn, error) {
	options, err := o.Access()
	if err != nil {
		return nil, err
	}
	options = append(options, nats.Name(name), nats.RetryOnFailedConnect(true))
	options = append(options, natsconn.Reconnecting()...)
	if log != nil {
		options = append(options, logging(log.With(zap.Stringer("nats", o)))...)
	}
	conn, err := natsconn.Open(o.URL, append(options, extra...)...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", o, err)
	}
	return conn, nil
}

func logging(log *zap.Logger) []nats.Option {
	var complained atomic.Int64 // when, in Unix nanoseconds
	connected := func(*nats.Conn) {
		complained.Store(0)
		log.Info("connected to NATS")
	}
	return []nats.Option{
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("lost NATS", zap.Error(err))
		}),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) {
			if now := time.Now().UnixNano(); now-complained.Load() > int64(complainEvery) {
				complained.Store(now)
				log.Warn("cannot reach NATS; still trying", zap.Error(err))
			}
		}),
		nats.ErrorHandler(func(_ *nats.Conn, sub *nats.Subscription, err error) {
			fields := []zap.Field{zap.Error(err)}
			if sub != nil {
				fields = append(fields, zap.String("subject", sub.Subject))
			}
			if errors.Is(err, nats.ErrPermissionViolation) {
				log.Error("this NATS user may not use a subject that the service needs", fields...)
				return
			}
			log.Warn("NATS reported an error", fields...)
		}),
	}
}

// MayReply reports whether a service may answer a public request on the reply
// subject that its sender chose. Without this check, a confined client could
// have a service publish for it on a subject that it may not use itself.
func MayReply(world, reply string) bool {
	return strings.HasPrefix(reply, msg.Subjects(world).Replies()+".") || strings.HasPrefix(reply, nats.InboxPrefix)
}

// AsError returns an error as a reply carries it.
func AsError(err error) *msg.Error {
	if coded, ok := errors.AsType[*msg.Error](err); ok {
		return coded
	}
	return &msg.Error{Code: msg.CodeInvalid, Message: err.Error()}
}
