// Package client is the Go SDK for a Kehai cluster: a game server says where
// its agents are, and asks for samples, paths and places to stand.
//
// Every call takes a batch. An error means that the call as a whole failed; a
// bad row or query is refused by itself, in the Ack or in its own answer. Errors
// wrap a msg.Code, so errors.Is(err, msg.CodeUnavailable) works.
//
// The client splits batches to fit NATS's payload limit, and retries through
// restarts and changes of leader until the call's context ends.
package client

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// API is the calls that a Client and the in-process engine share. Game code
// written against it runs on either, with equal answers.
type API interface {
	// Upsert adds or replaces agents, which then belong to the caller and leave with it.
	Upsert(ctx context.Context, agents []msg.Agent) (msg.Ack, error)
	// Claim is Upsert that also takes agents over from other owners.
	Claim(ctx context.Context, agents []msg.Agent) (msg.Ack, error)
	// Put adds or replaces agents that have no owner, and stay until removed.
	Put(ctx context.Context, agents []msg.Agent) (msg.Ack, error)
	// Remove removes the caller's own or ownerless agents. An unknown id is accepted.
	Remove(ctx context.Context, ids []msg.AgentID) (msg.Ack, error)
	// SetGates opens, shuts, adds or removes gates.
	SetGates(ctx context.Context, changes []msg.GateChange) (msg.Ack, error)
	// SetObstacles adds, replaces or removes obstacles.
	SetObstacles(ctx context.Context, changes []msg.ObstacleChange) (msg.Ack, error)
	// SetPatches adds, replaces or removes patches.
	SetPatches(ctx context.Context, changes []msg.PatchChange) (msg.Ack, error)
	// Order makes agents movers, which Kehai walks, or gives movers new orders.
	Order(ctx context.Context, orders []msg.Order) (msg.Ack, error)

	// PollFrame replaces f with the movers that have changed since f was read, and what has happened to them.
	PollFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error
	// WaitFrame is PollFrame that waits for a later tick than f's.
	WaitFrame(ctx context.Context, q msg.FrameQuery, f *msg.Frame) error

	// Sample returns a formula's value at a point, for each query in order.
	Sample(ctx context.Context, queries []msg.SampleQuery) ([]msg.SampleAnswer, error)
	// Path returns the cheapest way between two points, for each query in order.
	Path(ctx context.Context, queries []msg.PathQuery) ([]msg.PathAnswer, error)
	// Best returns where to stand, for each query in order.
	Best(ctx context.Context, queries []msg.BestQuery) ([]msg.BestAnswer, error)
	// Release ends claims that Best was asked to hold, for each query in order.
	Release(ctx context.Context, queries []msg.ReleaseQuery) ([]msg.ReleaseAnswer, error)
	// Explain returns a formula's terms at a point, for each query in order.
	Explain(ctx context.Context, queries []msg.ExplainQuery) ([]msg.ExplainAnswer, error)
	// Links returns a page of the links that differ from the level file's, for each query in order.
	Links(ctx context.Context, queries []msg.LinksQuery) ([]msg.LinksAnswer, error)
	// Nearest returns the nearest open ground to a point, for each query in order.
	Nearest(ctx context.Context, queries []msg.NearestQuery) ([]msg.NearestAnswer, error)
	// Ray follows a straight line along the ground, or a line of sight, for each query in order.
	Ray(ctx context.Context, queries []msg.RayQuery) ([]msg.RayAnswer, error)
	// Slide returns where a pushed body ends, sliding along walls, for each query in order.
	Slide(ctx context.Context, queries []msg.SlideQuery) ([]msg.SlideAnswer, error)
	// Random returns random points, even by area, for each query in order.
	Random(ctx context.Context, queries []msg.RandomQuery) ([]msg.RandomAnswer, error)
	// Nearby returns the agents near a place, nearest first, for each query in order.
	Nearby(ctx context.Context, queries []msg.NearbyQuery) ([]msg.NearbyAnswer, error)
	// Level returns a part of the level file, for each query in order.
	Level(ctx context.Context, queries []msg.LevelQuery) ([]msg.LevelAnswer, error)

	// Watch adds or replaces watches. Polls from then on have their events.
	Watch(ctx context.Context, watches []msg.Watch) (msg.Ack, error)
	// Unwatch removes watches, and all who are in them leave. An unknown id is accepted.
	Unwatch(ctx context.Context, ids []msg.WatchID) error
	// PollEvents returns what has happened to the watches since the last poll, without waiting for more.
	PollEvents(ctx context.Context) (msg.Events, error)
	// WaitEvents is PollEvents that waits until there are events, or the watches go stale or catch up.
	WaitEvents(ctx context.Context) (msg.Events, error)

	// SetInstances makes and removes instances of the world.
	SetInstances(ctx context.Context, changes []msg.InstanceChange) (msg.Ack, error)
	// Instances lists the world's instances whose ids start with prefix, in order of id.
	Instances(ctx context.Context, prefix string) ([]msg.Instance, error)

	// Status describes the newest tick.
	Status(ctx context.Context) (msg.Status, error)
	// Agents lists every agent in the world.
	Agents(ctx context.Context) ([]msg.Agent, error)
	// Obstacles lists the obstacles whose names start with prefix, in order of name.
	Obstacles(ctx context.Context, prefix string) ([]msg.Obstacle, error)
	// Patches lists the patches whose names start with prefix, in order of name.
	Patches(ctx context.Context, prefix string) ([]msg.Patch, error)
	// Close releases what the caller holds, its agents included.
	Close() error
}

// AsyncAPI is API for a game loop that must not wait for a tick. Each Start call gives its change a
// place in the order of calls, and returns; the caller may then reuse the slice. Calling wait is optional.
type AsyncAPI interface {
	API
	StartUpsert(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error))
	StartClaim(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error))
	StartPut(ctx context.Context, agents []msg.Agent) (wait func() (msg.Ack, error))
	StartRemove(ctx context.Context, ids []msg.AgentID) (wait func() (msg.Ack, error))
	StartSetGates(ctx context.Context, changes []msg.GateChange) (wait func() (msg.Ack, error))
	StartSetObstacles(ctx context.Context, changes []msg.ObstacleChange) (wait func() (msg.Ack, error))
	StartSetPatches(ctx context.Context, changes []msg.PatchChange) (wait func() (msg.Ack, error))
	StartOrder(ctx context.Context, orders []msg.Order) (wait func() (msg.Ack, error))
}

var _ AsyncAPI = (*Client)(nil)
