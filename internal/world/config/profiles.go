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
func (w *Config) readKinds(top fields) error {
	emitted, err := emittedKinds(top.get("profiles"))
	if err != nil {
		return err
	}
	declared, err := top.get("kinds").entries(kindNaming)
	if err != nil {
		return err
	}
	halfLives := map[string]time.Duration{}
	for _, entry := range declared {
		// A kind that nothing gives off is allowed, unless it looks like a slip for one that is.
		near := suggest.Nearest(entry.key, emitted)
		if !slices.Contains(emitted, entry.key) && !slices.Contains(keysOf(declared), near) && suggest.IsTypo(entry.key, near) {
			return entry.errorf("no profile gives off this kind; did you mean %q?", near)
		}
		if halfLives[entry.key], err = readHalfLife(entry); err != nil {
			return err
		}
	}
	w.names.Kinds = slices.Compact(slices.Sorted(slices.Values(slices.Concat(emitted, keysOf(declared)))))
	if len(w.names.Kinds) > MaxKinds {
		return top.get("profiles").errorf("there are %d kinds and the limit is %d; let profiles share kinds", len(w.names.Kinds), MaxKinds)
	}
	for _, name := range w.names.Kinds {
		w.Kinds = append(w.Kinds, Kind{Name: name, HalfLife: halfLives[name]})
	}
	return nil
}

func emittedKinds(section *value) ([]string, error) {
	profiles, err := section.entries(profileNaming)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, profile := range profiles {
		for _, child := range profile.children {
			if child.shape == scalar && slices.Contains(emissionKeys, child.key) {
				return nil, child.errorf("this belongs under a kind; write, for example, \"%s: {threat: {range: 30}}\"", profile.key)
			}
		}
		kinds, err := profile.entries(kindNaming)
		if err != nil {
			return nil, err
		}
		names = append(names, keysOf(kinds)...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func readHalfLife(kind *value) (time.Duration, error) {
	f, err := kind.fields("half_life")
	v := f.byKey["half_life"]
	if err != nil || v == nil {
		return 0, err
	}
	halfLife, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(v.scalar, " ", "")))
	if err != nil {
		return 0, v.expected("a time with its unit, such as 30s, 1.5m or 500ms")
	}
	if halfLife < minHalfLife || halfLife > maxHalfLife {
		return 0, v.errorf("%v is out of range; give 1ms to 1000h, or leave it out for a kind that does not remember", halfLife)
	}
	return halfLife, nil
}

func (w *Config) readProfiles(top fields) error {
	entries, err := top.get("profiles").entries(profileNaming)
	if err != nil {
		return err
	}
	w.profileNames = keysOf(entries)
	for _, entry := range entries {
		kinds, err := entry.entries(kindNaming)
		if err != nil {
			return err
		}
		profile := Profile{Name: entry.key}
		for _, kind := range kinds {
			emit := Emit{Kind: slices.Index(w.names.Kinds, kind.key)}
			if err := w.readEmission(&emit.Emission, kind); err != nil {
				return err
			}
			profile.Emits = append(profile.Emits, emit)
		}
		w.Profiles = append(w.Profiles, profile)
	}
	return nil
}

func (w *Config) readEmission(e *influence.Emission, kind *value) error {
	f, err := kind.fields(emissionKeys...)
	if err != nil {
		return err
	}
	if f.byKey["range"] == nil {
		return kind.errorf("range is missing; say how far the influence reaches, as in {range: 15}")
	}
	metre := w.Level.Metre()
	e.Eye, e.Reach = DefaultEyeMetres*metre, w.Reach
	if err := f.setNumber(&e.Range, "range", minRangeMetres*metre, maxRangeMetres*metre); err != nil {
		return err
	}
	if err := f.setNumber(&e.Eye, "eye", 0, maxEyeMetres*metre); err != nil {
		return err
	}
	if e.Curve, err = readCurve(f.get("curve")); err != nil {
		return err
	}
	if err := readAnchor(e, f); err != nil {
		return err
	}
	if err := readSpread(e, f); err != nil {
		return err
	}
	excluded, err := f.get("exclude").indices("area", w.Level.Areas())
	if err != nil {
		return err
	}
	for _, area := range excluded {
		e.Exclude = append(e.Exclude, graph.AreaID(area))
	}
	if err := e.Check(w.Level); err != nil {
		return kind.errorf("%w", err)
	}
	return nil
}

func readAnchor(e *influence.Emission, f fields) error {
	if v := f.byKey["anchor"]; v != nil {
		anchor, err := v.choice("anchor", "node", "exact")
		if err != nil {
			return err
		}
		e.Exact = anchor == 1
	}
	return f.setNumber(&e.Cone, "cone", 0.01, 360)
}

func readSpread(e *influence.Emission, f fields) (err error) {
	if v := f.byKey["spread"]; v != nil {
		spread, err := v.choice("spread", influence.SpreadNames...)
		if err != nil {
			return err
		}
		e.Spread = influence.Spread(spread)
	}
	if e.Links, err = readLinkKinds(f.get("links"), 0); err != nil {
		return err
	}
	if e.Links != 0 && (e.Spread == influence.Sight || e.Spread == influence.Radial) {
		return f.get("links").errorf("only walking influence flows through links; remove this, or use the spread walk or sight_or_walk")
	}
	return nil
}

func readCurve(v *value) (influence.Curve, error) {
	var curve influence.Curve
	const forms = "linear, flat, {power: 4} or {points: [[0, 1], [1, 0]]}"
	if v.isNull() {
		return curve, nil
	}
	if v.shape == scalar && !strings.HasPrefix(strings.ToLower(v.scalar), "po") {
		named, err := v.choice("curve", "linear", "flat")
		curve.Shape = []influence.Shape{influence.Linear, influence.Flat}[named]
		return curve, err
	}
	if v.shape != mapping {
		return curve, v.expected(forms)
	}
	f, err := v.fields("power", "points")
	switch {
	case err != nil:
		return curve, err
	case len(f.byKey) != 1:
		return curve, v.errorf("a curve has exactly one form: %s", forms)
	case f.byKey["power"] != nil:
		curve.Shape = influence.Power
		if err := f.setNumber(&curve.Power, "power", 0.001, 1000); err != nil {
			return curve, err
		}
	default:
		curve.Shape = influence.Points
		for _, item := range f.get("points").items() {
			xy, err := item.numbers(2, "[0.5, 1]")
			if err != nil {
				return curve, err
			}
			curve.Points = append(curve.Points, [2]float64(xy))
		}
	}
	if err := curve.Check(); err != nil {
		return curve, v.errorf("%w", err)
	}
	return curve, nil
}

// readLinkKinds reads a list of kinds, or true or all for every kind, or false or none.
func readLinkKinds(v *value, ifEmpty graph.LinkKinds) (graph.LinkKinds, error) {
	truth, isBoolean := v.truth()
	switch word := strings.ToLower(v.scalar); {
	case v.isNull():
		return ifEmpty, nil
	case truth || word == "all":
		return graph.AllLinks, nil
	case isBoolean || word == "none":
		return 0, nil
	}
	var names []string
	for kind := graph.LinkKind(0); graph.AllLinks.Has(kind); kind++ {
		names = append(names, kind.String())
	}
	var kinds graph.LinkKinds
	for _, item := range v.items() {
		kind, err := item.choice("link kind", names...)
		if err != nil {
			return 0, err
		}
		kinds |= 1 << kind
	}
	return kinds, nil
}
