package cli

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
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
	running := []string{"view", "--nats", cluster.NATS().URL, "--redis", cluster.RedisURL(), "--world"}
	for name, c := range map[string]struct {
		args     []string
		editable bool
	}{
		"files":                  {[]string{"view", "--config", file}, true},
		"files, read-only":       {[]string{"view", "--config", file, "--no-edit"}, false},
		"cluster":                {append(running, "yard"), false},
		"second world, editable": {append(running, "keep,yard", "--edit"), true},
		"a world that is heard":  {append(running, "keep", "--all-worlds"), false},
		"serve":                  {[]string{"serve", "--config", file}, true},
		"serve with a token":     {[]string{"serve", "--config", file, "--viewer-token", testToken}, false},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, stop := context.WithTimeout(t.Context(), time.Minute)
			results, stdout := io.Pipe()
			status := make(chan int)
			var stderr strings.Builder
			go func() {
				code := Main(ctx, append(c.args, "--json"), stdout, &stderr)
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
			testenv.Eventually(t, func() error {
				editable, err := showYard(ctx, at.Viewer)
				if err == nil && editable != c.editable {
					t.Errorf("editable: %v", editable)
				}
				return err
			})
			if slices.Contains(c.args, testToken) || strings.Contains(strings.Join(c.args, " "), "--world keep") {
				return // the page needs the token, or the first world is not ready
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

const testToken = "0123456789abcdef"

// showYard reads a viewer's frames of the yard until one describes it.
func showYard(ctx context.Context, url string) (editable bool, err error) {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + testToken}}}
	conn, _, err := websocket.Dial(ctx, url+"live?world=yard", options) //nolint:bodyclose // Dial has closed it
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.CloseNow() }()
	conn.SetReadLimit(-1)
	var header struct {
		World struct {
			Name     string
			Editable bool
		}
	}
	for header.World.Name != "yard" {
		if err := conn.Write(ctx, websocket.MessageText, []byte(`{"drawn":true}`)); err != nil {
			return false, err
		}
		kind, frame, err := conn.Read(ctx)
		if err != nil || kind == websocket.MessageText {
			return false, fmt.Errorf("%s: %w", frame, err)
		}
		if err := json.Unmarshal(frame[4:4+binary.LittleEndian.Uint32(frame)], &header); err != nil {
			return false, err
		}
	}
	return header.World.Editable, nil
}
