package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"

	"github.com/kehai-mesh/kehai/internal/cluster/bus"
	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/internal/tools/viewer"
	"github.com/kehai-mesh/kehai/pkg/client"
)

// minTokenBytes refuses a token short enough to guess.
const minTokenBytes = 16

// viewerFlags say where the viewer and the probes are served.
type viewerFlags struct {
	HTTP      string `name:"http" env:"KEHAI_HTTP" default:"127.0.0.1:0" placeholder:"ADDR" group:"Viewer" help:"Serve the viewer, /livez, /readyz and /metrics here; by default on a free loopback port."`
	Token     string `name:"viewer-token" env:"KEHAI_VIEWER_TOKEN" placeholder:"TOKEN" group:"Viewer" help:"The token that the viewer asks for. Off loopback, one is made up if none is given. Prefer the variable or the file."`
	TokenFile string `name:"viewer-token-file" env:"KEHAI_VIEWER_TOKEN_FILE" placeholder:"FILE" group:"Viewer" help:"A file that holds the token."`
	Edit      *bool  `negatable:"" group:"Viewer" help:"Let the page change gates and obstacles and give orders. It is on for the demo, for files, and for serve with an embedded NATS and no token."`
	Pprof     bool   `env:"KEHAI_PPROF" group:"Viewer" help:"Also serve /debug/pprof/ there."`
}

// A viewerServer is a viewer that is being served.
type viewerServer struct {
	HTTP string `json:"http"`
	// Viewer is the address to open. It has the token only if that was made up.
	Viewer string `json:"viewer"`

	close func()
}

// token returns the viewer's token, which is empty if it needs none.
func (f *viewerFlags) token() (token string, madeUp bool, err error) {
	if token, err = bus.Secret("--viewer-token", f.Token, f.TokenFile); err != nil {
		return "", false, err
	}
	if token != "" && len(token) < minTokenBytes {
		return "", false, fmt.Errorf("--viewer-token is too short to be safe; give at least %d characters", minTokenBytes)
	}
	// telemetry.Listen takes no host for loopback, and refuses what cannot be split.
	if host, _, _ := net.SplitHostPort(f.HTTP); token == "" && host != "" && !viewer.IsLoopback(f.HTTP) {
		return rand.Text(), true, nil
	}
	return token, false, nil
}

// open serves a viewer, which is editable as o says unless a flag decides. The caller closes the server.
func (f *viewerFlags) open(o viewer.Options) (*viewerServer, error) {
	token, madeUp, err := f.token()
	if err != nil {
		return nil, err
	}
	if o.Token = token; f.Edit != nil {
		o.Editable = *f.Edit
	}
	handler, err := viewer.New(o)
	if err != nil {
		return nil, err
	}
	server, err := telemetry.Listen(f.HTTP, handler)
	if err != nil {
		handler.Close()
		return nil, fmt.Errorf("--http: %w", err)
	}
	s := &viewerServer{HTTP: "http://" + server.Addr, Viewer: "http://" + server.Addr + "/"}
	if madeUp {
		s.Viewer += "?token=" + token
	}
	s.close = func() {
		_ = server.Close() // the process is ending
		handler.Close()
	}
	return s, nil
}

// openFor is open for a cluster in this process.
func (f *viewerFlags) openFor(ctx context.Context, cluster *standalone.Cluster, o viewer.Options) (*viewerServer, error) {
	host, err := cluster.Connect("viewer")
	if err != nil {
		return nil, err
	}
	worlds, err := viewer.OpenCluster(ctx, viewer.ClusterOptions{
		Home: viewer.Address{World: cluster.Worlds()[0]}, Names: cluster.Worlds, Latest: &cluster.Latest, Host: host,
		Connect: func(ctx context.Context, world string) (*client.Client, error) {
			return connect(ctx, cluster.NATS(), client.Options{World: world})
		},
	})
	if err != nil {
		host.Close()
		return nil, err
	}
	leave := func() {
		worlds.Close()
		host.Close()
	}
	o.Worlds, o.Probes = worlds, cluster.Probes(f.Pprof)
	s, err := f.open(o)
	if err != nil {
		leave()
		return nil, err
	}
	closeViewer := s.close
	s.close = func() {
		closeViewer()
		leave()
	}
	return s, nil
}

// isLocal reports whether only this machine's users can open the viewer, and without a token.
func (f *viewerFlags) isLocal() bool {
	token, _, err := f.token()
	return token == "" && err == nil
}
