// Package graph holds a level: a navmesh cut into convex cells, the nodes on the cells' edges, links
// that leave the mesh, and optional collision geometry. It snaps points to the mesh, casts rays
// along it and through the geometry, and reads and writes the level file.
//
// Everything here is in mesh axes: Y is up, and lengths are in the level's own unit. [Axis] converts
// to and from the axes that the level was made in. "In plan" means seen from above, in X and Z.
//
// A [Level] never changes, so any number of goroutines may use one. Slices that its methods return
// belong to the level and must not be written to. Methods that take an ID index with it directly,
// so the ID must come from the same level.
//
// To find the code: build.go runs the stages of internal/nav/build; encode.go and decode.go hold the
// level file; snap.go puts points on the mesh, and locator*.go make that quick; raycast.go walks over
// the mesh and collision.go tests lines of sight; edit*.go carve solids and patches into a new
// version, as docs/how-the-ground-changes.md describes, and live.go reads one.
//
// Snapping and rays give the same bits on every architecture: each product that feeds a sum is
// converted explicitly, which keeps the compiler from fusing the two.
package graph
