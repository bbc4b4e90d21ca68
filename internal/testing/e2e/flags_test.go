package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

func TestTheServicesRefuseFlagsThatTheyWouldDrop(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	testenv.Check(t, buildBin())
	// None of these could start, so none reaches for a server.
	for line, want := range map[string]string{
		"propagator-worker --world a.b --drain-delay 1s --drain-delay 2s": "--drain-delay is given twice",
		"coordinator --config a.yaml --config b.yaml --level a.kehai":     "one --level for each --config",
		"pathfinder-worker --world a.b --pprof":                           "--pprof has no effect",
		"coordinator --config none.yaml --cache-mb 0x100":                 "decimal digits",
	} {
		args := strings.Fields(line)
		output, err := exec.CommandContext(t.Context(), filepath.Join(binDir, args[0]), args[1:]...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v, %s", line, err, output)
		}
	}
}
