package service

import (
	"crypto/rand"
	"errors"
	"os"
	"strings"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/protocol/natsconn"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"go.uber.org/zap"
)

// A Host is what the worlds that one service takes part in have in common: its name and its connections.
type Host struct {
	ID   string // unique to this run of the service
	NATS *natsconn.Conn

	redis *store.Client
	log   *zap.Logger
}

// Connect returns the host of the service with that name. It doesn't wait for the servers, so
// processes can start in any order.
func Connect(name string, nats bus.Options, redis store.Options, log *zap.Logger) (h *Host, err error) {
	h = &Host{ID: newID(name)}
	h.log = log.With(zap.String("member", h.ID))
	if h.redis, err = store.Connect(redis); err != nil {
		return nil, err
	}
	if h.NATS, err = bus.Connect(nats, h.ID, h.log); err != nil {
		return nil, errors.Join(err, h.redis.Close())
	}
	return h, nil
}

// Close closes the connections.
func (h *Host) Close() {
	h.NATS.Close()
	_ = h.redis.Close() // nothing is left to do about a connection that closes badly
}

// newID returns a name that says what runs where, and is new for each run. In
// Kubernetes the host's name is the pod's.
func newID(service string) string {
	role, _, _ := strings.Cut(service, "-")
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	switch {
	case !msg.ValidName(host):
		host = role
	case !strings.Contains(host, role):
		host = role + "-" + host[:min(len(host), 16)]
	}
	return host[max(0, len(host)-54):] + "-" + strings.ToLower(rand.Text()[:8])
}
