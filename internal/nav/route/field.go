package route

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/paged"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/route/cch"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Field gives what is to be avoided at each node.
type Field interface {
	// Read stores the value at each of some nodes, which ascend, in dst. An ID that has no node may get any.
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

// capped returns a field's value as it is stored.
func capped(v float64) float32 { return float32(geom.Clamp(v, -maxAvoid, maxAvoid)) }

// A search reads its field 1<<runShift nodes at a time.
const runShift = 5

// A lazyTable is a table that one query fills in, a run at a time, as it needs it.
type lazyTable struct {
	values []float32
	pages  paged.Array[float32] // over values
	filled []uint32             // by run: the query that filled it
}

func (t *lazyTable) fit(n int) {
	if len(t.values) < n {
		n = (n + n/16 + paged.Len) &^ (paged.Len - 1) // with room for the ground to change
		t.values, t.filled = make([]float32, n), make([]uint32, n>>runShift)
		t.pages = paged.Over(t.values)
	}
}

// A costModel is what the stages of one query share: a terrain, and the field over it. It reads the
// field from a route's weights, which hold all of it, or from a Field, where the query goes.
type costModel struct {
	terrain *Terrain
	costs
	query uint32
	close closeUp

	atNodes, atProbes lazyTable
	nodes             [1 << runShift]graph.NodeID
	values            [1 << runShift]float64
	fitted            [1024]fittedPlane // by cell, modulo the length
}

// costs are where a query reads its field.
type costs struct {
	metric *cch.Metric          // nil when searching by A*
	field  Field                // nil unless it is read as the query goes
	lowest float64              // of the field
	avoid  paged.Array[float32] // by node; nil when there is no field
	planes paged.Array[plane]   // the weights', by cell; if nil, planes are fitted as they are needed
}

type fittedPlane struct {
	plane
	cell  graph.CellID
	query uint32
}

func (m *costModel) begin(t *Terrain, field Field, w *Weights) {
	if m.query++; m.query >= math.MaxUint32-1 { // a query may take two numbers
		*m = costModel{query: 1}
	}
	m.terrain, m.costs = t, costs{field: field}
	m.close.begin(nil)
	if w != nil {
		m.metric, m.avoid, m.planes, m.lowest = w.metric, w.avoid, w.planes, w.lowest
	} else if field != nil {
		m.atNodes.fit(t.level.NumNodes())
		m.avoid, m.lowest = m.atNodes.pages, field.Lowest()
	}
}

// uniform reports whether all open ground costs the same, so that the shortest way is the cheapest.
func (m *costModel) uniform() bool { return m.avoid == nil && m.terrain.uniform }

// rateAt returns the rate at a probe. There must be a field, and m.atProbes must fit the terrain.
func (m *costModel) rateAt(probe int32) float32 {
	if m.atProbes.filled[probe>>runShift] != m.query {
		m.readProbes(probe)
	}
	return m.atProbes.values[probe]
}

// readProbes reads the run that a probe is in.
func (m *costModel) readProbes(probe int32) {
	t, first := m.terrain, probe>>runShift<<runShift
	m.atProbes.filled[probe>>runShift] = m.query
	var nodes []graph.NodeID
	if int(first) >= len(t.probes) {
		nodes = m.runOfNodes(t.node(first))
	} else if nodes = t.probes[first:][:1<<runShift]; nodes[len(nodes)-1] == graph.NoNode {
		nodes = nodes[:slices.Index(nodes, graph.NoNode)]
	}
	rates := m.atProbes.values[first:][:len(nodes)]
	if m.field == nil {
		for i, n := range nodes {
			rates[i] = float32(rate(float64(*m.avoid.At(uint32(n)))))
		}
		return
	}
	m.field.Read(m.values[:len(nodes)], nodes)
	for i := range rates {
		rates[i] = float32(rate(float64(capped(m.values[i]))))
	}
}

func (m *costModel) runOfNodes(first graph.NodeID) []graph.NodeID {
	nodes := m.nodes[:min(len(m.nodes), m.terrain.level.NumNodes()-int(first))]
	for i := range nodes {
		nodes[i] = first + graph.NodeID(i)
	}
	return nodes
}

// planeOf returns a cell's plane, which is valid until the next call. There must be a field.
func (m *costModel) planeOf(c graph.CellID) *plane {
	if m.planes != nil {
		return m.planes.At(uint32(c))
	}
	return m.fitLazily(c)
}

func (m *costModel) fitLazily(c graph.CellID) *plane {
	known := &m.fitted[c%graph.CellID(len(m.fitted))]
	if known.cell != c || known.query != m.query {
		edges := m.terrain.level.Edges(c)
		for i := range edges {
			if run := edges[i].Node >> runShift; m.field != nil && m.atNodes.filled[run] != m.query {
				nodes := m.runOfNodes(run << runShift)
				m.field.Read(m.values[:len(nodes)], nodes)
				for k, n := range nodes {
					m.atNodes.values[n] = capped(m.values[k])
				}
				m.atNodes.filled[run] = m.query
			}
		}
		avoid := m.avoid
		if m.close.refits && m.sourcesIn(c).inHalo {
			avoid = m.exactAtNodes(c, edges)
		}
		known.cell, known.query, known.plane = c, m.query, fitPlane(edges, avoid, m.terrain.grid.origin)
	}
	return &known.plane
}

// A plane fits the field in one cell, for trying paths out cheaply.
type plane struct {
	base, dx, dz float32 // at the grid's origin
	low, high    float32 // among the cell's nodes
	// lowRate and highRate are the bits of their rates. Those of a positive float order as it
	// does, and clamping an integer is quicker.
	lowRate, highRate int32
}

const planeBytes = 28

// maxGradient keeps a plane finite, however thin its cell.
const maxGradient = 1e24

// fitPlane finds the gradient by Green's theorem, which is exact for a linear field.
func fitPlane(edges []graph.Edge, avoid paged.Array[float32], origin geom.Vec2) plane {
	first := edges[0].A.XZ()
	least, most := int32(math.MaxInt32), int32(math.MinInt32)
	var corners, flux, b geom.Vec2
	var sum, doubleArea float64
	for i := len(edges) - 1; i >= 0; i-- {
		a, v := edges[i].A.XZ().Sub(first), *avoid.At(uint32(edges[i].Node))
		corners, flux = corners.Add(a), flux.Add(a.Sub(b).Left().Scale(float64(v)))
		sum, doubleArea = sum+float64(v), doubleArea+a.Cross(b)
		rank := ordered(int32(math.Float32bits(v)))
		least, most = min(least, rank), max(most, rank)
		b = a
	}
	low, high := math.Float32frombits(uint32(ordered(least))), math.Float32frombits(uint32(ordered(most)))
	share := 1 / float64(len(edges))
	bits := func(avoid float32) int32 { return int32(math.Float32bits(float32(rate(float64(avoid))))) }
	fit := plane{low: low, high: high, lowRate: bits(low), highRate: bits(high)}
	if low < high && doubleArea > 0 && high > minRate-1 {
		gradient := flux.Scale(2 / doubleArea)
		fit.dx, fit.dz = float32(geom.Clamp(gradient.X, -maxGradient, maxGradient)), float32(geom.Clamp(gradient.Z, -maxGradient, maxGradient))
	}
	centre := first.Sub(origin).Add(corners.Scale(share))
	fit.base = float32(float64(sum*share) - centre.Dot(geom.Vec2{X: float64(fit.dx), Z: float64(fit.dz)}))
	return fit
}

// ordered turns a float's bits into an integer that orders as the float does, and back. Comparing those is quicker.
func ordered(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

// at returns the field at p, which is measured from the grid's origin.
func (s *plane) at(p geom.Vec2) float64 {
	return geom.Clamp(float64(s.base+float32(s.dx*float32(p.X))+float32(s.dz*float32(p.Z))), float64(s.low), float64(s.high))
}

// rateAt returns the rate there, without a branch.
func (s *plane) rateAt(x, z float32) float32 {
	bits := int32(math.Float32bits(1 + s.base + float32(s.dx*x) + float32(s.dz*z)))
	return math.Float32frombits(uint32(min(max(bits, s.lowRate), s.highRate)))
}
