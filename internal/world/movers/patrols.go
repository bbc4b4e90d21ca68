package movers

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// MaxPatrolPoints bounds the points of a world's patrols. Equal patrols count once.
const MaxPatrolPoints = 1 << 20

// A patrol is a list of points that movers share.
type patrol struct {
	points  [][3]int64
	hash    uint64
	holders int
	offset  int // in patrols.words
}

// patrols holds each different patrol once. A tick stores them end to end. New ones are appended, and
// the gaps are closed when they have grown larger than the rest.
type patrols struct {
	byHash  map[uint64][]*patrol
	list    []*patrol // by offset, with those that nobody holds
	words   []int64
	points  int  // of those that are held
	stored  int  // how many of words the last tick has
	changed bool // since then
	scratch [][3]int64
}

func hashPoints(points [][3]int64) (hash uint64) {
	for _, p := range points {
		hash = geom.Mix(geom.Mix(geom.Mix(hash+uint64(p[0])+1)+uint64(p[1])) + uint64(p[2]))
	}
	return hash
}

func (ps *patrols) find(points [][3]int64, hash uint64) *patrol {
	for _, p := range ps.byHash[hash] {
		if slices.Equal(p.points, points) {
			return p
		}
	}
	return nil
}

// read rounds an order's points, into memory that is good until the next call. It returns nil if there is no room for them.
func (ps *patrols) read(given []msg.Point) [][3]int64 {
	ps.scratch = ps.scratch[:0]
	for _, p := range given {
		ps.scratch = append(ps.scratch, fix(p))
	}
	if ps.points+len(given) > MaxPatrolPoints && ps.find(ps.scratch, hashPoints(ps.scratch)) == nil {
		return nil
	}
	return ps.scratch
}

// hold returns the patrol of some points, which it copies, or nil for none.
func (ps *patrols) hold(points [][3]int64) *patrol {
	if len(points) == 0 {
		return nil
	}
	hash := hashPoints(points)
	p := ps.find(points, hash)
	if p == nil {
		if ps.byHash == nil {
			ps.byHash = map[uint64][]*patrol{}
		}
		p = &patrol{points: slices.Clone(points), hash: hash, offset: len(ps.words)}
		ps.byHash[hash], ps.list = append(ps.byHash[hash], p), append(ps.list, p)
		ps.words, ps.points, ps.changed = snapshot.AppendPatrol(ps.words, points), ps.points+len(points), true
	}
	p.holders++
	return p
}

// drop undoes one hold.
func (ps *patrols) drop(p *patrol) {
	if p == nil {
		return
	}
	if p.holders--; p.holders > 0 {
		return
	}
	ps.points -= len(p.points)
	if rest := slices.DeleteFunc(ps.byHash[p.hash], func(q *patrol) bool { return q == p }); len(rest) > 0 {
		ps.byHash[p.hash] = rest
	} else {
		delete(ps.byHash, p.hash)
	}
}

// compact closes the gaps if that is due, and reports whether it has moved the patrols.
func (ps *patrols) compact() bool {
	if len(ps.words) <= 8*ps.points+4096 && (ps.points > 0 || len(ps.words) == 0) {
		return false
	}
	ps.list = slices.DeleteFunc(ps.list, func(p *patrol) bool { return p.holders == 0 })
	ps.words, ps.stored, ps.changed = nil, 0, true
	for _, p := range ps.list {
		p.offset, ps.words = len(ps.words), snapshot.AppendPatrol(ps.words, p.points)
	}
	return true
}

func (ps *patrols) publish(to *snapshot.Movers) {
	if ps.changed {
		to.SetPatrols(ps.words, ps.stored)
		ps.stored, ps.changed = len(ps.words), false
	}
}
