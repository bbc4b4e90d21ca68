package cch

import "slices"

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
	searches     [2]upwardSearch
	way, nextWay []edge
	prefetched   shortcut
}

// An edge leads between two slots of a block.
type edge struct {
	block    *Metric
	from, to int32
}

// An upwardSearch is one half of a query: the costs from the start, or to the goal, of the fronts above that end.
type upwardSearch struct {
	blocks []*Metric // from the root down
	first  []int32   // by block: where its front begins in costs and by
	costs  []float32
	by     []shortcut // the slot that gave the cost, or fromBelow
}

const fromBelow = ^shortcut(0)

// start begins a search in a terminal's leaf. It measures costs from the least of the endpoints', which it returns.
func (u *upwardSearch) start(m *Metric, end Terminal) (least float64) {
	u.blocks, u.first = u.blocks[:0], u.first[:0]
	size := int32(0)
	for {
		u.blocks, u.first, size = append(u.blocks, m), append(u.first, size), size+m.stride
		if m.children[0] == nil {
			break
		}
		m = m.children[end.Key.bit(m.depth)]
	}
	u.costs, u.by = resized(u.costs, int(size)), resized(u.by, int(size))
	fill(u.costs, infinity)
	fill(u.by, fromBelow)

	least = end.Endpoints[0].Cost
	for _, e := range end.Endpoints {
		least = min(least, e.Cost)
	}
	costs := u.front(len(u.blocks) - 1)
	for _, e := range end.Endpoints {
		costs[slices.IndexFunc(m.tree.front, func(v Vertex) bool { return v.ID == e.Vertex })] = float32(e.Cost - least)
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
	boundary, above := u.front(level)[u.blocks[level].eliminated:], u.front(level-1)
	for i, slot := range u.blocks[level-1].tree.slots[u.half(level-1)] {
		above[slot], alive = boundary[i], alive || boundary[i] < limit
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
			way, slot = append(way, edge{m, int32(by), slot}), int32(by)
		case level == len(u.blocks)-1:
			return way, m.tree.front[slot].ID
		default:
			slot, level = u.blocks[level+1].eliminated+int32(m.inChild(u.half(level))[slot]), level+1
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
	offset := rise.start(m, start) + fall.start(m, end)
	if level, slot, cost := q.meet(float32(limit - offset)); slot != none && offset+float64(cost) < limit {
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

// meet runs both searches, and returns the top of the cheapest way that costs less than limit.
func (q *Query) meet(limit float32) (level int, slot int32, cost float32) {
	rise, fall := &q.searches[upward], &q.searches[downward]
	common := 0
	for common+1 < min(len(rise.blocks), len(fall.blocks)) && rise.blocks[common+1] == fall.blocks[common+1] {
		common++
	}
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

// unpack sets p.Steps to the arcs that q.way stands for. It takes the whole way down one level of
// blocks at a time, so that the processor can wait for many reads of memory at once.
func (q *Query) unpack(p *Path) {
	for above := true; above; {
		for _, e := range q.way {
			q.prefetched += e.block.shortcuts[e.from*e.block.stride+e.to] + e.block.shortcuts[e.block.size*e.block.stride]
		}
		above, q.nextWay = false, q.nextWay[:0]
		for _, e := range q.way {
			if e.block.children[0] == nil {
				q.nextWay = append(q.nextWay, e)
			} else {
				above = true
				q.openAbove(e.block, e.from, e.to)
			}
		}
		clear(q.way)
		q.way, q.nextWay = q.nextWay, q.way
	}
	for _, e := range q.way {
		q.prefetched += shortcut(e.block.tree.front[e.to].Depth)
	}
	for _, e := range q.way {
		p.Steps = e.block.appendSteps(p.Steps, e.from, e.to)
	}
}

// openAbove appends to q.nextWay the edges of a block's children that one of its own stands for.
func (q *Query) openAbove(m *Metric, from, to int32) {
	s := m.shortcuts[from*m.stride+to]
	for ; s.kind() == throughSlot; s = m.shortcuts[from*m.stride+to] {
		q.openAbove(m, from, s.number())
		from = s.number()
	}
	child, places := m.children[s.number()], m.inChild(s.number())
	q.nextWay = append(q.nextWay, edge{child, child.eliminated + int32(places[from]), child.eliminated + int32(places[to])})
}

// appendSteps appends the arcs that an edge of a leaf stands for.
func (m *Metric) appendSteps(steps []Step, from, to int32) []Step {
	s := m.shortcuts[from*m.stride+to]
	for ; s.kind() == throughSlot; s = m.shortcuts[from*m.stride+to] {
		steps, from = m.appendSteps(steps, from, s.number()), s.number()
	}
	if s.kind() == linkIn {
		return append(steps, Step{none, m.tree.front[to].ID})
	}
	return append(steps, Step{m.tree.ids[s.number()], m.tree.front[to].ID})
}
