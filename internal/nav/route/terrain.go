package route

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Rules say what ground costs and which links a path may take. The zero value allows no link.
type Rules struct {
	// AreaCosts is indexed by AreaID. An area past its end costs 1, and +Inf excludes an area.
	AreaCosts []float64
	// Links are the kinds of link allowed, and Layers the layers of which a link must be on one.
	Links  graph.LinkKinds
	Layers graph.Layers
	// Keys open solids, whose ground and links are then like any other.
	Keys graph.Keys
	// Radius is how far paths keep from the edges of the ground: the body's radius less the level's agent radius.
	Radius float64
}

// LevelRules returns a level's own rules for paths that keep to the given layers.
func LevelRules(l *graph.Level, layers graph.Layers) Rules {
	return Rules{AreaCosts: l.AreaCosts(layers), Links: graph.AllLinks, Layers: layers}
}

func (r Rules) equal(other *Rules) bool {
	return r.Links == other.Links && r.Layers == other.Layers && r.Keys == other.Keys && r.Radius == other.Radius &&
		slices.Equal(r.AreaCosts, other.AreaCosts)
}

func (r *Rules) allows(link *graph.Arc) bool {
	return r.Links.Has(link.Kind) && r.Layers.Meets(link.Layers)
}

// A Terrain is a level with certain gates shut, under certain rules. It is immutable.
type Terrain struct {
	*portalGraph
	islands
	rules     Rules
	areaCosts [math.MaxUint8 + 1]float64
	// cheapest is the lowest cost of an area, and uniform says that no open area costs more.
	cheapest float64
	uniform  bool
	// links are the level's Arcs that a path may take, the cheapest for its length first.
	links []graph.Arc

	plain func() *Weights
}

func newTerrain(g *portalGraph, rules Rules) *Terrain {
	t := &Terrain{portalGraph: g, rules: rules}
	for area := copy(t.areaCosts[:], t.rules.AreaCosts); area < len(t.areaCosts); area++ {
		t.areaCosts[area] = 1
	}
	t.findIslands()

	t.cheapest = math.Inf(1)
	highest := 0.0
	for f := range t.faces {
		if cost := t.areaCosts[t.faces[f].area]; t.islandOf[f] != none {
			t.cheapest, highest = min(t.cheapest, cost), max(highest, cost)
		}
	}
	t.uniform = t.cheapest >= highest

	for i, a := range t.arcs.Items {
		if a.link != 0 && !a.incoming {
			if link := t.level.Arcs()[^t.owner[i]]; t.rules.allows(&link) && t.open(link.From.Cell) && t.open(link.To.Cell) {
				t.links = append(t.links, link)
			}
		}
	}
	slices.SortStableFunc(t.links, func(a, b graph.Arc) int { return cmp.Compare(linkRate(&a), linkRate(&b)) })
	t.linkIslands()
	t.plain = sync.OnceValue(func() *Weights { return t.Weigh(nil, nil, nil) })
	return t
}

// linkRate returns what a link costs for each unit of its length.
func linkRate(a *graph.Arc) float64 {
	return a.Cost / max(a.From.Pos.Dist(a.To.Pos), math.SmallestNonzeroFloat64)
}

// Plain returns the terrain's weights for when there is nothing to avoid.
func (t *Terrain) Plain() *Weights { return t.plain() }

// open reports whether a path may cross a cell.
func (t *Terrain) open(c graph.CellID) bool {
	f := t.faceOf[c]
	return f != none && t.islandOf[f] != none
}

// excluded reports whether the rules forbid a cell's area.
func (t *Terrain) excluded(c graph.CellID) bool {
	return math.IsInf(t.areaCosts[t.level.CellArea(c)], 1)
}

// barsJump reports whether a gate is across what is left of a link, for someone at p.
func (t *Terrain) barsJump(p graph.Vec, link *graph.Arc) bool {
	// A jump rises above its link's line, and gates are judged on the line.
	from, to := link.From.Pos, link.To.Pos
	share := p.XZ().Project(from.XZ(), to.XZ())
	if way := to.Sub(from); way.XZ().Within(geom.Vec2{}, t.seam) && way.Y != 0 {
		share = geom.Clamp((p.Y-from.Y)/way.Y, 0, 1)
	}
	return t.shut.BlocksLink(from.Lerp(to, share), to)
}
