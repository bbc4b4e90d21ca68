// Package links places drop, climb and leap links on a level. It samples the navmesh's boundary,
// looks outward from each sample for a floor to land on, keeps the jumps that an agent's capsule
// clears, and prunes those that add nothing.
//
// [Generate] does that for a whole level, at import. [Apply] does it again round each change to the
// ground: the file's links stay while they hold, and new ones are placed beside them.
package links

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Options say what an agent can do. Lengths are in the level's unit. Start from [Defaults].
type Options struct {
	Drop  float64 // the greatest fall, measured vertically; 0 makes no drops
	Climb float64 // the highest ledge to get up; 0 makes no climbs
	Leap  float64 // the widest level gap, from lip to lip; 0 makes no leaps
	Slant float64 // how far from the vertical a fall may be, in degrees

	AgentRadius float64
	AgentHeight float64

	Spacing   float64 // between samples along the boundary; 0 means 2 m
	Divisions int     // if not 0, the number of samples on every straight segment, in place of Spacing

	Warn     func(string)                        // optional
	Progress func(stage string, done, total int) // optional
}

// Defaults returns the default options in a level's unit.
func Defaults(l *graph.Level) Options {
	m := l.Metre()
	return Options{Drop: 5 * m, Climb: 1.5 * m, Leap: 3 * m, Slant: 45, AgentRadius: 0.6 * m, AgentHeight: 2 * m, Spacing: 2 * m}
}

// MaxSamples is the most boundary samples that Generate will take. It refuses options that need more.
const MaxSamples = 5_000_000

func (o *Options) check(metre float64) error {
	for _, v := range []struct {
		name             string
		value, low, high float64
	}{
		{"drop", o.Drop, 0, 200 * metre},
		{"climb", o.Climb, 0, 200 * metre},
		{"leap", o.Leap, 0, 50 * metre},
		{"slant", o.Slant, 0, 80},
		{"agent radius", o.AgentRadius, 0, 20 * metre},
		{"agent height", o.AgentHeight, 0.01 * metre, 50 * metre},
		{"link spacing", o.Spacing, 0.05 * metre, 1000 * metre},
		{"number of divisions", float64(o.Divisions), 0, 1000},
	} {
		if !(v.value >= v.low && v.value <= v.high) {
			return fmt.Errorf("the %s is %g; use %g to %g (lengths are in the level's unit)", v.name, v.value, v.low, v.high)
		}
	}
	return nil
}

// Generate returns the level with its generated links replaced. Its other links are kept, and come
// first. The result depends only on the mesh, the geometry, those other links and the options,
// which it carries as its [Settings].
func Generate(l *graph.Level, o Options) (*graph.Level, error) {
	o.Spacing = cmp.Or(o.Spacing, Defaults(l).Spacing)
	if err := o.check(l.Metre()); err != nil {
		return nil, err
	}
	if !l.HasGeometry() && o.Warn != nil {
		o.Warn("the level has no collision geometry, so links are placed without seeing walls or ceilings and may pass through them; give --geometry")
	}
	bare, err := l.WithLinks(nil) // its components are those of walking alone
	if err != nil {
		return nil, err
	}
	segments := boundary(bare, bare.Cells())
	total := 0
	for _, s := range segments {
		total += s.numSamples(&o)
	}
	if total > MaxSamples {
		return nil, fmt.Errorf("links would be tried at %d places and the limit is %d; use a wider link spacing or fewer divisions", total, MaxSamples)
	}

	finder := newJumpFinder(bare, &o)
	var jumps []jump
	done := 0
	for _, s := range segments {
		for spot, outward := range s.samples(bare, &o) {
			jumps = finder.appendJumps(jumps, spot, outward)
			if done++; o.Progress != nil && (done%1024 == 0 || done == total) {
				o.Progress("placing links", done, total)
			}
		}
	}
	kept := slices.DeleteFunc(slices.Clone(l.Links()), func(link graph.Link) bool { return link.Generated })
	linked, err := l.WithLinks(append(kept, prune(bare, &o, kept, jumps)...))
	if err != nil {
		return nil, err
	}
	return withSettings(linked, &o)
}

// A jump is one direction of a link, or both.
type jump struct {
	from, to graph.Spot
	kind     graph.LinkKind
	twoWay   bool
	keys     graph.Keys // those that open the gates in its way; 0 if there are none
}

func (j *jump) link() graph.Link {
	return graph.Link{From: j.from.Pos, To: j.to.Pos, Kind: j.kind, TwoWay: j.twoWay, Generated: true}
}

// ends returns the end that a generated jump was found from, and the other.
func (j *jump) ends() (start, landing graph.Spot) {
	if j.kind == graph.Climb {
		return j.to, j.from
	}
	return j.from, j.to
}

// lifted returns p moved up.
func lifted(p graph.Vec, by float64) graph.Vec {
	return graph.Vec{X: p.X, Y: p.Y + float64(by), Z: p.Z} // by is often a product, which must not be fused with the sum
}
