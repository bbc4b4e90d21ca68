package embedded_test

import (
	"net"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/embedded"
)

func TestServersListenOnLoopbackAndSayWhyTheyCannot(t *testing.T) {
	for name, start := range map[string]func(string) (*embedded.Server, error){"nats": embedded.NATS, "redis": embedded.Redis} {
		s, err := start(":0")
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		conn, err := net.Dial("tcp", s.Addr())
		if err != nil || !strings.HasPrefix(s.URL(), name+"://127.0.0.1:") {
			t.Fatal(s.URL(), err)
		}
		conn.Close()
		for addr, want := range map[string]string{s.Addr(): "in use", "4222": "HOST:PORT", ":99999": "HOST:PORT"} {
			if _, err := start(addr); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s on %s: got %v, want %q", name, addr, err, want)
			}
		}
		s.Close()
	}
}
