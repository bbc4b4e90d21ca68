package cli

import (
	"bufio"
	"context"
	"io"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestWatchPrintsEvents(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	const aggro = "watch --agent 10 --radius 5 --who enemies --visible"
	entered := map[string]string{"kind": "enter", "watch": "1", "agent": "18446744073709551615", "value": "4"}
	y.expect(0, aggro+yardFiles, entered)
	y.expect(0, "watch --agent 10 --formula threat(enemies) --above 0.3"+yardFiles, map[string]string{"kind": "enter"})
	for line, want := range map[string]string{"watch --agent 10": "radius is 0", "watch --agent 11 --radius 1": "no agent 11", aggro + " --cone 361": "cone is 361"} {
		if status, _, stderr := y.run(line + yardFiles); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", line, status, stderr)
		}
	}

	cluster := y.serve()
	y.expect(0, "put @agents.csv"+cluster, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- Main(ctx, strings.Fields(aggro+cluster), stdout, io.Discard)
	}()
	lines := bufio.NewScanner(printed)
	await := func(want string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		t.Fatalf("it never printed %q", want)
	}
	await("enter  agent 18446744073709551615  4 away")
	y.expect(0, aggro+" --once"+cluster, entered)
	y.expect(0, "remove 18446744073709551615"+cluster, nil)
	await("leave  agent 18446744073709551615")
	interrupt()
	_, _ = io.Copy(io.Discard, printed)
	testenv.Equal(t, <-status, 0)
}
