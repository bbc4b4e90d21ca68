package loadtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// pickProfile returns the profile that a group names. Or else, of those that
// emit all that it asks for, it prefers one with no exact anchor, then the one
// with the most kinds, then the first by name.
func pickProfile(w *config.Config, g *Group) (*config.Profile, error) {
	if g.Profile != "" {
		i, err := w.Profile(g.Profile)
		if err != nil {
			return nil, err
		}
		return &w.Profiles[i], nil
	}
	known := slices.Concat([]string{"cone", "exact", "fading"}, influence.SpreadNames, w.Names().Kinds)
	for _, trait := range g.Emits {
		if !slices.Contains(known, trait) {
			return nil, fmt.Errorf("emits: %s", suggest.Unknown("trait or kind", trait, known))
		}
	}
	rank := func(p *config.Profile) int {
		if emits(w, p, "exact") {
			return len(p.Emits)
		}
		return len(p.Emits) + len(w.Kinds)
	}
	var best *config.Profile
	for i := range w.Profiles {
		if p := &w.Profiles[i]; emits(w, p, g.Emits...) && (best == nil || rank(p) > rank(best)) {
			best = p
		}
	}
	switch {
	case best != nil:
		return best, nil
	case slices.Contains(g.Emits, "cone"):
		return nil, fmt.Errorf("no profile of the world file emits [%s]; add one such as "+
			"`guard: {vision: {range: 25, spread: sight, anchor: exact, cone: 120}}`", strings.Join(g.Emits, ", "))
	}
	return nil, fmt.Errorf("no profile of the world file emits [%s]; add one, or name another with profile", strings.Join(g.Emits, ", "))
}

// emits reports whether one of a profile's emissions has all the traits.
func emits(w *config.Config, p *config.Profile, traits ...string) bool {
	return slices.ContainsFunc(p.Emits, func(e config.Emit) bool {
		kind := w.Kinds[e.Kind]
		has := map[string]bool{"cone": e.Cone > 0, "exact": e.Exact, "fading": kind.HalfLife > 0}
		has[e.Spread.String()], has[kind.Name] = true, true
		return !slices.ContainsFunc(traits, func(trait string) bool { return !has[trait] })
	})
}
