package config

import (
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

const (
	minRangeMetres, maxRangeMetres = 0.001, 100_000
	maxEyeMetres                   = 1000
	minHalfLife, maxHalfLife       = time.Millisecond, 1000 * time.Hour
)

var (
	kindNaming    = naming{"kind", MaxKinds, true}
	profileNaming = naming{"profile", MaxProfiles, false}
	emissionKeys  = []string{"range", "curve", "spread", "anchor", "cone", "eye", "links", "exclude"}
)

// readKinds gathers every kind that a profile or the kinds section names.
func (w *Config) readKinds(top fields) {
	emitted, declared := emittedKinds(top.get("profiles")), top.get("kinds").entries(kindNaming)
	halfLives := map[string]time.Duration{}
	for _, entry := range declared {
		// A kind that nothing gives off is allowed, unless it looks like a slip for one that is.
		near := suggest.Nearest(entry.key, emitted)
		if !slices.Contains(emitted, entry.key) && !slices.Contains(keysOf(declared), near) && suggest.IsTypo(entry.key, near) {
			entry.refuse("no profile gives off this kind; did you mean %q?", near)
		}
		if v := entry.fields("half_life").byKey["half_life"]; v != nil {
			halfLives[entry.key] = readHalfLife(v)
		}
	}
	w.names.Kinds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(emitted, keysOf(declared)))))
	if len(w.names.Kinds) > MaxKinds {
		top.get("profiles").refuse("there are %d kinds and the limit is %d; let profiles share kinds", len(w.names.Kinds), MaxKinds)
	}
	for _, name := range w.names.Kinds {
		w.Kinds = append(w.Kinds, Kind{Name: name, HalfLife: halfLives[name]})
	}
}

func emittedKinds(section *value) (names []string) {
	for _, profile := range section.entries(profileNaming) {
		for _, child := range profile.children {
			if child.shape == scalar && slices.Contains(emissionKeys, child.key) {
				child.refuse("this belongs under a kind; write, for example, \"%s: {threat: {range: 30}}\"", profile.key)
			}
		}
		names = append(names, keysOf(profile.entries(kindNaming))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readHalfLife(v *value) time.Duration {
	halfLife, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.scalar, " ", "")))
	if v.must(err == nil, "a time with its unit, such as 30s, 1.5m or 500ms"); halfLife < minHalfLife || halfLife > maxHalfLife {
		v.refuse("%v is out of range; give 1ms to 1000h, or leave it out for a kind that does not remember", halfLife)
	}
	return halfLife
}

func (w *Config) readProfiles(top fields) {
	entries := top.get("profiles").entries(profileNaming)
	w.profileNames = keysOf(entries)
	for _, entry := range entries {
		profile := Profile{Name: entry.key}
		for _, kind := range entry.entries(kindNaming) {
			profile.Emits = append(profile.Emits, Emit{Kind: slices.Index(w.names.Kinds, kind.key), Emission: w.readEmission(kind)})
		}
		w.Profiles = append(w.Profiles, profile)
	}
}

func (w *Config) readEmission(kind *value) influence.Emission {
	f, metre := kind.fields(emissionKeys...), w.Level.Metre()
	if f.byKey["range"] == nil {
		kind.refuse("range is missing; say how far the influence reaches, as in {range: 15}")
	}
	e := influence.Emission{Eye: DefaultEyeMetres * metre, Reach: w.Reach}
	f.setNumber(&e.Range, "range", minRangeMetres*metre, maxRangeMetres*metre)
	f.setNumber(&e.Eye, "eye", 0, maxEyeMetres*metre)
	e.Curve = readCurve(f.get("curve"))
	if v := f.byKey["anchor"]; v != nil {
		e.Exact = v.choice("anchor", "node", "exact") == 1
	}
	f.setNumber(&e.Cone, "cone", 0.01, 360)
	if v := f.byKey["spread"]; v != nil {
		e.Spread = influence.Spread(v.choice("spread", influence.SpreadNames...))
	}
	if e.Links = readLinkKinds(f.get("links"), 0); e.Links != 0 && (e.Spread == influence.Sight || e.Spread == influence.Radial) {
		f.get("links").refuse("only walking influence flows through links; remove this, or use the spread walk or sight_or_walk")
	}
	for _, area := range f.get("exclude").indices("area", w.Level.Areas()) {
		e.Exclude = append(e.Exclude, graph.AreaID(area))
	}
	kind.check(e.Check(w.Level))
	return e
}

func readCurve(v *value) (curve influence.Curve) {
	const forms = "linear, flat, {power: 4} or {points: [[0, 1], [1, 0]]}"
	if v.isNull() {
		return curve
	}
	if v.shape == scalar && !strings.HasPrefix(strings.ToLower(v.scalar), "po") {
		return influence.Curve{Shape: []influence.Shape{influence.Linear, influence.Flat}[v.choice("curve", "linear", "flat")]}
	}
	v.must(v.shape == mapping, forms)
	switch f := v.fields("power", "points"); {
	case len(f.byKey) != 1:
		v.refuse("a curve has exactly one form: %s", forms)
	case f.byKey["power"] != nil:
		curve.Shape, curve.Power = influence.Power, f.get("power").number(0.001, 1000)
	default:
		curve.Shape = influence.Points
		for _, item := range f.get("points").items() {
			var xy [2]float64
			item.numbers(xy[:], "[0.5, 1]")
			curve.Points = append(curve.Points, xy)
		}
	}
	v.check(curve.Check())
	return curve
}

// readLinkKinds reads a list of kinds, or true or all for every kind, or false or none.
func readLinkKinds(v *value, ifEmpty graph.LinkKinds) (kinds graph.LinkKinds) {
	truth, isBoolean := v.truth()
	switch word := strings.ToLower(v.scalar); {
	case v.isNull():
		return ifEmpty
	case truth || word == "all":
		return graph.AllLinks
	case isBoolean || word == "none":
		return 0
	}
	var names []string
	for kind := graph.LinkKind(0); graph.AllLinks.Has(kind); kind++ {
		names = append(names, kind.String())
	}
	for _, item := range v.items() {
		kinds |= 1 << item.choice("link kind", names...)
	}
	return kinds
}
