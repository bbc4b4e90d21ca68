// Package claims keeps the spots that askers hold from call to call.
//
// A world has one Table: in its leader, or in the engine. Whoever answers a query reads the claims of
// its group, picks a spot that is clear of them, and proposes it. The table takes a proposal unless
// a claim made since that reading is in its way, and then the asker reads and picks again. So the
// table does no geometry, nobody holds a lock across the network, and of any rivals one gets on.
package claims

import (
	"context"
	"math"
	"time"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An Area is the ground that a claim keeps others out of: an upright cylinder, in mesh axes.
type Area struct {
	At             graph.Vec
	Radius, Height float64 // it reaches the larger of the two up and down
}

// Covers reports whether a point is inside the area.
func (a Area) Covers(p graph.Vec) bool {
	return a.At.DistXZ(p) < a.Radius && math.Abs(a.At.Y-p.Y) < max(a.Radius, a.Height)
}

// Loosened returns the area less a hair, so that rounding does not part claims that touch and move together.
func (a Area) Loosened() Area {
	a.Radius *= 1 - 1e-6
	return a
}

// An Anchor is what a claim moves with: an agent, a named point, or with neither nothing.
type Anchor struct {
	IsAgent bool        `msgpack:"i,omitempty"`
	Agent   msg.AgentID `msgpack:"a,omitempty"`
	Point   string      `msgpack:"p,omitempty"`
}

// A Claim is one holder's spot. Its points are in mesh axes.
type Claim struct {
	Key    string `msgpack:"k"`
	Anchor Anchor `msgpack:"f"`
	// Origin is where the anchor was last known to be, and Offset the way from there to the spot.
	Origin msg.Point `msgpack:"o"`
	Offset msg.Point `msgpack:"d"`
	Radius float64   `msgpack:"r"`
}

// At returns where the claim is when its anchor is at origin.
func (c *Claim) At(origin msg.Point) graph.Vec {
	return graph.UpY.In(origin).Add(graph.UpY.In(c.Offset))
}

// A Change makes, renews or ends the claim of one key.
type Change struct {
	Claim Claim `msgpack:"c"`
	TTLMS int64 `msgpack:"t"` // 0 ends it
}

// A Version is a moment in the life of one table.
type Version struct {
	Table uint64 `msgpack:"table"`
	Count uint64 `msgpack:"count"`
}

// MaxChanges bounds a Request's changes, so that it fits a message.
const MaxChanges = 256

// A Request proposes changes to one group, in order. With none, it only reads.
type Request struct {
	V     int    `msgpack:"v"`
	Group string `msgpack:"group"`
	// Seen is the Version of the reading that the changes keep clear of.
	Seen    Version  `msgpack:"seen"`
	Height  float64  `msgpack:"height"` // of an Area
	Changes []Change `msgpack:"changes"`
}

// A Reply says how many of the leading changes were made. Unless it made some and they were all, it has a new reading.
type Reply struct {
	V    int `msgpack:"v"`
	Made int `msgpack:"made"`
	// Refusal, if it is set, says why the next change cannot be made, however often it is tried.
	Refusal *msg.Error `msgpack:"refusal,omitempty"`
	Version Version    `msgpack:"version"`
	Claims  []Claim    `msgpack:"claims,omitempty"`
}

// An Exchange takes a request to a world's table. After an error it is unknown what was made.
type Exchange func(ctx context.Context, now time.Time, r *Request) (*Reply, *msg.Error)
