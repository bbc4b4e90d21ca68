package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A request is one line to a driver, and a reply the line that answers it.
type request struct {
	Call  string `json:"call"`
	On    string `json:"on"`
	Args  any    `json:"args,omitempty"`
	Start bool   `json:"start,omitempty"`
}

type reply struct {
	Result any        `json:"result,omitempty"`
	Error  *msg.Error `json:"error,omitempty"`
}

// A pipe leads to a running driver.
type pipe struct {
	requests *json.Encoder
	replies  *json.Decoder
	kill     func()
}

// startDriver runs a driver until the test ends. The Go SDK's has no Command, and runs in this process.
func startDriver(t *testing.T, driver Driver) *pipe {
	var cmd *exec.Cmd
	if driver.Command != nil {
		cmd = driver.Command(t)
	}
	stdin, toDriver, err := os.Pipe()
	testenv.Check(t, err)
	fromDriver, stdout, err := os.Pipe()
	testenv.Check(t, err)
	p := &pipe{requests: json.NewEncoder(toDriver), replies: json.NewDecoder(fromDriver), kill: func() { fromDriver.Close() }}
	run := func() error { return drive(stdin, stdout) }
	var stderr bytes.Buffer
	if cmd != nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, &stderr
		testenv.Check(t, cmd.Start())
		run, p.kill = cmd.Wait, func() { _ = cmd.Process.Kill() } // it fails if the driver has ended
	}
	ended := make(chan error, 1)
	go func() {
		defer stdin.Close()
		defer stdout.Close()
		ended <- run()
	}()
	t.Cleanup(func() {
		defer time.AfterFunc(patience, p.kill).Stop()
		defer fromDriver.Close()
		toDriver.Close()
		if err := <-ended; err != nil {
			t.Errorf("the driver ended with %v:\n%s", err, &stderr)
		}
	})
	return p
}

func (p *pipe) ask(q request) (answer reply, err error) {
	defer time.AfterFunc(2*patience, p.kill).Stop()
	if err = p.requests.Encode(q); err == nil {
		err = p.replies.Decode(&answer)
	}
	if err != nil {
		return answer, fmt.Errorf("the driver did not answer: %w", err)
	}
	return answer, nil
}
