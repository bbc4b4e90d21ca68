package query

import (
	"math"
	"slices"
	"weak"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A worker answers one row at a time, in memory that it reuses. A row begins
// with setAsker; bind then points the reader at a formula.
type worker struct {
	answerer *Answerer
	level    *graph.Level
	snapshot *snapshot.Snapshot

	asker  asker
	terms  []boundTerm // of the bound formula
	reader compose.Reader
	// While sampling, terms that are shapes are read at the point itself, and
	// not at the nodes round it.
	sampling bool
	sampled  graph.Spot

	walker  *influence.Propagator // made on first use
	walked  walk
	weights []graph.Weight
	corners []graph.NodeID
	values  []float64
	mapBuf  []byte
	best    ranking
	path    pathScratch
}

func (w *worker) propagator() *influence.Propagator {
	if w.walker == nil {
		w.walker = influence.NewPropagator(w.level)
	}
	return w.walker
}

// point checks a point of a query and returns it in mesh axes. field names it
// in the error.
func (w *worker) point(field string, p msg.Point) (graph.Vec, *msg.Error) {
	for _, x := range p {
		if !(math.Abs(x) <= msg.MaxCoordinate) {
			return graph.Vec{}, msg.Errorf(msg.CodeInvalid, "%s is %v; each coordinate must be a number within %g of zero", field, p, msg.MaxCoordinate)
		}
	}
	return w.level.Up().In(p), nil
}

// snap puts a point on the mesh, and notes in the stamp if that moved it by
// more than a centimetre.
func (w *worker) snap(field string, p graph.Vec, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	reach := w.snapshot.Config.Reach
	spot, ok := w.level.Snap(p, reach)
	if !ok {
		return spot, msg.Errorf(msg.CodeOffMesh, "%s is %v, which is not within %g sideways and %g up or down of the mesh",
			field, w.level.Up().Out(p), reach.Side, reach.Vertical)
	}
	if spot.Pos.Dist(p) > 0.01*w.level.Metre() {
		stamp.Snapped = true
	}
	return spot, nil
}

// position returns the point that a query gives, or else where the asking agent
// stands.
func (w *worker) position(field string, p *msg.Point) (graph.Vec, *msg.Error) {
	switch {
	case p != nil:
		return w.point(field, *p)
	case w.asker.isAgent:
		return w.asker.agent.Vec(), nil
	}
	return graph.Vec{}, msg.Errorf(msg.CodeInvalid, "the query has no place; give %s, or ask as an agent", field)
}

// place is position and then snap.
func (w *worker) place(field string, p *msg.Point, stamp *msg.Stamp) (graph.Spot, *msg.Error) {
	at, err := w.position(field, p)
	if err != nil {
		return graph.Spot{}, err
	}
	return w.snap(field, at, stamp)
}

type formulaKey struct {
	world  string // the hash of its file
	source string
}

// parse returns a query's own formula, from the cache if it can.
func (w *worker) parse(source string) (*parsed, *msg.Error) {
	cfg := w.snapshot.Config
	key := formulaKey{cfg.Hash, source}
	if f, ok := w.answerer.formulas.get(key); ok {
		return f, nil
	}
	p, err := formula.Parse(source, cfg.Names())
	if err != nil {
		return nil, badFormula(err)
	}
	f := &parsed{Program: p, partisan: compose.NeedsFaction(cfg, p), lowest: compose.Lowest(cfg, p), shared: !p.NeedsAsker()}
	const bytesPerCharacter = 32 // of the steps and terms, at most
	w.answerer.formulas.put(key, f, 256+bytesPerCharacter*len(source))
	return f, nil
}

func badFormula(err error) *msg.Error {
	code := msg.CodeBadFormula
	if formula.OverLimit(err) {
		code = msg.CodeLimit
	}
	return msg.Errorf(code, "formula: %v", err)
}

// bind points w.reader at a query's own formula, as the asker reads it.
func (w *worker) bind(source string) (*parsed, *msg.Error) {
	f, err := w.parse(source)
	if err != nil {
		return nil, err
	}
	if t := f.partisan; t != nil && w.asker.faction == compose.NoFaction {
		return nil, msg.Errorf(msg.CodeInvalid, "formula: column %d: %s depends on who asks; give a faction or an agent", t.Column, t.Text)
	}
	if err := w.bindTerms(f.Program); err != nil {
		return nil, err
	}
	w.reader.Bind(w.snapshot, f.Program, w.asker.faction, w)
	return f, nil
}

type peakKey struct {
	snapshot weak.Pointer[snapshot.Snapshot]
	formula  *parsed
	faction  int
}

// spanLevel makes the whole level the extent of the bound formula. The pass
// over it is shared by a tick's queries, unless it depends on the asker.
func (w *worker) spanLevel(f *parsed) {
	if !f.HasPeaks() {
		return
	}
	if !f.shared || slices.ContainsFunc(w.terms, func(t boundTerm) bool { return t.weights != nil }) {
		w.reader.LevelPeaks()
		return
	}
	key := peakKey{weak.Make(w.snapshot), f, w.asker.faction}
	if peaks, ok := w.answerer.peaks.get(key); ok {
		w.reader.SetPeaks(peaks)
		return
	}
	peaks := slices.Clone(w.reader.LevelPeaks())
	w.answerer.peaks.put(key, peaks, 8*len(peaks)+len(f.String()))
}

type mapKey struct {
	emission *influence.Emission
	anchor   influence.Stand
	shut     weak.Pointer[graph.Blocked] // weak, since it is larger than a map
}

// agentMap returns the map of one kind that an agent has in this tick's layers,
// computed again from its key. It is nil if the agent gives off none.
func (w *worker) agentMap(agent *snapshot.Record, kind int) influence.Map {
	e := emissionOf(w.snapshot.Config, agent, kind)
	if e == nil {
		return nil
	}
	anchor, ok := e.Anchor(agent.Stand)
	if !ok {
		return nil
	}
	key := mapKey{e, anchor, weak.Make(w.snapshot.Shut)}
	m, ok := w.answerer.maps.get(key)
	if !ok {
		w.mapBuf = w.propagator().AppendMap(w.mapBuf[:0], e, anchor, w.snapshot.Shut)
		m = slices.Clone(w.mapBuf)
		w.answerer.maps.put(key, m, len(m))
	}
	return m
}

func emissionOf(cfg *config.Config, agent *snapshot.Record, kind int) *influence.Emission {
	emits := cfg.Profiles[agent.Profile].Emits
	for i := range emits {
		if emits[i].Kind == kind {
			return &emits[i].Emission
		}
	}
	return nil
}

// scaleOf returns the value that a weight of 1 in an agent's map stands for.
func scaleOf(agent *snapshot.Record) float64 { return float64(agent.Strength) * snapshot.Unit }

// resized returns s with n elements, of any value.
func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
