package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	stepPeriod = 100 * time.Millisecond
	// If this server dies, its agents leave Kehai, and this much later so does the empty instance.
	instanceTTL = time.Minute
)

// A dungeon is one instance of the keep, and all the game's state in it. One goroutine runs it.
type dungeon struct {
	id     string
	world  client.AsyncAPI
	player player
	hero   hero
	guards []*guard

	now      time.Duration // game time, which each step moves on
	doorOpen bool

	frame   msg.Frame
	fresh   msg.Fresh                 // makes a query see every change that has been acknowledged
	unacked []func() (msg.Ack, error) // the changes of the last step
	orders  []msg.Order               // those of this step, which go out as one batch
	stale   bool                      // the watches are behind
}

// host makes an instance for a player, runs it until they leave, and removes it.
func host(ctx context.Context, z zone, p player) (err error) {
	d := &dungeon{id: p.name() + "-" + rand.Text()[:8], player: p}
	defer func() {
		// This must happen after Ctrl-C too. The client's own timeout bounds it.
		removal := msg.FirstError(z.SetInstances(context.WithoutCancel(ctx), []msg.InstanceChange{{ID: d.id, Remove: true}}))
		if err = errors.Join(err, removal); err != nil {
			err = fmt.Errorf("instance %s: %w", d.id, err)
		}
	}()
	if err := msg.FirstError(z.SetInstances(ctx, []msg.InstanceChange{{ID: d.id, TTLMS: instanceTTL.Milliseconds()}})); err != nil {
		return err
	}
	if d.world, err = z.instance(d.id); err != nil {
		return err
	}
	if err := d.spawn(ctx); err != nil {
		return err
	}
	d.logf("enters instance %s, where %d guards patrol", d.id, len(d.guards))

	ticker := time.NewTicker(stepPeriod)
	defer ticker.Stop()
	for !d.hero.left {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
			if err := d.step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// step reads what has happened, decides, and sends its changes without waiting for their tick.
// The client retries through restarts and changes of leader, so an error here is one to give up on.
func (d *dungeon) step(ctx context.Context) error {
	d.now += stepPeriod
	for _, stage := range []func(context.Context) error{d.collectAcks, d.readFrame, d.readWatches, d.obeyPlayer, d.think, d.position} {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if len(d.orders) > 0 {
		d.unacked = append(d.unacked, d.world.StartOrder(ctx, d.orders))
		d.orders = d.orders[:0]
	}
	return nil
}

// collectAcks seldom waits, since the changes have had a whole step. When it does, it keeps the game from outrunning Kehai.
func (d *dungeon) collectAcks(context.Context) error {
	for _, wait := range d.unacked {
		ack, err := wait()
		if err := msg.FirstError(ack, err); err != nil {
			return err
		}
		d.fresh.MinTick = max(d.fresh.MinTick, ack.Tick)
	}
	d.unacked = d.unacked[:0]
	return nil
}

func (d *dungeon) logf(format string, args ...any) {
	log.Printf("%s: %s", d.player.name(), fmt.Sprintf(format, args...))
}
