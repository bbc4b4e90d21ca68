// Command release builds Kehai's release archives, and the files of its image.
// Run it in a checkout: go run ./deployments/release.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/tools/release"
)

func main() {
	var options release.Options
	command := kong.Parse(&options, kong.Name("release"), kong.Description("Builds Kehai's release archives, and the files of its image."))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	command.FatalIfErrorf(release.Build(ctx, options, func(path string) { fmt.Println(path) }))
}
