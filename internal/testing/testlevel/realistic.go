package testlevel

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	tileSize    = 12.0
	tilesAcross = 4
	agentRadius = 0.6
	deckHeight  = 5.0
)

// Realistic returns a mesh like those that Recast bakes, with its collision geometry and no links.
//
// The ground is 48 x 48 of low hills in tiles of 12, whose borders have T-junctions. It is made of
// convex polygons of up to six corners, slivers among them, round obstacles eroded by 0.6, and has
// detail heights. The lowest parts are the area "water". A ramp from (12, 18) leads to a deck at
// height 5 over [24,48] x [12,24]. The tops of the wider obstacles are islands, and so is a
// platform beyond a gap of 2 at z = 48.
func Realistic(seed uint64) *graph.Mesh {
	s := scene{rng: rand.New(rand.NewPCG(seed, 3))}
	s.mesh = &graph.Mesh{Areas: []string{"ground", "water"}, AgentRadius: agentRadius, AgentHeight: 2}
	for i := range s.hills {
		for j := range s.hills[i] {
			s.hills[i][j] = float64(1.5 * s.rng.Float64())
		}
	}
	const size = tileSize * tilesAcross
	for x := 0.0; x < size; x += 3 {
		for z := 0.0; z < size; z += 3 {
			s.addSolid(drape(Rect(x, x+3, z, z+3, 0).Corners, s.height), 1)
		}
	}

	ramp, deck := Ramp(12, 24, 16.5, 19.5, s.height(At(12, 0, 18)), deckHeight), Rect(24, 48, 12, 24, deckHeight)
	platform := Rect(14, 22, size+2, size+8, s.height(At(18, 0, size)))
	s.mesh.Polygons = append(s.mesh.Polygons, ramp, platform)
	s.addSolid(ramp.Corners, deckHeight)
	s.addSolid(deck.Corners, 0.3)
	s.addSolid(platform.Corners, 1)

	// The ways onto the ramp and off it are kept clear.
	approach := Rect(9, 27, 15, 21, 0).Corners
	holes := append(s.addObstacles(150, approach, deck.Corners), Rect(12, 24.5, 16, 20, 0).Corners)
	for x := 0.0; x < size; x += tileSize {
		for z := 0.0; z < size; z += tileSize {
			s.addTile(x, z, holes, s.height)
		}
	}
	for x := 24.0; x < size; x += tileSize {
		s.addTile(x, 12, holes[:len(holes)-1], func(graph.Vec) float64 { return deckHeight })
	}
	return s.mesh
}

// A scene is a realistic mesh in the making.
type scene struct {
	rng   *rand.Rand
	mesh  *graph.Mesh
	hills [tilesAcross + 1][tilesAcross + 1]float64 // the ground's height at the corners of the tiles
}

func (s *scene) between(low, high float64) float64 {
	return low + float64((high-low)*s.rng.Float64())
}

// height returns that of the ground under p, in steps of 0.05 as if it came from voxels.
func (s *scene) height(p graph.Vec) float64 {
	x, z := p.X/tileSize, p.Z/tileSize
	i, j := min(int(x), tilesAcross-1), min(int(z), tilesAcross-1)
	along := func(row []float64) graph.Vec { return At(0, row[j], 0).Lerp(At(0, row[j+1], 0), z-float64(j)) }
	return math.Round(20*along(s.hills[i][:]).Lerp(along(s.hills[i+1][:]), x-float64(i)).Y) / 20
}

// drape returns the points at the given heights.
func drape(points []graph.Vec, height func(graph.Vec) float64) (draped []graph.Vec) {
	for _, p := range points {
		draped = append(draped, p.XZ().At(height(p)))
	}
	return draped
}

// addSolid adds the collision triangles of a convex top, and of sides that go some way down from it.
func (s *scene) addSolid(top []graph.Vec, depth float64) {
	s.mesh.Geometry = geom.AppendFan(s.mesh.Geometry, top)
	for i, a := range top {
		b, down := top[(i+1)%len(top)], At(0, -depth, 0)
		s.mesh.Geometry = geom.AppendFan(s.mesh.Geometry, []graph.Vec{a, b, b.Add(down), a.Add(down)})
	}
}

// addObstacles tries to place boxes and walls at any angle, and returns the eroded outlines of those
// that fit. The ones that meet the deck go up through it.
func (s *scene) addObstacles(tries int, keepClear, deck []graph.Vec) (holes [][]graph.Vec) {
	for range tries {
		centre := At(s.between(1, 47), 0, s.between(1, 47))
		along := At(s.between(-1, 1), 0, s.between(-1, 1))
		along = along.Scale(1 / along.Len())
		across := along.XZ().Left().At(0)
		// outline takes the corners of one quarter, anticlockwise, and mirrors them into the others.
		outline := func(y float64, quarter ...geom.Vec2) (corners []graph.Vec) {
			for _, sign := range []geom.Vec2{{X: 1, Z: 1}, {X: -1, Z: 1}, {X: -1, Z: -1}, {X: 1, Z: -1}} {
				for _, c := range quarter {
					corners = append(corners, centre.Add(along.Scale(sign.X*c.X)).Add(across.Scale(sign.Z*c.Z)).XZ().At(y))
				}
				slices.Reverse(quarter)
			}
			return corners
		}
		x, z := s.between(0.3, 4), s.between(0.15, 2.2)
		hole := snapToVoxels(outline(0, geom.Vec2{X: x + agentRadius, Z: z + 0.25}, geom.Vec2{X: x + 0.25, Z: z + agentRadius}))
		hole, _ = geom.WithoutDents(hole, 1)
		near := func(other []graph.Vec) bool { return geom.OverlapXZ(hole, other, -0.5) }
		if near(keepClear) || slices.ContainsFunc(holes, near) {
			continue
		}
		top := s.height(centre) + s.between(1.2, 4)
		if near(deck) {
			top = deckHeight + 3
		}
		holes = append(holes, hole)
		s.addSolid(outline(top, geom.Vec2{X: x, Z: z}), top+1)
		if min(x, z) > 1.2 {
			roof := outline(top, geom.Vec2{X: x - agentRadius, Z: z - agentRadius})
			s.mesh.Polygons = append(s.mesh.Polygons, graph.Polygon{Corners: roof})
		}
	}
	return holes
}

// addTile adds the polygons of one tile, with their detail triangles.
func (s *scene) addTile(x, z float64, holes [][]graph.Vec, height func(graph.Vec) float64) {
	square := Rect(x, x+tileSize, z, z+tileSize, 0).Corners
	// Each tile divides its borders in its own way.
	points := slices.Clone(square)
	for i, a := range square {
		points = append(points, a.Lerp(square[(i+1)%4], s.between(0.05, 0.95)))
	}
	var clipped [][]graph.Vec
	for _, hole := range holes {
		if inside, _ := geom.Clip(hole, square, 0); inside != nil {
			clipped = append(clipped, snapToVoxels(inside))
		}
	}
	for _, corners := range mergeTriangles(triangulate(snapToVoxels(points), clipped)) {
		p, middle := graph.Polygon{Corners: drape(corners, height)}, centroid(corners)
		for i, a := range corners {
			b := corners[(i+1)%len(corners)]
			p.Detail = geom.AppendFan(p.Detail, drape([]graph.Vec{middle, a, a.Lerp(b, 0.5), b}, height))
		}
		if height(middle) < 0.55 {
			p.Area = 1
		}
		s.mesh.Polygons = append(s.mesh.Polygons, p)
	}
}
