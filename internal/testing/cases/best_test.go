package cases

import (
	"fmt"
	"math"
	"testing"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// from returns how far a point is from (x,z), in metres.
func (s *scene) from(x, z float64, p msg.Point) float64 {
	px, pz := s.plan(p)
	return math.Hypot(px-x, pz-z)
}

// wantSampled checks that sample reads each spot's score.
func (s *scene) wantSampled(q msg.BestQuery, spots []msg.Spot) {
	s.t.Helper()
	for _, spot := range spots {
		got := testenv.Must(s.Sample(s.t.Context(), []msg.SampleQuery{{Asker: q.Asker, Formula: q.Formula, At: &spot.At}}))(s.t)[0]
		if got.Snapped || math.Abs(got.Value-spot.Score) > 1e-5 {
			s.t.Errorf("%s: best gives %+v, and sample %+v", q.Formula, spot, got)
		}
	}
}

func TestEightSpotsInARing(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open("", s.floors(rect{0, 40, 0, 40}))
		for i := range 12 {
			x, z := 20+0.37*float64(i), 20+0.23*float64(i)
			q := msg.BestQuery{
				Asker: s.target(x, z), Formula: fmt.Sprintf("ring(t, %v, %v)", s.metre, 2*s.metre), At: new(s.at(14+float64(i), 21)),
				Radius: 15, Count: []int{8, 100}[i%2], Apart: s.metre,
			}
			spots := s.best(q).Spots
			if s.wantSampled(q, spots); len(spots) < 8 || len(spots) > min(q.Count, 20) {
				t.Errorf("round (%v,%v) there are %d spots", x, z, len(spots))
			}
			for j, spot := range spots {
				if away := s.from(x, z, spot.At); away < 1-1e-6 || away > 2+1e-6 || spot.Score != 1 {
					t.Errorf("%+v is %v from the target", spot, away)
				}
				for _, other := range spots[:j] {
					if ox, oz := s.plan(other.At); s.from(ox, oz, spot.At) < 1-1e-6 {
						t.Errorf("%v is too near %v", spot.At, other.At)
					}
				}
			}
		}
	})
}

func TestBestFindsWhatLiesBetweenNodes(t *testing.T) {
	inEachFrame(t, func(t *testing.T, s *scene) {
		s.open(s.profile(1, "curve: linear"), s.floors(rect{0, 40, 0, 40}))
		find := func(formula string, x, z, within, score float64) {
			t.Helper()
			q := msg.BestQuery{Asker: s.target(20.3, 20.6), Formula: formula, At: new(s.at(12.1, 20.6)), Radius: 25}
			q.Facings = map[string]float64{"t": 180 + s.yaw}
			got := s.best(q)
			if s.wantSampled(q, got.Spots); got.Status != msg.BestFound || s.from(x, z, got.Spots[0].At) > within || got.Spots[0].Score < score {
				t.Errorf("%s: %+v is %v from (%v,%v)", formula, got, s.from(x, z, got.Spots[0].At), x, z)
			}
		}
		m := s.metre
		find(fmt.Sprintf("ring(t, %v, %v)", 3*m, 3.05*m), 17.25, 20.6, 0.05, 1)
		find(fmt.Sprintf("ring(t, %v, %v) * (1 - cone(t, 356))", m, 1.2*m), 21.3, 20.6, 0.1, 1)
		find("-distance(t)", 20.3, 20.6, 0.001, 0)
		find(fmt.Sprintf("distance(t) < %v", 0.4*m), 19.9, 20.6, 0.06, 1)
		s.put(17.4, 25.3)
		find("threat(all)", 17.4, 25.3, 0.01, 0.99)
		s.put(0.05, 21.3)
		find("threat(all)", 0.3, 21.3, 0.02, 0.74)
	})
}
