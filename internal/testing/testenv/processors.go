package testenv

import (
	"testing"

	"golang.org/x/sys/cpu"
)

// EachProcessor runs a test as this processor is, and again without each set of vector instructions
// that it has. No parallel test may be running.
func EachProcessor(t *testing.T, test func(*testing.T)) {
	t.Helper()
	was := cpu.X86
	defer func() { cpu.X86 = was }()
	t.Run("native", test)
	if was.HasAVX512F {
		cpu.X86.HasAVX512F = false
		t.Run("without AVX-512", test)
	}
	if was.HasAVX2 {
		cpu.X86.HasAVX2 = false
		t.Run("without AVX2", test)
	}
}
