package viewer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxControls is how many changes of a world may be under way. One more is refused.
	maxControls    = 8
	controlTimeout = 5 * time.Second
)

// An Editor changes a world. A client is one. It must be safe for concurrent use.
type Editor interface {
	SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error)
	SetObstacles(ctx context.Context, changes []msg.ObstacleChange) (msg.Ack, error)
	Order(ctx context.Context, orders []msg.Order) (msg.Ack, error)
}

// A Demo is the game that plays in the home world. It must be safe for concurrent use.
type Demo interface {
	// DropThreat puts a short-lived danger at a point in the level's own axes.
	DropThreat(ctx context.Context, at msg.Point) error
	// Order is the Editor's, for the agents that the game owns.
	Order(ctx context.Context, orders []msg.Order) (msg.Ack, error)
}

// Propagators are those of a cluster in this process, counted from 0.
type Propagators interface {
	// Propagators reports which are running.
	Propagators() []bool
	SetPropagator(i int, running bool) error
}

// A control is one change that a page asks for. It has one of the fields after Address.
type control struct {
	Address
	Threat     *msg.Point         `json:"threat"`
	Gate       *gateSwitch        `json:"gate"`
	Place      *msg.Obstacle      `json:"place"`
	Turn       *turnControl       `json:"turn"`
	Remove     string             `json:"remove"` // an obstacle
	Order      *orderControl      `json:"order"`
	Propagator *propagatorControl `json:"propagator"`
}

type gateSwitch struct {
	Name string `json:"name"`
	Shut bool   `json:"shut"`
}

type turnControl struct {
	Name string  `json:"name"`
	Yaw  float64 `json:"yaw"`
}

type orderControl struct {
	Agents []msg.AgentID `json:"agents"`
	To     *msg.Point    `json:"to"`    // nil stops them
	Route  *string       `json:"route"` // nil leaves each its own
}

type propagatorControl struct {
	Index   int  `json:"index"`
	Running bool `json:"running"`
}

// An outcome answers a control. With an Error the change as a whole failed, or its fate is not known.
type outcome struct {
	msg.Ack
	Error string `json:"error,omitempty"`
}

func (v *Viewer) serveControl(w http.ResponseWriter, r *http.Request) {
	if !v.options.Editable {
		http.Error(w, "This viewer is read-only. Start it with --edit to change a world.", http.StatusForbidden)
		return
	}
	var c control
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxMessageBytes)).Decode(&c); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	ack, err := v.apply(r.Context(), c)
	out := outcome{Ack: ack}
	if err != nil {
		out.Error = err.Error()
	}
	reply(w, out)
}

func (v *Viewer) apply(ctx context.Context, c control) (msg.Ack, error) {
	// This one is never refused for the others, which may be waiting for it.
	if c.Propagator != nil && v.options.Propagators != nil {
		return msg.Ack{}, v.options.Propagators.SetPropagator(c.Propagator.Index, c.Propagator.Running)
	}
	select {
	case v.controlling <- struct{}{}:
		defer func() { <-v.controlling }()
	default:
		return msg.Ack{}, errors.New("earlier changes are still under way, so this one was not sent")
	}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	src, err := v.sources.acquire(ctx, c.Address)
	if err != nil {
		return msg.Ack{}, err
	}
	defer v.sources.release(src)
	ack, err := v.change(ctx, src, c)
	if err == nil {
		src.Latest.Wait(ctx, ack.Tick) // so that the next control starts from this one
	}
	return ack, err
}

func (v *Viewer) change(ctx context.Context, src *source, c control) (msg.Ack, error) {
	s, demo := src.Latest.Get(), v.demoAt(src.address)
	if err := src.monitor.checkShown(s); err != nil {
		return msg.Ack{}, err
	}
	switch {
	case s == nil:
		return msg.Ack{}, errors.New("the world has no tick yet")
	case c.Threat != nil && demo != nil:
		return msg.Ack{}, demo.DropThreat(ctx, *c.Threat)
	case c.Gate != nil:
		return src.Editor.SetGates(ctx, []msg.GateChange{{Name: c.Gate.Name, Shut: c.Gate.Shut}})
	case c.Place != nil:
		c.Place.Lease = msg.Lease{}
		return src.Editor.SetObstacles(ctx, placing(*c.Place))
	case c.Turn != nil:
		obstacle, ok := s.PublicObstacle(c.Turn.Name)
		if !ok {
			return msg.Ack{}, fmt.Errorf("there is no obstacle %.80q now", c.Turn.Name)
		}
		obstacle.Yaw, obstacle.Owned = c.Turn.Yaw, false
		return src.Editor.SetObstacles(ctx, placing(obstacle))
	case c.Remove != "":
		return src.Editor.SetObstacles(ctx, []msg.ObstacleChange{{Name: c.Remove, Remove: true}})
	case c.Order != nil && len(c.Order.Agents) > maxChosen:
		return msg.Ack{}, fmt.Errorf("an order is for at most %d agents", maxChosen)
	case c.Order != nil && demo != nil:
		return demo.Order(ctx, c.Order.orders(s))
	case c.Order != nil:
		return src.Editor.Order(ctx, c.Order.orders(s))
	}
	return msg.Ack{}, errors.New("there is no such control")
}

// demoAt returns the demo if it plays at an address.
func (v *Viewer) demoAt(at Address) Demo {
	if at != v.options.Worlds.Home() {
		return nil
	}
	return v.options.Demo
}

func placing(o msg.Obstacle) []msg.ObstacleChange {
	return []msg.ObstacleChange{{Name: o.Name, Min: &o.Min, Max: &o.Max, Yaw: o.Yaw, Round: o.Round, Blocks: o.Blocks, Lease: o.Lease}}
}

// orders returns an order for each agent. A mover keeps its body.
func (c *orderControl) orders(s *snapshot.Snapshot) []msg.Order {
	orders := make([]msg.Order, len(c.Agents))
	for i, id := range c.Agents {
		var was msg.Order
		if slot, ok := s.Agents.Slot(id); ok {
			was, _ = s.PublicOrder(slot)
		}
		order := msg.Order{ID: id, Kind: msg.OrderStop, Route: was.Route, Speed: was.Speed, Radius: was.Radius}
		if c.To != nil {
			order.Kind, order.To = msg.OrderGo, *c.To
		}
		if c.Route != nil {
			order.Route = *c.Route
		}
		orders[i] = order
	}
	return orders
}
