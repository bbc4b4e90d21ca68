package config

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Body says how a profile's agents take up room and move, in the level's unit.
type Body struct {
	Radius       float64 // 0 for an agent that movers walk through
	Speed        float64 // a second
	Acceleration float64 // a second squared
}

// What a body has unless the file says otherwise, and the most that it may have, in metres.
const (
	DefaultBodyRadiusMetres   = 0.4 // on a level that states no radius
	DefaultSpeedMetres        = 3.5
	DefaultAccelerationMetres = 8

	MaxSpeedMetres        = 1000
	maxAccelerationMetres = 100_000
	minSpeedMetres        = 0.001
)

func defaultBody(level *graph.Level) Body {
	metre := level.Metre()
	return Body{cmp.Or(level.AgentRadius(), DefaultBodyRadiusMetres*metre), DefaultSpeedMetres * metre, DefaultAccelerationMetres * metre}
}

func (w *Config) readBodies(top yamlfile.Fields) {
	metre := w.Level.Metre()
	for _, entry := range profileNaming.entries(top.Get("bodies")) {
		profile, f := entry.Index("profile", entry.Key, w.profileNames), entry.Fields("radius", "speed", "acceleration")
		if top.Err() != nil {
			return
		}
		body := &w.Profiles[profile].Body
		f.SetNumber(&body.Radius, "radius", 0, MaxRadiusMetres*metre)
		f.SetNumber(&body.Speed, "speed", minSpeedMetres*metre, MaxSpeedMetres*metre)
		f.SetNumber(&body.Acceleration, "acceleration", minSpeedMetres*metre, maxAccelerationMetres*metre)
	}
}

// PlainName names the profile, and any faction, that WithPlainProfile adds. It sorts after every name that a file can have.
const PlainName = "~"

// WithPlainProfile returns w with one more profile, which gives off nothing and has the usual body. If w
// has no faction, it adds one. It is for a world in one process, since Text does not say so.
func (w *Config) WithPlainProfile() *Config {
	with := *w
	with.Profiles = append(slices.Clip(w.Profiles), Profile{Name: PlainName, Body: defaultBody(w.Level)})
	with.profileNames = append(slices.Clip(w.profileNames), PlainName)
	with.Kinds = slices.Clone(w.Kinds)
	for k := range with.Kinds {
		bands := slices.Clone(with.Kinds[k].Short)
		for i := range bands {
			bands[i].Emissions = append(slices.Clip(bands[i].Emissions), nil)
		}
		with.Kinds[k].Short = bands
	}
	if len(w.Factions) == 0 {
		with.Factions, with.names.Factions = []Faction{{Name: PlainName, Allies: []int{0}}}, []string{PlainName}
	}
	return &with
}
