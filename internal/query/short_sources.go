package query

import (
	"cmp"
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A shortSource is a place round which a formula has more detail than the nodes show.
type shortSource struct {
	ID    msg.AgentID
	At    graph.Vec // the agent's place on the ground, or where a link lets its influence out
	Range float64
}

// appendShortSources appends the short sources that the bound formula reads and whose range comes
// within margin of the segment from a to b, by range and then by id. A band that has more than most
// of them for one term is left out.
func (e *evaluator) appendShortSources(dst []shortSource, a, b graph.Vec, margin float64, most int) []shortSource {
	if e.short.leftOut = math.Inf(1); !e.readsShort() {
		return dst
	}
	first := len(dst)
	line := corridor{a, b, margin}
	e.eachShortTerm(&e.binding, new(uint64), func(t *boundTerm) {
		if t.NeedsAsker() {
			dst = e.short.appendOne(dst, &t.agent, t.Kind, &line)
			return
		}
		e.short.factions = compose.AppendFactions(e.short.factions[:0], e.asker.snapshot.Config, t.Term, e.asker.faction)
		who := choose(t, e.short.factions)
		for band := range e.asker.snapshot.Config.Kinds[t.Kind].Short {
			dst = e.short.appendBand(dst, &who, band, &line, most)
		}
	})
	slices.SortFunc(dst[first:], func(x, y shortSource) int {
		return cmp.Or(cmp.Compare(x.Range, y.Range), cmp.Compare(x.ID, y.ID), cmp.Compare(x.At.X, y.At.X), cmp.Compare(x.At.Z, y.At.Z), cmp.Compare(x.At.Y, y.At.Y))
	})
	return dst[:first+len(slices.Compact(dst[first:]))]
}

// eachShortTerm visits the layer terms of a formula and of its named maps whose kind has a short
// range. opened has a bit for each named map that has been visited.
func (e *evaluator) eachShortTerm(b *binding, opened *uint64, visit func(*boundTerm)) {
	cfg := e.asker.snapshot.Config
	for i := range b.terms {
		t := &b.terms[i]
		if t.Reads == formula.Layer && len(cfg.Kinds[t.Kind].Short) > 0 {
			visit(t)
		}
		if t.Reads != formula.NamedMap {
			continue
		}
		if m, bit := e.openMap(t), uint64(1)<<compose.MapIndex(cfg, t.Name); m != nil && *opened&bit == 0 {
			*opened |= bit
			e.eachShortTerm(&m.binding, opened, visit)
		}
	}
}

// A corridor is the space within a margin of a segment.
type corridor struct {
	a, b   graph.Vec
	margin float64
}

func (c *corridor) middle() graph.Vec { return c.a.Lerp(c.b, 0.5) }

func (c *corridor) radius() float64 { return float64(c.a.Dist(c.b)/2) + c.margin }

// meets reports whether a point may be within reach of the corridor, if the ground under that is
// no further than vertical from its straight line.
func (c *corridor) meets(p graph.Vec, reach, vertical float64) bool {
	closest, _ := p.ClosestXZ(c.a, c.b)
	reach += c.margin
	return closest.DistXZ(p) <= reach && math.Abs(p.Y-float64((c.a.Y+c.b.Y)/2)) <= reach+vertical+float64(math.Abs(c.a.Y-c.b.Y)/2)
}

func (r *shortReader) appendBand(dst []shortSource, who *choice, index int, line *corridor, most int) []shortSource {
	cfg, first := r.asker.snapshot.Config, len(dst)
	band := &cfg.Kinds[who.kind].Short[index]
	least := r.leastRange(who, band)
	if math.IsInf(least, 1) {
		return dst
	}
	for p := range r.around(who, band, line.middle(), line.radius()+cfg.Reach.Side) {
		e := band.Emissions[p.Profile]
		if len(r.zoneList) == 1 && !line.meets(p.Vec(), e.Range+cfg.Reach.Side, 2*cfg.Reach.Vertical) {
			continue
		}
		if dst = r.appendSource(dst, p, who.kind, e, line); len(dst)-first > most {
			r.leftOut = min(r.leftOut, least)
			return dst[:first]
		}
	}
	return dst
}

// leastRange returns the least range in a band that the chosen factions have anywhere in this tick, or +Inf.
func (r *shortReader) leastRange(who *choice, band *config.Band) float64 {
	least, places := math.Inf(1), r.asker.snapshot.Places()
	for profile, e := range band.Emissions {
		if e == nil || e.Range >= least {
			continue
		}
		for i, present := range places.FactionsOf(profile) {
			if present&who.factions[i] != 0 {
				least = e.Range
			}
		}
	}
	return least
}

// shortestRange returns the least short range that the bound formula reads anywhere in this tick, or +Inf.
func (e *evaluator) shortestRange() float64 {
	least, cfg := math.Inf(1), e.asker.snapshot.Config
	e.eachShortTerm(&e.binding, new(uint64), func(t *boundTerm) {
		if t.NeedsAsker() {
			if own := emissionOf(cfg, &t.agent, t.Kind); own != nil && cfg.IsShort(own) {
				least = min(least, own.Range)
			}
			return
		}
		e.short.factions = compose.AppendFactions(e.short.factions[:0], cfg, t.Term, e.asker.faction)
		who := choose(t, e.short.factions)
		for i := range cfg.Kinds[t.Kind].Short {
			least = min(least, e.short.leastRange(&who, &cfg.Kinds[t.Kind].Short[i]))
		}
	})
	return least
}

func (r *shortReader) appendOne(dst []shortSource, p *snapshot.Place, kind int, line *corridor) []shortSource {
	cfg := r.asker.snapshot.Config
	e := emissionOf(cfg, p, kind)
	if e == nil || !cfg.IsShort(e) {
		return dst
	}
	r.zones(line.middle(), e.Links, e.Range+line.radius())
	return r.appendSource(dst, p, kind, e, line)
}

// appendSource appends the places from which an agent reaches a corridor whose zones are in r.zoneList.
func (r *shortReader) appendSource(dst []shortSource, p *snapshot.Place, kind int, e *influence.Emission, line *corridor) []shortSource {
	source := r.sourceOf(p, kind, e)
	if source == nil {
		return dst
	}
	vertical := r.asker.snapshot.Config.Reach.Vertical
	if line.meets(source.From.Pos, e.Range, vertical) {
		dst = append(dst, shortSource{p.ID, source.From.Pos, e.Range})
	}
	for _, zone := range r.zoneList[1:] {
		left := e.Range - source.From.Pos.Dist(zone.At) - (zone.Spent - zone.Landing.Dist(line.middle()))
		if e.TakesLinks() && left > 0 && line.meets(zone.Landing, left, vertical) {
			dst = append(dst, shortSource{p.ID, zone.Landing, left})
		}
	}
	return dst
}
