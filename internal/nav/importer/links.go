package importer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// LinkOptions change how links are generated. A nil field keeps its default, which depends on
// the level's unit. The fields are those of links.Options.
type LinkOptions struct {
	Drop, Climb, Leap, Slant *float64
	AgentHeight              *float64
	Spacing                  *float64
	Divisions                int
}

// withLinks leaves the level's links in one order, whichever way it came by them: the imported
// ones, the added ones, and then the generated ones. So redoing them gives the same file.
func (o *Options) withLinks(level *graph.Level) (*graph.Level, error) {
	if o.AddLinks == "" && o.Links == nil && o.placed == nil {
		return level, nil
	}
	placed := linkSet{byEnds: map[[2][3]int64]int{}}
	for _, link := range slices.Concat(level.Links(), o.placed) {
		if !link.Generated {
			placed.append(link)
		}
	}
	if err := o.addLinks(&placed, level); err != nil {
		return nil, err
	}
	if o.Links != nil {
		bare, err := level.WithLinks(placed.links)
		if err != nil {
			return nil, err
		}
		if level, err = o.generate(bare); err != nil {
			return nil, err
		}
	}
	all := slices.Clone(placed.links)
	for _, link := range level.Links() {
		if _, taken := placed.find(link); link.Generated && !taken {
			all = append(all, link)
		}
	}
	return links.Replace(level, all)
}

// generate places links on the level, by the defaults for its unit and whatever o.Links sets.
func (o *Options) generate(level *graph.Level) (*graph.Level, error) {
	settings := links.Defaults(level)
	settings.Drop = *cmp.Or(o.Links.Drop, &settings.Drop)
	settings.Climb = *cmp.Or(o.Links.Climb, &settings.Climb)
	settings.Leap = *cmp.Or(o.Links.Leap, &settings.Leap)
	settings.Slant = *cmp.Or(o.Links.Slant, &settings.Slant)
	settings.AgentRadius = *cmp.Or(o.AgentRadius, &settings.AgentRadius)
	settings.AgentHeight = *cmp.Or(o.Links.AgentHeight, &settings.AgentHeight)
	settings.Spacing = *cmp.Or(o.Links.Spacing, &settings.Spacing)
	settings.Divisions, settings.Warn, settings.Progress = o.Links.Divisions, o.Warn, o.Progress
	return links.Generate(level, settings)
}

// addLinks reads the file of links. One that has the ends of a link in the set replaces it.
func (o *Options) addLinks(placed *linkSet, level *graph.Level) error {
	if o.AddLinks == "" {
		return nil
	}
	added, lines, err := csvfile.Links(o.AddLinks, level.Up(), o.Warn)
	if err != nil {
		return err
	}
	for i, link := range added {
		for _, end := range []graph.Vec{link.From, link.To} {
			if _, onMesh := level.Snap(end, level.DefaultReach()); !onMesh {
				return fmt.Errorf("%s:%d: the link's end at %v is off the mesh; put both ends on walkable ground, in the level's own axes and unit",
					o.AddLinks, lines[i], level.Up().Out(end))
			}
		}
		if index, taken := placed.find(link); taken {
			link.Kind, link.Layers = placed.links[index].Kind, placed.links[index].Layers
			placed.links[index] = link
		} else {
			placed.append(link)
		}
	}
	return nil
}

// A linkSet finds links by their ends, to a thousandth of a unit.
type linkSet struct {
	links  []graph.Link
	byEnds map[[2][3]int64]int
}

func ends(from, to graph.Vec) [2][3]int64 { return [2][3]int64{geom.Fix(from), geom.Fix(to)} }

func (s *linkSet) append(link graph.Link) {
	s.byEnds[ends(link.From, link.To)] = len(s.links)
	s.links = append(s.links, link)
}

// find matches a two-way link with another whichever end comes first.
func (s *linkSet) find(link graph.Link) (index int, found bool) {
	if index, found = s.byEnds[ends(link.From, link.To)]; found {
		return index, true
	}
	index, found = s.byEnds[ends(link.To, link.From)]
	return index, found && link.TwoWay && s.links[index].TwoWay
}
