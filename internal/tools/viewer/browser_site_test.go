//go:build !race

package viewer

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A site is a viewer of a cluster, behind a server that a test can hang or restart.
type site struct {
	t       *testing.T
	url     string
	cluster *standalone.Cluster
	world   *client.Client // of the first world
	file    string         // and its world file

	options Options
	viewer  atomic.Pointer[Viewer] // nil while it is down
	hung    sync.RWMutex           // nothing is sent while it is locked
}

// newSite runs the yard, with a red and a blue soldier, and a second world that is called keep.
func newSite(t *testing.T) *site {
	s, dir := &site{t: t}, t.TempDir()
	s.file = filepath.Join(dir, "yard.yaml")
	s.edit("", "")
	keep := filepath.Join(dir, "keep.yaml")
	testenv.Check(t, os.WriteFile(keep, []byte("world: keep\nlevel: yard.kehai\nfactions: {ghosts: {}}\nprofiles: {ghost: {chill: {range: 5}}}"), 0o600))
	testenv.Check(t, yardLevel(t).Save(filepath.Join(dir, "yard.kehai")))
	worlds := testenv.Must(coordinator.ReadWorlds([]string{s.file, keep}, nil))(t)
	cluster := testenv.Must(standalone.Start(t.Context(), standalone.Options{World: worlds[0].World, ConfigFile: s.file, Others: worlds[1:], Propagators: 2}))(t)
	t.Cleanup(cluster.Close)
	s.serve(cluster, nil)
	testenv.Check(t, msg.FirstError(s.world.Put(t.Context(), []msg.Agent{soldier(1, "red", -40, 0, 0), soldier(2, "blue", 40, 0, 0)})))
	return s
}

// edit saves the yard's world file with one change.
func (s *site) edit(old, changed string) {
	testenv.Check(s.t, os.WriteFile(s.file, []byte(strings.Replace(yardWorld, old, changed, 1)+"level: yard.kehai\n"), 0o600))
}

func (s *site) serve(cluster *standalone.Cluster, demo Demo) {
	t := s.t
	connect := func(ctx context.Context, world string) (*client.Client, error) {
		return client.Connect(ctx, client.Options{URL: cluster.NATS().URL, World: world})
	}
	home, host := Address{World: cluster.Worlds()[0]}, testenv.Must(cluster.Connect("viewer"))(t)
	t.Cleanup(host.Close)
	worlds := testenv.Must(OpenCluster(t.Context(), ClusterOptions{Home: home, Names: cluster.Worlds, Host: host, Connect: connect, Latest: &cluster.Latest}))(t)
	t.Cleanup(worlds.Close)
	s.cluster, s.world = cluster, testenv.Must(connect(t.Context(), home.World))(t)
	t.Cleanup(func() { _ = s.world.Close() })
	s.options = Options{Worlds: worlds, Editable: true, Demo: demo, Propagators: cluster}

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		v := s.viewer.Load()
		if v == nil {
			panic(http.ErrAbortHandler)
		}
		v.ServeHTTP(w, r)
	}))
	server.Listener = hangingListener{server.Listener, &s.hung}
	server.Start()
	t.Cleanup(server.Close)
	t.Cleanup(s.stop)
	s.url = server.URL
	s.start()
}

func (s *site) start() { s.viewer.Store(testenv.Must(New(s.options))(s.t)) }

func (s *site) stop() {
	if v := s.viewer.Swap(nil); v != nil {
		v.Close()
	}
}

// hang stops the server's answers until the result is called.
func (s *site) hang() (resume func()) {
	s.hung.Lock()
	resume = sync.OnceFunc(s.hung.Unlock)
	s.t.Cleanup(resume)
	return resume
}

func (s *site) isShut(gate string) bool {
	for _, g := range testenv.Must(s.world.Status(s.t.Context()))(s.t).Gates {
		if g.Name == gate {
			return g.Shut
		}
	}
	s.t.Fatalf("there is no gate %s", gate)
	return false
}

type hangingListener struct {
	net.Listener
	hung *sync.RWMutex
}

func (l hangingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return hangingConn{conn, l.hung}, err
}

type hangingConn struct {
	net.Conn
	hung *sync.RWMutex
}

func (c hangingConn) Write(data []byte) (int, error) {
	c.hung.RLock()
	defer c.hung.RUnlock()
	return c.Conn.Write(data)
}
