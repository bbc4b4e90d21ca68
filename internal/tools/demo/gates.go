package demo

import (
	"context"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	gatePollSeconds = 0.3
	bridgeSeconds   = 20 // that the field's bridge stays open, and then shut
)

// A gateWatch is what a battle knows of the gates, which anyone may change.
type gateWatch struct {
	shut   map[string]bool
	pollAt float64

	bridgeAt   float64 // when it is next raised or lowered
	bridgeShut bool    // as the battle last left it
}

// watchGates works the bridge, and notes which gates are shut.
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
		g.shut[gate.Name] = gate.Shut
	}
	return nil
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
