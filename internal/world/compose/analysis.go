package compose

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// NeedsFaction returns the first term of p that factions read differently, or
// nil if all read the same.
func NeedsFaction(cfg *config.Config, p *formula.Program) *formula.Term {
	var perFaction []bool // by named map, each of which comes after those it reads
	find := func(p *formula.Program) *formula.Term {
		terms := p.Terms()
		i := slices.IndexFunc(terms, func(t formula.Term) bool {
			if t.Reads == formula.NamedMap {
				return perFaction[MapIndex(cfg, t.Name)]
			}
			return t.Who == formula.Allies || t.Who == formula.Enemies
		})
		if i < 0 {
			return nil
		}
		return &terms[i]
	}
	for _, m := range cfg.Maps {
		perFaction = append(perFaction, find(m.Formula) != nil)
	}
	return find(p)
}

// Lowest returns a value that p never falls below, whatever the agents do. It
// is -formula.MaxValue if nothing better is known.
func Lowest(cfg *config.Config, p *formula.Program) float64 {
	var known []formula.Bounds // by named map
	ofMap := func(name string) formula.Bounds { return known[MapIndex(cfg, name)] }
	for _, m := range cfg.Maps {
		// A named map's values are rounded to float32, and rounding keeps order.
		b := m.Formula.Bounds(ofMap)
		known = append(known, formula.Bounds{Low: float64(float32(b.Low)), High: float64(float32(b.High))})
	}
	return p.Bounds(ofMap).Low
}

// Kinds returns one bit for each kind that p reads, itself or through named maps.
func Kinds(cfg *config.Config, p *formula.Program) uint64 {
	var known []uint64 // by named map
	find := func(p *formula.Program) (kinds uint64) {
		for _, t := range p.Terms() {
			switch t.Reads {
			case formula.Layer:
				kinds |= 1 << t.Kind
			case formula.NamedMap:
				kinds |= known[MapIndex(cfg, t.Name)]
			}
		}
		return kinds
	}
	for _, m := range cfg.Maps {
		known = append(known, find(m.Formula))
	}
	return find(p)
}

// ReadsArea reports whether p has an area term, itself or in a named map.
func ReadsArea(cfg *config.Config, p *formula.Program) bool {
	var known []bool // by named map
	reads := func(p *formula.Program) bool {
		return slices.ContainsFunc(p.Terms(), func(t formula.Term) bool {
			return t.Reads == formula.Area || t.Reads == formula.NamedMap && known[MapIndex(cfg, t.Name)]
		})
	}
	for _, m := range cfg.Maps {
		known = append(known, reads(m.Formula))
	}
	return reads(p)
}
