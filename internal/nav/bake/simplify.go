package bake

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// How far, in voxels, a chord may stray from the outline that it replaces. A slanted wall is a flight
// of steps up to √2 deep, most of which the chord may cut off.
const (
	maxInward  = 1.2
	maxOutward = 0.5
	// Without erosion, the ground on the far side of a wall is only one voxel away.
	maxOutwardUneroded = 0.1
	maxOffSeam         = 1.0
	// minPassage is the least room between a chord and another outline.
	minPassage = 0.7
)

// simplify marks the points that are kept. Two regions keep the same points on the seam between them,
// and no chord passes a point of another outline, so what is kept has the topology of the voxels.
func (b *baker) simplify() {
	o := &b.outlines
	clear(o.stamps)
	o.stamp = 0
	for _, stage := range []func(loop []point){b.keepJunctions, b.keepThree, b.simplifyLoop} {
		for i := range b.regions.all {
			for _, loop := range b.regions.all[i].loops {
				stage(loop)
			}
		}
	}
}

// keep marks a point, and those of the region across from it that are at the same place.
func (b *baker) keep(p *point) {
	p.keep = true
	if p.across > 0 {
		o := &b.outlines
		for at := o.firstAt[b.corner(p.x, p.z)]; at != 0; at = o.points[at].nextAt {
			o.points[at].keep = o.points[at].keep || o.points[at].region == p.across
		}
	}
}

// keepJunctions keeps the points where what is across changes, and those where a region touches itself.
func (b *baker) keepJunctions(loop []point) {
	o, before := &b.outlines, loop[len(loop)-1].across
	for i := range loop {
		p, visits := &loop[i], 0
		for at := o.firstAt[b.corner(p.x, p.z)]; at != 0; at = o.points[at].nextAt {
			if o.points[at].region == p.region {
				visits++
			}
		}
		if p.across != before || visits > 1 {
			b.keep(p)
		}
		before = p.across
	}
}

// keepThree keeps the outermost points of a loop until it has three, so that it cannot collapse.
func (b *baker) keepThree(loop []point) {
	var kept [3]vertex
	count := 0
	for i := 0; i < len(loop) && count < 3; i++ {
		if loop[i].keep {
			kept[count] = loop[i].vertex()
			count++
		}
	}
	for ; count < 3; count++ {
		best, most := 0, math.Inf(-1)
		for i := range loop {
			v := loop[i].vertex()
			score := -float64(v.x + v.z)
			switch count {
			case 1:
				score = v.plan().Dist(kept[0].plan())
			case 2:
				score = math.Abs(float64(turn(kept[0], kept[1], v)))
			}
			if score > most && !loop[i].keep {
				best, most = i, score
			}
		}
		b.keep(&loop[best])
		kept[count] = loop[best].vertex()
	}
}

// simplifyLoop simplifies the chain from each kept point to the next. A border is straight already,
// and a seam is left to the region with the lower number.
func (b *baker) simplifyLoop(loop []point) {
	o, start := &b.outlines, 0
	for !loop[start].keep {
		start++
	}
	o.chain = append(o.chain[:0], &loop[start])
	for i, left := start, len(loop); left > 0; left-- {
		if i++; i == len(loop) {
			i = 0
		}
		if o.chain = append(o.chain, &loop[i]); !loop[i].keep {
			continue
		}
		if p := o.chain[0]; p.across == wall || p.across > p.region {
			b.simplifyChain(o.chain)
		}
		o.chain = append(o.chain[:0], &loop[i])
	}
}

// simplifyChain divides a chain where it is furthest from its chord, as Douglas and Peucker do, and then
// takes back the divisions that later ones made needless.
func (b *baker) simplifyChain(chain []*point) {
	o := &b.outlines
	o.kept = append(o.kept[:0], 0)
	b.divide(chain, 0, len(chain)-1)
	from := 0
	for i := 1; i < len(o.kept)-1; i++ {
		if b.worstPoint(chain[from:o.kept[i+1]+1]) != 0 {
			from = o.kept[i]
			b.keep(chain[from])
		}
	}
}

func (b *baker) divide(chain []*point, from, to int) {
	if worst := b.worstPoint(chain[from : to+1]); worst != 0 {
		b.divide(chain, from, from+worst)
		b.divide(chain, from+worst, to)
	} else {
		b.outlines.kept = append(b.outlines.kept, to)
	}
}

func (p *point) plan() geom.Vec2 { return geom.Vec2{X: float64(p.x), Z: float64(p.z)} }

// worstPoint returns where to divide a chain, or 0 if its chord can stand for it.
func (b *baker) worstPoint(chain []*point) int {
	first, last := chain[0], chain[len(chain)-1]
	way := last.plan().Sub(first.plan())
	length := way.Len()
	if length == 0 {
		return len(chain) / 2
	}
	way = way.Scale(1 / length)
	inward, outward, seam := maxInward, maxOutward, first.across > 0
	if seam {
		inward, outward = maxOffSeam, maxOffSeam
	} else if !b.erodes() {
		outward = maxOutwardUneroded
	}
	worst, furthest, mostExcess, mostOff := 0, 0, 0.0, 1e-6
	for i := 1; i < len(chain)-1; i++ {
		p := chain[i].plan().Sub(first.plan())
		left, along := way.Cross(p), way.Dot(p)
		excess := left - outward
		if left < 0 {
			excess = -left - inward
		}
		if along < 0 || along > length {
			excess = max(excess, -along-maxOutwardUneroded, along-length-maxOutwardUneroded)
		}
		if seam { // it gets no detail, so that both its sides have the same heights
			y := float64(first.y) + float64(float64(last.y-first.y)*(along/length))
			excess = max(excess, math.Abs(y-float64(chain[i].y))/float64(b.tolerance)-1)
		}
		if excess > mostExcess {
			worst, mostExcess = i, excess
		}
		if math.Abs(left) > mostOff {
			furthest, mostOff = i, math.Abs(left)
		}
	}
	if worst == 0 && furthest != 0 && b.isCrowded(chain) {
		return furthest
	}
	return worst
}

// isCrowded reports whether a chain's chord would pass or nearly touch another point of the outlines on
// either side of it. The chord is so near to the chain that such a point is next to one of the chain's.
func (b *baker) isCrowded(chain []*point) bool {
	o := &b.outlines
	o.stamp++
	for _, p := range chain {
		o.stamps[b.corner(p.x, p.z)] = o.stamp
	}
	own, across := chain[0].region, chain[0].across
	for _, p := range chain {
		for z := max(0, p.z-1); z <= min(b.side, p.z+1); z++ {
			for x := max(0, p.x-1); x <= min(b.side, p.x+1); x++ {
				corner := b.corner(x, z)
				at := o.firstAt[corner]
				if at == 0 || o.stamps[corner] == o.stamp {
					continue
				}
				o.stamps[corner] = o.stamp
				for ; at != 0; at = o.points[at].nextAt {
					if q := &o.points[at]; (q.region == own || q.region == across) && isInTheWay(chain, q) {
						return true
					}
				}
			}
		}
	}
	return false
}

// isInTheWay reports whether q is near a chain's chord, or between the two.
func isInTheWay(chain []*point, q *point) bool {
	last := chain[len(chain)-1]
	if q.plan().Within(q.plan().Closest(chain[0].plan(), last.plan()), minPassage) {
		return true
	}
	winding := 0
	for _, p := range chain {
		if last.z <= q.z && q.z < p.z && turn(last.vertex(), p.vertex(), q.vertex()) > 0 {
			winding++
		} else if p.z <= q.z && q.z < last.z && turn(last.vertex(), p.vertex(), q.vertex()) < 0 {
			winding--
		}
		last = p
	}
	return winding != 0
}
