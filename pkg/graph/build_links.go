package graph

import (
	"fmt"
	"math"

	"github.com/kehai-mesh/kehai/internal/nav/build"
)

// attachLinks returns the mesh's links that are live: those with both ends in reach of the ground.
func attachLinks(l *Level, m *Mesh, warn func(string)) ([]Link, error) {
	var links []Link
	var polygonBounds []Box
	if len(m.LinkReach) > 0 {
		polygonBounds = l.detailBounds()
		for c, polygon := range l.cellPoly {
			polygonBounds[polygon].Merge(&l.cellTree.Leaves()[c])
		}
	}
	var offMesh, outOfReach build.Tally
	for i, link := range m.Links {
		if err := checkLink(link); err != nil {
			return nil, fmt.Errorf("link %d: %w", i+1, err)
		}
		if i < len(m.LinkReach) {
			if !attachEnd(l, &link.From, m.LinkReach[i], polygonBounds) || !attachEnd(l, &link.To, m.LinkReach[i], polygonBounds) {
				outOfReach.Add(i)
				continue
			}
		}
		if _, _, err := l.linkEnds(link); err != nil {
			offMesh.Add(i)
			continue
		}
		links = append(links, link)
	}
	offMesh.Report(warn, "dropped %d of the links for having an end off the mesh; the first is link %d")
	outOfReach.Report(warn, "dropped %d of the links for having an end further from the mesh than the link's radius, as the engine does; the first is link %d")
	return links, nil
}

// attachEnd finds the nearest ground in reach of a link's end. It moves the end there if snapping,
// which is all that a reader of the level file does, would not find the same place.
func attachEnd(l *Level, end *Vec, r LinkReach, polygonBounds []Box) bool {
	p, slack := *end, float64(weldTolerance*l.metre)
	radius, height := r.Radius+slack, r.Height+slack
	best, least := p, math.Inf(1)
	// The search widens by steps, so that a large radius costs little where ground is near.
	for side := min(radius, l.DefaultReach().Side); ; side = min(radius, 2*side) {
		l.cellTree.Overlapping(Box{Min: p, Max: p}.Grown(side, math.Inf(1)), func(c int) bool {
			q, b := l.ClosestIn(CellID(c), p).Pos, &polygonBounds[l.cellPoly[c]]
			d := q.Dist(p)
			if d < least && q.DistXZ(p) <= radius && p.Y >= b.Min.Y-height && p.Y <= b.Max.Y+height && (!r.Sphere || d <= radius) {
				best, least = q, d
			}
			return true
		})
		if least <= side || !(side < radius) {
			break
		}
	}
	if math.IsInf(least, 1) {
		return false
	}
	if s, ok := l.Snap(p, l.DefaultReach()); !ok || s.Pos.Dist(best) > joinTolerance*l.metre {
		*end = best
	}
	return true
}
