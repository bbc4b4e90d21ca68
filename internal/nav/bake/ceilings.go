package bake

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// findCeilings marks the faces that are plainly the ceilings of rooms, so that their backs do not become
// roofs. Any other face that looks down may be a floor that was wound the other way.
func (f *shellFinder) findCeilings(triangles []Triangle, sheets []shell) {
	facing := make([]float64, len(triangles)) // the area in plan of each walkable face; negative if it looks down
	var up, down float64
	for i := range triangles {
		if n := geom.Normal(triangles[i].Corners[:]); triangles[i].solid == nil && f.isWalkable(n) {
			facing[i] = n.Y
			up, down = up+max(0, n.Y), down+max(0, -n.Y)
		}
	}
	// Levels have more floor than ceiling. Where that does not say which is which, all stay floors.
	sign := 1.0
	if down > 1.5*up {
		sign = -1
	} else if down > 1.001*up {
		return
	}
	for _, s := range sheets {
		var overhead []int32
		var balance float64
		for _, face := range s.faces {
			area := float64(sign * facing[face])
			if area < 0 {
				overhead, area = append(overhead, face), float64(0.9*area)
			}
			balance += area
		}
		if s.twisted || overhead == nil || balance < 0 {
			continue
		}
		var floors [][3]geom.Vec
		for _, face := range s.faces {
			if sign*facing[face] > 0 {
				floors = append(floors, triangles[face].Corners)
			}
		}
		tree := geom.NewTriangleTree(floors)
		depth := geom.Vec{Y: -math.Ceil(s.box.Max.Y-s.box.Min.Y) * f.Metre / 1000}
		for _, face := range overhead {
			c := &triangles[face].Corners
			middle := c[0].Add(c[1]).Add(c[2]).Scale(1.0 / 3)
			middle.Y -= float64(f.Height / 2) // so the two sides of a thin slab are not a room
			_, triangles[face].ceiling = tree.Cast(middle, depth, true)
		}
	}
}
