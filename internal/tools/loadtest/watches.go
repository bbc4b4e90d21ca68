package loadtest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	aggroMetres = 10
	// One watch in formulaEvery is of a formula, and the rest are of enemies in sight.
	formulaEvery = 10
)

// watches are those that a run keeps, and what their events have said. A watch's id is its index.
type watches struct {
	all       []msg.Watch
	inside    [][]msg.AgentID
	faults    []msg.Code
	tick      msg.Tick // the last in which all were looked at
	outOfTurn error    // the first enter or leave that was
}

// placeWatches gives watches to agents spread through the population. That of a formula is set at
// the value that it has now, so that it is often crossed.
func (r *run) placeWatches(ctx context.Context) error {
	w := &r.watches
	w.inside, w.faults = make([][]msg.AgentID, r.Watches), make([]msg.Code, r.Watches)
	for i := range r.Watches {
		a := r.queries.asker(int(int64(i)*int64(r.NPCs)/int64(r.Watches)), true)
		watch := msg.Watch{ID: msg.WatchID(i), Asker: a.Asker, At: a.at}
		if i%formulaEvery == formulaEvery-1 {
			watch.Formula = a.danger
		} else {
			watch.Radius, watch.Visible = aggroMetres*r.World.Level.Metre(), true
			if len(r.World.Factions[a.faction].Enemies) > 0 {
				watch.Who = "enemies"
			}
		}
		w.all = append(w.all, watch)
	}
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	values, err := r.sampleWatches(ctx, r.visible.seen)
	if err != nil {
		return err
	}
	for id, value := range values {
		w.all[id].Above = value.Value
	}
	return msg.FirstError(r.cluster.Watch(ctx, w.all))
}

// sampleWatches returns the values of the watches that have a formula.
func (r *run) sampleWatches(ctx context.Context, minTick msg.Tick) (map[msg.WatchID]msg.SampleAnswer, error) {
	var queries []msg.SampleQuery
	var ids []msg.WatchID
	for _, w := range r.watches.all {
		if w.Formula != "" {
			queries, ids = append(queries, msg.SampleQuery{Fresh: msg.Fresh{MinTick: minTick}, Asker: w.Asker, At: w.At, Formula: w.Formula}), append(ids, w.ID)
		}
	}
	answers, err := r.cluster.Sample(ctx, queries)
	values := map[msg.WatchID]msg.SampleAnswer{}
	for i := range answers {
		values[ids[i]] = answers[i]
	}
	return values, err
}

// readEvents reads and records events until end.
func (r *run) readEvents(ctx context.Context, end time.Time) {
	ctx, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	for {
		news, err := r.cluster.WaitEvents(ctx)
		if err != nil {
			return
		}
		r.recorder.heard(&news, news.Tick != r.watches.tick)
		r.watches.read(&news)
	}
}

func (w *watches) read(news *msg.Events) {
	w.tick = news.Tick
	for _, e := range news.Events {
		inside := &w.inside[e.Watch]
		switch at := slices.Index(*inside, e.Agent); {
		case e.Kind == msg.EventFault:
			w.faults[e.Watch] = e.Error.Code
		case e.Kind == msg.EventClear:
			w.faults[e.Watch] = ""
		case e.Kind == msg.EventEnter && at < 0:
			*inside = append(*inside, e.Agent)
		case e.Kind == msg.EventLeave && at >= 0:
			*inside = slices.Delete(*inside, at, at+1)
		case w.outOfTurn == nil:
			w.outOfTurn = fmt.Errorf("watch %d had a second %s of agent %d in a row, in tick %d", e.Watch, e.Kind, e.Agent, e.Tick)
		}
	}
}
