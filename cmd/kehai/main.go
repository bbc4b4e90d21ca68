// Command kehai imports levels, runs worlds and asks them questions.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/kehai-mesh/kehai/internal/base/collector"
	"github.com/kehai-mesh/kehai/internal/tools/cli"
)

func main() {
	collector.Pace(100)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks the command to finish; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
