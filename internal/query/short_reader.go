package query

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Where a band's agents overlap, its value passes evenly from theirs to the layer's between these
// counts. An agent counts as 1 within its range, and as less out to a fringe beyond, so that the
// value makes no jump as it comes near.
const (
	fewAgents, manyAgents = 100, 200
	fringe                = 0.125 // of the range
	oneAgent              = 1 << 16
)

// A shortReader reads short ranges from the agents near a spot.
type shortReader struct {
	asker     *asker
	influence *recomputer
	work      int // see evaluator.work

	// These describe the last read.
	shares  []float64 // by band: how much of its value is the layer's
	near    []neighbour
	sources []influence.Source // by neighbour
	weights []float64

	// leftOut is the least range of the bands that the last appendShortSources left out, or +Inf.
	leftOut float64

	factions []int
	coarse   []float64
	zoneList []influence.Zone
	// known holds what has been found out about agents in one tick, by a hash of id and kind.
	known  []knownAgent
	tick   *snapshot.Snapshot
	era    uint64 // rises when tick changes
	memory shortMemory
}

// A neighbour is an agent that may reach the spot.
type neighbour struct {
	id    msg.AgentID
	place *snapshot.Place
	band  int
}

type knownAgent struct {
	id             msg.AgentID
	era            uint64
	kind           uint8
	placed, mapped bool // source and gives are set; weights is
	gives          bool
	source         influence.Source
	weights        influence.Map
}

const knownBits = 10

func (r *shortReader) release() {
	clear(r.near[:cap(r.near)])
	r.tick = nil
	r.memory.forget()
}

func (r *shortReader) followTick() {
	if r.tick != r.asker.snapshot {
		r.tick = r.asker.snapshot
		r.era++
		r.memory.forget()
	}
}

func (r *shortReader) know(p *snapshot.Place, kind int) *knownAgent {
	if r.known == nil {
		r.known = make([]knownAgent, 1<<knownBits)
	}
	r.followTick()
	const scatter = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	k := &r.known[(uint64(p.ID)*scatter>>(64-knownBits)+uint64(kind)*37)%(1<<knownBits)]
	if k.id != p.ID || k.era != r.era || int(k.kind) != kind {
		k.id, k.era, k.kind, k.placed, k.mapped = p.ID, r.era, uint8(kind), false, false
	}
	return k
}

// sourceOf returns the source that an agent is, or nil if it gives off nothing. It is valid until the next call.
func (r *shortReader) sourceOf(p *snapshot.Place, kind int, e *influence.Emission) *influence.Source {
	k := r.know(p, kind)
	if !k.placed {
		k.source, k.gives = e.SourceAt(r.asker.snapshot.Level, p.Pose)
		k.placed = true
	}
	if !k.gives {
		return nil
	}
	return &k.source
}

func (r *shortReader) mapOf(p *snapshot.Place, kind int) influence.Map {
	k := r.know(p, kind)
	if !k.mapped {
		k.weights, k.mapped = r.influence.agentMap(r.asker.snapshot, p, kind), true
	}
	return k.weights
}

func strengthOf(p *snapshot.Place) float64 { return float64(p.Strength) / influence.StrengthOne }

// alone returns what one agent adds at a spot.
func (r *shortReader) alone(p *snapshot.Place, kind int, e *influence.Emission, at graph.Spot) float64 {
	source := r.sourceOf(p, kind, e)
	if source == nil {
		return 0
	}
	r.work++
	r.sources = append(r.sources[:0], *source)
	r.weights = r.influence.propagator().AppendWeights(r.weights[:0], at, r.sources)
	return float64(r.weights[0] * strengthOf(p))
}

// read returns the part of a value that comes from the agents, and the largest share of any
// band's value that is left to the layers. That is 1 for a kind that has a long range too.
func (r *shortReader) read(who *choice, at graph.Spot) (exact, layered float64) {
	kind := &r.asker.snapshot.Config.Kinds[who.kind]
	if kind.HasLong {
		layered = 1
	}
	r.near, r.shares = r.near[:0], r.shares[:0]
	for band := range kind.Short {
		share := r.gather(who, band, at.Pos)
		r.shares, layered = append(r.shares, share), max(layered, share)
	}
	if len(r.near) == 0 {
		return 0, layered
	}
	slices.SortFunc(r.near, func(a, b neighbour) int { return cmp.Compare(a.id, b.id) })
	r.sources = r.sources[:0]
	giving := r.near[:0]
	for _, n := range r.near {
		if source := r.sourceOf(n.place, who.kind, kind.Short[n.band].Emissions[n.place.Profile]); source != nil {
			giving, r.sources = append(giving, n), append(r.sources, *source)
		}
	}
	r.near, r.work = giving, r.work+len(giving)
	r.weights = r.influence.propagator().AppendWeights(r.weights[:0], at, r.sources)
	for i := range r.near {
		exact += r.added(i)
	}
	return exact, layered
}

// added returns what a neighbour added to the last read.
func (r *shortReader) added(i int) float64 {
	return float64(r.weights[i] * strengthOf(r.near[i].place) * (1 - r.shares[r.near[i].band]))
}

// gather adds a band's agents that may reach a point to r.near, and returns the share of the
// band's value that is the layer's.
func (r *shortReader) gather(who *choice, index int, at graph.Vec) float64 {
	cfg := r.asker.snapshot.Config
	band, first, count := &cfg.Kinds[who.kind].Short[index], len(r.near), 0
	snap := cfg.Reach.Side + 0.001
	for p, zone := range r.around(who, band, at, max(snap, fringe*band.Range)) {
		pos, e := p.Vec(), band.Emissions[p.Profile]
		plan, rise := pos.DistXZ(zone.At), max(0, math.Abs(pos.Y-zone.At.Y)-cfg.Reach.Vertical)
		if p.Node == graph.NoNode && e.Spread != influence.Radial {
			continue
		}
		if beyond := zone.Spent + max(plan, rise) - e.Range; beyond <= 0 {
			count += oneAgent
		} else if count += int(max(0, 1-beyond/(fringe*e.Range)) * oneAgent); beyond > snap {
			continue
		}
		if count >= manyAgents*oneAgent {
			r.near = r.near[:first]
			return 1
		}
		r.near = append(r.near, neighbour{p.ID, p, index})
	}
	return float64(max(0, count-fewAgents*oneAgent)) / ((manyAgents - fewAgents) * oneAgent)
}

// around yields, in any order, the chosen agents of a band whose range may come within a margin of a
// point, each with the zone by which it is nearest.
func (r *shortReader) around(who *choice, band *config.Band, at graph.Vec, margin float64) iter.Seq2[*snapshot.Place, *influence.Zone] {
	return func(yield func(*snapshot.Place, *influence.Zone) bool) { r.visit(who, band, at, margin, yield) }
}

func (r *shortReader) visit(who *choice, band *config.Band, at graph.Vec, margin float64, yield func(*snapshot.Place, *influence.Zone) bool) {
	s, reach := r.asker.snapshot, band.Range+margin
	zones, vertical := r.zones(at, band.Links, reach), s.Config.Reach.Vertical
	// Reaches much wider than the range come one for each stretch of a path, and no two are alike.
	if len(zones) == 1 && r.influence.keepsWalks && margin < s.Config.Reach.Side+float64(2.5*s.Level.Spacing()) {
		if near := r.neighbourhoodOf(who, band, at, reach); near != nil {
			for _, p := range near.places {
				if p.IsNear(at, reach, reach+vertical) && !yield(p, &zones[0]) {
					return
				}
			}
			return
		}
	}
	for i := range zones {
		zone := &zones[i]
		for p := range s.Places().Near(zone.At, reach-zone.Spent, reach-zone.Spent+vertical) {
			if band.Emissions[p.Profile] != nil && who.has(p) && (len(zones) == 1 || nearestZone(zones, p.Vec(), vertical) == i) && !yield(p, zone) {
				return
			}
		}
	}
}

func (r *shortReader) zones(at graph.Vec, links graph.LinkKinds, reach float64) []influence.Zone {
	if links == 0 {
		r.zoneList = append(r.zoneList[:0], influence.Zone{At: at, Landing: at})
	} else {
		r.zoneList = append(r.zoneList[:0], r.influence.propagator().Zones(at, links, reach)...)
	}
	return r.zoneList
}

// nearestZone returns the zone by which an agent may be nearest, if it snaps up or down by at most vertical.
func nearestZone(zones []influence.Zone, p graph.Vec, vertical float64) (nearest int) {
	least := math.Inf(1)
	for i, zone := range zones {
		if distance := zone.Spent + max(p.DistXZ(zone.At), math.Abs(p.Y-zone.At.Y)-vertical); distance < least {
			nearest, least = i, distance
		}
	}
	return nearest
}

// takeOut subtracts from the layers' values round a spot as much of each band's maps as the last read
// took from the agents. The layers then count for the share layered.
func (r *shortReader) takeOut(who *choice, around *interpolator, at graph.Spot, layered float64) {
	if !slices.ContainsFunc(around.values, func(v float64) bool { return v != 0 }) {
		return
	}
	for index, share := range r.shares {
		if share == layered {
			continue
		}
		band := &r.asker.snapshot.Config.Kinds[who.kind].Short[index]
		r.coarse = resized(r.coarse, len(around.nodes))
		if known := r.bandMemory(who, band); !known.recall(r.coarse, around.nodes) {
			r.sumMaps(who, band, around.nodes, at)
			known.note(r.coarse, around.nodes)
		}
		for i, sum := range r.coarse {
			around.values[i] -= float64(sum * (1 - share/layered))
		}
	}
}

// sumMaps sets r.coarse to the sum of the maps of a band's chosen agents, at the nodes round a spot.
func (r *shortReader) sumMaps(who *choice, band *config.Band, nodes []graph.NodeID, at graph.Spot) {
	s, spread := r.asker.snapshot, 0.0
	for _, n := range nodes {
		spread = max(spread, s.Level.NodePos(n).Dist(at.Pos))
	}
	// An agent snaps to a cell, and its map spreads from a node of that.
	margin := spread + s.Config.Reach.Side + float64(1.5*s.Level.Spacing())
	// These sums are of integers, so their order does not matter.
	clear(r.coarse)
	for p := range r.around(who, band, at.Pos, margin) {
		e := band.Emissions[p.Profile]
		if centre, radius := e.Extent(s.Level, p.Pose); e.TakesLinks() || centre.DistXZ(at.Pos) <= radius+spread {
			r.mapOf(p, who.kind).AddValues(r.coarse, nodes, scaleOf(p))
			r.work++
		}
	}
}
