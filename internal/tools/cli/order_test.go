package cli

import (
	"fmt"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestOrderWalksAgentsOfARunningWorld(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	running := y.serve()
	y.changed("put @agents.csv", running)
	reaches := func(at string) {
		t.Helper()
		testenv.Eventually(t, func() error {
			if near := fmt.Sprint(y.expect(0, "agents --who red --radius 1.6 --at="+at+running, nil)["agents"]); near == "[]" {
				return fmt.Errorf("nobody is at %s", at)
			}
			return nil
		})
	}
	y.expect(0, "status"+y.changed("order 10 --to=-9,0,3 --speed 20 --route careful", running), map[string]string{"movers": "1"})
	reaches("-9,0,3")
	y.changed("order 10 --follow 18446744073709551615 --within 1.2 --speed 20", running)
	reaches("0,0,0")
	y.changed("order 10 --patrol=0,0,5 --patrol=1,0,5 --speed 20", running)
	reaches("0,0,5")
	y.changed("order 10 --stop", running)
	y.expect(0, "status"+y.changed("order 10 --release", running), map[string]string{"movers": "0"})

	y.says(1, "order 10 11 --stop"+running, "1 accepted, 1 refused", "agent 11:")
	y.says(1, "order 10 --to=0,0,0 --route carful"+running, `"careful"`)
	y.says(1, "order 10 --follow 10"+running, "cannot follow itself")
	y.says(2, "order 10"+running, "give --to")
	y.says(2, "order 10 --patrol=0,0,5"+running, "two points")
	y.says(2, "order 10 --stop --to=0,0,0"+running, "together")
}
