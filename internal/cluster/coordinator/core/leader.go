package core

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A leader is what a coordinator has while it leads.
type leader struct {
	world       *world.World
	dispatcher  dispatcher
	paths       pathAsker
	bakes       []*bakeJob
	established bool // its first tick is committed
	resting     bool // its last tick was still, and nothing has called for another

	// rivalSince and rivalLast span the heartbeats of another leader, heard without a break.
	rivalSince, rivalLast time.Time

	due    time.Time // when the next tick should begin
	making *Commit   // begun, and waiting for maps
	made   []*Commit // finished; the first is being committed
	// closing is how long ticks have lately taken from their last map to being committed.
	closing time.Duration
	retryAt time.Time   // of a commit that failed
	stored  store.Cache // only the commit that is on its way uses it
}

// takeOver starts an epoch from the newest tick known.
func (c *Core) takeOver(now time.Time) {
	from, seen, lost := c.origin(now)
	head := from.Head
	// A counter alone would start again if Redis lost it, so the clock is a floor.
	epoch := max(c.highest.Epoch+1, from.Epoch+1, uint64(max(now.UnixMilli(), 0)))
	head.BeginEpoch(snapshot.TickID{Epoch: epoch, Tick: seen}, c.newest())
	c.noteTickID(head.TickID)
	c.beginEpoch(from, head, c.World, now)
	if lost {
		c.leader.world.Lose(c.newLineage(now), now)
	}
	if c.file.differsSince.IsZero() {
		c.reload(world.Edit, now)
	} else {
		c.reload(world.Takeover, now)
	}
}

func (l *leader) period() time.Duration {
	return time.Duration(float64(time.Second) / l.world.Config().TickRate)
}

// levels returns the level in use and any that the world is moving to.
func (l *leader) levels() []*graph.Level {
	levels := []*graph.Level{l.world.Config().Level}
	if cfg := l.world.Coming(); cfg != nil && cfg.Level.Hash() != levels[0].Hash() {
		levels = append(levels, cfg.Level)
	}
	return levels
}

// levelFor returns the hash of the level that a propagator needs for maps of that priority. One
// that has the coming level has the present one too.
func (l *leader) levelFor(p mapcache.Priority) string {
	hashes := l.levelHashes()
	if p == mapcache.Urgent && !l.world.Switching() {
		return hashes[0]
	}
	return hashes[len(hashes)-1]
}

func (l *leader) levelHashes() []string {
	var hashes []string
	for _, level := range l.levels() {
		hashes = append(hashes, level.Hash())
	}
	return hashes
}

func (c *driver) updated(ev UpdateReceived, now time.Time) {
	if !c.Leading() || c.stopping {
		c.emit(Reply{To: ev.ReplyTo, UpdateReply: refusal(msg.CodeNotReady, "this coordinator does not lead; send the update again")})
		return
	}
	if reply := c.leader.world.Submit(ev.Update, ev.ReplyTo, now); reply != nil {
		reply.Tick = c.known.Tick
		c.emit(Reply{To: ev.ReplyTo, UpdateReply: *reply})
	} else if ev.Update.Op == msg.OpPatches {
		c.dispatchBakes(now)
	}
}
