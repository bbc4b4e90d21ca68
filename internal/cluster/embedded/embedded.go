// Package embedded runs NATS and a Redis look-alike inside this process, for
// the one-command modes and for tests. Neither asks for a password or keeps
// anything on disk.
package embedded

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/nats-io/nats-server/v2/server"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 30 * time.Second
)

// A Server is a running embedded server.
type Server struct {
	scheme, addr string
	stop         func()
}

// URL returns the URL that clients connect to.
func (s *Server) URL() string { return s.scheme + "://" + s.addr }

// Addr returns the HOST:PORT that the server listens on.
func (s *Server) Addr() string { return s.addr }

// Close stops the server and waits for it. Closing twice is harmless.
func (s *Server) Close() { s.stop() }

// NATS starts a NATS server on addr, which is HOST:PORT. With no host it
// listens on loopback, and with no port, or port 0, on a free one.
func NATS(addr string) (*Server, error) {
	return NATSWith(addr, &server.Options{})
}

// NATSWith is NATS with other settings, such as those of a configuration file.
// It takes over the options.
func NATSWith(addr string, options *server.Options) (*Server, error) {
	host, port, err := splitAddr(addr)
	if err != nil {
		return nil, err
	}
	if port == 0 {
		port = server.RANDOM_PORT
	}
	options.Host, options.Port, options.NoSigs = host, port, true
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	log := &fatalLog{}
	s.SetLogger(log, false, false)
	s.Start()
	stop := sync.OnceFunc(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if err = log.cause(); err == nil && !s.ReadyForConnections(startTimeout) {
		err = errors.New("it did not become ready")
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("starting NATS: %w", err)
	}
	return &Server{scheme: "nats", addr: s.Addr().String(), stop: stop}, nil
}

// Redis starts miniredis on addr, which is as for NATS. Its keys expire by the wall clock.
func Redis(addr string) (*Server, error) {
	host, port, err := splitAddr(addr)
	if err != nil {
		return nil, err
	}
	m := miniredis.NewMiniRedis()
	m.ClockTTL(true)
	if err := m.StartAddr(net.JoinHostPort(host, strconv.Itoa(port))); err != nil {
		return nil, fmt.Errorf("starting Redis: %w", err)
	}
	return &Server{scheme: "redis", addr: m.Addr(), stop: sync.OnceFunc(m.Close)}, nil
}

func splitAddr(addr string) (host string, port int, err error) {
	if addr == "" {
		return loopback, 0, nil
	}
	host, digits, err := net.SplitHostPort(addr)
	if err == nil && digits != "" {
		port, err = strconv.Atoi(digits)
	}
	if err != nil || port < 0 || port > 65535 {
		return "", 0, fmt.Errorf("%q is not an address to listen on: want HOST:PORT", addr)
	}
	if host == "" {
		host = loopback
	}
	return host, port, nil
}

// fatalLog keeps the reason for which the NATS server gave up, such as a port
// in use, which it reports only to its logger. It drops all else.
type fatalLog struct {
	mu  sync.Mutex
	err error
}

func (l *fatalLog) Fatalf(format string, args ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.err = fmt.Errorf(format, args...)
}

func (l *fatalLog) cause() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

func (*fatalLog) Noticef(string, ...any) {}
func (*fatalLog) Warnf(string, ...any)   {}
func (*fatalLog) Errorf(string, ...any)  {}
func (*fatalLog) Debugf(string, ...any)  {}
func (*fatalLog) Tracef(string, ...any)  {}
