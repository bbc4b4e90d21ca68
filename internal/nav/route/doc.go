// Package route finds cheap paths over a level.
//
// A path's cost is the integral along it of area cost * max(0.1, 1 + avoid), plus the costs of its links.
// The package knows no snapshot or formula: the avoid field reaches it through [Field].
//
// Influence wants fine cells and routing wants coarse ones, so a path is found in three stages.
//
//  1. The open ground is a floor of convex faces, mostly the navmesh's own polygons (floor.go), and
//     a network joins a few points on the portals between them (network.go). Its islands say what
//     can be reached (islands.go).
//  2. The coarse way over the network comes from A* (astar.go), or from a hierarchy whose [Weights]
//     were worked out beforehand (hierarchy.go).
//  3. Each walk between links is straightened like an elastic band, priced on the fine cells
//     (band.go, straighten.go), and then integrated and written out (writer.go).
//
// A path depends only on its query, its [Terrain] and the field's values, never on earlier queries.
package route
