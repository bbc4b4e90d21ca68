package query

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/formula"
	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A ring that is narrower than the spacing may hold no node that can be stood on. It gets places on
// ringCircles circles, each with ringPlaces.
const (
	ringCircles = 3
	ringPlaces  = 48
)

// scorePlaces finds the places in the bound formula's narrow rings that score anything, and are in walking distance.
func (sf *spotFinder) scorePlaces(q *msg.BestQuery, me graph.Spot) {
	sf.places, sf.placeScores = sf.places[:0], sf.placeScores[:0]
	for i := range sf.eval.terms {
		if t := &sf.eval.terms[i]; t.Reads == formula.Ring && t.Far-t.Near < sf.level.Spacing() {
			sf.scoreRing(t)
		}
	}
	if len(sf.places) == 0 {
		return
	}
	sf.placeLengths = sf.eval.influence.propagator().Walker.AppendDistances(sf.placeLengths[:0], me, sf.places, q.Radius, sf.asker.filter)
	kept := 0
	for i, length := range sf.placeLengths {
		if !math.IsInf(length, 1) {
			sf.places[kept], sf.placeScores[kept], sf.placeLengths[kept] = sf.places[i], sf.placeScores[i], length
			kept++
		}
	}
	sf.places, sf.placeScores = sf.places[:kept], sf.placeScores[:kept]
}

func (sf *spotFinder) scoreRing(t *boundTerm) {
	reach := graph.Reach{Vertical: sf.asker.snapshot.Config.Reach.Vertical}
	for circle := range ringCircles {
		radius := t.Near + (t.Far-t.Near)*(float64(circle)+0.5)/ringCircles
		for i := range ringPlaces {
			sin, cos := detmath.Sincos(360 * float64(i) / ringPlaces)
			spot, ok := sf.level.Snap(t.centre.Pos.Add(geom.Vec{X: cos, Z: sin}.Scale(radius)), reach)
			if !ok {
				continue
			}
			if score := sf.eval.valueAt(spot, wholeFormula); score != 0 {
				sf.places, sf.placeScores = append(sf.places, spot), append(sf.placeScores, score)
			}
		}
	}
}
