//go:build linux

package main

import (
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/bake"
	"github.com/kehai-mesh/kehai/internal/testing/bodyfit"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A triangle is a piece of Recast's ground.
type triangle struct {
	corners   [3]geom.Vec
	component int
}

type comparison struct {
	area               float64 // ours over Recast's, without its floors inside solids
	reached            float64 // the share of Recast's reachable pairs
	gained             int     // pairs on Recast's ground that only we join
	onGained, anywhere misfit
}

// A misfit is the worst that a slow check against the triangles found.
type misfit struct {
	deepest     float64 // that geometry reaches into the body
	where       geom.Vec
	unsupported int // points with no ground under them
}

const (
	numPoints      = 4000 // on Recast's ground; all their pairs are compared
	numGainedWalks = 50
	numCells       = 5000 // that are checked anywhere
)

func compare(level *graph.Level, theirs []triangle, s bake.Settings) (c comparison) {
	rng := rand.New(rand.NewPCG(1, 2))
	upTo, total := make([]float64, len(theirs)), 0.0
	for i := range theirs {
		total += math.Abs(geom.AreaXZ(theirs[i].corners[:]))
		upTo[i] = total
	}
	type sample struct {
		spot         graph.Spot
		ours, theirs int
	}
	var samples []sample
	for range numPoints {
		i, _ := slices.BinarySearch(upTo, rng.Float64()*total)
		t := &theirs[i]
		p := t.corners[0].Lerp(t.corners[1].Lerp(t.corners[2], rng.Float64()), math.Sqrt(rng.Float64()))
		if isInsideSolid(level, p) {
			continue
		}
		// Recast's outlines may be off by 1.3 voxels, and ours by as much the other way.
		if spot, found := level.Snap(p, graph.Reach{Side: 2.5 * s.Voxel, Vertical: 1}); found {
			samples = append(samples, sample{spot, int(level.Component(spot.Cell)), t.component})
		} else {
			samples = append(samples, sample{graph.Spot{Pos: p}, -1, t.component})
		}
	}
	c.area = level.GroundArea() / (total * float64(len(samples)) / numPoints)

	body := bodyfit.Body{Radius: s.Radius, Height: s.Height, Climb: s.Climb, Voxel: s.Voxel}
	reachable, reached, lost := 0, 0, make([]int, len(samples))
	walked := map[[2]int]bool{}
	for i, a := range samples {
		for k, b := range samples[:i] {
			joined := a.ours == b.ours && a.ours >= 0
			switch {
			case a.theirs == b.theirs && joined:
				reachable, reached = reachable+1, reached+1
			case a.theirs == b.theirs:
				reachable, lost[i], lost[k] = reachable+1, lost[i]+1, lost[k]+1
			case joined:
				c.gained++
				if parts := [2]int{min(a.theirs, b.theirs), max(a.theirs, b.theirs)}; !walked[parts] && len(walked) < numGainedWalks {
					walked[parts] = true
					for _, cell := range walk(level, a.spot.Cell, b.spot.Cell) {
						c.onGained.check(level, body, cell)
					}
				}
			}
		}
	}
	c.reached = float64(reached) / float64(reachable)
	for cell := 0; cell < level.NumCells(); cell += 1 + level.NumCells()/numCells {
		c.anywhere.check(level, body, graph.CellID(cell))
	}
	if *verbose {
		log.Printf("most pairs are lost at %.2f; the deepest cuts are at %.2f and %.2f",
			samples[slices.Index(lost, slices.Max(lost))].spot.Pos, c.onGained.where, c.anywhere.where)
	}
	return c
}

// check tries the body every tenth of a metre from a cell's middle to each of its portals.
func (m *misfit) check(level *graph.Level, body bodyfit.Body, cell graph.CellID) {
	for p := range bodyfit.Crossings(level, cell, 0.1) {
		cut, supported := body.Try(level, p)
		if cut > m.deepest {
			m.deepest, m.where = cut, p
		}
		if !supported {
			if m.unsupported++; *verbose && m.unsupported == 1 {
				log.Printf("nothing to stand on at %.2f", p)
			}
		}
	}
}

// walk returns the fewest cells that lead from one to another in its component.
func walk(level *graph.Level, from, to graph.CellID) (cells []graph.CellID) {
	parent := slices.Repeat([]graph.CellID{graph.NoCell}, level.NumCells())
	parent[from] = from
	for queue := []graph.CellID{from}; parent[to] == graph.NoCell; queue = queue[1:] {
		for _, e := range level.Edges(queue[0]) {
			if e.Across != graph.NoCell && parent[e.Across] == graph.NoCell {
				parent[e.Across], queue = queue[0], append(queue, e.Across)
			}
		}
	}
	for ; to != from; to = parent[to] {
		cells = append(cells, to)
	}
	return append(cells, from)
}

// isInsideSolid reports whether someone at p sees the back of a face above and all round. It trusts the
// winding, as Recast does, and has nothing in common with how the baker finds solids.
func isInsideSolid(level *graph.Level, p geom.Vec) bool {
	eye := p.Add(geom.Vec{Y: 1})
	seesBack := func(way geom.Vec) bool {
		end := eye.Add(way.Scale(200))
		share, hit := level.Hit(eye, end)
		if !hit {
			return false
		}
		at := eye.Lerp(end, share)
		return slices.ContainsFunc(level.AppendTrianglesIn(nil, geom.BoxOf(at).Grown(1e-3, 1e-3)), func(id int) bool {
			t := level.Geometry()[id]
			normal := geom.Normal(t[:])
			return normal.Dot(way) > 0 && math.Abs(normal.Dot(at.Sub(t[0]))) < 1e-3*normal.Len()
		})
	}
	for i := range 8 {
		if sin, cos := math.Sincos(0.1 + float64(i)*math.Pi/4); !seesBack(geom.Vec{X: cos, Z: sin}) {
			return false
		}
	}
	return seesBack(geom.Vec{Y: 1})
}
