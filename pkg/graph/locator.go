package graph

import (
	"math"
	"runtime"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A locator answers most snaps from one cache line. It holds each cell packed into 64 bytes, with
// its corners quantised to 16 bits, and walks from cell to cell towards a point. It answers only when
// the point is so far inside a cell that neither the rounding nor any other cell could make the full
// search answer differently.
type locator struct {
	packed        []packedCell // by CellID
	overflow      []packedEdge // the outlines that do not fit in a packed cell
	perUnit       float64      // quanta in one unit of the level
	margin        int16        // in quanta: how far inside a point on the ground must be
	heightError   float64      // the most that a packed cell's height may be out
	clearanceUnit float64      // of packedCell.clearance
	flatRadius    float64      // how far round a cell isFlatAround looks
	starts        startGrid
}

// A packedCell is 64 bytes.
type packedCell struct {
	x, z      float32 // the origin of the corners
	y         float32 // the ground's height, if isFlat
	clearance uint16  // no cell that overlaps this one in plan is nearer than this in height
	count     uint8   // of edges; 0 if the cell is closed or could not be packed
	flags     uint8
	// edges holds the outline if it fits. Otherwise the first node is its place in overflow.
	edges [inlineEdges]packedEdge
}

const inlineEdges = 6

type packedEdge struct {
	x, z int16 // the corner at which the edge starts, in quanta
	node NodeID
}

const (
	isFlat       = 1 << iota
	isFlatAround // flat, and so is every cell within flatRadius in plan, at exactly the same height
)

const (
	// maxSteps bounds the walk from cell to cell; after that the full search is quicker.
	maxSteps = 8
	// The widest cell is cellQuanta across, its corners are within maxCorner of the packed cell's origin,
	// and a point within maxQuanta is walked to. So a test's differences fit in 16 bits.
	cellQuanta = 16_000
	maxCorner  = 12_000
	maxQuanta  = 20_000
)

// find returns the cell that the full search would, and its nearest node, or NoNode if two are about as near.
// If it cannot be sure it returns false, and an open cell close by or NoCell.
func (k *locator) find(l *Level, p Vec, r Reach, c CellID) (_ CellID, _ NodeID, sure bool) {
	restarted := l.packedCell(c) == nil
	if restarted {
		c = k.starts.near(p)
	}
	for range maxSteps {
		if c == NoCell {
			if restarted {
				break
			}
			restarted = true
			if c = k.starts.near(p); c == NoCell {
				break
			}
		}
		var test [1]pointTest
		k.prepare(l, test[:], []Vec{p}, r, []CellID{c})
		switch k.runTests(l, test[:]); test[0].result {
		case testInside:
			return c, test[0].node, true
		case testOutside:
			c = l.across(c, test[0].node)
		case testFar:
			c = NoCell
		default:
			return c, NoNode, k.wellInside(l, p, &test[0])
		}
	}
	return NoCell, NoNode, false
}

// wellInside repeats a test that was unsure on the cell's own outline, which needs no margin for rounding.
func (k *locator) wellInside(l *Level, p Vec, test *pointTest) bool {
	if test.margin == maxQuanta {
		return false
	}
	depth, edges := float64(1.5*l.overlapDepth()), l.Edges(test.cell)
	if extra := test.margin - k.margin; extra > 0 || test.packed.flags&isFlatAround == 0 {
		depth += float64(extra+1) / k.perUnit
	}
	for i := range edges {
		a, b := edges[i].A, edgeEnd(edges, i)
		if !(geom.Turn(a, b, p) > depth*a.DistXZ(b)) {
			return false
		}
	}
	return true
}

// A verdicts has a bit for each point of a batch that has been tested against a cell.
type verdicts struct {
	sure    [locateBatch / 64]uint64 // it snaps to the cell, and the node is its nearest
	outside [locateBatch / 64]uint64 // it is past the edge that has the node
}

// testEach tests each of a batch of points against its cell, which may be any value.
func (k *locator) testEach(l *Level, points []Vec, r Reach, cells []CellID, nodes []NodeID) (v verdicts) {
	if k.testWide(l, points, r, cells, nodes, &v) {
		return v
	}
	var room [locateBatch]pointTest
	tests := room[:len(points)]
	k.prefetch(l, cells)
	k.prepare(l, tests, points, r, cells)
	k.runTests(l, tests)
	for i := range tests {
		switch nodes[i] = tests[i].node; {
		case tests[i].result == testOutside:
			v.outside[i/64] |= 1 << (i % 64)
		case tests[i].result == testInside && nodes[i] != NoNode:
			v.sure[i/64] |= 1 << (i % 64)
		}
	}
	return v
}

// prepare sets up a test of each point against its cell, which may be any value.
func (k *locator) prepare(l *Level, tests []pointTest, points []Vec, r Reach, cells []CellID) {
	points, cells = points[:len(tests)], cells[:len(tests)]
	for i := range tests {
		c, p, test := cells[i], &points[i], &tests[i]
		test.result = testFar
		s := l.packedCell(c)
		if s == nil {
			continue
		}
		x, z := (p.X-float64(s.x))*k.perUnit, (p.Z-float64(s.z))*k.perUnit
		if !(geom.Vec2{X: x, Z: z}.LenSquared() < maxQuanta*maxQuanta) || s.count == 0 {
			continue
		}
		ground := float64(s.y)
		if s.flags&isFlat == 0 {
			ground = l.Height(c, p.X, p.Z)
		}
		rise := ground - p.Y
		off := math.Abs(rise) + k.heightError
		// The candidate's distance, at most. Written without a branch on the sign, which is a coin toss.
		distance := rise + float64(2*off) + k.heightError
		margin := k.margin
		switch {
		case !(off <= r.Vertical && r.Side >= 0 && off+distance < float64(s.clearance)*k.clearanceUnit):
			margin = maxQuanta // the ground is out of reach, or a cell above or below might do better
		case s.flags&isFlatAround == 0 || r.Side > k.flatRadius && distance > k.flatRadius:
			margin = int16(min(int(margin)+int(distance*k.perUnit), maxQuanta)) // or a neighbour might
		}
		test.packed, test.cell, test.x, test.z, test.margin, test.result = s, c, int16(x), int16(z), margin, testPending
	}
}

// prefetch brings some packed cells into the processor's cache. No load here depends on
// another, so the waits for memory overlap.
func (k *locator) prefetch(l *Level, cells []CellID) {
	sum := uint8(0)
	for _, c := range cells {
		if s := l.packedCell(c); s != nil {
			sum += s.count
		}
	}
	runtime.KeepAlive(sum)
}

// packedCell takes any value, and returns nil for one that is no cell's ID.
func (l *Level) packedCell(c CellID) *packedCell {
	if v := l.cells.at(uint32(c)); v != nil {
		return &v.packed
	}
	if uint(c) < uint(len(l.locator.packed)) {
		return &l.locator.packed[c]
	}
	return nil
}

func (l *Level) packedOutline(c CellID) []packedEdge {
	s := l.packedCell(c)
	if int(s.count) <= len(s.edges) {
		return s.edges[:s.count]
	}
	if v := l.cells.at(uint32(c)); v != nil {
		return v.more.overflow
	}
	return l.locator.overflow[s.edges[0].node:][:s.count]
}
