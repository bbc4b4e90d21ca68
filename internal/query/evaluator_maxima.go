package query

import (
	"cmp"
	"slices"
	"weak"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// The work (see evaluator.work) that finding one highest value may spend on nodes, and again on agents.
const (
	levelPeakWork = 2048
	localPeakWork = 256
)

// normalizeOverLevel makes the whole level the extent of the bound formula.
func (e *evaluator) normalizeOverLevel(*compiled) { e.setLevelMaxima(&e.binding) }

// setLevelMaxima makes the whole level a formula's extent. The pass over it is shared by a tick's
// queries, unless it depends on the asker.
func (e *evaluator) setLevelMaxima(b *binding) {
	f := b.formula
	if !f.Normalizes() {
		return
	}
	// Neither the pass nor what follows may depend on which query makes it.
	defer e.influence.keepWalks(e.influence.keepsWalks)
	e.influence.keepWalks(true)
	shared := f.shared && !slices.ContainsFunc(b.terms, func(t boundTerm) bool { return t.hasAgent })
	var key maximaKey
	if shared {
		key = maximaKey{weak.Make(e.asker.snapshot), f, e.asker.faction}
		if maxima, ok := e.formulas.maxima.Get(key); ok {
			b.reader.SetMaxima(maxima)
			return
		}
	}
	if e.isShort(f) {
		e.openMaps(b)
		e.peaks.level = slices.AppendSeq(e.peaks.level[:0], e.level.Nodes())
		e.findPeaks(b, e.peaks.level, e.asker.snapshot.Places().All(), levelPeakWork)
	} else {
		b.reader.LevelMaxima()
	}
	if maxima := b.reader.Maxima(); shared {
		e.formulas.maxima.Put(key, slices.Clone(maxima), entryBytes+8*len(maxima)+len(f.String()))
	}
}

// normalizeOver makes some nodes, and the ground about them, the extent of the bound formula.
func (e *evaluator) normalizeOver(nodes []graph.NodeID) {
	if !e.formula.Normalizes() || !e.readsShort() || len(nodes) == 0 {
		e.reader.MaximaOver(nodes)
		return
	}
	e.openMaps(&e.binding)
	s, box := e.asker.snapshot, graph.Box{Min: e.level.NodePos(nodes[0]), Max: e.level.NodePos(nodes[0])}
	for _, n := range nodes {
		box.Include(e.level.NodePos(n))
	}
	e.peaks.agents = e.peaks.agents[:0]
	for p := range s.Places().Within(box.Grown(s.Config.Reach.Side+e.level.Spacing(), 0)) {
		e.peaks.agents = append(e.peaks.agents, *p)
	}
	e.findPeaks(&e.binding, nodes, e.peaks.agents, localPeakWork)
}

// openMaps binds a formula's named maps, which may need e.peaks for extents of their own.
func (e *evaluator) openMaps(b *binding) { e.eachShortTerm(b, new(uint64), func(*boundTerm) {}) }

// A peakFinder is the memory of findPeaks.
type peakFinder struct {
	level  []graph.NodeID // the open nodes
	agents []snapshot.Place
	coarse []float64
	place  []int32 // by node: where it is in the extent, if that entry is this node
	leads  []lead
	terms  []choice
}

// A lead is a node or an agent at which a highest value may be, with what the layers give there.
type lead struct {
	coarse float64
	id     msg.AgentID // 0 for a node
	index  int         // of the node or the agent
}

func (a lead) compare(b lead) int {
	return cmp.Or(cmp.Compare(b.coarse, a.coarse), cmp.Compare(a.id, b.id))
}

// findPeaks sets the maxima of a formula that reads short ranges. Their peaks lie between nodes, and
// the layers misplace them. So it reads the formula afresh at the nodes that the layers rank highest,
// and at the agents that are nearest to any node of the extent, in the same order, as far as a budget goes.
func (e *evaluator) findPeaks(b *binding, nodes []graph.NodeID, agents []snapshot.Place, budget int) {
	f := &e.peaks
	f.coarse, f.place = resized(f.coarse, len(nodes)), resized(f.place, e.level.NumNodes())
	for i, n := range nodes {
		f.place[n] = int32(i)
	}
	e.listChoices(b)
	for b.reader.SetMaxima(nil); len(b.reader.Maxima()) < b.formula.NumMaxima(); {
		b.reader.Argument(f.coarse, nodes)
		highest := -formula.MaxValue

		byNode := func(x, y lead) int {
			if x.coarse != y.coarse {
				return x.compare(y)
			}
			return e.level.CompareNodes(nodes[x.index], nodes[y.index])
		}
		top := shortlist{leads: f.leads[:0], most: budget / 4}
		for i, coarse := range f.coarse {
			top.offer(lead{coarse: coarse, index: i}, byNode)
		}
		until := e.work() + budget
		for _, l := range top.sorted(byNode) {
			if e.work() >= until || l.coarse < highest && e.work() >= until-budget/2 {
				break
			}
			highest = max(highest, e.argumentAt(b, e.nodeSpot(nodes[l.index])))
		}

		top = shortlist{leads: top.leads[:0], most: budget / 2}
		for i := range agents {
			p := &agents[i]
			if p.Node == graph.NoNode || !slices.ContainsFunc(f.terms, func(c choice) bool { return e.gives(&c, p) }) {
				continue
			}
			if at := int(f.place[p.Node]); at < len(nodes) && nodes[at] == p.Node {
				top.offer(lead{f.coarse[at], p.ID, i}, lead.compare)
			}
		}
		until = e.work() + budget
		for _, l := range top.sorted(lead.compare) {
			if e.work() >= until {
				break
			}
			highest = max(highest, e.argumentAtAgent(b, &agents[l.index]))
		}
		f.leads = top.leads
		b.reader.AddMaximum(highest)
	}
}

// listChoices sets e.peaks.terms to the agents that a formula reads of kinds with a short range.
func (e *evaluator) listChoices(b *binding) {
	f := &e.peaks
	f.terms = f.terms[:0]
	e.eachShortTerm(b, new(uint64), func(t *boundTerm) {
		e.short.factions = compose.AppendFactions(e.short.factions[:0], e.asker.snapshot.Config, t.Term, e.asker.faction)
		c := choose(t, e.short.factions)
		if !slices.Contains(f.terms, c) {
			f.terms = append(f.terms, c)
		}
	})
}

// gives reports whether an agent is chosen, and gives off the kind.
func (e *evaluator) gives(c *choice, p *snapshot.Place) bool {
	return c.has(p) && emissionOf(e.asker.snapshot.Config, p, c.kind) != nil
}

func (e *evaluator) argumentAtAgent(b *binding, p *snapshot.Place) float64 {
	highest, last := -formula.MaxValue, graph.Spot{Cell: graph.NoCell}
	for i := range e.peaks.terms {
		c := &e.peaks.terms[i]
		if !e.gives(c, p) {
			continue
		}
		source := e.short.sourceOf(p, c.kind, emissionOf(e.asker.snapshot.Config, p, c.kind))
		if source == nil || source.From.Cell == graph.NoCell {
			continue
		}
		if peak := source.Peak(e.level); peak != last {
			highest, last = max(highest, e.argumentAt(b, peak)), peak
		}
	}
	return highest
}

func (e *evaluator) argumentAt(b *binding, spot graph.Spot) float64 {
	e.moveTo(spot)
	e.readTerms(b)
	var value [1]float64
	e.machine.Argument(value[:], b.formula.Program, &b.values, 0, b.reader.Maxima())
	return value[0]
}

// A shortlist keeps the first few of the leads that it is offered, in time that is linear in their number.
type shortlist struct {
	leads []lead
	most  int
	full  bool // leads[most-1] is as far down as the list goes
}

func (s *shortlist) offer(l lead, compare func(a, b lead) int) {
	if s.full && (l.coarse < s.leads[s.most-1].coarse || compare(l, s.leads[s.most-1]) >= 0) {
		return
	}
	if s.leads = append(s.leads, l); len(s.leads) == 2*s.most {
		s.leads, s.full = s.sorted(compare), true
	}
}

func (s *shortlist) sorted(compare func(a, b lead) int) []lead {
	slices.SortFunc(s.leads, compare)
	return s.leads[:min(len(s.leads), s.most)]
}
