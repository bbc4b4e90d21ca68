package build

import (
	"fmt"
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// A Cell is a convex part of a polygon, not yet joined or numbered.
type Cell struct {
	corners []geom.Vec
	polygon uint32
}

// Cut divides the polygons on a grid of the level's spacing that passes through the origin.
//
// Where a line meets an edge depends only on that edge's ends, so polygons that share an edge
// get the same new corners, bit for bit.
func Cut(cfg *Config, polygons []Polygon) ([]Cell, error) {
	if err := checkCellCount(cfg, polygons); err != nil {
		return nil, err
	}
	tolerance := CutTolerance(cfg.Metre, cfg.Spacing)
	var cells []Cell
	for id, p := range polygons {
		cfg.progress("cutting", id+1, len(polygons))
		for _, strip := range strips(p.corners, geom.AlongX, cfg.Spacing, tolerance) {
			for _, corners := range strips(strip, geom.AlongZ, cfg.Spacing, tolerance) {
				cells = append(cells, Cell{corners, uint32(id)})
			}
		}
	}
	return cells, nil
}

// CutTolerance returns how far a line of the grid may bend to pass through a corner.
func CutTolerance(metre, spacing float64) float64 { return min(cutTolerance*metre, spacing/16) }

// strips cuts a convex outline at every multiple of spacing along an axis.
func strips(outline []geom.Vec, axis geom.PlanAxis, spacing, tolerance float64) [][]geom.Vec {
	b := geom.BoxOf(outline...)
	var out [][]geom.Vec
	for i := math.Floor(axis.Of(b.Min)/spacing) + 1; i*spacing < axis.Of(b.Max); i++ {
		low, high := geom.SplitAt(outline, axis, float64(i*spacing), tolerance)
		if low != nil && high != nil {
			out = append(out, low)
			outline = high
		}
	}
	return append(out, outline)
}

// checkCellCount estimates the cells of each polygon from its area and its extent.
func checkCellCount(cfg *Config, polygons []Polygon) error {
	var area, extent float64
	for _, p := range polygons {
		b := geom.BoxOf(p.corners...)
		area += geom.AreaXZ(p.corners)
		extent += b.Max.X - b.Min.X + b.Max.Z - b.Min.Z
	}
	estimate := func(spacing float64) float64 {
		return area/(spacing*spacing) + extent/spacing + float64(len(polygons))
	}
	if estimate(cfg.Spacing) <= MaxCells {
		return nil
	}
	if len(polygons) >= MaxCells {
		return fmt.Errorf("the mesh has %d polygons and the limit is %d cells; split the level", len(polygons), MaxCells)
	}
	enough := cfg.Spacing
	for estimate(enough) > MaxCells {
		enough *= 2
	}
	return fmt.Errorf("a spacing of %g would give about %.0f cells and the limit is %d; use --spacing %g or more, or check --units",
		cfg.Spacing, estimate(cfg.Spacing), MaxCells, enough)
}
