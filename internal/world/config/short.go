package config

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A layer's error, for a linear curve, is at worst 0.85 spacings over the range: half a spacing from
// the anchor, and the rest in the corner of a cell. These keep it within about 0.1, and far less for
// close ranges. From 30 m on, too many agents are in range to read them all, whatever the spacing.
const (
	closeMetres, closeSpacings = 15, 30
	shortMetres, shortSpacings = 29.9, 8.5
)

// ShortRange returns the longest range that is read from the agents and not from a layer.
func (w *Config) ShortRange() float64 {
	metre, spacing := w.Level.Metre(), w.Level.Spacing()
	return max(min(closeMetres*metre, closeSpacings*spacing), min(shortMetres*metre, shortSpacings*spacing))
}

// IsShort reports whether an emission has a short range.
func (w *Config) IsShort(e *influence.Emission) bool { return e.Range <= w.ShortRange() }

// A Band is the short emissions of one kind whose ranges, in metres, round up to the same power of two.
type Band struct {
	Emissions []*influence.Emission // by profile; nil for one that is not in the band
	Range     float64               // the longest
	Links     graph.LinkKinds       // that any of them flows through
}

// findBands sorts each kind's emissions into short and long.
func (w *Config) findBands(yamlfile.Fields) {
	octave := func(length float64) int {
		_, exponent := math.Frexp(length / w.Level.Metre() * (1 - 1e-9))
		return exponent
	}
	for p, profile := range w.Profiles {
		for i := range profile.Emits {
			e := &profile.Emits[i]
			kind := &w.Kinds[e.Kind]
			if !w.IsShort(&e.Emission) {
				kind.HasLong = true
				continue
			}
			w.ShortKinds |= 1 << e.Kind
			at, found := slices.BinarySearchFunc(kind.Short, octave(e.Range), func(b Band, o int) int { return cmp.Compare(octave(b.Range), o) })
			if !found {
				kind.Short = slices.Insert(kind.Short, at, Band{Emissions: make([]*influence.Emission, len(w.Profiles))})
			}
			band := &kind.Short[at]
			band.Emissions[p], band.Range, band.Links = &e.Emission, max(band.Range, e.Range), band.Links|e.Links
		}
	}
}
