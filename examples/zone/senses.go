package main

import (
	"context"
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A guard's two watches have the ids 2*id + sightWatch and 2*id + leashWatch.
const (
	sightWatch = iota
	leashWatch
)

// watches has Kehai say when the guard sees an enemy, and when it is too far from home. Nothing polls for either.
// The cap on the distance bounds its search.
func (g *guard) watches() []msg.Watch {
	id := 2 * msg.WatchID(g.id)
	me := msg.Asker{Agent: &g.id, Points: map[string]msg.Point{"home": g.home}}
	return []msg.Watch{
		{ID: id + sightWatch, Asker: me, Who: "enemies", Radius: sightRadius, Visible: true, Count: 1},
		{ID: id + leashWatch, Asker: me, Formula: fmt.Sprintf("min(distance(home), %d)", 2*leashLength), Above: leashLength},
	}
}

func (d *dungeon) readWatches(ctx context.Context) error {
	news, err := d.world.PollEvents(ctx)
	if err != nil {
		return err
	}
	if news.Stale != nil && !d.stale {
		d.logf("the guards' senses are behind, and will catch up: %v", news.Stale)
	}
	d.stale = news.Stale != nil

	for _, e := range news.Events {
		g := d.guard(msg.AgentID(e.Watch / 2))
		switch {
		case e.Kind == msg.EventFault:
			d.logf("a watch of guard %d has a fault, and goes on trying: %v", g.id, e.Error)
		case e.Kind == msg.EventClear:
		case e.Watch%2 == leashWatch:
			g.strayed = e.Kind == msg.EventEnter
		case e.Kind == msg.EventEnter:
			g.sees = e.Agent
		case e.Agent == g.sees:
			g.sees = 0
		}
	}
	return nil
}

// readFrame learns where Kehai has walked everybody. A real server would pass that on to its clients.
// The frame is no older than the last orders, so each state in it is about the mover's present order.
func (d *dungeon) readFrame(ctx context.Context) error {
	if err := d.world.PollFrame(ctx, msg.FrameQuery{Fresh: d.fresh, View: msg.View{All: true}}, &d.frame); err != nil {
		return err
	}
	for _, m := range d.frame.Movers {
		if g := d.guard(m.ID); g != nil {
			g.at, g.motion = m.At, m.State
		} else {
			d.hero.at, d.hero.motion = m.At, m.State
		}
	}
	return nil
}
