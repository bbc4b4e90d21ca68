// Command cluster runs the example game against a running world.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/kehai-mesh/kehai/examples/game"
	"github.com/kehai-mesh/kehai/pkg/client"
)

func main() {
	url := flag.String("nats", "nats://127.0.0.1:4222", "the NATS server")
	name := flag.String("world", "town", "the world's name")
	flag.Parse()

	ctx := context.Background()
	world, err := client.Connect(ctx, client.Options{URL: *url, World: *name})
	if err != nil {
		log.Fatal(err)
	}
	// Closing takes the game's agents out of the world.
	if err := errors.Join(game.Run(ctx, world, os.Stdout), world.Close()); err != nil {
		log.Fatal(err)
	}
}
