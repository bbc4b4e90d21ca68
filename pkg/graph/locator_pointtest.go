package graph

import "math"

// A pointTest is a point-in-polygon test against one packed cell, which also finds the nearest node.
type pointTest struct {
	x, z   int16 // in quanta from the packed cell's origin
	margin int16 // how far inside the point must be
	result testResult
	cell   CellID
	node   NodeID // as result says
	packed *packedCell
}

// A testResult is the answer to a pointTest.
type testResult uint8

const (
	testInside  testResult = iota // it snaps to this cell; the node is the nearest, or NoNode if that is unsure
	testOutside                   // it is past the edge that has the node
	testFar                       // it is nowhere near
	testUnsure                    // only the full search can tell
	testPending                   // there is no answer yet
)

// nearTie is how much nearer one midpoint must seem than another. The distances are doubled, and
// each is out by at most 3 quanta along each axis.
const nearTie = 9

// runTests answers the tests that are pending.
func (k *locator) runTests(l *Level, tests []pointTest) {
	if testShortOutlines(tests) {
		return
	}
	for i := range tests {
		if p := &tests[i]; p.result == testPending {
			p.run(l.packedOutline(p.cell))
		}
	}
}

func (p *pointTest) run(edges []packedEdge) {
	tight, exit := false, NoNode
	nearest, second := math.MaxInt, math.MaxInt // squared distances
	bx, bz := int(edges[0].x-p.x), int(edges[0].z-p.z)
	for i := len(edges) - 1; i >= 0; i-- {
		ax, az := int(edges[i].x-p.x), int(edges[i].z-p.z)
		side := ax*bz - az*bx
		if side < 0 {
			exit = edges[i].node
		}
		// The sum of the extents is at least the edge's length, and needs no root.
		tight = tight || side <= int(p.margin)*(max(bx-ax, ax-bx)+max(bz-az, az-bz))
		squared := (ax+bx)*(ax+bx) + (az+bz)*(az+bz)
		if squared < nearest {
			p.node = edges[i].node
		}
		nearest, second = min(nearest, squared), min(second, max(nearest, squared))
		bx, bz = ax, az
	}
	root := func(squared int) float32 { return float32(math.Sqrt(float64(float32(squared)))) }
	switch {
	case exit != NoNode:
		p.result, p.node = testOutside, exit
	case tight:
		p.result, p.node = testUnsure, NoNode
	case root(second) <= root(nearest)+nearTie:
		p.result, p.node = testInside, NoNode
	default:
		p.result = testInside
	}
}
