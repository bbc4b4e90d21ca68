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

// open serves a viewer. The caller closes the server.
func (f *viewerFlags) open(o viewer.Options) (*viewerServer, error) {
	token, madeUp, err := f.token()
	if err != nil {
		return nil, err
	}
	o.Token = token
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

// openFor is open for a cluster in this process. controls is nil but for the demo.
func (f *viewerFlags) openFor(ctx context.Context, cluster *standalone.Cluster, controls viewer.Controls) (*viewerServer, error) {
	c, err := connect(ctx, cluster.NATS(), client.Options{World: cluster.Latest.Get().Config.Name})
	if err != nil {
		return nil, err
	}
	o := viewer.Options{Latest: &cluster.Latest, Cluster: c, Probes: cluster.Probes(f.Pprof)}
	if controls != nil {
		o.Controls, o.Propagators = controls, cluster
	}
	s, err := f.open(o)
	if err != nil {
		_ = c.Close() // it owns no agents, so it has no goodbye to fail
		return nil, err
	}
	closeViewer := s.close
	s.close = func() {
		closeViewer()
		_ = c.Close()
	}
	return s, nil
}
