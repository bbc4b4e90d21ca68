package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/base/prefetch"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Field gives what is to be avoided at each node.
type Field interface {
	// Read stores the value at each of some nodes in dst. An ID that has no node may get any.
	Read(dst []float64, nodes []graph.NodeID)
	// Lowest returns a number that no value is below. The closer it is, the less is searched.
	Lowest() float64
}

const (
	// minRate keeps costs positive however attractive a place is.
	minRate = 0.1
	// maxAvoid is the size at which a field's values are capped.
	maxAvoid = 1e15
)

// rate returns what a unit of length costs on ground of cost 1.
func rate(avoid float64) float64 {
	if avoid < minRate-1 {
		return minRate
	}
	return 1 + avoid
}

func rate32(avoid float32) float32 {
	if sum := 1 + avoid; sum > minRate {
		return sum
	}
	return minRate
}

// capped returns a field's value as it is stored.
func capped(v float64) float32 { return float32(geom.Clamp(v, -maxAvoid, maxAvoid)) }

// A costModel is what the stages of one query share: a terrain, and the field over it. It reads the
// field from a route's weights, which hold all of it, or from a Field, where the query goes.
type costModel struct {
	terrain *Terrain
	costs
	close closeUp

	// Rates at probes are read a run at a time. runAt has, by run, firstRun plus its place in runs. Those of
	// earlier queries are below firstRun.
	runs     [][1 << runShift]float32
	runAt    []uint32
	firstRun uint32
	// fitted has the planes that this query has fitted, and fittedTo the values at their cells' nodes.
	// lastFits has, by cell modulo its length, the last that was fitted. Those of earlier queries are below firstFit.
	fitted   []fittedPlane
	fittedTo []float32
	lastFits [4096]lastFit
	firstFit int32

	places   []int32
	outlines [][]graph.Edge
	nodes    []graph.NodeID
	values   []float64
	atNodes  []float32
}

const runShift = 5

// costs are where a query reads its field.
type costs struct {
	metric   *cch.Metric // nil when searching by A*
	hasField bool
	lowest   float64              // of the field
	field    Field                // nil unless it is read as the query goes
	avoid    paged.Array[float32] // the weights', by node
	planes   paged.Array[plane]   // the weights', by cell; if nil, planes are fitted as they are needed
}

type fittedPlane struct {
	plane
	cell  graph.CellID
	first int32 // in fittedTo
}

// A lastFit is a cell, and firstFit plus its place in fitted.
type lastFit struct {
	cell  graph.CellID
	place int32
}

func (m *costModel) begin(t *Terrain, field Field, w *Weights) {
	m.terrain = t
	m.forgetPlanes()
	switch m.close.begin(nil); {
	case w != nil:
		m.costs = costs{metric: w.metric, hasField: w.avoid != nil, lowest: w.lowest, avoid: w.avoid, planes: w.planes}
	case field != nil:
		m.costs = costs{hasField: true, lowest: field.Lowest(), field: field}
	default:
		m.costs = costs{}
	}
}

func (m *costModel) forgetPlanes() {
	if m.firstFit += int32(len(m.fitted)); m.firstFit == 0 || m.firstFit > math.MaxInt32/2 {
		clear(m.lastFits[:])
		m.firstFit = 1
	}
	m.fitted, m.fittedTo = m.fitted[:0], m.fittedTo[:0]
}

// uniform reports whether all open ground costs the same, so that the shortest way is the cheapest.
func (m *costModel) uniform() bool { return !m.hasField && m.terrain.uniform }

// read returns the field's values at some nodes, which are valid until the next call.
func (m *costModel) read(nodes []graph.NodeID) []float64 {
	m.values = resized(m.values, len(nodes))
	if m.field != nil {
		m.field.Read(m.values, nodes)
		return m.values
	}
	for i, n := range nodes {
		m.values[i] = float64(*m.avoid.At(uint32(n)))
	}
	return m.values
}

// forgetProbes must come before a search's first knownRate.
func (m *costModel) forgetProbes() {
	if n := (len(m.terrain.probes)+m.terrain.level.NumNodes())>>runShift + 1; len(m.runAt) < n || m.firstRun > math.MaxInt32 {
		m.runAt, m.firstRun = make([]uint32, n+n/16), 1 // with room for the ground to change
	}
	m.firstRun, m.runs = m.firstRun+uint32(len(m.runs)), m.runs[:0]
}

// knownRate returns the rate at a probe, if its run has been read. It leaves readRun to the caller, so as to be inlined.
func (m *costModel) knownRate(probe int32) (rate float32, known bool) {
	if at := m.runAt[probe>>runShift] - m.firstRun; uint(at) < uint(len(m.runs)) {
		return m.runs[at][probe&(1<<runShift-1)], true
	}
	return 0, false
}

// readRun reads the run that a probe is in, and returns the probe's rate.
func (m *costModel) readRun(probe int32) float32 {
	if !m.hasField {
		return 1
	}
	t, first := m.terrain, probe>>runShift<<runShift
	m.runAt[probe>>runShift], m.runs = m.firstRun+uint32(len(m.runs)), extended(m.runs, 1)
	var nodes []graph.NodeID
	if int(first) >= len(t.probes) {
		m.nodes = m.nodes[:0]
		for n := t.node(first); len(m.nodes) < 1<<runShift && int(n) < t.level.NumNodes(); n++ {
			m.nodes = append(m.nodes, n)
		}
		nodes = m.nodes
	} else if nodes = t.probes[first:][:1<<runShift]; nodes[len(nodes)-1] == graph.NoNode {
		nodes = nodes[:slices.Index(nodes, graph.NoNode)]
	}
	if int(first) < len(t.probes) {
		prefetch.Slice(t.probes[max(int(first)-1<<runShift, 0):min(int(first)+2<<runShift, len(t.probes))]) // the runs beside it are likely to be next
	}
	rates := &m.runs[len(m.runs)-1]
	storeRates(rates[:], m.read(nodes))
	return rates[probe-first]
}

// planeOf returns a cell's plane. There must be a field.
func (m *costModel) planeOf(c graph.CellID) plane {
	if m.planes != nil {
		return *m.planes.At(uint32(c))
	}
	return m.fittedIn(c).plane
}

// rateIn returns the rate at a point of a cell, on its plane.
func (m *costModel) rateIn(c graph.CellID, p geom.Vec2) float64 {
	fit, at := m.planeOf(c), p.Sub(m.terrain.grid.origin)
	return float64(fit.rateAt(float32(at.X), float32(at.Z)))
}

// planesOf returns the planes of some cells, in the memory of room. That is far quicker than asking for each.
func (m *costModel) planesOf(room []plane, cells []graph.CellID) []plane {
	room = resized(room, len(cells))
	if planes := m.planes; planes != nil {
		for i, c := range cells {
			room[i] = *planes.At(uint32(c))
		}
		return room
	}
	for i, place := range m.fit(cells) {
		room[i] = m.fitted[place].plane
	}
	return room
}

func (m *costModel) fittedIn(c graph.CellID) *fittedPlane {
	last := m.lastFits[c%graph.CellID(len(m.lastFits))]
	place := last.place - m.firstFit
	if last.cell != c || place < 0 {
		place = m.fit([]graph.CellID{c})[0]
	}
	return &m.fitted[place]
}

// fit fits the planes of some cells, with one read of the field, and returns their places in m.fitted.
func (m *costModel) fit(cells []graph.CellID) []int32 {
	known, places := len(m.fitted), resized(m.places, len(cells))
	fitted, next, firstFit := extended(m.fitted, len(cells)), int32(known), m.firstFit
	for i, c := range cells {
		// Each is listed in turn, and stays if it is new. No branch could foresee which are, so isNew is 0 or -1.
		last := &m.lastFits[c%graph.CellID(len(m.lastFits))]
		place := last.place - firstFit
		isNew := int32(-int64(last.cell^c)>>63) | place>>31
		place += (next - place) & isNew
		fitted[next].cell, last.cell, last.place, places[i] = c, c, firstFit+place, place
		next -= isNew
	}
	m.fitted, m.places, fitted = fitted[:next], places, fitted[known:next]
	if len(fitted) == 0 {
		return places
	}
	outlines, nodes := resized(m.outlines, len(fitted)), m.nodes[:0]
	for i := range fitted {
		outlines[i] = m.terrain.level.Edges(fitted[i].cell)
	}
	for _, edges := range outlines {
		prefetch.Slice(edges)
	}
	for _, edges := range outlines {
		for i := range edges {
			nodes = append(nodes, edges[i].Node)
		}
	}
	first := len(m.fittedTo)
	m.outlines, m.nodes, m.fittedTo = outlines, nodes, extended(m.fittedTo, len(nodes))
	storeCapped(m.fittedTo[first:], m.read(nodes))
	for i, edges := range outlines {
		fit, values := &fitted[i], m.fittedTo[first:][:len(edges)]
		if m.close.refits && m.sourcesIn(fit.cell).inHalo {
			m.readExactly(values, fit.cell, edges)
		}
		fit.fitTo(edges, values, m.terrain.grid.origin)
		fit.first, first = int32(first), first+len(edges)
	}
	clear(outlines)
	return places
}

// atNodesOf returns the field at the nodes of a cell's edges, which is valid until the next call.
func (m *costModel) atNodesOf(c graph.CellID, edges []graph.Edge) []float32 {
	if m.field != nil {
		first := m.fittedIn(c).first
		return m.fittedTo[first:][:len(edges)]
	}
	m.atNodes = appendAtNodes(m.atNodes[:0], m.avoid, edges)
	return m.atNodes
}

func appendAtNodes(dst []float32, avoid paged.Array[float32], edges []graph.Edge) []float32 {
	for i := range edges {
		dst = append(dst, *avoid.At(uint32(edges[i].Node)))
	}
	return dst
}
