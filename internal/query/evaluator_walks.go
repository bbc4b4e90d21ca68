package query

import (
	"math"
	"slices"

	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A walk is a row's search outward from one place. Its Limit is 0 until there has been one.
type walk struct {
	influence.Survey
	useful float64 // how far that of a distance term is worth taking
}

// walkFrom returns a search from the asker of at least that radius. It goes as
// far as any interest of the bound formula needs, so a row searches once.
func (e *evaluator) walkFrom(me graph.Spot, radius float64) *walk {
	out := &e.walked
	if out.Limit >= radius {
		return out
	}
	for i := range e.terms {
		if e.terms[i].Reads == formula.Interest {
			radius = max(radius, e.terms[i].Far)
		}
	}
	e.influence.propagator().Walker.Survey(&out.Survey, me, radius, e.asker.filter)
	return out
}

// find returns the index of a node, or -1. It tries a guess first.
func (k *walk) find(n graph.NodeID, guess int) int {
	if guess < len(k.Nodes) && k.Nodes[guess] == n {
		return guess
	}
	if at, found := slices.BinarySearch(k.Nodes, n); found {
		return at
	}
	return -1
}

// interest sets dst, which is zeros, to the value of interest(radius) at the nodes.
func (k *walk) interest(dst []float64, nodes []graph.NodeID, radius float64) {
	at := -1
	for i, n := range nodes {
		if at = k.find(n, at+1); at >= 0 && float64(k.Distances[at]) < radius {
			dst[i] = 1 - float64(k.Distances[at])/radius
		}
	}
}

// newWalk returns the walk of a distance term, which is not taken until a value is needed.
func (e *evaluator) newWalk(t *boundTerm) *walk {
	k := &e.walks[e.measured]
	e.measured++
	k.Limit, k.Nodes, k.useful = 0, k.Nodes[:0], min(t.Far+float64(0.01*e.level.Metre()), maxRadius(e.level))
	return k
}

// measureInFull makes distance terms true even where the formula cannot tell. It must come before any is read.
func (e *evaluator) measureInFull() {
	for i := range e.measured {
		e.walks[i].useful = maxRadius(e.level)
	}
}

// extend takes a term's walk further, since it has not reached a place, and reports false if it is
// at its end. It goes at least twice as far, so all the tries cost little more than the last.
func (e *evaluator) extend(t *boundTerm, towards graph.Vec) bool {
	k := t.walk
	if k.Limit >= k.useful {
		return false
	}
	limit := max(2*k.Limit, float64(1.25*t.centre.Pos.Dist(towards))+e.level.Spacing())
	if 1.5*limit > k.useful {
		limit = k.useful
	}
	e.influence.propagator().Walker.Survey(&k.Survey, t.centre, limit, e.asker.filter)
	return true
}

// distanceAt returns the value of a distance term at a spot.
func (e *evaluator) distanceAt(t *boundTerm, at graph.Spot) float64 {
	for t.walk.Limit == 0 || math.IsInf(t.walk.Distance(at), 1) {
		if !e.extend(t, at.Pos) {
			return maxRadius(e.level)
		}
	}
	return t.walk.Distance(at)
}

// distances sets dst to the values of a distance term at the nodes.
func (e *evaluator) distances(dst []float64, t *boundTerm, nodes []graph.NodeID) {
	k, at, beyond := t.walk, -1, maxRadius(e.level)
	for i, n := range nodes {
		at = k.find(n, at+1)
		for at < 0 && e.level.NodeOpen(n) && e.extend(t, e.level.NodePos(n)) {
			at = k.find(n, 0)
		}
		if dst[i] = beyond; at >= 0 {
			dst[i] = min(float64(k.Distances[at]), beyond)
		}
	}
}
