package demo

import (
	"context"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	gatePollSeconds = 0.3
	bridgeSeconds   = 20 // that the field's bridge stays open, and then shut
)

// A gateWatch is what a battle knows of the gates, which anyone may change.
type gateWatch struct {
	shut   map[string]bool
	fresh  msg.Fresh // asks for a tick that has those gates
	pollAt float64

	bridgeAt   float64 // when it is next raised or lowered
	bridgeShut bool    // as the battle last left it
}

// watchGates stops the NPCs whose way a gate has just cut, and has them ask again.
func (b *Battle) watchGates(ctx context.Context) error {
	g := &b.gates
	if b.now < g.pollAt {
		return nil
	}
	g.pollAt = b.now + gatePollSeconds
	if err := b.workBridge(ctx); err != nil {
		return err
	}
	status, err := b.api.Status(ctx)
	if err != nil {
		return err
	}
	for _, gate := range status.Gates {
		if gate.Shut && !g.shut[gate.Name] {
			g.fresh.MinTick = status.Tick
			box := graph.Box{Min: b.level.Up().In(gate.Min), Max: b.level.Up().In(gate.Max)}
			b.turnBack(graph.Shape{Box: box, Yaw: gate.Yaw, Round: gate.Round}.Bounds())
		}
		g.shut[gate.Name] = gate.Shut
	}
	return nil
}

// turnBack has those whose paths enter the box round a gate ask again.
func (b *Battle) turnBack(gate graph.Box) {
	gate = gate.Grown(b.level.AgentRadius(), 0)
	gate.Min.Y -= max(b.level.Climb(), b.level.AgentHeight())
	for _, n := range b.npcs {
		if b.headsThrough(n, gate) {
			b.tally.Detours++
			b.halt(n)
			b.march(n)
		}
	}
}

// workBridge shuts and opens the field's bridge by turns, unless somebody else
// has left it otherwise.
func (b *Battle) workBridge(ctx context.Context) error {
	g, name := &b.gates, b.field.bridge
	if g.shut[name] != g.bridgeShut {
		g.bridgeAt = b.now + bridgeSeconds
	}
	if name == "" || b.now < g.bridgeAt {
		return nil
	}
	g.bridgeAt, g.bridgeShut = b.now+bridgeSeconds, !g.bridgeShut
	return batch.FirstError(b.api.SetGates(ctx, []msg.GateChange{{Name: name, Shut: g.bridgeShut}}))
}
