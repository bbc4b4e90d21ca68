package demo

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	wallSeconds = 4 // between one wall and the next
	wallLasts   = 24 * time.Second
	// The size of a wall, and how far in front of its builder it stands, in metres.
	wallLength, wallThickness, wallHeight, wallAhead = 7, 0.6, 2.2, 2

	// The bridge is first broken after firstBreach seconds, and then after each breachSeconds.
	firstBreach, breachSeconds = 15, 60
	breachLasts                = 35 * time.Second
)

// changeGround raises walls and breaks the bridge when they are due. Both mend by themselves, and Kehai
// does the rest: it cuts the mesh, places the links again, and turns the movers whose way has changed.
// The gates are the user's alone.
func (b *Battle) changeGround(ctx context.Context) {
	b.raiseWall(ctx)
	b.breakBridge(ctx)
}

// raiseWall has a soldier on the front put a wall between itself and the enemy's base.
func (b *Battle) raiseWall(ctx context.Context) {
	if b.now < b.wallAt {
		return
	}
	b.wallAt = b.now + wallSeconds
	n := b.anyHolding(soldier)
	if n == nil {
		return
	}
	metre, up := b.level.Metre(), b.level.Up()
	way := b.field.bases[1-n.side].Sub(n.pos).XZ().Unit()
	middle := n.pos.Add(way.At(0).Scale(wallAhead * metre))
	half := graph.Vec{X: wallThickness / 2, Z: wallLength / 2.0}.Scale(metre)
	b.tally.Walls++
	b.unacked = append(b.unacked, b.api.StartSetObstacles(ctx, []msg.ObstacleChange{{
		Name: fmt.Sprint(factions[n.side], "_wall_", b.tally.Walls), Yaw: math.Round(math.Atan2(way.Z, way.X) * 180 / math.Pi),
		Min: new(msg.Point(up.Out(middle.Sub(half)))), Max: new(msg.Point(up.Out(middle.Add(half).Add(graph.Vec{Y: wallHeight * metre})))),
		Lease: msg.Lease{TTLMS: wallLasts.Milliseconds()},
	}}))
}

// breakBridge cuts a gap across the field's bridge, which soldiers can leap and tanks cannot. Those who stand there fall with it.
func (b *Battle) breakBridge(ctx context.Context) {
	gap := b.field.breach
	if gap == nil || b.now < b.breachAt {
		return
	}
	b.breachAt = b.now + breachSeconds
	b.tally.Breaches++
	hole := graph.Box{Min: b.level.Up().In(gap[0]), Max: b.level.Up().In(gap[1])}
	for _, n := range b.npcs {
		if n.task != fallen && n.state != msg.MoverOnLink && hole.Meets(n.pos, n.pos) {
			b.fall(n)
		}
	}
	b.unacked = append(b.unacked, b.api.StartSetPatches(ctx, []msg.PatchChange{{
		Name: "breach", Min: new(gap[0]), Max: new(gap[1]), Lease: msg.Lease{TTLMS: breachLasts.Milliseconds()},
	}}))
}
