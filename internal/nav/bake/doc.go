// Package bake makes a navmesh of a level's geometry, by voxels and tile by tile. One tile goes through:
//
//	rasterise    triangles → spans of solid in each column             raster.go
//	findFloors   spans     → floors with headroom, linked by steps     floors.go
//	erode        floors    → those where the body fits                 erode.go
//	growRegions  floors    → regions of one area and one storey        regions.go
//	trace        regions   → outlines along the sides of voxels        outline.go
//	simplify     outlines  → the corners that matter                   simplify.go
//	polygonise   outlines  → convex polygons                           polygons.go
//	refine       polygons  → detail triangles that follow the ground   detail.go
//
// The result is a pure function of the settings and of the set of triangles that touch the tile and
// its margin. Only two things look at the whole level: finding closed solids and ceilings, before the
// tiles, and finding islands, after them. docs/how-levels-are-baked.md has the method.
package bake
