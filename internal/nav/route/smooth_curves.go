package route

import (
	"math"

	"github.com/kehai-mesh/kehai/internal/geom"
)

// Moving one waypoint at a time converges very slowly on a long curve over open ground, as each is held
// back by its neighbours. This file moves all the waypoints of such a curve together.

const (
	// A curve is at least this many of the graph's vertex gaps long, and this share of a walk in fast mode.
	// A shorter one has too few waypoints to need it, or too little to gain.
	shortestCurve = 6
	minCurveShare = 0.5
	// In fast mode, sliding has left little to gain unless the corridor held this many of its waypoints.
	minHeld = 4
	// A curve is cut into about this many segments, none shorter than a spacing. Fast mode uses half as many.
	curveSegments = 48
	// A curve gets this many steps of Newton's method at most, and no more once one would save
	// less than this share of its cost.
	maxCurveSteps  = 16
	curvePrecision = 1e-5
	// Curves are subdivided and optimized this many times at most.
	maxCurveRounds = 4
)

// A curveMove is how a waypoint of a curve moves along its normal.
type curveMove struct {
	normal geom.Vec2
	// fieldForce is how fast the field makes the curve costlier as the waypoint moves, and fieldStiffness
	// is how fast that was last seen to grow.
	fieldForce, fieldStiffness float64
	force, move                float64
	ratio                      float64 // from solving for the moves
}

// optimizeCurves optimizes each long stretch of the polyline that no wall holds and that the field curves.
// It returns the saving.
func (s *smoother) optimizeCurves() (saving float64) {
	t, waypoints, out := s.terrain, s.waypoints, s.spare[:0]
	last, copied, shortest, segments := len(waypoints)-1, 0, shortestCurve*t.vertexGap, float64(curveSegments)
	if s.fast {
		shortest, segments = max(shortest, minCurveShare*s.length), segments/2
	}
	var j int
	for i := 0; i < last; i = j {
		length, curved, held := 0.0, false, 0
		for j = i; j < last && (j == i || !waypoints[j].atWall()); j++ {
			if length += waypoints[j].length; j > i && (waypoints[j].corner != 0 || waypoints[j].portal == nil && waypoints[j].estimated) {
				held++
			}
			curved = curved || !waypoints[j].constant || j > i && waypoints[j].corner == 0
		}
		if !curved || length < shortest || s.fast && held < minHeld {
			continue
		}
		if s.estimateRest(waypoints[i : j+1]); !s.subdivide(waypoints[i:j+1], max(length/segments, t.level.Spacing())) {
			continue
		}
		s.optimizeCurve()
		optimized := s.curve[:len(s.curve)-1]
		if saved := costOf(waypoints[i:j]) - costOf(optimized); saved > 0 {
			out, copied, saving = append(append(out, waypoints[copied:i]...), optimized...), j, saving+saved
			waypoints[j].converged = false
		}
	}
	if copied > 0 {
		s.waypoints, s.spare = append(out, waypoints[copied:]...), waypoints
	}
	return saving
}

// subdivide sets s.curve to a run of waypoints with its long segments cut up, and reports whether it could.
func (s *smoother) subdivide(run []waypoint, segmentLength float64) bool {
	s.curve = s.curve[:0]
	for i := range len(run) - 1 {
		from, next := run[i], &run[i+1]
		from.converged = false
		if i > 0 && from.length < 4*s.terrain.inset {
			// A fan becomes one waypoint.
			if !s.connect(&s.curve[len(s.curve)-1], next) {
				return false
			}
			continue
		}
		for parts := math.Round(from.length / segmentLength); parts > 1; parts-- {
			start, middle, ok := s.detour(&from, next, from.at.Lerp(next.at, 1/parts))
			if !ok {
				break
			}
			s.curve, from = append(s.curve, start), middle
		}
		s.curve = append(s.curve, from)
	}
	s.curve = append(s.curve, run[len(run)-1])
	return len(s.curve) > 2
}

// optimizeCurve lowers the cost of s.curve by Newton's method. The stiffness of its segments is known, and
// that of the field is learnt from each step tried.
func (s *smoother) optimizeCurve() {
	s.moves = resized(s.moves, len(s.curve))
	clear(s.moves)
	cost, damping := costOf(s.curve[:len(s.curve)-1]), 1.0
	for range maxCurveSteps {
		if !(s.solveCurve()*damping > curvePrecision*cost) {
			return
		}
		if !s.tryCurve(damping) {
			damping /= 4
			continue
		}
		for i := 1; i < len(s.curve)-1; i++ {
			m := &s.moves[i]
			fieldForce := s.trial[i-1].atEnd.Add(s.trial[i].atStart).Dot(m.normal)
			m.fieldStiffness = geom.Clamp((fieldForce-m.fieldForce)/(m.move*damping), m.fieldStiffness/2, 8*s.curve[i].mean/s.curve[i].length+float64(4*m.fieldStiffness))
		}
		if tried := costOf(s.trial[:len(s.trial)-1]); tried < cost {
			s.curve, s.trial, cost, damping = s.trial, s.curve, tried, min(1, 2*damping)
		} else {
			damping /= 2
		}
	}
}

// solveCurve sets the waypoints' moves by the Thomas algorithm, and returns the saving that they promise.
func (s *smoother) solveCurve() (saving float64) {
	curve, moves := s.curve, s.moves
	for i := 1; i < len(curve)-1; i++ {
		m, before := &moves[i], &moves[i-1]
		chord := curve[i+1].at.Sub(curve[i-1].at)
		m.normal = chord.Left().Scale(1 / chord.Len())
		gradient, stiffness := derivatives(&curve[i-1], curve[i:i+1], &curve[i+1])
		m.force, m.fieldForce = -gradient.Dot(m.normal), curve[i-1].atEnd.Add(curve[i].atStart).Dot(m.normal)
		in, out := curve[i-1].mean/curve[i-1].length, curve[i].mean/curve[i].length
		pivot := stiffness + m.fieldStiffness - float64(in*before.ratio)
		m.ratio, m.move = out/pivot, (m.force+float64(in*before.move))/pivot
	}
	for i := len(curve) - 2; i > 0; i-- {
		moves[i].move += float64(moves[i].ratio * moves[i+1].move)
		saving += float64(moves[i].move * moves[i].force / 2)
	}
	return saving
}

// tryCurve sets s.trial to the curve with a share of the waypoints' moves made, and reports whether
// it stays on open ground.
func (s *smoother) tryCurve(share float64) bool {
	last := len(s.curve) - 1
	s.trial = append(s.trial[:0], s.curve[0])
	for i := 1; i < last; i++ {
		from, m := &s.trial[i-1], &s.moves[i]
		next := waypoint{at: s.curve[i].at.Add(m.normal.Scale(m.move * share))}
		from.first = int32(len(s.portals))
		if s.portals, next.face = s.terrain.raycast(s.portals, from.face, from.at, next.at); next.face == none {
			// A wall holds this waypoint, which need not hold back the others.
			next.at, m.move = s.curve[i].at, 0
			if s.portals, next.face = s.terrain.raycast(s.portals[:from.first], from.face, from.at, next.at); next.face == none {
				return false
			}
		}
		from.end = int32(len(s.portals))
		s.estimate(from, next.at)
		s.trial = append(s.trial, next)
	}
	s.trial = append(s.trial, s.curve[last])
	return s.connect(&s.trial[last-1], &s.trial[last])
}
