package viewer

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// contentPolicy lets the page use its own files and its own socket, and nothing else.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// An accessControl keeps out other machines, and other sites in the user's own browser.
type accessControl struct {
	token string
	next  http.Handler
}

func (a accessControl) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h := w.Header()
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	switch {
	case !sameOrigin(r):
		http.Error(w, "The viewer answers only its own page.", http.StatusForbidden)
	case a.token != "":
		a.serveWithToken(w, r)
	case !arrivedOnLoopback(r):
		http.Error(w, "Off loopback the viewer needs a token: start it with --viewer-token.", http.StatusForbidden)
	case !IsLoopback(r.Host):
		// Another site can point a name of its own at 127.0.0.1, and is then the same origin.
		http.Error(w, "Open the viewer as localhost or 127.0.0.1, or start it with --viewer-token.", http.StatusForbidden)
	default:
		a.next.ServeHTTP(w, r)
	}
}

// serveWithToken takes the token from a bearer header or a cookie. One in the
// address is moved to the cookie, which keeps it out of the address bar.
func (a accessControl) serveWithToken(w http.ResponseWriter, r *http.Request) {
	// Browsers share cookies between ports, so each address has its own.
	sum := sha256.Sum256([]byte(r.Host))
	name, value := "kehai_"+hex.EncodeToString(sum[:4]), hex.EncodeToString([]byte(a.token))
	cookie, noCookie := r.Cookie(name)
	switch {
	case r.URL.Path == "/" && equalSecrets(r.URL.Query().Get("token"), a.token):
		http.SetCookie(w, &http.Cookie{Name: name, Value: value, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteLaxMode})
		w.Header().Set("Location", "./") // relative, for a proxy that serves the page under a path
		w.WriteHeader(http.StatusSeeOther)
	case noCookie == nil && equalSecrets(cookie.Value, value), equalSecrets(r.Header.Get("Authorization"), "Bearer "+a.token):
		a.next.ServeHTTP(w, r)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		http.Error(w, "This viewer needs its token: open /?token=TOKEN.", http.StatusUnauthorized)
	}
}

func equalSecrets(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// sameOrigin reports whether a request comes from the page, or from no page at all.
func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	u, err := url.Parse(origin)
	return err == nil && u.Host != "" && strings.EqualFold(u.Host, r.Host)
}

func arrivedOnLoopback(r *http.Request) bool {
	addr, ok := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return ok && IsLoopback(addr.String())
}

// IsLoopback reports whether HOST or HOST:PORT is localhost or a loopback address.
// It looks up no names.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
