// Package natsconn holds what the services and the SDK share in connecting to
// NATS. Unlike package bus, it needs no logger.
package natsconn

import (
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	reconnectWait = 200 * time.Millisecond
	// A server that leaves maxPingsOut pings unanswered is given up for another.
	pingInterval = time.Second
	maxPingsOut  = 3
	// writeTimeout bounds how long a publish can block on a server that doesn't read.
	writeTimeout = 5 * time.Second
)

// Reconnecting returns the options of a connection that reconnects for ever, and
// meanwhile refuses to publish, so that nothing stale is replayed.
func Reconnecting() []nats.Option {
	return []nats.Option{
		nats.MaxReconnects(-1),
		nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(reconnectWait),
		nats.ReconnectJitter(reconnectWait/2, reconnectWait),
		nats.ReconnectBufSize(-1),
		nats.PingInterval(pingInterval),
		nats.MaxPingsOutstanding(maxPingsOut),
		nats.FlusherTimeout(writeTimeout),
		nats.NoCallbacksAfterClientClose(),
	}
}

// CheckWorld refuses a name that cannot go into a subject.
func CheckWorld(name string) error {
	if !msg.ValidName(name) {
		return msg.Errorf(msg.CodeInvalid, "world %.80q is not 1 to %d letters, digits, '_' or '-'", name, msg.MaxNameBytes)
	}
	return nil
}

// CheckURLs refuses a malformed list of URLs, which nats.go would refuse with
// an error that quotes the password.
func CheckURLs(list string) error {
	for one := range strings.SplitSeq(list, ",") {
		one = strings.TrimSpace(one)
		// A comma in a password would make a host name of its first half.
		bare := !strings.Contains(one, "://")
		splitSecret := bare && strings.Contains(one, "@") && strings.Contains(list, ",")
		if bare {
			one = "nats://" + one
		}
		u, err := url.Parse(one)
		if err != nil || splitSecret || u.Host == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") {
			return msg.Errorf(msg.CodeInvalid, "%q is not a NATS URL: want nats://HOST:PORT, with any password percent-encoded", Redact(list))
		}
	}
	return nil
}

// Redact returns a URL, or a list of them, without user names, passwords or
// tokens. It does not parse, so it is safe on a malformed URL too.
func Redact(list string) string {
	at := strings.LastIndex(list, "@")
	if at < 0 {
		return list
	}
	// A password may hold any character, so all from the first scheme to the
	// last "@" goes, even if other servers are listed there.
	if scheme, _, found := strings.Cut(list[:at], "://"); found && !strings.ContainsAny(scheme, ":@,") {
		return scheme + "://" + list[at+1:]
	}
	return list[at+1:]
}
