package cli

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
)

func TestFetchWritesOnlyTheLevelThatWasAskedFor(t *testing.T) {
	level := testlevel.Build(t, 2, testlevel.Rect(0, 10, 0, 10, 0)).Encode()
	page := []byte("<html>Please sign in.</html>")
	mux := http.NewServeMux()
	for path, body := range map[string][]byte{"/level": level, "/page": page, "/large": make([]byte, 1<<20+1)} {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	}
	mux.Handle("/moved", http.RedirectHandler("/level", http.StatusFound))
	mux.HandleFunc("/stuck", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(mux)
	defer server.Close()
	at := func(path string) string {
		return strings.Replace(server.URL, "//", "//user:hush@", 1) + path + "?signature=hush"
	}
	sum := func(data []byte) string { return fmt.Sprintf("--sha256=%X", sha256.Sum256(data)) }

	for _, c := range []struct {
		args  []string
		fault string // empty: it succeeds
	}{
		{[]string{at("/level"), sum(level)}, ""},
		{[]string{at("/moved"), sum(level)}, ""},
		{[]string{testenv.File(t, "level", string(level))}, ""},
		{[]string{at("/level")}, "--sha256 needs"},
		{[]string{at("/level"), "--sha256=abcd"}, "--sha256 needs"},
		{[]string{at("/page"), sum(level)}, "another file"},
		{[]string{at("/page"), sum(page)}, "level"},
		{[]string{at("/absent"), sum(level)}, "404"},
		{[]string{at("/%zz"), sum(level)}, "malformed"},
		{[]string{at("/large"), sum(level), "--max-mb=1"}, "over 1 MiB"},
		{[]string{at("/stuck"), sum(level), "--timeout=20ms"}, "deadline"},
		{[]string{filepath.Join(t.TempDir(), "absent")}, "absent: "},
	} {
		target, want := testenv.File(t, "out.kehai", "before"), level
		if c.fault != "" {
			want = []byte("before")
		}
		var said bytes.Buffer
		status := Main(t.Context(), append([]string{"fetch", "-o", target}, c.args...), &said, &said)
		if text := said.String(); (status == 0) != (c.fault == "") || !strings.Contains(text, c.fault) || strings.Contains(text, "hush") {
			t.Errorf("%v: status %d, %s; want %q, and no secret", c.args, status, text, c.fault)
		}
		if got, err := os.ReadFile(target); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v: the output has %d bytes (%v); want %d", c.args, len(got), err, len(want))
		}
	}
}
