package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Field gives what is to be avoided at each node.
type Field interface {
	// Read stores the value at each of some nodes, which ascend, in dst.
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
	filled []uint32 // by run: the query that filled it
}

func (t *lazyTable) fit(n int) {
	if len(t.values) < n {
		t.values, t.filled = make([]float32, n), make([]uint32, n>>runShift+1)
	}
}

// A costModel is what the stages of one query share: a terrain, and the field over it. It reads the
// field from a route's weights, which hold all of it, or from a Field, where the query goes.
type costModel struct {
	terrain *Terrain
	weights *Weights // nil when searching
	field   Field    // nil unless it is read as the query goes
	lowest  float64  // of the field
	query   uint32
	// avoid is by node and rates by probe. Both are nil when there is no field.
	avoid, rates []float32
	planes       []plane // the weights', by cell

	atNodes, atProbes lazyTable
	nodes             [1 << runShift]graph.NodeID
	values            [1 << runShift]float64
	fitted            [1024]fittedPlane // by cell, modulo the length
}

type fittedPlane struct {
	plane
	cell  graph.CellID
	query uint32
}

func (m *costModel) begin(t *Terrain, field Field, w *Weights) {
	if m.query++; m.query == math.MaxUint32 {
		*m = costModel{query: 1}
	}
	m.terrain, m.field, m.weights = t, field, w
	m.avoid, m.rates, m.planes, m.lowest = nil, nil, nil, 0
	if w != nil {
		m.avoid, m.planes, m.lowest = w.avoid, w.planes, w.lowest
	} else if field != nil {
		m.atNodes.fit(t.level.NumNodes())
		m.atProbes.fit(len(t.probes))
		m.avoid, m.rates, m.lowest = m.atNodes.values, m.atProbes.values, field.Lowest()
	}
}

// uniform reports whether all open ground costs the same, so that the shortest way is the cheapest.
func (m *costModel) uniform() bool { return m.avoid == nil && m.terrain.uniform }

// needProbe makes m.rates[probe] valid. There must be a Field.
func (m *costModel) needProbe(probe int32) {
	if m.atProbes.filled[probe>>runShift] != m.query {
		m.readProbes(int(probe >> runShift))
	}
}

func (m *costModel) readProbes(run int) {
	m.atProbes.filled[run] = m.query
	first := run << runShift
	nodes := m.terrain.probes[first:min(first+1<<runShift, len(m.terrain.probes))]
	split := m.terrain.deadEndProbes - first
	if split <= 0 || split >= len(nodes) {
		m.field.Read(m.values[:len(nodes)], nodes)
	} else {
		m.field.Read(m.values[:split], nodes[:split])
		m.field.Read(m.values[split:len(nodes)], nodes[split:])
	}
	for i, v := range m.values[:len(nodes)] {
		m.rates[first+i] = float32(rate(float64(capped(v))))
	}
}

// readInto stores the field's values at the nodes from first on in dst, using nodes and values as scratch.
func readInto(dst []float32, field Field, first graph.NodeID, nodes []graph.NodeID, values []float64) {
	for i := range dst {
		nodes[i] = first + graph.NodeID(i)
	}
	field.Read(values[:len(dst)], nodes[:len(dst)])
	for i, v := range values[:len(dst)] {
		dst[i] = capped(v)
	}
}

// planeOf returns a cell's plane, which is valid until the next call. There must be a field.
func (m *costModel) planeOf(c graph.CellID) *plane {
	if m.field == nil {
		return &m.planes[c]
	}
	return m.fitLazily(c)
}

func (m *costModel) fitLazily(c graph.CellID) *plane {
	known := &m.fitted[c%graph.CellID(len(m.fitted))]
	if known.cell != c || known.query != m.query {
		edges := m.terrain.level.Edges(c)
		for i := range edges {
			if run := edges[i].Node >> runShift; m.atNodes.filled[run] != m.query {
				first := run << runShift
				end := min(int(first)+1<<runShift, m.terrain.level.NumNodes())
				readInto(m.avoid[first:end], m.field, first, m.nodes[:], m.values[:])
				m.atNodes.filled[run] = m.query
			}
		}
		known.cell, known.query, known.plane = c, m.query, fitPlane(edges, m.avoid, m.terrain.grid.origin)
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

// maxGradient keeps a plane finite, however thin its cell.
const maxGradient = 1e24

// fitPlane finds the gradient by Green's theorem, which is exact for a linear field.
func fitPlane(edges []graph.Edge, avoid []float32, origin geom.Vec2) plane {
	first := edges[0].A.XZ()
	low, high := avoid[edges[0].Node], avoid[edges[0].Node]
	var corners, flux, b geom.Vec2
	var sum, doubleArea float64
	for i := len(edges) - 1; i >= 0; i-- {
		a, v := edges[i].A.XZ().Sub(first), avoid[edges[i].Node]
		corners, flux = corners.Add(a), flux.Add(a.Sub(b).Left().Scale(float64(v)))
		sum, doubleArea = sum+float64(v), doubleArea+a.Cross(b)
		low, high = min(low, v), max(high, v)
		b = a
	}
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

// at returns the field at p, which is measured from the grid's origin.
func (s *plane) at(p geom.Vec2) float64 {
	return geom.Clamp(float64(s.base+float32(s.dx*float32(p.X))+float32(s.dz*float32(p.Z))), float64(s.low), float64(s.high))
}

// rateAt returns the rate there, without a branch.
func (s *plane) rateAt(x, z float32) float32 {
	bits := int32(math.Float32bits(1 + s.base + float32(s.dx*x) + float32(s.dz*z)))
	return math.Float32frombits(uint32(min(max(bits, s.lowRate), s.highRate)))
}
