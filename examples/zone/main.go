// Command zone is a small zone server. Each player gets an instance of a keep, whose guards patrol, notice
// the player, surround them, flee when hurt and give up at the end of a leash. It has no geometry code:
// Kehai answers every question about space, and walks everybody.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sync/errgroup"
)

func main() {
	url := flag.String("nats", "", "the NATS server of a cluster that runs keep.yaml; by default Kehai runs in this process")
	flag.Parse()
	log.SetFlags(log.Ltime)
	log.SetOutput(os.Stdout)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *url, raider(), loiterer()); err != nil && ctx.Err() == nil {
		log.SetOutput(os.Stderr)
		log.Fatal(err)
	}
}

// run hosts each player in a dungeon of their own, until all have left.
func run(ctx context.Context, url string, players ...player) error {
	zone, err := openZone(ctx, url)
	if err != nil {
		return err
	}
	var dungeons errgroup.Group // one that fails leaves the others running
	for _, p := range players {
		dungeons.Go(func() error { return host(ctx, zone, p) })
	}
	return errors.Join(dungeons.Wait(), zone.Close())
}
