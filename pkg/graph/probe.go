package graph

import "math"

// A probe asks what one sketch says about a point.
type probe struct {
	x, z   int16 // in quanta from the sketch's origin
	margin int16 // how far inside the point must be
	found  finding
	cell   CellID
	node   NodeID // as found says
}

// A finding is the answer to a probe.
type finding uint8

const (
	within  finding = iota // it snaps to this cell; the node is the nearest, or NoNode if that is unsure
	beyond                 // it is past the edge that has the node
	distant                // it is nowhere near
	unsure                 // only the full search can tell
	pending                // there is no answer yet
)

// nearTie is how much nearer one midpoint must seem than another. The distances are doubled, and
// each is out by at most 3 quanta along each axis.
const nearTie = 9

// probeAll answers the probes that are pending.
func (k *locator) probeAll(probes []probe) {
	if probeShortOutlines(k.sketches, probes) {
		return
	}
	for i := range probes {
		if p := &probes[i]; p.found == pending {
			p.answer(k.outline(&k.sketches[p.cell]))
		}
	}
}

func (p *probe) answer(edges []sketchEdge) {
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
		p.found, p.node = beyond, exit
	case tight:
		p.found, p.node = unsure, NoNode
	case root(second) <= root(nearest)+nearTie:
		p.found, p.node = within, NoNode
	default:
		p.found = within
	}
}
