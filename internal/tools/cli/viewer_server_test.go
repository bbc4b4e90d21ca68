package cli

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
)

func TestViewerNeedsATokenOffLoopback(t *testing.T) {
	for address, want := range map[string]bool{
		":80": false, "127.0.0.1:0": false, "localhost:80": false, "[::1]:80": false,
		"0.0.0.0:80": true, "[::]:80": true, "192.0.2.1:80": true, "kehai.example:80": true,
	} {
		token, madeUp, err := (&viewerFlags{HTTP: address}).token()
		if err != nil || madeUp != want || (len(token) >= minTokenBytes) != want {
			t.Errorf("%s: got %q, %v, %v", address, token, madeUp, err)
		}
	}
	if _, _, err := (&viewerFlags{Token: "short"}).token(); err == nil {
		t.Error("a short token was taken")
	}
}

func TestViewAndServeShowTheWorld(t *testing.T) {
	y := newYard(t)
	file := filepath.Join(y.dir, "yard.yaml")
	cluster := y.startCluster(t)
	for name, args := range map[string][]string{
		"files":   {"view", "--config", file},
		"cluster": {"view", "--nats", cluster.NATS().URL, "--redis", cluster.RedisURL(), "--world", "yard"},
		"serve":   {"serve", "--config", file},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			results, stdout := io.Pipe()
			status := make(chan int)
			var stderr strings.Builder
			go func() {
				code := Main(ctx, append(args, "--json"), stdout, &stderr)
				stdout.Close()
				status <- code
			}()
			defer func() {
				stop()
				if code := <-status; code != 0 {
					t.Errorf("exit status %d: %s", code, &stderr)
				}
			}()
			var at viewerServer
			if line, _ := bufio.NewReader(results).ReadBytes('\n'); json.Unmarshal(line, &at) != nil || at.Viewer == "" {
				t.Fatalf("printed %q", line)
			}
			if got := worldShownAt(ctx, t, at.Viewer); got != "yard" {
				t.Errorf("the viewer shows %q", got)
			}
			for _, path := range []string{"/", "/livez", "/readyz", "/metrics"} {
				response, err := http.Get(at.HTTP + path)
				if err != nil {
					t.Fatal(err)
				}
				if response.Body.Close(); response.StatusCode != http.StatusOK {
					t.Errorf("%s: %s", path, response.Status)
				}
			}
		})
	}
}

// worldShownAt reads a viewer's frames until one names the world.
func worldShownAt(ctx context.Context, t *testing.T, url string) string {
	conn, _, err := websocket.Dial(ctx, url+"live", nil) //nolint:bodyclose // Dial has closed it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1)
	var header struct{ World struct{ Name string } }
	for header.World.Name == "" {
		var frame []byte
		if err = conn.Write(ctx, websocket.MessageText, []byte(`{"drawn":true}`)); err == nil {
			_, frame, err = conn.Read(ctx)
		}
		if err == nil {
			err = json.Unmarshal(frame[4:4+binary.LittleEndian.Uint32(frame)], &header)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return header.World.Name
}
