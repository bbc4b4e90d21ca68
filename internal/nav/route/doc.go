// Package route finds cheap paths over a level. docs/how-paths-are-found.md explains it with pictures.
//
// A path's cost is the integral along it of area cost * max(0.1, 1 + avoid), plus the costs of its links.
// The package knows no snapshot or formula: the avoid field reaches it through [Field].
//
// Influence wants fine cells and routing wants coarse ones, so a [Router] joins the cells into convex
// faces (mesh*.go), with a graph over their portals (graph*.go). Both follow the ground as it changes,
// at a cost that depends on the change. A [Searcher] then runs three stages.
//
//  1. Search (search*.go), by A* or on a contraction hierarchy (package cch), gives a corridor.
//  2. Smoothing (smooth*.go) turns each walk of the corridor into a [Polyline].
//  3. Pricing (price*.go) integrates along the polylines and links, and gives a [Path].
//
// A path depends only on its query, its [Terrain] and the field's values, never on earlier queries
// or on how the ground came to be as it is.
package route
