// Package viewer serves a web page that shows a world live.
//
// The page holds one WebSocket, to one world or instance. It sends a subscription, which is everything that it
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
	Worlds Worlds
	// Editable lets pages change gates and obstacles, and give orders.
	Editable bool
	// Demo and Propagators are the demo's, and are otherwise nil.
	Demo        Demo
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
	options Options
	handler http.Handler
	sources sources

	ctx  context.Context // ends with Close
	stop context.CancelFunc
	// Each of these holds a token for everything of its sort that is under way.
	pages, working, controlling, listing chan struct{}
	closing                              sync.Once
}

// New returns a Viewer. It does next to nothing while no page is open.
func New(o Options) (*Viewer, error) {
	static, err := fs.Sub(web, "web/static")
	if err != nil {
		return nil, err
	}
	v := &Viewer{
		options: o, sources: sources{worlds: o.Worlds, open: map[Address]*source{}},
		pages: make(chan struct{}, maxPages), working: make(chan struct{}, maxWorking),
		controlling: make(chan struct{}, maxControls), listing: make(chan struct{}, 1),
	}
	v.ctx, v.stop = context.WithCancel(context.Background())

	guarded, open := http.NewServeMux(), http.NewServeMux()
	guarded.Handle("GET /", serveFiles(static))
	guarded.HandleFunc("GET /live", v.serveLive)
	guarded.HandleFunc("GET /worlds", v.serveListing)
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
		for range maxControls {
			v.controlling <- struct{}{}
		}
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
	default:
		v.refuse(conn, "Too many viewers are open. Close one.")
		return
	}
	src, err := v.sources.acquire(v.ctx, addressIn(r))
	if err != nil {
		v.refuse(conn, "This world cannot be shown: "+err.Error())
		return
	}
	defer v.sources.release(src)
	runSession(v.ctx, v, src, conn)
}

// refuse tells a page why in a text message. A script cannot read the status of a refused
// handshake, and the reason of a close is too short.
func (v *Viewer) refuse(conn *websocket.Conn, why string) {
	ctx, cancel := context.WithTimeout(v.ctx, peerTimeout)
	defer cancel()
	if conn.Write(ctx, websocket.MessageText, []byte(why)) == nil {
		_ = conn.Close(websocket.StatusTryAgainLater, "")
	}
}
