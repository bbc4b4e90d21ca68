package testlevel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// RandomSolid returns a box, turned or not, or a cylinder, on the level's base. Many lie on the lines of
// its grid and tiles, or touch or hold one of its solids.
func RandomSolid(l *graph.Level, rng *rand.Rand) graph.Solid {
	at := RandomSpot(l.Base(), rng).Pos
	size := At(float64(rng.ExpFloat64()*2), 0.3+float64(3*rng.Float64()), float64(rng.ExpFloat64()*2))
	s := graph.Solid{Blocks: []graph.Blocks{graph.BlocksAll, graph.BlocksAll, graph.BlocksAll, graph.BlocksWalk, graph.BlocksSight}[rng.IntN(5)]}
	others := slices.Collect(l.Solids())
	switch kind := rng.IntN(8); {
	case kind < 2:
		step := []float64{l.Spacing(), l.TileSize()}[kind]
		at.X, size.X, size.Z = math.Round(at.X/step)*step, math.Round(size.X), math.Round(size.Z)
		at.Z = math.Round(at.Z)
	case kind == 2 && len(others) > 0:
		other := others[rng.IntN(len(others))]
		at = At(other.Box.Max.X, other.Box.Min.Y, other.Box.Min.Z)
	case kind == 3 && len(others) > 0:
		other := others[rng.IntN(len(others))]
		at, s.Yaw = other.Box.Min, other.Yaw
		size = other.Box.Max.Sub(at).Scale(float64(1+rng.IntN(3)) / 2)
	case kind == 4:
		s.Round = true
	case kind == 5:
		s.Yaw = float64(720*rng.Float64()) - 360
	}
	if rng.IntN(5) == 0 {
		s.Keys = graph.Keys(1 + rng.IntN(3))
	}
	s.Box = graph.Box{Min: at, Max: at.Add(size)}
	return s
}

// RandomPatch returns one of a few named patches: a hole, a floor, a ramp, or two floors with a gap and a link.
func RandomPatch(tb testing.TB, l *graph.Level, rng *rand.Rand) *graph.Patch {
	tb.Helper()
	low := RandomSpot(l.Base(), rng).Pos
	high := low.Add(At(1+float64(9*rng.Float64()), 0, 1+float64(9*rng.Float64())))
	if rng.IntN(2) == 0 {
		step := []float64{1, l.Spacing()}[rng.IntN(2)]
		low.X, low.Z = math.Floor(low.X/step)*step, math.Floor(low.Z/step)*step
		high.X, high.Z = math.Ceil(high.X/step)*step, math.Ceil(high.Z/step)*step
	}
	var m graph.Mesh
	switch third := (high.X - low.X) / 3; rng.IntN(5) {
	case 0:
	case 1:
		high.Y += float64(1.5 * third * rng.Float64())
		m.Polygons = []graph.Polygon{Ramp(low.X, high.X, low.Z, high.Z, low.Y, high.Y)}
	case 2:
		m.Polygons = []graph.Polygon{Rect(low.X, low.X+third, low.Z, high.Z, low.Y), Rect(high.X-third, high.X, low.Z, high.Z, low.Y)}
		m.Links = []graph.Link{{From: low.Lerp(high, 0.2), To: low.Lerp(high, 0.8), Kind: graph.Leap, TwoWay: true}}
	default:
		m.Polygons = []graph.Polygon{Rect(low.X, high.X, low.Z, high.Z, low.Y)}
	}
	p, err := l.NewPatch(fmt.Sprint("patch", rng.IntN(6)), graph.EncodePatch(graph.NavmeshPatch, &m, graph.Shape{Box: graph.Box{Min: low, Max: high}}))
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

// RandomEdit returns an edit that adds, moves or removes a few solids and patches.
func RandomEdit(tb testing.TB, l *graph.Level, rng *rand.Rand) (edit graph.Edit) {
	tb.Helper()
	solids, patches := slices.Collect(l.Solids()), slices.Collect(l.Patches())
	for range 1 + rng.IntN(3) {
		switch kind := rng.IntN(10); {
		case kind < 4 && len(solids) > 0:
			i := rng.IntN(len(solids))
			moved, by := solids[i], At(rng.NormFloat64(), 0, rng.NormFloat64())
			edit.Remove, solids = append(edit.Remove, moved), slices.Delete(solids, i, i+1)
			if moved.Box = (graph.Box{Min: moved.Box.Min.Add(by), Max: moved.Box.Max.Add(by)}); kind < 2 {
				edit.Add = append(edit.Add, moved)
			}
		case kind == 4 && len(patches) > 0:
			i := rng.IntN(len(patches))
			edit.RemovePatches, patches = append(edit.RemovePatches, patches[i].Name()), slices.Delete(patches, i, i+1)
		case kind == 5:
			edit.AddPatches = append(edit.AddPatches, RandomPatch(tb, l, rng))
		default:
			edit.Add = append(edit.Add, RandomSolid(l, rng))
		}
	}
	return edit
}

// FromScratch returns the level that one edit of the base makes of l's solids and patches.
func FromScratch(tb testing.TB, l *graph.Level) *graph.Level {
	tb.Helper()
	return Apply(tb, l.Base(), graph.Edit{Add: slices.Collect(l.Solids()), AddPatches: slices.Collect(l.Patches())})
}

// Gap returns how far a point is from a shape in plan; it is negative inside.
func Gap(s graph.Shape, p graph.Vec) float64 {
	sin, cos := detmath.Sincos(math.Mod(math.Mod(s.Yaw, 360)+360, 360))
	d, half := p.Sub(s.Box.Centre()), s.Box.Max.Sub(s.Box.Min).Scale(0.5)
	half.X, half.Z = max(half.X, 0.01), max(half.Z, 0.01)
	if s.Round {
		return d.XZ().Len() - min(half.X, half.Z)
	}
	x, z := math.Abs(float64(d.X*cos)+float64(d.Z*sin))-half.X, math.Abs(float64(d.Z*cos)-float64(d.X*sin))-half.Z
	return At(max(x, 0), 0, max(z, 0)).Len() + min(max(x, z), 0)
}
