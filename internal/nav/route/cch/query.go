package cch

import (
	"math"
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
	climbs [2]climb
	// ways make up the path, from the goal back to the start.
	ways, opened []way
}

// A way leads between two slots of a block.
type way struct {
	block    *Metric
	from, to uint32
	seen     bool // it is in a leaf, whose memory has been asked for
}

// A climb is one half of a query: the costs from the start, or to the goal, of the fronts above that end.
type climb struct {
	direction int
	levels    []level // from the root down
	costs     []cost
}

// A level is a block of a climb. From first on, the climb's costs are infinity, then those of the block's
// front, and then those with which its own vertices were reached from below.
type level struct {
	*Metric
	first int32
	half  uint32 // the child that is the next level
}

func (c *climb) front(l *level) []cost { return c.costs[l.first+1:][:l.stride] }

func (c *climb) fromBelow(l *level) []cost { return c.costs[l.first+1+l.stride:][:l.eliminated] }

// descend finds the blocks above the elements that have two keys, both at once. It returns the lowest
// level that the two have in common.
func (q *Query) descend(root *Metric, keys [2]*Key) (common int) {
	at, size := [2]*Metric{root, root}, [2]int32{}
	for i := range q.climbs {
		q.climbs[i].direction, q.climbs[i].levels = i, q.climbs[i].levels[:0]
	}
	for depth := 0; at[0] != nil || at[1] != nil; depth++ {
		if at[0] == at[1] {
			common = depth
		}
		for i, m := range at {
			if m == nil {
				continue
			}
			half := keys[i].bit(min(m.depth, 64*uint8(len(keys[i]))-1))
			q.climbs[i].levels = append(q.climbs[i].levels, level{m, size[i], uint32(half)})
			size[i] += 1 + m.stride + m.eliminated
			at[i] = m.children[half]
		}
	}
	for i := range q.climbs {
		c := &q.climbs[i]
		c.costs = resized(c.costs, int(size[i]))
		prefetch.Slice(c.levels[len(c.levels)-1].ids())
		for k := len(c.levels) - 2; k >= max(common-1, 0); k-- {
			prefetch.Slice(c.levels[k].words[:c.levels[k].hopsAt])
		}
	}
	return common
}

// start begins a climb in its leaf. It measures costs from the least of the endpoints', which it returns.
func (c *climb) start(end Terminal) (least float64) {
	leaf := &c.levels[len(c.levels)-1]
	least = end.Endpoints[0].Cost
	for _, e := range end.Endpoints {
		least = min(least, e.Cost)
	}
	costs := c.front(leaf)
	fill(costs, infinity)
	for _, e := range end.Endpoints {
		slot := int32(slices.Index(leaf.ids(), uint32(e.Vertex)))
		if costs[slot] = math.Float32bits(float32(e.Cost - least)); slot < leaf.eliminated {
			prefetch.Slice(leaf.rows(c.direction)[slot*leaf.stride:][:leaf.stride])
		}
	}
	return least
}

// cross passes costs along the ways of one level.
func (c *climb) cross(at int) []cost {
	l := &c.levels[at]
	costs, from := c.front(l), c.fromBelow(l)
	copy(from, costs)
	relaxRows(costs, from, l.rows(c.direction))
	return costs[:l.size]
}

// lift hands the costs of a level's boundary to the one above, and returns the least.
func (c *climb) lift(at int) (least cost) {
	parent := &c.levels[at-1]
	below, above := c.costs[c.levels[at].first:], c.front(parent)
	below[0], least = infinity, infinity
	for i, slot := range parent.inChild(parent.half)[:len(above)] {
		above[i], least = below[slot], min(least, below[slot])
	}
	return least
}

// appendWays appends the ways by which the climb came to a slot, from there down, each from its
// lower end. It also returns the endpoint.
func (c *climb) appendWays(ways []way, at int, slot uint32) ([]way, int32) {
	for ; ; at++ {
		l := &c.levels[at]
		reached, rows, from := c.front(l)[slot], l.rows(c.direction), c.fromBelow(l)
		if int(slot) >= len(from) || from[slot] != reached {
			for k, first := range from {
				if first != infinity && add(first, rows[k*int(l.stride)+int(slot)]) == reached {
					ways, slot = append(ways, way{block: l.Metric, from: uint32(k), to: slot}), uint32(k)
					break
				}
			}
		}
		if l.isLeaf() {
			return ways, int32(l.ids()[slot])
		}
		slot = l.inChild(l.half)[slot] - 1
	}
}

// Cheapest sets p to the cheapest path between two terminals that costs less than limit, and returns
// its cost, which is limit if there is none.
func (q *Query) Cheapest(p *Path, m *Metric, start, end Terminal, limit float64) float64 {
	p.First, p.Steps = none, p.Steps[:0]
	if len(start.Endpoints) == 0 || len(end.Endpoints) == 0 {
		return limit
	}
	rise, fall := &q.climbs[fromStart], &q.climbs[toGoal]
	common := q.descend(m, [2]*Key{start.Key, end.Key})
	offset := rise.start(start) + fall.start(end)
	at, slot, least := q.meet(common, math.Float32bits(float32(max(limit-offset, 0))))
	if total := offset + float64(math.Float32frombits(least)); at != none && total < limit {
		q.ways, _ = fall.appendWays(q.ways[:0], at, slot)
		slices.Reverse(q.ways)
		for i := range q.ways {
			q.ways[i].from, q.ways[i].to = q.ways[i].to, q.ways[i].from
		}
		q.ways, p.First = rise.appendWays(q.ways, at, slot)
		q.unpack(p)
		limit = total
	}
	// An idle Query must not keep a metric alive.
	clear(rise.levels)
	clear(fall.levels)
	return limit
}

// meet runs both climbs, whose blocks are the same down to a level, and returns the top of the
// cheapest path that costs less than limit. Its level is none if there is none.
func (q *Query) meet(common int, limit cost) (top int, slot uint32, least cost) {
	for i := range q.climbs {
		c := &q.climbs[i]
		for at := len(c.levels) - 1; at > common; at-- {
			if c.cross(at); c.lift(at) >= limit {
				return none, 0, limit
			}
		}
	}
	rise, fall := &q.climbs[fromStart], &q.climbs[toGoal]
	top = none
	for at := common; ; at-- {
		up, down := rise.cross(at), fall.cross(at)
		for k := range up {
			if through := add(up[k], down[k]); through < limit {
				top, slot, limit = at, uint32(k), through
			}
		}
		if at == 0 || add(rise.lift(at), fall.lift(at)) >= limit {
			return top, slot, limit
		}
	}
}

// unpack sets p.Steps to the arcs that q.ways stand for. It opens all the ways once in each round, so
// that the processor can wait for many reads of memory at once.
func (q *Query) unpack(p *Path) {
	ways, opened := q.ways, q.opened[:0]
	for more := true; more; ways, opened = opened, ways {
		more, opened = false, opened[:0]
		for _, w := range ways {
			if w.seen {
				continue
			}
			m := w.block
			prefetch.Slice(m.hops(w.from))
			if prefetch.Slice(m.words[:m.rowsAt]); !m.isLeaf() {
				prefetch.Line(m.children[0])
				prefetch.Line(m.children[1])
				more = true
			}
		}
		for _, w := range ways {
			if w.seen = w.block.isLeaf(); w.seen {
				opened = append(opened, w)
				continue
			}
			for hops, to := w.block.hops(w.from), w.to; to != w.from; {
				half, from := hops[to]>>partShift, hops[to]&slotMask
				slots := w.block.inChild(half)
				opened, to = append(opened, way{block: w.block.children[half&1], from: slots[from] - 1, to: slots[to] - 1}), from
			}
		}
	}
	steps := p.Steps
	for _, w := range ways {
		hops, ids := w.block.hops(w.from), w.block.ids()
		elements := ids[len(hops):]
		for to := w.to; to != w.from; to = hops[to] & slotMask {
			step := Step{none, int32(ids[to])}
			if hops[to] < byLink {
				step.Element = int32(elements[hops[to]>>partShift])
			}
			steps = append(steps, step)
		}
	}
	slices.Reverse(steps)
	clear(ways)
	clear(opened)
	p.Steps, q.ways, q.opened = steps, ways, opened
}
