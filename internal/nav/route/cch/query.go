package cch

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/prefetch"
)

// An Endpoint is a vertex at which a path may start or end, and the cost of doing so.
type Endpoint struct {
	Vertex int32
	Cost   float64
}

// A Terminal is one end of a query: some vertices of the element that has a key.
type Terminal struct {
	Key       *Key
	Endpoints []Endpoint
}

// A Path goes from the vertex First, which is -1 if there is no path, by its Steps.
type Path struct {
	First int32
	Steps []Step
}

// A Step takes an arc of an element to a vertex. Element is -1 for a link.
type Step struct{ Element, To int32 }

// A Query reuses its memory between searches. The zero value is ready.
type Query struct {
	searches [2]upwardSearch
	way      []edge
	open     []int32 // the edges of way that are not yet known to be arcs
}

// An edge leads between two slots of a block.
type edge struct {
	block    *Metric
	from, to shortcut
	is       shortcut // what it stands for, once that has been read
	next     int32    // the edge that follows it in the way
}

// An upwardSearch is one half of a query: the costs from the start, or to the goal, of the fronts above that end.
type upwardSearch struct {
	blocks []*Metric // from the root down
	first  []int32   // by block: where its front begins in costs and by
	costs  []float32
	by     []shortcut // the slot that gave the cost, or fromBelow
}

const fromBelow = ^shortcut(0)

// descend finds the blocks above the elements that have two keys, both at once.
func (q *Query) descend(root *Metric, keys [2]*Key) {
	at := [2]*Metric{root, root}
	for i := range q.searches {
		u := &q.searches[i]
		u.blocks, u.first = u.blocks[:0], append(u.first[:0], 0)
	}
	for at[0] != nil || at[1] != nil {
		for i, m := range at {
			if u := &q.searches[i]; m != nil {
				u.blocks, u.first = append(u.blocks, m), append(u.first, u.first[len(u.first)-1]+m.stride)
				prefetch.Line(&m.rows)
				at[i] = m.children[keys[i].bit(min(m.depth, 64*uint8(len(keys[i]))-1))]
			}
		}
	}
}

// prefetch asks for what a search is about to need from a level down.
func (u *upwardSearch) prefetch(level, direction int) {
	for _, m := range slices.Backward(u.blocks[level:]) {
		prefetch.Slice(m.ids)
		prefetch.Slice(m.rows[direction])
		prefetch.Slice(m.shortcuts[:2*m.stride])
	}
}

// start begins a search in its leaf. It measures costs from the least of the endpoints', which it returns.
func (u *upwardSearch) start(end Terminal) (least float64) {
	size, leaf := int(u.first[len(u.blocks)]), u.blocks[len(u.blocks)-1]
	u.costs, u.by = resized(u.costs, size), resized(u.by, size)
	fill(u.costs, infinity)
	fill(u.by, fromBelow)

	least = end.Endpoints[0].Cost
	for _, e := range end.Endpoints {
		least = min(least, e.Cost)
	}
	costs := u.front(len(u.blocks) - 1)
	for _, e := range end.Endpoints {
		costs[slices.Index(leaf.ids, e.Vertex)] = float32(e.Cost - least)
	}
	return least
}

func (u *upwardSearch) front(level int) []float32 {
	return u.costs[u.first[level]:][:u.blocks[level].stride]
}

// half returns which of its parent's children the block below a level is.
func (u *upwardSearch) half(level int) int32 {
	if u.blocks[level].children[0] == u.blocks[level+1] {
		return 0
	}
	return 1
}

// climb passes costs up the edges of one block, except those of limit or more.
func (u *upwardSearch) climb(level, direction int, limit float32) {
	m, costs := u.blocks[level], u.front(level)
	rows, by := m.rows[direction], u.by[u.first[level]:]
	for k := range int(m.eliminated) {
		first := rowStart(k)
		if length := len(costs) - first; costs[k] < limit && length > 0 {
			relax(costs[first:], by[first:], 0, costs[k:k+1], rows[:length], shortcut(k))
		}
		rows = rows[len(costs)-first:]
	}
}

// lift hands the costs of a block's boundary to its parent, and reports whether any is below limit.
func (u *upwardSearch) lift(level int, limit float32) (alive bool) {
	below, above := u.front(level), u.front(level-1)
	for i, slot := range u.blocks[level-1].inChild(u.half(level - 1)) {
		if slot != absent {
			above[i], alive = below[slot], alive || below[slot] < limit
		}
	}
	return alive
}

// appendWay appends the edges by which the search came to a slot, from there down, each from its
// lower end. It also returns the endpoint.
func (u *upwardSearch) appendWay(way []edge, level int, slot int32) ([]edge, int32) {
	for {
		m := u.blocks[level]
		switch by := u.by[u.first[level]+slot]; {
		case by != fromBelow:
			way, slot = append(way, edge{block: m, from: by, to: shortcut(slot)}), int32(by)
		case level == len(u.blocks)-1:
			return way, m.ids[slot]
		default:
			slot, level = int32(m.inChild(u.half(level))[slot]), level+1
		}
	}
}

// Cheapest sets p to the cheapest path between two terminals that costs less than limit, and returns
// its cost, which is limit if there is none.
func (q *Query) Cheapest(p *Path, m *Metric, start, end Terminal, limit float64) float64 {
	p.First, p.Steps = none, p.Steps[:0]
	if len(start.Endpoints) == 0 || len(end.Endpoints) == 0 {
		return limit
	}
	rise, fall := &q.searches[upward], &q.searches[downward]
	q.descend(m, [2]*Key{start.Key, end.Key})
	common := 0
	for common+1 < min(len(rise.blocks), len(fall.blocks)) && rise.blocks[common+1] == fall.blocks[common+1] {
		common++
	}
	rise.prefetch(max(common-1, 0), upward)
	fall.prefetch(common, downward)
	offset := rise.start(start) + fall.start(end)
	if level, slot, cost := q.meet(common, float32(limit-offset)); slot != none && offset+float64(cost) < limit {
		q.way, p.First = rise.appendWay(q.way[:0], level, slot)
		slices.Reverse(q.way)
		risen := len(q.way)
		q.way, _ = fall.appendWay(q.way, level, slot)
		for i := risen; i < len(q.way); i++ {
			q.way[i].from, q.way[i].to = q.way[i].to, q.way[i].from
		}
		q.unpack(p)
		limit = offset + float64(cost)
	}
	// An idle Query must not keep a metric alive.
	clear(rise.blocks)
	clear(fall.blocks)
	clear(q.way)
	return limit
}

// meet runs both searches, whose blocks are the same down to a level, and returns the top of the
// cheapest way that costs less than limit.
func (q *Query) meet(common int, limit float32) (level int, slot int32, cost float32) {
	rise, fall := &q.searches[upward], &q.searches[downward]
	for direction := range q.searches {
		u := &q.searches[direction]
		for at := len(u.blocks) - 1; at > common; at-- {
			if u.climb(at, direction, limit); !u.lift(at, limit) {
				return 0, none, limit
			}
		}
	}
	slot = none
	for at := common; ; at-- {
		rise.climb(at, upward, limit)
		fall.climb(at, downward, limit)
		up, down := rise.front(at), fall.front(at)
		for k := range rise.blocks[at].size {
			if through := up[k] + down[k]; through < limit {
				level, slot, limit = at, k, through
			}
		}
		if at == 0 || !rise.lift(at, limit) || !fall.lift(at, limit) {
			return level, slot, limit
		}
	}
}

// unpack sets p.Steps to the arcs that q.way stands for. It opens all the edges of the way once in each
// round, so that the processor can wait for many reads of memory at once.
func (q *Query) unpack(p *Path) {
	way, open := q.way, q.open[:0]
	for i := range int32(len(way)) {
		way[i].next, open = i+1, append(open, i)
	}
	for len(open) > 0 {
		round := len(open)
		for _, i := range open {
			e := &way[i]
			e.is = e.block.shortcuts[e.block.edge(int32(e.from), int32(e.to))]
		}
		for _, i := range open {
			switch e := &way[i]; e.is.kind() {
			case throughSlot:
				second := edge{block: e.block, from: e.is >> kindBits, to: e.to, next: e.next}
				e.to, e.next = second.from, int32(len(way))
				way, open = append(way, second), append(open, i, int32(len(way)))
			case inChild:
				slots := e.block.inChild(e.is.number())
				e.block, e.from, e.to = e.block.children[e.is.number()], slots[e.from], slots[e.to]
				e.block.prefetch()
				open = append(open, i)
			}
		}
		open = open[:copy(open, open[round:])]
	}
	p.Steps = resized(p.Steps, len(way))
	for i, at := 0, int32(0); i < len(way); i++ {
		e := &way[at]
		if p.Steps[i], at = (Step{e.block.ids[e.block.size+e.is.number()], e.block.ids[e.to]}), e.next; e.is.kind() == linkIn {
			p.Steps[i].Element = none
		}
	}
	q.way, q.open = way, open
}

// prefetch asks for what unpacking a block's edge needs besides its matrix.
func (m *Metric) prefetch() {
	if m.children[0] == nil {
		prefetch.Slice(m.ids)
		return
	}
	prefetch.Slice(m.shortcuts[:2*m.stride])
	prefetch.Line(m.children[0])
	prefetch.Line(m.children[1])
}
