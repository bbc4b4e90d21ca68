package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/mapcache"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// noticeable is how long updates may wait, or a reload take, before that is a problem.
const noticeable = time.Second

const propagatorsWork = "the propagators are working on them"

// Problems returns a message for each kind of problem that the core can find: "" if it has not.
func (c *Core) Problems(now time.Time) map[msg.ProblemCode]string {
	f := &c.file
	problems := map[msg.ProblemCode]string{
		msg.ProblemUpdatesHeld: "", msg.ProblemReloading: "", msg.ProblemWorldFileRefused: "", msg.ProblemWorldFileDiffers: "",
		msg.ProblemPathsHeld: "",
	}
	const refused = "the world file was refused, and the one before stays: "
	if f.unreadable != nil {
		problems[msg.ProblemWorldFileRefused] = refused + f.unreadable.Error()
	} else if c.refused != nil {
		problems[msg.ProblemWorldFileRefused] = refused + cmp.Or(c.Path, "the file") + ": " + c.refused.Error()
	}
	if !c.Leading() {
		if !f.differsSince.IsZero() && now.Sub(f.differsSince) > differsFor {
			problems[msg.ProblemWorldFileDiffers] = "this standby's world file or level is not the one in use, and would replace it at a takeover; give every coordinator the same"
		}
		return problems
	}
	problems[msg.ProblemUpdatesHeld], problems[msg.ProblemPathsHeld], problems[msg.ProblemReloading] = c.updatesHeld(now), c.pathsHeld(now), c.slowReload(now)
	return problems
}

func (c *driver) pathsHeld(now time.Time) string {
	return c.leader.paths.problem(c.leader.world.MoverStats().Waiting, now)
}

func (c *driver) updatesHeld(now time.Time) string {
	w, missing := c.leader.world, c.cache.Missing(mapcache.Urgent)
	switch held := time.Duration(c.known.TimeMS-c.known.HeldSinceMS) * time.Millisecond; {
	case c.known.HeldSinceMS == 0 || held < noticeable:
		return ""
	case w.Baking() && missing == 0:
		return fmt.Sprintf("patches have waited %v for tiles to be baked; %s", held.Round(time.Second), c.whyNoMaps(mapcache.Urgent, now))
	default:
		return fmt.Sprintf("updates have waited %v for %d maps, for %s; %s", held.Round(time.Second), missing, w.WaitsFor(), c.whyNoMaps(mapcache.Urgent, now))
	}
}

// tellHeld tells the senders of the updates that have just missed a tick why, and that they need only wait.
func (c *driver) tellHeld(now time.Time) {
	w := c.leader.world
	addresses := w.NewlyHeld()
	if len(addresses) == 0 {
		return
	}
	why, when := c.whyNoMaps(mapcache.Urgent, now), "when a propagator is back"
	if why == propagatorsWork {
		when = "then"
	}
	notice := refusal(msg.CodeUnavailable, "the change is held while the leader works on it, and will be applied in a coming tick")
	if notice.Error.Held = true; c.cache.Missing(mapcache.Urgent) > 0 {
		notice.Error.Message = fmt.Sprintf("the change is held until its agent maps come, and %s; it will be applied %s", why, when)
	} else if w.Baking() {
		notice.Error.Message = fmt.Sprintf("the change is held until tiles are baked, and %s; it will be applied %s", why, when)
	}
	for _, to := range addresses {
		c.emit(Reply{To: to, UpdateReply: notice})
	}
}

func (c *driver) slowReload(now time.Time) string {
	took := now.Sub(c.reloadSince)
	if c.leader.world.Coming() == nil || took < noticeable {
		return ""
	}
	return fmt.Sprintf("a new world file or level has been prepared for %v, and needs %d more maps; %s",
		took.Round(time.Second), c.cache.Missing(mapcache.Background), c.whyNoMaps(mapcache.Background, now))
}

func (c *driver) whyNoMaps(p mapcache.Priority, now time.Time) string {
	var running, sameVersion, fit int
	for _, heartbeat := range c.crew.members(now) {
		if heartbeat.Member.Role != msg.RolePropagator {
			continue
		}
		if running++; heartbeat.Kernel == influence.Version {
			sameVersion++
		}
		if canCompute(heartbeat, c.leader.levelFor(p)) {
			fit++
		}
	}
	switch {
	case running == 0:
		return "no propagator is running"
	case sameVersion == 0:
		return "no propagator is of the leader's version"
	case fit == 0:
		return "no propagator has loaded the level"
	case c.leader.dispatcher.failing() || slices.ContainsFunc(c.leader.bakes, func(j *bakeJob) bool { return j.tries > 2 }):
		return "the propagators fail their jobs, or don't answer"
	}
	return propagatorsWork
}
