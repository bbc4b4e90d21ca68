package influence

import (
	"bytes"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/base/detmath"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

var hill = Curve{Shape: Points, Points: [][2]float64{{0, 0}, {0.5, 1}, {1, 0}}}

var elaborate = Emission{
	Range: 25, Curve: hill, Spread: SightOrWalk, Exact: true, Cone: 120, Eye: 1.6,
	Links: graph.AllLinks, Exclude: []graph.AreaID{1, 255}, Reach: graph.Reach{Side: 2, Vertical: 4},
}

func marshal(tb testing.TB, e Emission) []byte {
	tb.Helper()
	data, err := e.AppendBinary(nil)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func TestEmissionBytes(t *testing.T) {
	data := marshal(t, elaborate)
	var read Emission
	if err := read.UnmarshalBinary(data); err != nil || !reflect.DeepEqual(read, elaborate) {
		t.Fatalf("read %+v, %v", read, err)
	}
	same := elaborate
	same.Exclude, same.Curve.Power = []graph.AreaID{255, 1, 1}, 3
	if !bytes.Equal(marshal(t, same), data) {
		t.Error("an equal emission has other bytes")
	}
	for n := range len(data) {
		if read.UnmarshalBinary(data[:n]) == nil {
			t.Errorf("accepted the first %d bytes", n)
		}
	}
	if read.UnmarshalBinary(append(data, 0)) == nil || !reflect.DeepEqual(read, elaborate) {
		t.Error("a stray byte was accepted, or changed the emission")
	}
	data[0]++
	if err := read.UnmarshalBinary(data); err == nil || !strings.Contains(err.Error(), "version") {
		t.Errorf("another version gave %v", err)
	}
}

func TestEmissionCheck(t *testing.T) {
	l := testlevel.Build(t, 1, rect(0, 2, 0, 2, 0))
	points := func(p ...[2]float64) Emission { return Emission{Range: 1, Curve: Curve{Shape: Points, Points: p}} }
	for want, e := range map[string]Emission{
		"range is 0":         {},
		"range is NaN":       {Range: math.NaN()},
		"range is +Inf":      {Range: math.Inf(1)},
		"cone is 361":        {Range: 1, Cone: 361},
		"eye is -1":          {Range: 1, Eye: -1},
		"spread(9)":          {Range: 1, Spread: 9},
		"power is 0":         {Range: 1, Curve: Curve{Shape: Power}},
		"points, not 1":      points([2]float64{0, 1}),
		"x = 30":             points([2]float64{0, 1}, [2]float64{30, 0}),
		"y = 2":              points([2]float64{0, 2}, [2]float64{1, 0}),
		"points by rising x": points([2]float64{1, 1}, [2]float64{0, 0}),
	} {
		if err := e.Check(l); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestPortableMath(t *testing.T) {
	for x := 0.0; x <= 1; x += 1.0 / 64 {
		for _, n := range []float64{0.001, 0.3, 0.5, 1, 2.7, 4, 1000} {
			if got := detmath.UnitPow(x, n); math.Abs(got-math.Pow(x, n)) > 1e-7 {
				t.Errorf("UnitPow(%v, %v) = %v", x, n, got)
			}
		}
	}
	for degrees := 0.0; degrees <= 360; degrees += 2.5 {
		sin, cos := math.Sincos(degrees * math.Pi / 180)
		if got := direction(degrees); math.Hypot(got.X-cos, got.Z-sin) > 1e-14 {
			t.Errorf("direction(%v) = %v", degrees, got)
		}
	}
}

func TestAnchorKeepsOnlyWhatMatters(t *testing.T) {
	on, off := Pose{Pos: [3]int64{1, 2, 3}, Node: 5, Facing: 90}, Pose{Pos: [3]int64{1, 2, 3}, Node: graph.NoNode, Facing: 90}
	for _, c := range []struct {
		e           Emission
		stand, want Pose
		ok          bool
	}{
		{Emission{}, on, Pose{Node: 5}, true},
		{Emission{Exact: true}, on, Pose{Pos: on.Pos, Node: 5}, true},
		{Emission{Exact: true, Cone: 60}, on, on, true},
		{Emission{Exact: true}, off, Pose{}, false},
		{Emission{Spread: Radial}, on, Pose{Node: 5}, true},
		{Emission{Spread: Radial}, off, Pose{Pos: on.Pos, Node: graph.NoNode}, true},
	} {
		if got, ok := c.e.Anchor(c.stand); got != c.want || ok != c.ok {
			t.Errorf("%+v anchors %v at %v, %v", c.e, c.stand, got, ok)
		}
	}
}

// Whatever a job can carry must give a valid map.
func FuzzEmission(f *testing.F) {
	f.Add(marshal(f, elaborate), uint32(3), int64(1500))
	f.Add(marshal(f, Emission{Range: 4, Spread: Radial, Curve: Curve{Shape: Power, Power: 0.5}}), uint32(graph.NoNode), int64(0))
	l := testlevel.BuildMesh(f, 2, testlevel.Maze(1, 2, 2))
	p := NewPropagator(l)
	f.Fuzz(func(t *testing.T, data []byte, node uint32, x int64) {
		var e Emission
		if e.UnmarshalBinary(data) != nil {
			return
		}
		if !bytes.Equal(marshal(t, e), data) {
			t.Fatal("the bytes are not canonical")
		}
		anchor := Pose{Pos: [3]int64{x, 0, 1000}, Node: graph.NodeID(node), Facing: uint16(x)}
		if err := Map(p.AppendMap(nil, &e, anchor)).Check(l.NumNodes()); err != nil {
			t.Fatal(err)
		}
	})
}
