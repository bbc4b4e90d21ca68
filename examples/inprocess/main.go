// Command inprocess runs the example game on a world inside its own process.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"

	"github.com/kehai-mesh/kehai/examples/game"
	"github.com/kehai-mesh/kehai/pkg/engine"
)

func main() {
	worldFile := flag.String("config", "town/town.yaml", "the world file")
	flag.Parse()

	world, err := engine.Open(*worldFile, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	if err := errors.Join(game.Run(context.Background(), world, os.Stdout), world.Close()); err != nil {
		log.Fatal(err)
	}
}
