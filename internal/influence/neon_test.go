package influence_test

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
)

// The tests that hold the assembly to plain Go, and the maps to their recorded hashes, are run as on arm64.
func TestNEONEqualsPlainGo(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" || runtime.GOARCH == "arm64" {
		t.Skip("compiles for arm64, and emulates it on another Linux")
	}
	tests := []string{"TestEveryReaderGivesAMapsWeights", "TestMapsAreStable", "TestPackingEqualsThePortableVersion", "TestPackKeepsEveryValueInTheNarrowestWidth"}
	cmd := exec.Command(testenv.Program(t, "go"), "test", "-exec", testenv.Program(t, "qemu-aarch64"), "-vet=off", "-short", "-v",
		"-run", strings.Join(tests, "|"), "./internal/influence", "./internal/world/column")
	cmd.Dir, cmd.Env = testenv.Root(t), append(cmd.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	out, err := cmd.CombinedOutput()
	for _, test := range tests {
		if err != nil || !strings.Contains(string(out), "--- PASS: "+test) {
			t.Fatalf("%s did not pass (%v):\n%s", test, err, out)
		}
	}
}
