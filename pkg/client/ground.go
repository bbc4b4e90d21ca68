package client

import (
	"context"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// SetGates opens, shuts, adds or removes gates.
func (c *Client) SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error) {
	return c.StartSetGates(ctx, changes)()
}

// StartSetGates is to SetGates what StartClaim is to Claim.
func (c *Client) StartSetGates(ctx context.Context, changes []msg.GateChange) (wait func() (msg.Ack, error)) {
	return c.start(ctx, msg.OpGates, len(changes), func(p *pendingUpdate) {
		p.update, p.rows = batch.PackGates(changes[p.first:], c.maxPayload())
	})
}

// SetObstacles adds, replaces or removes obstacles. It returns once a committed tick holds the changes.
func (c *Client) SetObstacles(ctx context.Context, changes []msg.ObstacleChange) (msg.Ack, error) {
	return c.StartSetObstacles(ctx, changes)()
}

// StartSetObstacles is to SetObstacles what StartUpsert is to Upsert.
func (c *Client) StartSetObstacles(ctx context.Context, changes []msg.ObstacleChange) (wait func() (msg.Ack, error)) {
	return c.start(ctx, msg.OpObstacles, len(changes), func(p *pendingUpdate) {
		p.update, p.rows = batch.PackObstacles(changes[p.first:], c.maxPayload())
	})
}

// SetPatches adds, replaces or removes patches. Each must fit one NATS message.
func (c *Client) SetPatches(ctx context.Context, changes []msg.PatchChange) (msg.Ack, error) {
	return c.StartSetPatches(ctx, changes)()
}

// StartSetPatches is to SetPatches what StartClaim is to Claim.
func (c *Client) StartSetPatches(ctx context.Context, changes []msg.PatchChange) (wait func() (msg.Ack, error)) {
	return c.start(ctx, msg.OpPatches, len(changes), func(p *pendingUpdate) {
		p.update, p.rows = batch.PackPatches(changes[p.first:], c.maxPayload())
	})
}

// groundWeight is about the most memory that an update's gates, obstacles or patches take.
func groundWeight(u *msg.Update, maxPayload int) int {
	return min(256*len(u.Gates)+256*len(u.Obstacles)+maxPayload*len(u.Patches), maxPayload, windowBytes/2)
}

// Obstacles lists the obstacles whose names start with prefix, in order of name. It is as fresh as Agents.
func (c *Client) Obstacles(ctx context.Context, prefix string) ([]msg.Obstacle, error) {
	obstacles, err := list[msg.Obstacle](ctx, c, msg.QueryObstacles, prefix)
	slices.SortFunc(obstacles, func(a, b msg.Obstacle) int { return strings.Compare(a.Name, b.Name) })
	return obstacles, err
}

// Patches is Obstacles for patches.
func (c *Client) Patches(ctx context.Context, prefix string) ([]msg.Patch, error) {
	patches, err := list[msg.Patch](ctx, c, msg.QueryPatches, prefix)
	slices.SortFunc(patches, func(a, b msg.Patch) int { return strings.Compare(a.Name, b.Name) })
	return patches, err
}

func list[T msg.Obstacle | msg.Patch](ctx context.Context, c *Client, t msg.QueryType, prefix string) ([]T, error) {
	c.mu.Lock()
	query := msg.ListQuery{Fresh: msg.Fresh{MinTick: c.tick, MaxAgeMS: c.maxAgeMS()}, Prefix: prefix}
	c.mu.Unlock()
	items := []T{}
	for {
		page, err := askOne[msg.ListAnswer[T]](ctx, c, t, query)
		if err != nil {
			return nil, err
		}
		items = append(items, page.Items...)
		if page.Next <= query.Cursor {
			return items, nil
		}
		query.Cursor, query.MinTick = page.Next, page.Tick
	}
}
