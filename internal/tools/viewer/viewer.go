// Package viewer serves a web page that shows a world live.
//
// The page holds one WebSocket. It sends a subscription, which is everything that it
// wants shown, and gets frames, each made from one tick. It gets no frame until it
// has drawn the last, so a slow browser skips ticks and nothing queues. Page and
// server ship in one binary, so their protocol is private and has no version.
package viewer

import (
	"context"
	"embed"
	"io/fs"
	"net/http"
	"path"
	"sync"

	"github.com/coder/websocket"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	// maxPages is how many pages may be connected. One more is told so and closed.
	maxPages = 16
	// maxWorking is how many frames are made at once. Other pages wait their turn.
	maxWorking = 2
)

//go:embed web/static
var web embed.FS

// Options say what a Viewer shows, and to whom.
type Options struct {
	// Latest holds the world's newest tick. Pages wait while it holds none.
	Latest *snapshot.Latest
	// Cluster gives tick times and workers. It is nil for a world in this process.
	Cluster Cluster
	// Controls and Propagators are the demo's. Without them nothing can be changed.
	Controls    Controls
	Propagators Propagators
	// Token, if set, is asked of every request. Without one, only requests that
	// arrive on loopback and name a loopback host are served.
	Token string
	// Probes, if set, serves /livez, /readyz and /metrics to anyone, and
	// /debug/pprof/ to those who may see the page.
	Probes http.Handler
}

// A Viewer is the http.Handler of the page. Close it when done.
type Viewer struct {
	options  Options
	handler  http.Handler
	answerer *query.Answerer // its own, so that pages share no cache with game servers
	monitor  *monitor

	ctx  context.Context // ends with Close
	stop context.CancelFunc
	// Each of these holds a token for everything of its sort that is under way.
	pages, working, controlling chan struct{}
	closing                     sync.Once

	mu     sync.Mutex
	ground *ground // of the level last asked for
}

// New returns a Viewer. It does next to nothing while no page is open.
func New(o Options) (*Viewer, error) {
	static, err := fs.Sub(web, "web/static")
	if err != nil {
		return nil, err
	}
	monitor, err := newMonitor(o.Cluster)
	if err != nil {
		return nil, err
	}
	v := &Viewer{
		options: o, monitor: monitor, answerer: query.New(query.Options{Workers: 1}),
		pages: make(chan struct{}, maxPages), working: make(chan struct{}, maxWorking), controlling: make(chan struct{}, maxControls),
	}
	v.ctx, v.stop = context.WithCancel(context.Background())

	guarded, open := http.NewServeMux(), http.NewServeMux()
	guarded.Handle("GET /", serveFiles(static))
	guarded.HandleFunc("GET /live", v.serveLive)
	guarded.HandleFunc("POST /control", v.serveControl)
	open.Handle("/", accessControl{token: o.Token, next: guarded})
	if o.Probes != nil {
		guarded.Handle("GET /debug/pprof/", o.Probes)
		for _, path := range []string{"/livez", "/readyz", "/metrics"} {
			open.Handle(path, o.Probes)
		}
	}
	v.handler = open
	return v, nil
}

// serveFiles names the type of scripts itself: on Windows the registry can give
// one that browsers refuse for modules.
func serveFiles(files fs.FS) http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if path.Ext(r.URL.Path) == ".js" {
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		server.ServeHTTP(w, r)
	})
}

func (v *Viewer) ServeHTTP(w http.ResponseWriter, r *http.Request) { v.handler.ServeHTTP(w, r) }

// Close disconnects the pages and waits for their work to end.
func (v *Viewer) Close() {
	v.closing.Do(func() {
		v.stop()
		for range maxPages {
			v.pages <- struct{}{}
		}
		v.monitor.close()
	})
}

func (v *Viewer) serveLive(w http.ResponseWriter, r *http.Request) {
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }()
	select {
	case v.pages <- struct{}{}:
		defer func() { <-v.pages }()
		runSession(v.ctx, v, conn)
	default:
		// A script cannot read the status of a refused handshake, but it can read this.
		_ = conn.Close(websocket.StatusTryAgainLater, "Too many viewers are open. Close one.")
	}
}

// groundOf returns a level as pages draw it. Each ground is made from the last, so pages share the work.
func (v *Viewer) groundOf(level *graph.Level) *ground {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.ground == nil || v.ground.scene.level != level.Base() {
		v.ground = newGround(newScene(level.Base()), level)
	}
	v.ground = v.ground.at(level)
	return v.ground
}
