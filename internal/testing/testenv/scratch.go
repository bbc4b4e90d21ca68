package testenv

import (
	"flag"
	"fmt"
	"os"
	"testing"
)

// MainWithScratch is the TestMain of a package whose tests all run other programs, and so are left out by -short.
// It sets scratch to a folder that lasts as long as the tests.
func MainWithScratch(m *testing.M, pattern string, scratch *string) {
	flag.Parse()
	if testing.Short() {
		fmt.Println("skipped: these tests run other programs, which -short leaves out")
		return
	}
	var err error
	if *scratch, err = os.MkdirTemp("", pattern); err != nil {
		panic(err)
	}
	defer os.RemoveAll(*scratch)
	m.Run()
}
