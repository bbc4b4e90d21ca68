package viewer

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

const (
	loopback  = "127.0.0.1:8080"
	elsewhere = "192.0.2.1:8080" // only ever a label on a request: nothing listens or connects
	token     = "0123456789 abcdef;\""
)

// A visit is a request as the handler sees it.
type visit struct {
	arrived, host, target string
	header                http.Header
	body                  string // makes it a POST
}

func (v visit) to(handler http.Handler) *httptest.ResponseRecorder {
	method := http.MethodGet
	if v.body != "" {
		method = http.MethodPost
	}
	ctx := context.WithValue(context.Background(), http.LocalAddrContextKey, net.TCPAddrFromAddrPort(netip.MustParseAddrPort(v.arrived)))
	r := httptest.NewRequestWithContext(ctx, method, v.target, strings.NewReader(v.body))
	r.Host = v.host
	if v.header != nil {
		r.Header = v.header
	}
	w := httptest.NewRecorder()
	handler.ServeHTTP(w, r)
	return w
}

func TestGuard(t *testing.T) {
	probes := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	open := newViewer(t, Options{Worlds: fixed{new(snapshot.Latest)}, Probes: probes})
	locked := newViewer(t, Options{Worlds: fixed{new(snapshot.Latest)}, Probes: probes, Token: token})
	origin := func(o string) http.Header { return http.Header{"Origin": {o}} }
	bearer := func(t string) http.Header { return http.Header{"Authorization": {"Bearer " + t}} }
	for name, c := range map[string]struct {
		viewer *Viewer
		visit
		want int
	}{
		"loopback":                          {open, visit{arrived: loopback, host: loopback, target: "/"}, 200},
		"localhost":                         {open, visit{arrived: loopback, host: "LocalHost:9", target: "/main.js"}, 200},
		"IPv6":                              {open, visit{arrived: "[::1]:80", host: "[::1]", target: "/"}, 200},
		"own origin":                        {open, visit{arrived: loopback, host: loopback, target: "/", header: origin("http://" + loopback)}, 200},
		"another host":                      {open, visit{arrived: loopback, host: "site.example:8080", target: "/"}, 403},
		"a host that looks local":           {open, visit{arrived: loopback, host: "127.0.0.1.site.example", target: "/live"}, 403},
		"no host":                           {open, visit{arrived: loopback, target: "/"}, 403},
		"another origin":                    {open, visit{arrived: loopback, host: loopback, target: "/live", header: origin("http://site.example")}, 403},
		"another port's origin":             {open, visit{arrived: loopback, host: loopback, target: "/live", header: origin("http://127.0.0.1:81")}, 403},
		"a null origin":                     {open, visit{arrived: loopback, host: loopback, target: "/live", header: origin("null")}, 403},
		"off loopback":                      {open, visit{arrived: elsewhere, host: "localhost", target: "/"}, 403},
		"no token":                          {locked, visit{arrived: elsewhere, host: elsewhere, target: "/"}, 401},
		"no token on loopback":              {locked, visit{arrived: loopback, host: loopback, target: "/live"}, 401},
		"a wrong token":                     {locked, visit{arrived: elsewhere, host: elsewhere, target: "/?token=0123456789"}, 401},
		"a wrong bearer":                    {locked, visit{arrived: elsewhere, host: elsewhere, target: "/", header: bearer("")}, 401},
		"a bearer":                          {locked, visit{arrived: elsewhere, host: "kehai.example", target: "/", header: bearer(token)}, 200},
		"probes need no token":              {locked, visit{arrived: elsewhere, host: elsewhere, target: "/readyz"}, 200},
		"profiles do":                       {locked, visit{arrived: elsewhere, host: elsewhere, target: "/debug/pprof/"}, 401},
		"a change, when read-only":          {open, visit{arrived: loopback, host: loopback, target: "/control", body: `{"gate":{"name":"door"}}`}, 403},
		"the list of worlds, with no token": {locked, visit{arrived: loopback, host: loopback, target: "/worlds"}, 401},
	} {
		if got := c.to(c.viewer); got.Code != c.want {
			t.Errorf("%s: got %d %q, want %d", name, got.Code, got.Body, c.want)
		}
	}
	policy := visit{arrived: loopback, host: loopback, target: "/"}.to(open).Header().Get("Content-Security-Policy")
	if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}
}

func TestTokenMovesToACookie(t *testing.T) {
	v := newViewer(t, Options{Worlds: fixed{new(snapshot.Latest)}, Token: token})
	first := visit{arrived: elsewhere, host: elsewhere, target: "/?token=0123456789+abcdef%3B%22"}.to(v)
	cookie, err := http.ParseSetCookie(first.Header().Get("Set-Cookie"))
	if err != nil || !cookie.HttpOnly || first.Header().Get("Location") != "./" {
		t.Fatalf("got %d %v", first.Code, first.Header())
	}
	again := visit{arrived: elsewhere, host: elsewhere, target: "/", header: http.Header{"Cookie": {cookie.Name + "=" + cookie.Value}}}
	if got := again.to(v); got.Code != http.StatusOK {
		t.Errorf("with the cookie: %d", got.Code)
	}
	again.header.Set("Origin", "http://site.example")
	if got := again.to(v); got.Code != http.StatusForbidden {
		t.Errorf("with the cookie, from another site: %d", got.Code)
	}
}
