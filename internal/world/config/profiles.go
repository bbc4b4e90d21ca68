package config

import (
	"slices"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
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
func (w *Config) readKinds(top yamlfile.Fields) {
	emitted, declared := emittedKinds(top.Get("profiles")), kindNaming.entries(top.Get("kinds"))
	halfLives := map[string]time.Duration{}
	for _, entry := range declared {
		// A kind that nothing gives off is allowed, unless it looks like a slip for one that is.
		near := suggest.Nearest(entry.Key, emitted)
		if !slices.Contains(emitted, entry.Key) && !slices.Contains(keysOf(declared), near) && suggest.IsTypo(entry.Key, near) {
			entry.Refuse("no profile gives off this kind; did you mean %q?", near)
		}
		if v := entry.Fields("half_life").Given["half_life"]; v != nil {
			halfLives[entry.Key] = readHalfLife(v)
		}
	}
	w.names.Kinds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(emitted, keysOf(declared)))))
	if len(w.names.Kinds) > MaxKinds {
		top.Get("profiles").Refuse("there are %d kinds and the limit is %d; let profiles share kinds", len(w.names.Kinds), MaxKinds)
	}
	for _, name := range w.names.Kinds {
		w.Kinds = append(w.Kinds, Kind{Name: name, HalfLife: halfLives[name]})
	}
}

func emittedKinds(section *yamlfile.Value) (names []string) {
	for _, profile := range profileNaming.entries(section) {
		for _, child := range profile.Children {
			if child.Shape == yamlfile.Scalar && slices.Contains(emissionKeys, child.Key) {
				child.Refuse("this belongs under a kind; write, for example, \"%s: {threat: {range: 30}}\"", profile.Key)
			}
		}
		names = append(names, keysOf(kindNaming.entries(profile))...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readHalfLife(v *yamlfile.Value) time.Duration {
	halfLife := v.Duration()
	if halfLife < minHalfLife || halfLife > maxHalfLife {
		v.Refuse("%v is out of range; give 1ms to 1000h, or leave it out for a kind that does not remember", halfLife)
	}
	return halfLife
}

func (w *Config) readProfiles(top yamlfile.Fields) {
	entries := profileNaming.entries(top.Get("profiles"))
	w.profileNames = keysOf(entries)
	for _, entry := range entries {
		profile := Profile{Name: entry.Key, Body: defaultBody(w.Level)}
		for _, kind := range kindNaming.entries(entry) {
			profile.Emits = append(profile.Emits, Emit{Kind: slices.Index(w.names.Kinds, kind.Key), Emission: w.readEmission(kind)})
		}
		w.Profiles = append(w.Profiles, profile)
	}
}

func (w *Config) readEmission(kind *yamlfile.Value) influence.Emission {
	f, metre := kind.Fields(emissionKeys...), w.Level.Metre()
	if f.Given["range"] == nil {
		kind.Refuse("range is missing; say how far the influence reaches, as in {range: 15}")
	}
	e := influence.Emission{Eye: DefaultEyeMetres * metre, Reach: w.Reach}
	f.SetNumber(&e.Range, "range", minRangeMetres*metre, maxRangeMetres*metre)
	f.SetNumber(&e.Eye, "eye", 0, maxEyeMetres*metre)
	e.Curve = readCurve(f.Get("curve"))
	if v := f.Given["anchor"]; v != nil {
		e.Exact = v.Choice("anchor", "node", "exact") == 1
	}
	f.SetNumber(&e.Cone, "cone", 0.01, 360)
	if v := f.Given["spread"]; v != nil {
		e.Spread = influence.Spread(v.Choice("spread", influence.SpreadNames...))
	}
	if e.Links = readLinkKinds(f.Get("links"), 0); e.Links != 0 && (e.Spread == influence.Sight || e.Spread == influence.Radial) {
		f.Get("links").Refuse("only walking influence flows through links; remove this, or use the spread walk or sight_or_walk")
	}
	for _, area := range f.Get("exclude").Indices("area", w.Level.Areas()) {
		e.Exclude = append(e.Exclude, graph.AreaID(area))
	}
	kind.Check(e.Check(w.Level))
	return e
}

func readCurve(v *yamlfile.Value) (curve influence.Curve) {
	const forms = "linear, flat, {power: 4} or {points: [[0, 1], [1, 0]]}"
	if v.IsNull() {
		return curve
	}
	if v.Shape == yamlfile.Scalar && !strings.HasPrefix(strings.ToLower(v.Scalar), "po") {
		return influence.Curve{Shape: []influence.Shape{influence.Linear, influence.Flat}[v.Choice("curve", "linear", "flat")]}
	}
	v.Must(v.Shape == yamlfile.Mapping, forms)
	switch f := v.Fields("power", "points"); {
	case len(f.Given) != 1:
		v.Refuse("a curve has exactly one form: %s", forms)
	case f.Given["power"] != nil:
		curve.Shape, curve.Power = influence.Power, f.Get("power").Number(0.001, 1000)
	default:
		curve.Shape = influence.Points
		for _, item := range f.Get("points").Items() {
			var xy [2]float64
			item.Numbers(xy[:], "[0.5, 1]")
			curve.Points = append(curve.Points, xy)
		}
	}
	v.Check(curve.Check())
	return curve
}

// readLinkKinds reads a list of kinds, or true or all for every kind, or false or none.
func readLinkKinds(v *yamlfile.Value, ifEmpty graph.LinkKinds) (kinds graph.LinkKinds) {
	truth, isBoolean := v.Truth()
	switch word := strings.ToLower(v.Scalar); {
	case v.IsNull():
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
	for _, item := range v.Items() {
		kinds |= 1 << item.Choice("link kind", names...)
	}
	return kinds
}
