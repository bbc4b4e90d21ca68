// Package testenv finds what some tests need beyond Go. A test whose need is
// missing is skipped with the reason, or fails if KEHAI_TEST_STRICT is 1.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Strict reports whether a missing need must fail the test.
func Strict() bool { return os.Getenv("KEHAI_TEST_STRICT") == "1" }

// Missing ends the test for want of something.
func Missing(tb testing.TB, why string) {
	tb.Helper()
	if Strict() {
		tb.Fatalf("%s, and KEHAI_TEST_STRICT is set", why)
	}
	tb.Skip(why)
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(tb, name+" is not on PATH")
	}
	return path
}

// Corpus returns the path of a file in the folder of test levels that
// KEHAI_CORPUS names.
func Corpus(tb testing.TB, name string) string {
	tb.Helper()
	dir := os.Getenv("KEHAI_CORPUS")
	if dir == "" {
		Missing(tb, "KEHAI_CORPUS does not name the folder of test levels")
	}
	path := filepath.Join(dir, name)
	if _, err := os.Stat(path); err != nil {
		Missing(tb, err.Error())
	}
	return path
}

// Scene returns the path of a benchmark scene, from the scenes folder beside the corpus.
func Scene(tb testing.TB, name string) string {
	tb.Helper()
	return Corpus(tb, filepath.Join("..", "scenes", name))
}

// Root returns the repository's top folder.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("no go.mod above the test's folder")
	return ""
}

// Eventually polls check until it returns nil. After a minute it fails the
// test with check's last error.
func Eventually(tb testing.TB, check func() error) {
	tb.Helper()
	deadline := time.Now().Add(time.Minute)
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for err := check(); err != nil; err = check() {
		if now := <-poll.C; now.After(deadline) {
			tb.Fatalf("still, after a minute: %v", err)
		}
	}
}
