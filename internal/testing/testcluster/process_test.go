package testcluster

import (
	"errors"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestAwaitReportsAProcessThatEndsWithItsLog(t *testing.T) {
	t.Setenv("KEHAI_NATS", "inherited")
	p, err := Launch(t.TempDir(), "brief", "", testenv.Program(t, "sh"), "-c", "echo \"no level [$KEHAI_NATS]\"; exit 3")
	if err != nil {
		t.Fatal(err)
	}
	defer p.Stop()
	err = p.Await(t.Context(), func() error { return errors.New("not yet") })
	if err == nil || !strings.Contains(err.Error(), "exit status 3") || !strings.Contains(err.Error(), "no level []") {
		t.Errorf("got %v", err)
	}
}
