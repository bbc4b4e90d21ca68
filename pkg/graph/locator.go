package graph

import (
	"math"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A locator answers most snaps from one cache line. It holds a rounded sketch of each cell, and
// answers only when the point is so far inside the sketch that neither the rounding nor any other
// cell could make the full search answer differently.
type locator struct {
	sketches []sketch     // by CellID
	overflow []sketchEdge // the outlines that do not fit in a sketch
	perUnit  float64      // sketch quanta in one unit of the level
	margin   int16        // in quanta: how far inside a point on the ground must be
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
	edges [sketchEdges]sketchEdge
}

const sketchEdges = 6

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
	// The widest cell is cellQuanta across, its corners are within maxCorner of the sketch's origin,
	// and a point within maxQuanta is walked to. So a probe's differences fit in 16 bits.
	cellQuanta = 16_000
	maxCorner  = 12_000
	maxQuanta  = 20_000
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
		var look [1]probe
		k.aim(l, look[:], []Vec{p}, r, []CellID{c})
		switch k.probeAll(look[:]); look[0].found {
		case within:
			return c, look[0].node
		case beyond:
			c = l.across(c, look[0].node)
		case distant:
			c = NoCell
		default:
			return NoCell, NoNode
		}
	}
	return NoCell, NoNode
}

// aim sets a probe of each point against its cell, which may be any value.
func (k *locator) aim(l *Level, probes []probe, points []Vec, r Reach, cells []CellID) {
	points, cells = points[:len(probes)], cells[:len(probes)]
	for i := range probes {
		c, p, look := cells[i], &points[i], &probes[i]
		look.found = distant
		if uint(c) >= uint(len(k.sketches)) {
			continue
		}
		s := &k.sketches[c]
		x, z := (p.X-float64(s.x))*k.perUnit, (p.Z-float64(s.z))*k.perUnit
		if !(geom.Vec2{X: x, Z: z}.LenSquared() < maxQuanta*maxQuanta) || s.count == 0 {
			continue
		}
		ground := float64(s.y)
		if s.flags&isFlat == 0 {
			ground = l.Height(c, p.X, p.Z)
		}
		rise := ground - p.Y
		off := math.Abs(rise) + k.slop
		// The offer's distance, at most. Written without a branch on the sign, which is a coin toss.
		distance := rise + float64(2*off) + k.slop
		margin := k.margin
		switch {
		case !(off <= r.Vertical && r.Side >= 0 && off+distance < float64(s.gap)*k.gapUnit):
			margin = maxQuanta // the ground is out of reach, or a cell above or below might do better
		case s.flags&isEven == 0 || r.Side > k.evenSide && distance > k.evenSide:
			margin = int16(min(int(margin)+int(distance*k.perUnit), maxQuanta)) // or a neighbour might
		}
		look.cell, look.x, look.z, look.margin, look.found = c, int16(x), int16(z), margin, pending
	}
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
