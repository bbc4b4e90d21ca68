package viewer

import (
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// worldInfo is the part of the world file that the page's menus need.
type worldInfo struct {
	Name     string   `json:"name"`
	TickRate float64  `json:"tickRate"`
	Editable bool     `json:"editable"`
	Demo     bool     `json:"demo"`
	Factions []string `json:"factions"`
	Kinds    []string `json:"kinds"`
	Profiles []string `json:"profiles"`
	Maps     []named  `json:"maps"`
	Routes   []named  `json:"routes"` // with what each avoids
}

type named struct {
	Name    string `json:"name"`
	Formula string `json:"formula"`
}

func describeWorld(cfg *config.Config) *worldInfo {
	names := cfg.Names()
	w := &worldInfo{
		Name: cfg.Name, TickRate: cfg.TickRate,
		Factions: append([]string{}, names.Factions...), Kinds: append([]string{}, names.Kinds...),
		Profiles: []string{}, Maps: []named{}, Routes: []named{},
	}
	for _, p := range cfg.Profiles {
		w.Profiles = append(w.Profiles, p.Name)
	}
	for _, m := range cfg.Maps {
		w.Maps = append(w.Maps, named{m.Name, m.Formula.String()})
	}
	for _, r := range cfg.Routes {
		w.Routes = append(w.Routes, named{r.Name, avoidedBy(r)})
	}
	return w
}

// avoidedBy returns a route's formula, which is empty if it avoids nothing.
func avoidedBy(r config.Route) string {
	if r.Avoid == nil {
		return ""
	}
	return r.Avoid.String()
}
