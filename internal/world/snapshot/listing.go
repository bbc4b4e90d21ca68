package snapshot

import (
	"time"

	"github.com/kehai-mesh/kehai/internal/base/pmap"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pageEntries is how many entries fill a page. It ends with a whole group, so it may have a few hundred more.
const pageEntries = 1024

// PublicGates returns the gates, in order of name and in the level's own axes.
func (s *Snapshot) PublicGates() []msg.Gate { return convert(s.Table.Sorted(Gate, ""), s.publicGate) }

// PublicObstacles is PublicGates for the obstacles whose names start with prefix.
func (s *Snapshot) PublicObstacles(prefix string) []msg.Obstacle {
	return convert(s.Table.Sorted(Obstacle, prefix), s.publicObstacle)
}

// PublicObstacle returns the obstacle of that name.
func (s *Snapshot) PublicObstacle(name string) (msg.Obstacle, bool) {
	if e := s.Table.Get(Key{Obstacle, name}); e.Live() {
		return s.publicObstacle(e), true
	}
	return msg.Obstacle{}, false
}

// PublicPatches is PublicObstacles for patches.
func (s *Snapshot) PublicPatches(prefix string) []msg.Patch {
	return convert(s.Table.Sorted(Patch, prefix), s.publicPatch)
}

// ObstaclePage returns one page of the obstacles.
func (s *Snapshot) ObstaclePage(now time.Time, q msg.ListQuery) msg.ListAnswer[msg.Obstacle] {
	return listPage(s, Obstacle, now, q, s.publicObstacle)
}

// PatchPage returns one page of the patches.
func (s *Snapshot) PatchPage(now time.Time, q msg.ListQuery) msg.ListAnswer[msg.Patch] {
	return listPage(s, Patch, now, q, s.publicPatch)
}

func listPage[T msg.Obstacle | msg.Patch](s *Snapshot, kind Kind, now time.Time, q msg.ListQuery, public func(*Entry) T) msg.ListAnswer[T] {
	page := msg.ListAnswer[T]{Stamp: s.Stamp(now, q.Fresh)}
	if q.Cursor < 0 {
		page.Error = errCursor(q.Cursor)
	}
	if page.Error != nil {
		return page
	}
	var entries []*Entry
	for group := q.Cursor; group < pmap.Groups; group++ {
		if len(entries) >= pageEntries {
			page.Next = group
			break
		}
		entries = appendMatches(entries, s.Table.Group(kind, group), q.Prefix)
	}
	page.Items = convert(entries, public)
	return page
}

func convert[T any](entries []*Entry, public func(*Entry) T) []T {
	items := make([]T, len(entries))
	for i, e := range entries {
		items[i] = public(e)
	}
	return items
}

func (s *Snapshot) publicObstacle(e *Entry) msg.Obstacle {
	up := s.Config.Level.Up()
	o := msg.Obstacle{Name: e.Name, Min: up.Out(e.Box.Min), Max: up.Out(e.Box.Max), Yaw: e.Yaw, Round: e.Round}
	switch e.Blocks {
	case graph.BlocksWalk:
		o.Blocks = msg.BlocksWalk
	case graph.BlocksSight:
		o.Blocks = msg.BlocksSight
	case graph.BlocksAll:
	}
	if o.Owned = e.Owned; e.ExpiresMS != 0 {
		o.TTLMS = max(e.ExpiresMS-s.TimeMS, 1)
	}
	return o
}

func (s *Snapshot) publicGate(e *Entry) msg.Gate {
	o := s.publicObstacle(e)
	return msg.Gate{Name: o.Name, Min: o.Min, Max: o.Max, Shut: e.Shut, Yaw: o.Yaw, Round: o.Round, Blocks: o.Blocks, Lease: o.Lease}
}

func (s *Snapshot) publicPatch(e *Entry) msg.Patch {
	o := s.publicObstacle(e)
	triangles, _ := e.Patch.Triangles()
	return msg.Patch{Name: o.Name, Min: o.Min, Max: o.Max, Yaw: o.Yaw, Triangles: len(triangles), Bytes: e.Source.Len, Lease: o.Lease}
}
