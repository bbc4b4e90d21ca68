package loadtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	arriveMetres = 1
	// A mover has leapt if it has gone leapFactor times as far in plan as its speed allows.
	leapFactor = 1.5
)

// A herd is the agents that Kehai moves. Each is given a new goal when it arrives or is blocked.
type herd struct {
	level    *graph.Level
	tickRate float64
	firstID  msg.AgentID

	// These belong to whoever reads the frames.
	rng   *rand.Rand
	frame msg.Frame

	mu     sync.Mutex
	movers []mover // by id, from firstID; those of other groups have no batch
	failed []int   // the movers whose last orders were not acknowledged
}

type mover struct {
	batch  *agentBatch
	at     graph.Spot // its cell is the one that it began in, and so of its component
	facing float32
	tag    uint32 // of its last order
	state  msg.MoverState
}

// A marching is what the movers of one group are told.
type marching struct {
	ground        *wander.Ground // if they keep to a courtyard
	radius, speed float64        // in the level's unit
	route         string
	every         time.Duration
}

func newHerd(p *Population, o *Options) *herd {
	h := &herd{level: o.World.Level, tickRate: o.World.TickRate, firstID: o.FirstID, rng: rand.New(rand.NewPCG(o.Seed, 4))}
	for _, b := range p.batches {
		if b.orders == nil {
			continue
		}
		for i := range b.agents {
			h.movers = append(h.movers, make([]mover, int(b.agents[i].ID-h.firstID)-len(h.movers))...)
			h.movers = append(h.movers, mover{batch: b, at: b.walkers.Spot(i), facing: float32(b.agents[i].Facing)})
		}
		b.herd = h
	}
	return h
}

// all returns the indexes of the movers that keep takes.
func (h *herd) all(keep func(*marching) bool) (indexes []int) {
	for i := range h.movers {
		if b := h.movers[i].batch; b != nil && keep(b.orders) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func everyone(*marching) bool { return true }

func (h *herd) find(id msg.AgentID) *mover {
	if i := uint64(id - h.firstID); i < uint64(len(h.movers)) && h.movers[i].batch != nil {
		return &h.movers[i]
	}
	return nil
}

func (h *herd) spot(id msg.AgentID) graph.Spot {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.find(id).at
}

// nextOrders returns new orders for some movers.
func (h *herd) nextOrders(indexes []int) []msg.Order {
	orders := make([]msg.Order, len(indexes))
	for row, i := range indexes {
		m := &h.movers[i]
		plan := m.batch.orders
		goal := wander.Near(h.level, m.at, plan.radius, h.rng)
		if plan.ground != nil && !plan.ground.Has(goal.Cell) {
			goal = plan.ground.Pick(h.rng)
		}
		m.tag++
		orders[row] = msg.Order{
			ID: h.firstID + msg.AgentID(i), To: h.level.Up().Out(goal.Pos), Within: arriveMetres * h.level.Metre(),
			Route: plan.route, Speed: plan.speed, Tag: m.tag,
		}
	}
	return orders
}

// A frameTally is what one frame brought.
type frameTally struct{ arrivals, blocked, leaps int }

// read takes in the frame that follows a tick, and returns the movers that need new orders.
func (h *herd) read(since msg.Tick) (idle []int, tally frameTally) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f := &h.frame
	linked := map[msg.AgentID]bool{}
	for i := range f.Events {
		e := &f.Events[i]
		switch m := h.find(e.Agent); {
		case e.Kind == msg.MoveLinkBegun || e.Kind == msg.MoveLinkEnded:
			linked[e.Agent] = true
		case m == nil || e.Tag != m.tag:
		case e.Kind == msg.MoveArrived:
			idle, tally.arrivals = append(idle, int(e.Agent-h.firstID)), tally.arrivals+1
		case e.Kind == msg.MoveBlocked:
			idle, tally.blocked = append(idle, int(e.Agent-h.firstID)), tally.blocked+1
		}
	}
	seconds := float64(f.Tick-since) / h.tickRate
	for i := range f.Movers {
		row := &f.Movers[i]
		m := h.find(row.ID)
		if m == nil {
			continue
		}
		at := h.level.Up().In(row.At)
		if since != 0 && at.DistXZ(m.at.Pos) > leapFactor*m.batch.orders.speed*seconds && row.State != msg.MoverOnLink && !linked[row.ID] {
			tally.leaps++
		}
		m.at.Pos, m.facing, m.state = at, row.Facing, row.State
		if f.Missed && (row.State == msg.MoverArrived || row.State == msg.MoverBlocked) {
			idle = append(idle, int(row.ID-h.firstID))
		}
	}
	idle, h.failed = append(idle, h.failed...), nil
	return idle, tally
}

// drive gives every mover its first order at once, and then reads frames and gives orders until end.
func (r *run) drive(ctx context.Context, start, end time.Time) {
	h := r.herd
	reading, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	r.order(ctx, start, h.all(everyone))
	for last := start; reading.Err() == nil; {
		since := h.frame.Tick
		if err := r.cluster.WaitFrame(reading, msg.FrameQuery{}, &h.frame); err != nil {
			if sleep.For(reading, overloadPause) {
				r.recorder.failedFrame(err)
			}
			continue
		}
		now := time.Now()
		idle, tally := h.read(since)
		r.recorder.readFrame(&h.frame, tally)
		r.order(ctx, now, idle)
		for _, plan := range r.population.marchings {
			if plan.every > 0 && now.Sub(start)/plan.every != last.Sub(start)/plan.every {
				r.order(ctx, now, h.all(func(m *marching) bool { return m == plan }))
			}
		}
		last = now
	}
}

// order starts new orders for some movers, and in the background times them until a query sees them.
func (r *run) order(ctx context.Context, due time.Time, indexes []int) {
	if len(indexes) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	wait := r.cluster.StartOrder(ctx, r.herd.nextOrders(indexes))
	r.pending.Go(func() {
		defer cancel()
		ack, err := wait()
		if err == nil {
			err = r.visible.await(ctx, ack.Tick)
		}
		r.recorder.ordered(due, len(indexes), ack, err)
		r.herd.mu.Lock()
		defer r.herd.mu.Unlock()
		for _, e := range ack.Errors {
			r.herd.failed = append(r.herd.failed, indexes[e.Row])
		}
	})
}

// releaseMovers ends every order, and makes the population what the frames add up to.
func (r *run) releaseMovers(ctx context.Context) error {
	h := r.herd
	ctx, cancel := context.WithTimeout(ctx, placeTimeout)
	defer cancel()
	indexes := h.all(everyone)
	// A first frame leaves out those that are released.
	if h.frame.Tick == 0 && len(indexes) > 0 {
		return errors.New("no frame was read")
	}
	orders := make([]msg.Order, len(indexes))
	for row, i := range indexes {
		orders[row] = msg.Order{ID: h.firstID + msg.AgentID(i), Kind: msg.OrderRelease}
	}
	ack, err := r.cluster.Order(ctx, orders)
	if err := msg.FirstError(ack, err); err != nil {
		return err
	}
	for left := len(indexes); left > 0; {
		since := h.frame.Tick
		if err := r.cluster.WaitFrame(ctx, msg.FrameQuery{Fresh: msg.Fresh{MinTick: ack.Tick}}, &h.frame); err != nil {
			return fmt.Errorf("%d have not been reported as released: %w", left, err)
		}
		if h.frame.Missed {
			return errors.New("frames were missed")
		}
		h.read(since)
		left = 0
		for _, i := range indexes {
			if h.movers[i].state != msg.MoverReleased {
				left++
			}
		}
	}
	for _, b := range r.population.batches {
		for i := range b.agents {
			if m := h.find(b.agents[i].ID); m != nil {
				b.agents[i].At, b.agents[i].Facing = b.up.Out(m.at.Pos), float64(m.facing)
			}
		}
	}
	return nil
}
