package graph

import (
	"math"
	"runtime"
)

// A locator answers most snaps from one cache line. It holds a rounded sketch of each cell, and
// answers only when the point is so far inside the sketch that neither the rounding nor any other
// cell could make the full search answer differently.
type locator struct {
	sketches []sketch     // by CellID
	overflow []sketchEdge // the outlines that do not fit in a sketch
	perUnit  float64      // sketch quanta in one unit of the level
	margin   float64      // in quanta: how far inside a point on the ground must be
	slop     float64      // the most that a sketch's height may be out
	gapUnit  float64      // of sketch.gap
	evenSide float64      // how far round a cell isEven looks
	starts   startGrid
}

// A sketch is 64 bytes.
type sketch struct {
	x, z  float32 // the origin of the corners
	y     float32 // the ground's height, if isFlat
	gap   uint16  // no cell that overlaps this one in plan is nearer than this in height
	count uint8   // of edges; 0 if the cell could not be sketched
	flags uint8
	// edges holds the outline if it fits. Otherwise the first node is its place in overflow.
	edges [6]sketchEdge
}

type sketchEdge struct {
	x, z int16 // the corner at which the edge starts, in quanta
	node NodeID
}

const (
	isFlat = 1 << iota
	isEven // flat, and so is every cell within evenSide in plan, at exactly the same height
)

const (
	// maxStrides bounds the walk from cell to cell; after that the full search is quicker.
	maxStrides = 8
	// maxQuanta is how far from a sketch's origin a point may be and still be walked to.
	maxQuanta = 1 << 16
)

// find returns the cell that the full search would, or NoCell if it cannot be sure.
// The node is the nearest one, or NoNode if two are about as near.
func (k *locator) find(l *Level, p Vec, r Reach, c CellID) (CellID, NodeID) {
	restarted := uint(c) >= uint(len(k.sketches))
	if restarted {
		c = k.starts.near(p)
	}
	for range maxStrides {
		if c == NoCell {
			if restarted {
				break
			}
			restarted = true
			if c = k.starts.near(p); c == NoCell {
				break
			}
		}
		switch node, found := k.look(l, c, p, r); found {
		case within:
			return c, node
		case beyond:
			c = l.across(c, node)
		case distant:
			c = NoCell
		default:
			return NoCell, NoNode
		}
	}
	return NoCell, NoNode
}

// A finding is what one sketch says about a point.
type finding uint8

const (
	within  finding = iota // it snaps to this cell; the node is the nearest, or NoNode if that is unsure
	beyond                 // it is past the edge that has the node
	distant                // it is nowhere near
	unsure                 // only the full search can tell
)

func (k *locator) look(l *Level, c CellID, p Vec, r Reach) (NodeID, finding) {
	s := &k.sketches[c]
	x, z := (p.X-float64(s.x))*k.perUnit, (p.Z-float64(s.z))*k.perUnit
	if !(math.Abs(x) < maxQuanta && math.Abs(z) < maxQuanta) || s.count == 0 {
		return NoNode, distant
	}
	edges := k.outline(s)
	if margin, ok := k.marginFor(l, c, p, r); ok {
		if node, inside := probe(edges, int64(x), int64(z), margin); inside {
			return node, within
		}
	}
	if exit := exitToward(edges, int64(x), int64(z)); exit != NoNode {
		return exit, beyond
	}
	return NoNode, unsure
}

// prefetch brings the sketches of some cells into the processor's cache. No load here depends on
// another, so the waits for memory overlap.
func (k *locator) prefetch(cells []CellID) {
	sum := uint8(0)
	for _, c := range cells {
		if uint(c) < uint(len(k.sketches)) {
			sum += k.sketches[c].count
		}
	}
	runtime.KeepAlive(sum)
}

func (k *locator) outline(s *sketch) []sketchEdge {
	if int(s.count) <= len(s.edges) {
		return s.edges[:s.count]
	}
	return k.overflow[s.edges[0].node:][:s.count]
}

// marginFor returns how far inside cell c, in quanta, p must be for no neighbour to make a better
// offer. It fails if the ground is out of reach, or if a cell above or below might do better.
func (k *locator) marginFor(l *Level, c CellID, p Vec, r Reach) (int64, bool) {
	s := &k.sketches[c]
	ground := float64(s.y)
	if s.flags&isFlat == 0 {
		ground = l.Height(c, p.X, p.Z)
	}
	rise := ground - p.Y
	off := math.Abs(rise) + k.slop
	// The offer's distance, at most. Written without a branch on the sign, which is a coin toss.
	distance := rise + float64(2*off) + k.slop
	if !(off <= r.Vertical && r.Side >= 0 && off+distance < float64(s.gap)*k.gapUnit) {
		return 0, false
	}
	if s.flags&isEven != 0 && (r.Side <= k.evenSide || distance <= k.evenSide) {
		return int64(k.margin), true
	}
	return int64(min(k.margin+float64(distance*k.perUnit), maxQuanta)), true
}

// probe reports whether (x, z) is more than margin inside an outline, and returns the node of the
// nearest midpoint unless rounding could have chosen it.
func probe(edges []sketchEdge, x, z, margin int64) (NodeID, bool) {
	room := int64(math.MaxInt64)
	nearest, second := int64(math.MaxInt64), int64(math.MaxInt64) // squared distance, then index in the low byte
	bx, bz := int64(edges[0].x)-x, int64(edges[0].z)-z
	for i := len(edges) - 1; i >= 0; i-- {
		ax, az := int64(edges[i].x)-x, int64(edges[i].z)-z
		// The sum of the extents is at least the edge's length, and needs no root.
		room = min(room, ax*bz-az*bx-margin*(abs(bx-ax)+abs(bz-az)))
		key := ((ax+bx)*(ax+bx)+(az+bz)*(az+bz))<<8 | int64(i)
		// The compiler would branch for the lesser and greater of these two, and guess wrong.
		gain := (key - nearest) & ((key - nearest) >> 63)
		nearest, second = nearest+gain, min(second, key-gain)
		bx, bz = ax, az
	}
	// The distances are doubled, and each is out by at most 3 quanta along each axis. So their roots
	// must differ by 9, which they do if the squares differ by 18 times the larger root.
	far, lead := float64(second>>8), float64(second>>8-nearest>>8)
	if lead*lead <= 18*18*far {
		return NoNode, room > 0
	}
	return edges[nearest&0xff].node, room > 0
}

// exitToward returns the node of the edge that (x, z) is most clearly beyond, or NoNode.
func exitToward(edges []sketchEdge, x, z int64) NodeID {
	exit, worst := NoNode, int64(0)
	bx, bz := int64(edges[0].x)-x, int64(edges[0].z)-z
	for i := len(edges) - 1; i >= 0; i-- {
		ax, az := int64(edges[i].x)-x, int64(edges[i].z)-z
		node := edges[i].node
		if side := ax*bz - az*bx; side < worst {
			exit, worst = node, side
		}
		bx, bz = ax, az
	}
	return exit
}

func abs(v int64) int64 {
	sign := v >> 63
	return (v ^ sign) - sign
}
