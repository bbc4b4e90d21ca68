package route

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kehai-mesh/kehai/internal/base/lru"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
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

// A Terrain is one version of a level's ground, under certain rules. It is immutable.
type Terrain struct {
	*portalGraph
	rules        Rules
	areaCosts    *[math.MaxUint8 + 1]float64
	arcAreaCosts *[math.MaxUint8 + 1]float32 // the same, as arcs are priced
	// cheapest is the lowest cost of an area, and uniform says that no open area costs more.
	cheapest float64
	uniform  bool

	islands *cch.Islands
	bridges func() map[cch.Island][]cch.Island

	plain func() *Weights
	// plainMetric is that of plain or, until it is asked for, of an earlier ground, or nil.
	plainMetric atomic.Pointer[cch.Metric]

	base *Terrain // on the level as it was loaded, which may be this one
	// levelled has the base's weights under fields that are level, by their value. All its versions share it.
	levelled *lru.Cache[float32, func() *Weights]
}

func newTerrain(g *portalGraph, rules Rules) *Terrain {
	t := &Terrain{portalGraph: g, rules: rules, areaCosts: new([math.MaxUint8 + 1]float64)}
	for area := copy(t.areaCosts[:], t.rules.AreaCosts); area < len(t.areaCosts); area++ {
		t.areaCosts[area] = 1
	}
	t.arcAreaCosts = new([len(t.areaCosts)]float32)
	for area, cost := range t.areaCosts {
		if t.arcAreaCosts[area] = float32(math.Inf(1)); t.allowsArea(graph.AreaID(area)) {
			t.arcAreaCosts[area] = float32(min(cost, maxArcCost))
		}
	}
	t.base, t.levelled = t, lru.New[float32, func() *Weights](keptLevelFields)
	t.survey(nil)
	return t
}

// follow returns the terrain of the same rules on another version of the graph.
func (t *Terrain) follow(g *portalGraph) *Terrain {
	next := &Terrain{portalGraph: g, rules: t.rules, areaCosts: t.areaCosts, arcAreaCosts: t.arcAreaCosts, base: t.base, levelled: t.levelled}
	next.plainMetric.Store(t.plainMetric.Load())
	next.survey(t.islands)
	return next
}

func (t *Terrain) survey(islands *cch.Islands) {
	t.findIslands(islands)
	t.cheapest = math.Inf(1)
	highest := 0.0
	for area, faces := range t.ofArea {
		if cost := t.areaCosts[area]; faces > 0 && !math.IsInf(cost, 1) {
			t.cheapest, highest = min(t.cheapest, cost), max(highest, cost)
		}
	}
	t.uniform = t.cheapest >= highest
	t.bridges, t.plain = sync.OnceValue(t.listBridges), sync.OnceValue(t.weighPlain)
}

func (t *Terrain) weighPlain() *Weights {
	w, prev := &Weights{terrain: t}, t.plainMetric.Load()
	if prev == nil && t != t.base && t.hasHierarchy() {
		prev = t.base.plain().metric
	}
	if w.customize(prev, nil); w.metric != nil {
		t.plainMetric.Store(w.metric)
	}
	return w
}

// Plain returns the terrain's weights for when there is nothing to avoid.
func (t *Terrain) Plain() *Weights { return t.plain() }

// hasHierarchy reports whether the graph is sparse enough for one. If not, all searches are by A*.
func (g *portalGraph) hasHierarchy() bool { return g.tree.Work() <= g.maxWork }

func (t *Terrain) allowsArea(area graph.AreaID) bool { return t.areaCosts[area] <= math.MaxFloat64 }

// allows reports whether a path may cross a face.
func (t *Terrain) allows(f int32) bool { return f != none && t.allowsArea(t.face(f).area) }

func (t *Terrain) allowsLink(a arcs) bool {
	return t.rules.Links&a.kind() != 0 && t.rules.Layers.Meets(a.layers()) && t.allowsArea(a.area()) && t.allowsArea(a.otherArea())
}

// open reports whether a path may cross a cell, if it fits.
func (t *Terrain) open(c graph.CellID) bool {
	ground := t.ground()
	f := ground.faceOf(c)
	return f != none && t.allowsArea(ground.face(f).area)
}

// excluded reports whether the rules forbid a cell's area.
func (t *Terrain) excluded(c graph.CellID) bool { return !t.allowsArea(t.level.CellArea(c)) }

// barsJump reports whether a solid is across what is left of a link, for someone at p.
func (t *Terrain) barsJump(p graph.Vec, link *graph.Arc) bool {
	// A jump rises above its link's line, and solids are judged on the line.
	from, to := link.From.Pos, link.To.Pos
	share := p.XZ().Project(from.XZ(), to.XZ())
	if way := to.Sub(from); way.XZ().Within(geom.Vec2{}, t.seam) && way.Y != 0 {
		share = geom.Clamp((p.Y-from.Y)/way.Y, 0, 1)
	}
	return t.level.Bars(from.Lerp(to, share), to, t.rules.Keys)
}
