// Package demo is a battle between two armies of NPCs that get all their
// judgement of places from Kehai, and the small cluster that it runs on. Only this file, which
// hosts that, may use more of Kehai than pkg.
package demo

import (
	"context"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/standalone"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	propagators = 2 // so that one can be stopped
	// A frame that comes late takes the battle's clock no further than this would.
	longestFrame = 300 * time.Millisecond

	// The frame that is under way at the end has this long to finish, so that the end counts as no error.
	lastFrame = time.Second
	// On a small machine the largest armies' first maps take longer than a client waits by default.
	longestMuster = 2 * time.Minute

	threatStrength = 3 // for each side
	threatLasts    = 10 * time.Second
)

// Options describe a demo.
type Options struct {
	Field *Battlefield
	NPCs  int
	Seed  uint64
	Log   *zap.Logger // nil for none
}

// A Demo is a battle on a cluster in this process. While Run runs, any
// goroutine may use the controls: DropThreat, Order and Cluster.SetPropagator.
type Demo struct {
	Cluster *standalone.Cluster

	log     *zap.Logger
	client  *client.Client
	battle  *Battle
	period  time.Duration // of a tick
	threats atomic.Uint64
}

// A Summary says what a demo did.
type Summary struct {
	Agents  int     `json:"agents"` // the NPCs, those that have just fallen included
	Ticks   int64   `json:"ticks"`
	Seconds float64 `json:"seconds"`
	Tally
}

// Start starts the cluster and draws up the armies. ctx bounds only that.
func Start(ctx context.Context, o Options) (*Demo, error) {
	if o.Log == nil {
		o.Log = zap.NewNop()
	}
	world, err := config.Parse(o.Field.World.Name+".yaml", o.Field.World.Text, o.Field.World.Level)
	if err != nil {
		return nil, err
	}
	cluster, err := standalone.Start(ctx, standalone.Options{World: world, Propagators: propagators, Log: o.Log})
	if err != nil {
		return nil, err
	}
	d := &Demo{Cluster: cluster, log: o.Log, period: time.Duration(float64(time.Second) / world.TickRate)}
	if d.client, err = client.Connect(ctx, client.Options{URL: cluster.NATS().URL, World: world.Name}); err != nil {
		cluster.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, longestMuster)
	defer cancel()
	if d.battle, err = NewBattle(ctx, o.Field, d.client, o.NPCs, o.Seed); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// Run plays the battle, a frame to a tick, until ctx ends.
func (d *Demo) Run(ctx context.Context) (Summary, error) {
	var ticks atomic.Int64
	stop, err := d.client.WatchTicks(func(msg.TickReport) { ticks.Add(1) })
	if err != nil {
		return Summary{}, err
	}
	defer stop()
	frames := time.NewTicker(d.period)
	defer frames.Stop()
	playing, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastFrame, abandon) })()
	began := time.Now()
	failing := false
	for last := began; ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case now := <-frames.C:
			err := d.battle.Step(playing, min(now.Sub(last), longestFrame))
			if err != nil && !failing && ctx.Err() == nil {
				d.log.Warn("the NPCs are carrying on without an answer", zap.Error(err))
			}
			last, failing = now, err != nil
		}
	}
	return Summary{
		Agents: len(d.battle.npcs), Ticks: ticks.Load(),
		Seconds: time.Since(began).Round(time.Millisecond).Seconds(), Tally: d.battle.Tally(),
	}, nil
}

// DropThreat sets off a blast of each side's, so that both fear it, at a point in the level's own axes.
func (d *Demo) DropThreat(ctx context.Context, at msg.Point) error {
	var blasts []msg.Agent
	for _, faction := range factions {
		blasts = append(blasts, blast(firstThreatID+msg.AgentID(d.threats.Add(1)), faction, at, threatStrength, threatLasts))
	}
	return msg.FirstError(d.client.Upsert(ctx, blasts))
}

// Order gives a user's orders to the NPCs, which only the demo's own client may do. See Battle.Order.
func (d *Demo) Order(ctx context.Context, orders []msg.Order) (msg.Ack, error) {
	return d.battle.Order(ctx, orders)
}

// Close stops the cluster.
func (d *Demo) Close() {
	_ = d.client.Close() // its agents end with the cluster, goodbye or no goodbye
	d.Cluster.Close()
}
