package check

import (
	"fmt"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// nearMetres is how far a point may be from the mesh, beyond the agent radius, without remark.
const nearMetres = 0.1

// A verdict is what is wrong with a point. It is zero if nothing is.
type verdict struct{ kind, why string }

// checkPoints judges the points with every gate open, and those that pass with the gates as declared.
func (r *Report) checkPoints(f *Files, open, declared *graph.Level) {
	at := make([]graph.Vec, len(f.Points))
	for i, p := range f.Points {
		at[i] = open.Up().In(p.At)
	}
	whenOpen := judge(f.Config, open, at)
	whenDeclared := whenOpen
	if declared != open {
		whenDeclared = judge(f.Config, declared, at)
	}
	for i, p := range f.Points {
		v, isProblem := whenOpen[i], true
		switch gated := whenDeclared[i]; {
		case v.kind != "" && v.kind != Moved:
		case gated.kind == Inside:
			v = verdict{Inside, "is inside a gate that starts shut; move it out"}
		case gated.kind == CutOff || gated.kind == OffMesh:
			v, isProblem = verdict{BehindGate, "is joined to the rest only while gates that start shut are open"}, false
		case v.kind == Moved:
			isProblem = false
		default:
			continue
		}
		subject := "the point"
		if p.Name != "" {
			subject = fmt.Sprintf("point %.80q", p.Name)
		}
		message := fmt.Sprintf("%s:%d: %s at %.10g,%.10g,%.10g %s", f.PointsPath, p.Line, subject, p.At[0], p.At[1], p.At[2], v.why)
		r.add(isProblem, Finding{v.kind, p.Name, f.PointsPath, p.Line, message})
	}
}

// judge returns a verdict for each point on one ground.
func judge(cfg *config.Config, level *graph.Level, points []graph.Vec) []verdict {
	verdicts, cells := make([]verdict, len(points)), make([]graph.CellID, len(points))
	for i, p := range points {
		cells[i], verdicts[i] = place(cfg, level, p)
	}
	regions := newRegions(level, &cfg.Plain)
	rest := regions.hub(cells)
	from, to := regions.reach(rest)
	for i, c := range cells {
		if c == graph.NoCell {
			continue
		}
		switch region := regions.of[c]; {
		case region == noRegion:
			verdicts[i] = verdict{CutOff, fmt.Sprintf("is on the area %.80q, which is not on layer 1, so plain paths keep off it", level.Areas()[level.CellArea(c)])}
		case !from[region] && !to[region]:
			verdicts[i] = verdict{CutOff, "is cut off from the rest; join its ground with a link, or move it"}
		case !to[region]:
			verdicts[i] = verdict{CutOff, "is cut off from the rest: one-way links lead to it, and none back; add a link out"}
		case !from[region]:
			verdicts[i] = verdict{CutOff, "is cut off from the rest: one-way links lead from it, and none to it; add a link in"}
		}
	}
	return verdicts
}

// place returns the cell that a point stands in, or NoCell.
func place(cfg *config.Config, level *graph.Level, p graph.Vec) (graph.CellID, verdict) {
	if level.Inside(p) {
		return graph.NoCell, verdict{Inside, "is inside an obstacle; move one of the two"}
	}
	spot, on := level.Snap(p, cfg.Reach)
	if !on {
		return graph.NoCell, verdict{OffMesh, fmt.Sprintf("is off the mesh: no open ground is within %g sideways and %g up or down; check its axes and unit",
			cfg.Reach.Side, cfg.Reach.Vertical)}
	}
	if away := spot.Pos.DistXZ(p); away > level.AgentRadius()+nearMetres*level.Metre() {
		return spot.Cell, verdict{Moved, fmt.Sprintf("is %.3g from the mesh, and counts as standing at its edge", away)}
	}
	return spot.Cell, verdict{}
}
