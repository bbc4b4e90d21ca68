package bake_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func TestNoFloorInsideASolid(t *testing.T) {
	crate, ground := box(6, 14, 6, 14, 0, 5), floor(0, 20, 0, 20, 0)
	welded := slices.Concat(hood(6, 14, 6, 14, 0, 5), floor(6, 14, 6, 14, 0), floor(0, 6, 6, 14, 0), floor(14, 20, 6, 14, 0),
		floor(0, 20, 0, 6, 0), floor(0, 20, 14, 20, 0))
	for name, all := range map[string]faces{
		"closed":          slices.Concat(ground, crate),
		"inside out":      slices.Concat(ground, reversed(crate)),
		"all reversed":    reversed(slices.Concat(ground, crate)),
		"half reversed":   slices.Concat(ground, crate[:5], reversed(crate[5:])),
		"twice":           slices.Concat(ground, crate, crate),
		"double-sided":    slices.Concat(ground, crate, reversed(crate)),
		"with no bottom":  slices.Concat(ground, hood(6, 14, 6, 14, 0, 5)),
		"sunk":            slices.Concat(ground, box(6, 14, 6, 14, -1, 5)),
		"welded":          welded,
		"side by side":    slices.Concat(ground, box(6, 9, 6, 14, 0, 5), box(9, 14, 6, 14, 0, 5)),
		"stacked":         slices.Concat(ground, box(6, 14, 6, 14, 0, 2.5), box(6, 14, 6, 14, 2.5, 5)),
		"overlapping":     slices.Concat(ground, box(6, 12, 6, 14, 0, 5), box(8, 14, 6.1, 14, 0, 5)),
		"one in an other": slices.Concat(ground, crate, box(8, 12, 8, 12, 0, 3)),
	} {
		t.Run(name, func(t *testing.T) {
			l := bakeLevel(t, scene(all), usual())
			wantJoined(t, l, false, at(3, 0, 3), at(11, 5, 10))
			testenv.Equal(t, l.NumComponents(), 2)
		})
	}
	t.Run("wider than a tile", func(t *testing.T) {
		l := bakeLevel(t, scene(floor(0, 110, 0, 110, 0), box(5, 105, 5, 105, -1, 5)), usual())
		testenv.Equal(t, l.NumComponents(), 2)
		wantGround(t, l, false, at(54, 0, 54))
	})
}

func TestRoomsAreNotSolids(t *testing.T) {
	crates := slices.Concat(box(2, 3, 2, 3, 0, 1), box(5, 6, 2, 3, 0, 1), box(8, 9, 2, 3, 0, 1), box(11, 12, 2, 3, 0, 1))
	room := box(0, 20, 0, 20, 0, 4)
	for name, all := range map[string]faces{
		"alone":                  reversed(room),
		"two":                    reversed(slices.Concat(room, box(30, 40, 0, 10, 0, 4))),
		"furnished, either way":  slices.Concat(room, crates[:12]),
		"a sky":                  slices.Concat(floor(0, 20, 0, 20, 0), box(-5, 25, -5, 25, -5, 30)),
		"a sky on wider ground":  slices.Concat(floor(-9, 29, -9, 29, 0), crates, box(-5, 25, -5, 25, -5, 30)),
		"under a bridge":         slices.Concat(floor(0, 20, 0, 20, 0), box(5, 15, 0, 20, 2.5, 6)),
		"a house with a doorway": slices.Concat(floor(-5, 25, -5, 25, 0), hood(0, 20, 0, 20, 0, 4)[:9]),
	} {
		t.Run(name, func(t *testing.T) { wantGround(t, bakeLevel(t, scene(all), usual()), true, at(10, 0, 10)) })
	}
	t.Run("with a seed in it", func(t *testing.T) {
		o := usual()
		o.Seeds = [][3]float64{{10, 0, 10}}
		l := bakeLevel(t, scene(floor(-5, 25, -5, 25, 0), room), o)
		wantGround(t, l, true, at(10, 0, 10))
		testenv.Equal(t, l.NumComponents(), 1)
	})
}

func TestCeilingsAreNotFloors(t *testing.T) {
	hall := reversed(slices.Delete(box(0, 20, 0, 20, 0, 4), 2, 4)) // open at one end
	yard := floor(-20, 0, 0, 20, 0)
	for name, all := range map[string]faces{"as it is": slices.Concat(hall, yard), "reversed": reversed(slices.Concat(hall, yard))} {
		t.Run(name, func(t *testing.T) {
			l := bakeLevel(t, scene(all), usual())
			wantJoined(t, l, true, at(-10, 0, 10), at(10, 0, 10))
			wantGround(t, l, false, at(10, 4, 10))
		})
	}
	t.Run("a platform that is upside down", func(t *testing.T) {
		wantGround(t, bakeLevel(t, scene(floor(0, 20, 0, 20, 0), reversed(floor(5, 15, 5, 15, 4))), usual()), true, at(10, 0, 10), at(10, 4, 10))
	})
}

func TestFloorsFarApartKeepTheirHeights(t *testing.T) {
	l := bakeLevel(t, scene(floor(0, 50, 0, 50, 0), floor(20, 30, 20, 30, 4000)), usual())
	testenv.Equal(t, l.NumComponents(), 2)
	for _, p := range []geom.Vec{at(25, 0, 25), at(25, 4000, 25)} {
		if spot, found := groundAt(l, p); !found || math.Abs(spot.Pos.Y-p.Y) > 0.001 {
			t.Errorf("the ground at %v is %v, %v", p, spot.Pos, found)
		}
	}
}

func TestStairs(t *testing.T) {
	for _, voxel := range []float64{0.1, 0.3} {
		for _, start := range []float64{6, 5, 5.07, 5.29} {
			for _, way := range []float64{1, -1} {
				t.Run(fmt.Sprint(voxel, start, way), func(t *testing.T) {
					all := floor(0, start, 0, 4, 0)
					for step := range 10 {
						x := start + 0.3*float64(step)
						all = append(all, box(x, x+0.3, 0, 4, 0, 0.2*float64(step+1))...)
					}
					all = moved(append(all, floor(start+3, 14, 0, 4, 2)...), func(p geom.Vec) geom.Vec { return at(way*p.X, p.Y, p.Z) })
					l := bakeLevel(t, scene(all), agent(0.5, voxel))
					wantJoined(t, l, true, at(way*2, 0, 2), at(way*12, 2, 2))
					for x := 1.003; x < 13; x += 0.02 {
						for _, z := range []float64{0.95, 2, 3.05} {
							p := at(way*x, 0.2*geom.Clamp(math.Ceil((x-start)/0.3), 0, 10), z)
							if spot, found := groundAt(l, p); !found || math.Abs(spot.Pos.Y-p.Y) > 0.3 {
								t.Fatalf("the ground at %v is %v, %v", p, spot.Pos, found)
							}
						}
					}
				})
			}
		}
	}
}

func TestSameBytes(t *testing.T) {
	s, o := clutter(1), usual()
	want := bakeLevel(t, s, o).Hash()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, cores := range []int{1, 5} {
		runtime.GOMAXPROCS(cores)
		rand.New(rand.NewPCG(7, uint64(cores))).Shuffle(len(s.Triangles), func(i, k int) {
			c := s.Triangles[i]
			s.Triangles[i] = [3]geom.Vec{c[1], c[2], c[0]}
			s.Triangles[i], s.Triangles[k], s.Areas[i], s.Areas[k] = s.Triangles[k], s.Triangles[i], s.Areas[k], s.Areas[i]
		})
		slices.Reverse(s.Names) // a reader numbers materials as it meets them
		for i := range s.Areas {
			s.Areas[i] = graph.AreaID(len(s.Names)-1) - s.Areas[i]
		}
		testenv.Equal(t, bakeLevel(t, s, o).Hash(), want)
	}
}

func TestErosionIsRound(t *testing.T) {
	for _, shift := range []float64{0, 0.02} {
		pillar := geom.Box{Min: at(9+shift, 0, 9+shift), Max: at(11+shift, 0, 11+shift)}
		l := bakeLevel(t, scene(floor(0, 20, 0, 20, 0), box(pillar.Min.X, pillar.Max.X, pillar.Min.Z, pillar.Max.Z, 0, 5)), agent(3, 0.05))
		length := 0.0
		eachWall(l, func(a, b geom.Vec) {
			if a.DistXZ(pillar.Centre()) > 6 {
				return
			}
			length += a.DistXZ(b)
			for share := 0.0; share <= 1; share += 0.125 {
				p := a.Lerp(b, share)
				d := p.DistXZ(at(geom.Clamp(p.X, pillar.Min.X, pillar.Max.X), 0, geom.Clamp(p.Z, pillar.Min.Z, pillar.Max.Z)))
				if d < 2.95 || d > 3.1 {
					t.Errorf("%v is %.3f from the pillar", p, d)
				}
			}
		})
		if want := 8 + 6*math.Pi; math.Abs(length-want) > 0.7 {
			t.Errorf("the edge round the pillar has length %.2f, want %.2f", length, want)
		}
	}
}

func TestNothingCrossesAThinWall(t *testing.T) {
	for _, radius := range []float64{0, 0.5} {
		for _, x := range []float64{-0.1, -0.05, 0, 35.95, 36, 10} {
			for _, thickness := range []float64{0.1, 0} {
				all := slices.Concat(floor(x-5, x+5, -5, 5, 0), box(x, x+thickness, -5, 5, 0, 3))
				wantJoined(t, bakeLevel(t, scene(all), agent(radius, 0.3)), false, at(x-3, 0, 1), at(x+3, 0, 1))
				across := moved(all, func(p geom.Vec) geom.Vec { return at(p.Z, p.Y, p.X) })
				wantJoined(t, bakeLevel(t, scene(across), agent(radius, 0.3)), false, at(1, 0, x-3), at(1, 0, x+3))
			}
		}
		diagonal := quad(at(-6, 0, -6), at(6, 0, 6), at(6, 3, 6), at(-6, 3, -6))
		wantJoined(t, bakeLevel(t, scene(floor(-6, 6, -6, 6, 0), diagonal), agent(radius, 0.3)), false, at(3, 0, -3), at(-3, 0, 3))
	}
}

func TestSpiral(t *testing.T) {
	const segments = 48
	point := func(radius, turns float64) geom.Vec {
		sin, cos := math.Sincos(2 * math.Pi * turns)
		return at(18+radius*cos, 2.4*turns, 18+radius*sin)
	}
	var all faces
	for i := range 3 * segments {
		from, to := float64(i)/segments, float64(i+1)/segments
		all = append(all, quad(point(1, from), point(1, to), point(3, to), point(3, from))...)
	}
	for _, o := range [][2]float64{{0.5, 0.3}, {0.5, 0.1}, {0, 0.3}} {
		l := bakeLevel(t, scene(all), agent(o[0], o[1]))
		testenv.Equal(t, l.NumComponents(), 1)
		for turns := 0.1; turns < 2.9; turns += 0.01 {
			wantGround(t, l, true, point(2, turns))
		}
		for c := range l.Cells() {
			for _, e := range l.Edges(c) {
				if p := l.NodePos(e.Node); math.Abs(l.Height(c, p.X, p.Z)-p.Y) > 0.15 {
					t.Errorf("%v: the node at %v joins two turns", o, p)
				}
			}
		}
	}
}

func TestClimbSlopeAndHeadroom(t *testing.T) {
	ramp := func(degrees float64) faces {
		run := 3 / math.Tan(degrees*math.Pi/180)
		return slices.Concat(quad(at(10, 0, 0), at(10, 0, 6), at(10+run, 3, 6), at(10+run, 3, 0)), floor(10+run, 30, 0, 6, 3))
	}
	beam := func(y float64) faces { return slices.Concat(floor(10, 30, 0, 6, 0), box(12, 13, 0, 6, y, 9)) }
	for name, c := range map[string]struct {
		beyond   faces
		y, climb float64
		joined   bool
	}{
		"a step of the climb":      {box(10, 30, 0, 6, -1, 0.4), 0.4, 0.4, true},
		"a higher step":            {box(10, 30, 0, 6, -1, 0.45), 0.45, 0.4, false},
		"a ramp of the slope":      {ramp(45), 3, 0.4, true},
		"that ramp, with no climb": {ramp(45), 3, 0, true},
		"a steeper ramp":           {ramp(47), 3, 0.4, false},
		"a beam at the height":     {beam(2), 0, 0.4, true},
		"a lower beam":             {beam(1.95), 0, 0.4, false},
		"a low rail":               {slices.Concat(floor(10, 30, 0, 6, 0), box(12, 12.05, 0, 6, 0.3, 0.35)), 0, 0.4, true},
		"a crack":                  {floor(10.1, 30, 0, 6, 0), 0, 0.4, true},
		"a gap":                    {floor(10.7, 30, 0, 6, 0), 0, 0.4, false},
	} {
		t.Run(name, func(t *testing.T) {
			for _, radius := range []float64{0, 0.5} {
				o := agent(radius, 0.3)
				o.AgentClimb = &c.climb
				wantJoined(t, bakeLevel(t, scene(floor(0, 10, 0, 6, 0), c.beyond), o), c.joined, at(3, 0, 3), at(27, c.y, 3))
			}
		})
	}
}

func TestGroundFollowsHills(t *testing.T) {
	height := func(x, z float64) float64 { return 2 * math.Sin(x/4) * math.Cos(z/5) }
	l := bakeLevel(t, scene(terrain(90, 0.5, height)), usual())
	testenv.Equal(t, l.NumComponents(), 1)
	for x := 1.0; x < 44; x += 0.37 {
		for z := 1.0; z < 44; z += 0.37 {
			if spot, found := groundAt(l, at(x, height(x, z), z)); !found || math.Abs(spot.Pos.Y-height(x, z)) > 0.15 {
				t.Fatalf("the ground at (%g, %g) is %v, %v; want %.3f", x, z, spot.Pos.Y, found, height(x, z))
			}
		}
	}
	eachWall(l, func(a, _ geom.Vec) {
		if min(a.X, a.Z) > 1 && max(a.X, a.Z) < 44 {
			t.Errorf("a wall at %v", a)
		}
	})
}

func TestMaterialsAreAreas(t *testing.T) {
	s := scene(floor(5, 15, 5, 15, 0), floor(0, 40, 0, 20, 0))
	s.Names, s.Areas = []string{"mud", "road"}, []graph.AreaID{0, 0, 1, 1}
	l := bakeLevel(t, s, usual())
	testenv.Equal(t, l.NumComponents(), 1)
	for x, want := range map[float64]string{4.7: "road", 5.3: "mud", 14.7: "mud", 15.3: "road"} {
		spot, _ := groundAt(l, at(x, 0, 10))
		testenv.Equal(t, l.Areas()[l.CellArea(spot.Cell)], want)
	}
}
