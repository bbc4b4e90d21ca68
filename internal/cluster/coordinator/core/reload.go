package core

import (
	"fmt"
	"time"

	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// differsFor is how long a standby's file may differ from the leader's before that
// counts: coordinators that share a file see an edit up to a second apart.
const differsFor = 1500 * time.Millisecond

// A worldFile is how the coordinator's own world file and level stand with the world's.
type worldFile struct {
	// unreadable is why the newest edit is not the coordinator's Config.
	unreadable error
	// differsSince is when a leader with another was first heard, or zero.
	differsSince time.Time
	joined       bool // the world has once run under the coordinator's own
	// blocked says that the last reload was refused for what the world then held, and cause is that reload's.
	blocked bool
	cause   world.ReloadCause
}

func fileID(cfg *config.Config) string { return fmt.Sprintf("%.16s.%.16s", cfg.Hash, cfg.Level.Hash()) }

func (c *Core) reloaded(ev Reloaded, now time.Time) {
	if c.file.unreadable = ev.Err; ev.Err != nil {
		c.emit(RefuseReload{Err: ev.Err})
		return
	}
	c.Config, c.file.differsSince, c.refused = ev.Config, time.Time{}, nil
	if c.leader != nil {
		c.reload(world.Edit, now)
	}
}

// reload has the world move to the leader's own config.
func (c *Core) reload(cause world.ReloadCause, now time.Time) {
	c.file.joined, c.reloadSince = true, now
	c.refuse(c.leader.world.Reload(c.Config, cause))
	c.file.blocked, c.file.cause = c.refused != nil, cause
}

// retryReload takes a refused file up once what stood in its way, such as the agents of a profile that it drops, has gone.
func (c *Core) retryReload(now time.Time) {
	if !c.file.blocked || now.Sub(c.reloadSince) < retryReload {
		return
	}
	if c.reloadSince = now; c.leader.world.CheckReload(c.Config) == nil {
		c.reload(c.file.cause, now)
	}
}

// compareFiles is for a standby that has read the world. Two files that give no name
// get the same one by accident, so a newcomer with another such file is refused.
func (c *Core) compareFiles(now time.Time) {
	f := &c.file
	leaders := c.roster.Leaders(now)
	switch {
	case c.known == nil:
	case c.known.Config.Same(c.Config) || len(leaders) > 0 && leaders[0].File == fileID(c.Config):
		f.joined, f.differsSince, c.refused = true, time.Time{}, nil
	case len(leaders) == 0 || leaders[0].Member.ID != c.known.Leader:
	case f.differsSince.IsZero():
		f.differsSince = now
	case !c.Belongs() && now.Sub(f.differsSince) > differsFor:
		c.emit(Quit{fmt.Errorf("world %q is already running on these servers from another world file or level; "+
			"give each file its own name, in a line such as \"world: harbor\", or the same name if they are one world", c.Config.Name)})
	}
}

// Belongs reports whether the coordinator is known to belong to the world that it has found.
func (c *Core) Belongs() bool { return c.file.joined || c.Config.Named }
