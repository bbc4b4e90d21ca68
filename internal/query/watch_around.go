package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/branchless"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A lookout is the memory in which one watch at a time looks for agents.
type lookout struct {
	held      []*snapshot.Place // by member: where it is, or nil if it is out of range
	newcomers []newcomer

	who      factionSet
	cone     influence.Cone
	eye      graph.Spot
	eyesOpen bool
	blind    *msg.Error // why nothing can be seen from there
}

type newcomer struct {
	*snapshot.Place
	squared float64 // its squaredGap
}

// release lets go of what would keep a tick alive.
func (o *lookout) release() { *o = lookout{} }

// lookAround updates a watch of agents. It returns its fault, if it has one.
func (set *WatchSet) lookAround(w *scratch, q *watch) *msg.Error {
	o := &set.lookout
	digest, err := set.gather(w, q)
	if err != nil {
		set.empty(q, 0)
		return err
	}
	set.work += len(o.held) + len(o.newcomers)
	lastMS := q.lookedMS
	if q.lookedMS = w.snapshot.TimeMS; digest == q.digest && digest != 0 {
		return nil
	}
	q.digest, o.blind, o.eyesOpen = digest, nil, false
	if q.Visible && q.fault != "" { // to see whether it is over
		o.openEyes(w.snapshot, q.at)
	}
	set.keep(q, lastMS)
	full := set.admit(q)
	if err = cmp.Or(o.blind, full); err != nil {
		q.digest = 0
	}
	return err
}

// locate returns who watches, and sets q.at. The Place is zero if that is no agent.
func (set *WatchSet) locate(w *scratch, q *watch) (me snapshot.Place, faction int, err *msg.Error) {
	// An agent is mostly near where it was, in memory that gather is about to read anyway.
	if q.At == nil && q.Faction == "" && q.fault == "" && q.lookedMS != 0 {
		stride := w.snapshot.Level.Metre()
		for run := range w.snapshot.Places().Runs(q.at, stride, stride) {
			for i := range run[:min(len(run), longestRun)] {
				if run[i].ID == *q.Agent {
					q.at = run[i].Vec()
					return run[i], int(run[i].Faction), nil
				}
			}
		}
	}
	if err = w.begin(&q.Asker); err == nil {
		q.at, err = w.asker.position("at", q.At)
	}
	return w.asker.agent.Place(), w.asker.faction, err
}

// longestRun is how many agents of the index are sifted at a time.
const longestRun = 64

// gather finds the agents that are in range. For a watcher that has not moved, it returns a digest
// of all that sight of them depends on, and otherwise 0.
func (set *WatchSet) gather(w *scratch, q *watch) (digest uint64, err *msg.Error) {
	o, s, was := &set.lookout, w.snapshot, q.at
	me, faction, err := set.locate(w, q)
	if err != nil {
		return 0, err
	}
	if err = cmp.Or(o.who.resolve(s.Config, q.Who, faction), checkRadius(s.Level, "radius", q.Radius)); err != nil {
		return 0, err
	}
	origin, outer := geom.Fix(q.at), q.Radius+q.margin(q.Radius)
	at, enters, leaves := influence.Pose{Pos: origin}.Vec(), squaredLimit(q.Radius), squaredLimit(outer)
	still := q.Visible && q.at == was
	if still {
		digest = hashPlace(set.ground, origin)
	}
	if q.Cone != 0 {
		facing, given := q.Facings["me"]
		if !given {
			facing = me.Degrees()
		}
		o.cone = influence.NewCone(at, math.Mod(math.Mod(facing, 360)+360, 360), q.Cone)
		if still {
			digest = hashPlace(digest, [3]int64{int64(me.Facing)})
		}
	}
	o.held, o.newcomers = resized(o.held, len(q.members)), o.newcomers[:0]
	clear(o.held)
	var hits [longestRun]uint8
	for rest := range s.Places().Runs(at, outer, outer) {
		for set.work += len(rest) / 8; len(rest) > 0; rest = rest[min(len(rest), longestRun):] {
			run, n := rest[:min(len(rest), longestRun)], 0
			for i := range run { // with no branch, since none could be foretold
				hits[n%longestRun] = uint8(i)
				n += branchless.OneIf(squaredGap(&run[i].Pos, &origin) <= leaves) & branchless.OneIf(o.who[run[i].Faction])
			}
			for _, i := range hits[:n] {
				p := &run[i]
				if q.Agent != nil && p.ID == me.ID {
					continue
				}
				if still {
					digest += hashPlace(uint64(p.ID), p.Pos)
				}
				if m, inside := findMember(q.members, p.ID); inside {
					o.held[m] = p
				} else if squared := squaredGap(&p.Pos, &origin); squared <= enters {
					o.newcomers = append(o.newcomers, newcomer{p, squared})
				}
			}
		}
	}
	return digest, nil
}

func hashPlace(h uint64, pos [3]int64) uint64 {
	for _, x := range pos {
		h = geom.Mix(h) ^ uint64(x)
	}
	return geom.Mix(h)
}

// findMember is a binary search whose steps do not branch.
func findMember(members []member, id msg.AgentID) (int, bool) {
	if len(members) == 0 {
		return 0, false
	}
	low := 0
	for n := len(members); n > 1; n -= n / 2 {
		low += n / 2 & -branchless.OneIf(members[low+n/2].id <= id)
	}
	return low + branchless.OneIf(members[low].id < id), members[low].id == id
}

// openEyes gets ready to look from a place, as Nearby does.
func (o *lookout) openEyes(s *snapshot.Snapshot, at graph.Vec) {
	var stamp msg.Stamp
	o.eyesOpen = true
	if o.eye, o.blind = snap(s, "the watcher's place", at, &stamp); o.blind != nil && s.Level.HasGeometry() {
		o.eye, o.blind = graph.Spot{Pos: at, Cell: graph.NoCell}, nil
	}
}

// notices reports whether an agent that is in range is in the watch's cone and sight.
func (set *WatchSet) notices(q *watch, p *snapshot.Place) bool {
	o, at := &set.lookout, p.Vec()
	if q.Cone != 0 && !o.cone.Contains(at) {
		return false
	}
	if q.Visible && !o.eyesOpen {
		o.openEyes(set.snapshot, q.at)
	}
	return !q.Visible || o.blind == nil && seesAgent(set.snapshot, o.eye, at)
}

func (q *watch) count() int { return cmp.Or(q.Count, msg.DefaultWatchCount) }

// rechecks reports whether to make sure that the members in sight still are. Most of a crowded watch's
// casts are those, so it does that only twice in a linger, and watches take turns by their ids.
func (q *watch) rechecks(lastMS int64, linger float64) bool {
	const few = 4
	every := int64(linger / 2)
	if !q.Visible || len(q.members) <= few || every == 0 {
		return true
	}
	const scatter = 97
	phase := int64(uint64(q.ID) % uint64(every) * scatter)
	return (q.lookedMS+phase)/every != (lastMS+phase)/every
}

// keep has the members leave that are out of range, or have been hidden for too long.
func (set *WatchSet) keep(q *watch, lastMS int64) {
	o, now, linger := &set.lookout, q.lookedMS, float64(msg.DefaultLingerMS)
	if q.LingerMS != nil {
		linger = *q.LingerMS
	}
	recheck := q.rechecks(lastMS, linger)
	if !recheck {
		q.digest = 0
	}
	kept := q.members[:0]
	for i, m := range q.members {
		stays := o.held[i] != nil && len(kept) < q.count()
		if stays && (!recheck && m.hiddenMS == inSight || set.notices(q, o.held[i])) {
			m.hiddenMS = inSight
		} else if stays {
			if m.hiddenMS == inSight || m.hiddenMS > now {
				m.hiddenMS = now
			}
			stays, q.digest = float64(now-m.hiddenMS) < linger, 0
		}
		if stays {
			kept = append(kept, m)
		} else {
			set.report(msg.EventLeave, q, m.id, 0)
			set.members--
		}
	}
	const slack = 16
	if q.members = kept; cap(kept) > 4*len(kept)+slack {
		q.members = slices.Clone(kept)
	}
}

// admit lets in the newcomers that are noticed, nearest first. It returns a fault if one is left out unasked.
func (set *WatchSet) admit(q *watch) *msg.Error {
	o := &set.lookout
	vacant := min(q.count()-len(q.members), set.MaxMembers-set.members)
	if len(o.newcomers) > vacant && vacant > 0 {
		slices.SortFunc(o.newcomers, func(a, b newcomer) int { return cmp.Or(cmp.Compare(a.squared, b.squared), cmp.Compare(a.ID, b.ID)) })
	}
	for _, n := range o.newcomers {
		switch {
		case len(q.members) == q.Count && q.Count > 0:
			return nil
		case !set.notices(q, n.Place):
		case len(q.members) == q.count():
			return errWatchFull
		case set.members >= set.MaxMembers:
			return errWatchesFull
		default:
			at, _ := findMember(q.members, n.ID)
			q.members = slices.Insert(q.members, at, member{n.ID, inSight})
			set.members++
			set.report(msg.EventEnter, q, n.ID, math.Sqrt(n.squared)/1000)
		}
	}
	return nil
}

var (
	errWatchFull   = msg.Errorf(msg.CodeLimit, "more than %d agents belong in the watch, and the rest wait; give it a count, or a smaller radius", msg.DefaultWatchCount)
	errWatchesFull = msg.Errorf(msg.CodeOverloaded, "too many agents are in watches, and newcomers wait; give the watches a count or smaller radii, or share them among more clients and pathfinders")
)
