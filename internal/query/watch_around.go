package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A lookout is the memory in which one watch at a time looks for agents.
type lookout struct {
	held      []*snapshot.Place // by member: where it is, or nil if it is out of range
	newcomers []newcomer

	level *graph.Level
	cone  influence.Cone
	eye   graph.Spot
	blind *msg.Error // why nothing can be seen from there
}

type newcomer struct {
	*snapshot.Place
	squared float64 // its distance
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
	if digest == q.digest && digest != 0 {
		return nil
	}
	q.digest, o.blind = digest, nil
	if q.Visible {
		o.openEyes(w.snapshot, q.at)
	}
	set.keep(q)
	if err = cmp.Or(o.blind, set.admit(q)); err != nil {
		q.digest = 0
	}
	return err
}

// gather finds the agents that are in range, and returns a digest of all that a look at them depends on.
func (set *WatchSet) gather(w *scratch, q *watch) (digest uint64, err *msg.Error) {
	o, a := &set.lookout, &w.asker
	if err = w.begin(&q.Asker); err != nil {
		return 0, err
	}
	who, err := a.who(q.Who)
	if err != nil {
		return 0, err
	}
	o.level = w.snapshot.Level
	if err = checkRadius(o.level, "radius", q.Radius); err != nil {
		return 0, err
	}
	if q.at, err = a.position("at", q.At); err != nil {
		return 0, err
	}
	digest = mix(set.ground, a.agent.Pos)
	if q.Cone != 0 {
		facing, given := q.Facings["me"]
		if !given {
			facing = a.agent.Degrees()
		}
		o.cone = influence.NewCone(q.at, math.Mod(math.Mod(facing, 360)+360, 360), q.Cone)
		digest = mix(digest, [3]int64{int64(a.agent.Facing)})
	}
	o.held, o.newcomers = resized(o.held, len(q.members)), o.newcomers[:0]
	clear(o.held)
	at, outer := q.at, q.Radius+q.margin(q.Radius)
	for run := range w.snapshot.Places().Runs(at, outer, outer) {
		set.work += len(run) / 8
		for i := range run {
			p := &run[i]
			if !who.has(p.Faction) {
				continue
			}
			away := p.Vec().Sub(at)
			squared := away.Dot(away)
			if squared > outer*outer || a.isAgent && p.ID == a.agent.ID {
				continue
			}
			digest += mix(uint64(p.ID), p.Pos)
			if m, inside := findMember(q.members, p.ID); inside {
				o.held[m] = p
			} else if squared <= q.Radius*q.Radius {
				o.newcomers = append(o.newcomers, newcomer{p, squared})
			}
		}
	}
	return digest, nil
}

func mix(h uint64, pos [3]int64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	h *= odd
	for _, x := range pos {
		h = (h ^ h>>32 ^ uint64(x)) * odd
	}
	return h ^ h>>32
}

func findMember(members []member, id msg.AgentID) (int, bool) {
	low, high := 0, len(members)
	for low < high {
		if middle := int(uint(low+high) / 2); members[middle].id < id {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low, low < len(members) && members[low].id == id
}

// openEyes gets ready to look from a place, as the term visible does.
func (o *lookout) openEyes(s *snapshot.Snapshot, at graph.Vec) {
	var stamp msg.Stamp
	if o.eye, o.blind = snap(s, "the watcher's place", at, &stamp); o.blind != nil && o.level.HasGeometry() {
		o.eye, o.blind = graph.Spot{Pos: at, Cell: graph.NoCell}, nil
	}
}

// notices reports whether an agent that is in range is in the watch's cone and sight.
func (o *lookout) notices(q *watch, p *snapshot.Place) bool {
	at := p.Vec()
	if q.Cone != 0 && !o.cone.Contains(at) {
		return false
	}
	return !q.Visible || o.blind == nil && influence.Sees(o.level, o.eye, influence.DefaultEye*o.level.Metre(), at)
}

func (q *watch) count() int { return cmp.Or(q.Count, msg.DefaultWatchCount) }

// keep has the members leave that are out of range, or have been hidden for too long.
func (set *WatchSet) keep(q *watch) {
	o, now, linger := &set.lookout, set.snapshot.TimeMS, float64(msg.DefaultLingerMS)
	if q.LingerMS != nil {
		linger = *q.LingerMS
	}
	kept := q.members[:0]
	for i, m := range q.members {
		stays := o.held[i] != nil && len(kept) < q.count()
		if stays && o.notices(q, o.held[i]) {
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
		case !o.notices(q, n.Place):
		case len(q.members) == q.count():
			return errWatchFull
		case set.members >= set.MaxMembers:
			return errWatchesFull
		default:
			at, _ := findMember(q.members, n.ID)
			q.members = slices.Insert(q.members, at, member{n.ID, inSight})
			set.members++
			set.report(msg.EventEnter, q, n.ID, math.Sqrt(n.squared))
		}
	}
	return nil
}

var (
	errWatchFull   = msg.Errorf(msg.CodeLimit, "more than %d agents belong in the watch, and the rest wait; give it a count, or a smaller radius", msg.DefaultWatchCount)
	errWatchesFull = msg.Errorf(msg.CodeOverloaded, "too many agents are in watches, and newcomers wait; give the watches a count or smaller radii, or share them among more clients and pathfinders")
)
