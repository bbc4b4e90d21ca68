package claims

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// sweepEvery is how often expired claims are dropped from the groups that nobody asks about.
const sweepEvery = time.Second

// A Table holds a world's claims. It is safe for concurrent use.
type Table struct {
	mu      sync.Mutex
	version Version
	groups  map[string][]entry
	held    int
	swept   time.Time
}

type entry struct {
	Claim
	made    uint64 // the Count of the version in which it took this place
	expires time.Time
}

// NewTable returns an empty table, whose versions are no other's.
func NewTable() *Table {
	return &Table{version: Version{Table: rand.Uint64() | 1}, groups: map[string][]entry{}}
}

// Apply makes a request's changes, up to the first that a newer claim is in the way of.
func (t *Table) Apply(now time.Time, r *Request) *Reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	if now.Sub(t.swept).Abs() >= sweepEvery {
		t.swept = now
		for name := range t.groups {
			t.expire(name, now)
		}
	}
	t.expire(r.Group, now)
	group, reply := t.groups[r.Group], &Reply{V: msg.Version}
	seen, before := r.Seen.Count, t.version.Count
	if r.Seen.Table != t.version.Table {
		seen = 0
	}
	t.version.Count++
	for i := range r.Changes {
		c := &r.Changes[i]
		if c.TTLMS > 0 && slices.ContainsFunc(group, func(e entry) bool { return seen < e.made && e.made <= before && e.hinders(&c.Claim, r.Height) }) {
			break
		}
		if group, reply.Refusal = t.change(group, c, now); reply.Refusal != nil {
			break
		}
		reply.Made++
	}
	t.store(r.Group, group)
	if reply.Version = t.version; reply.Made == 0 || reply.Made < len(r.Changes) {
		reply.Claims = make([]Claim, len(group))
		for i := range group {
			reply.Claims[i] = group[i].Claim
		}
	}
	return reply
}

// hinders reports whether c must be thought over in the light of a claim that its asker has not seen. So
// it must if that is its own: a request that was sent twice must not get two spots.
func (e *entry) hinders(c *Claim, height float64) bool {
	origin := e.Origin
	if e.Anchor == c.Anchor {
		origin = c.Origin
	}
	return e.Key == c.Key || Area{e.At(origin), max(e.Radius, c.Radius), height}.Loosened().Covers(c.At(c.Origin))
}

func (t *Table) change(group []entry, c *Change, now time.Time) ([]entry, *msg.Error) {
	i := slices.IndexFunc(group, func(e entry) bool { return e.Key == c.Claim.Key })
	switch {
	case c.TTLMS <= 0 && i < 0:
		return group, nil
	case c.TTLMS <= 0:
		t.held--
		return slices.Delete(group, i, i+1), nil
	case i >= 0:
	case len(group) >= msg.MaxGroupClaims:
		return group, msg.Errorf(msg.CodeLimit, "the group holds %d claims, which is the limit; give each fight or room a group of its own", len(group))
	case t.held >= msg.MaxHeldClaims:
		return group, msg.Errorf(msg.CodeLimit, "the world holds %d claims, which is the limit; release some, or hold them for less time", t.held)
	default:
		i, group, t.held = len(group), append(group, entry{}), t.held+1
	}
	e := &group[i]
	if e.Anchor != c.Claim.Anchor || e.Offset != c.Claim.Offset || e.Radius != c.Claim.Radius {
		e.made = t.version.Count
	}
	e.Claim, e.expires = c.Claim, now.Add(time.Duration(c.TTLMS)*time.Millisecond)
	for i := range group {
		if group[i].Anchor == e.Anchor {
			group[i].Origin = e.Origin
		}
	}
	return group, nil
}

func (t *Table) expire(name string, now time.Time) {
	group := t.groups[name]
	left := slices.DeleteFunc(group, func(e entry) bool { return !now.Before(e.expires) })
	if len(left) < len(group) {
		t.held -= len(group) - len(left)
		t.store(name, left)
	}
}

func (t *Table) store(name string, group []entry) {
	switch {
	case len(group) == 0:
		delete(t.groups, name)
	case cap(group) > 4*len(group):
		t.groups[name] = slices.Clone(group)
	default:
		t.groups[name] = group
	}
}
