package importer

import (
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// generate places links on the level, by the defaults for its unit and whatever o.Links sets.
func (o *Options) generate(level *graph.Level) (*graph.Level, error) {
	settings := links.Defaults(level)
	override := func(setting, given *float64) {
		if given != nil {
			*setting = *given
		}
	}
	override(&settings.Drop, o.Links.Drop)
	override(&settings.Climb, o.Links.Climb)
	override(&settings.Leap, o.Links.Leap)
	override(&settings.Slant, o.Links.Slant)
	override(&settings.AgentRadius, o.Links.AgentRadius)
	override(&settings.AgentHeight, o.Links.AgentHeight)
	override(&settings.Spacing, o.Links.Spacing)
	settings.Divisions, settings.Warn, settings.Progress = o.Links.Divisions, o.Warn, o.Progress
	return links.Generate(level, settings)
}
