package demo

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	wallSeconds = 4 // between one wall and the next
	wallLasts   = 24 * time.Second
	// The size of a wall, and how far in front of its builder it stands, in metres.
	wallLength, wallThickness, wallHeight, wallAhead = 7, 0.6, 2.2, 2.5
	// Up to wallSites are tried. One is free if nobody is within wallRoom metres of some points along it.
	wallSites, wallProbes, wallRoom = 64, 5, 2

	// The bridge is first broken after firstBreach seconds, and then after each breachSeconds.
	firstBreach, breachSeconds = 15, 60
	breachLasts                = 35 * time.Second
)

// changeGround raises walls and breaks the bridge when they are due. Both mend by themselves, and Kehai
// does the rest: it cuts the mesh, places the links again, and turns the movers whose way has changed.
// The gates are the user's alone.
func (b *Battle) changeGround(ctx context.Context) error {
	b.breakBridge(ctx)
	return b.raiseWall(ctx)
}

// raiseWall has a soldier on the front put a wall between itself and the enemy's base, where nobody stands.
func (b *Battle) raiseWall(ctx context.Context) error {
	if b.now < b.wallAt {
		return nil
	}
	b.wallAt = b.now + wallSeconds
	metre, up := b.level.Metre(), b.level.Up()
	site := func(n *npc) (middle graph.Vec, way graph.Vec) {
		way = b.field.bases[1-n.side].Sub(n.pos).XZ().Unit().At(0)
		return n.pos.Add(way.Scale(wallAhead * metre)), way
	}
	builders := b.holding(soldier, wallSites)
	var queries []msg.NearbyQuery
	for _, n := range builders {
		middle, way := site(n)
		for i := range wallProbes {
			at := middle.Add(way.XZ().Left().At(0).Scale(wallLength * metre * (float64(i)/(wallProbes-1) - 0.5)))
			queries = append(queries, msg.NearbyQuery{At: new(msg.Point(up.Out(at))), Radius: wallRoom * metre, Count: 1})
		}
	}
	answers, err := ask(ctx, b, b.api.Nearby, queries)
	if err != nil {
		return err
	}
	for i, n := range builders {
		if !slices.ContainsFunc(answers[i*wallProbes:][:wallProbes], func(a msg.NearbyAnswer) bool { return len(a.Agents) > 0 }) {
			middle, way := site(n)
			b.placeWall(ctx, n.side, middle, way)
			break
		}
	}
	return nil
}

// placeWall puts a wall across a way.
func (b *Battle) placeWall(ctx context.Context, side int, middle, way graph.Vec) {
	metre, up := b.level.Metre(), b.level.Up()
	half := graph.Vec{X: wallThickness / 2, Z: wallLength / 2.0}.Scale(metre)
	b.tally.Walls++
	b.unacked = append(b.unacked, b.api.StartSetObstacles(ctx, []msg.ObstacleChange{{
		Name: fmt.Sprint(factions[side], "_wall_", b.tally.Walls), Yaw: math.Round(math.Atan2(way.Z, way.X) * 180 / math.Pi),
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
