package town

import "math/rand/v2"

// layOut paints the town. Whatever is painted later replaces what was there.
func layOut() *site {
	s := newSite()
	s.solid(rect{0, width, 0, depth}, 7)
	s.floor(rect{2, width - 2, 2, depth - 2}, 0, ground)
	s.canal()
	s.bases()
	s.courtyard()
	s.upperTown()
	s.market()
	s.square()
	s.warehouses()
	s.park()

	rng := rand.New(rand.NewPCG(7, 7))
	for _, lot := range []rect{
		{7, 52, 7, 82}, {7, 52, 158, 233}, {248, 293, 7, 82}, {248, 293, 158, 233},
		{52, 72, 88, 113}, {52, 72, 127, 152}, {228, 248, 88, 113}, {228, 248, 127, 152},
		{60, 134, 154, 170}, {60, 134, 208, 233}, {166, 196, 74, 87}, {214, 240, 74, 83},
	} {
		s.houses(rng, lot, 0)
	}
	s.houses(rng, rect{66, 94, 14, 46}, 3)
	s.houses(rng, rect{102, 122, 14, 32}, 3)
	return s
}

// canal runs from north to south. It can be waded, even under its bridges.
func (s *site) canal() {
	const bed = -3
	s.floor(rect{142, 158, 2, depth - 2}, bed, water)
	for _, z := range []float64{10, 90, 136, 214} {
		s.ramp(rect{142, 146, z, z + 12}, southward, 0, bed)
		s.floor(rect{142, 146, z - 4, z}, 0, ground)
		s.ramp(rect{154, 158, z, z + 12}, southward, bed, 0)
		s.floor(rect{154, 158, z + 12, z + 16}, 0, ground)
	}
	for _, bridge := range []rect{
		{142, 158, 36, 44}, {142, 158, 112, 128}, {142, 158, 196, 204},
		{142, 149, 70, 76}, {150.5, 158, 70, 76}, // broken in the middle
		{142, 158, 170, 173},
	} {
		s.deck(bridge, 0)
	}
}

func (s *site) bases() {
	for _, side := range []func(rect) rect{func(r rect) rect { return r }, rect.mirrored} {
		s.solid(side(rect{2, 44, 88, 152}), 4)
		for _, open := range []rect{{2, 42, 90, 150}, {42, 44, 114, 126}, {18, 24, 88, 90}, {18, 24, 150, 152}} {
			s.floor(side(open), 0, ground)
		}
		for _, tower := range []rect{{40, 46, 108, 114}, {40, 46, 126, 132}, {2, 10, 108, 132}} {
			s.solid(side(tower), 9)
		}
	}
}

func (s *site) courtyard() {
	s.solid(rect{174, 238, 10, 68}, 6)
	for _, open := range []rect{{176, 236, 12, 66}, {174, 176, 36, 44}, {200, 212, 66, 68}} {
		s.floor(open, 0, ground)
	}
	for _, x := range []float64{171, 233} {
		s.solid(rect{x, x + 8, 7, 15}, 11)
		s.solid(rect{x, x + 8, 63, 71}, 11)
	}
	for x := 186.0; x < 230; x += 9.5 {
		s.solid(rect{x, x + 1.5, 19, 20.5}, 5)
		s.solid(rect{x, x + 1.5, 57.5, 59}, 5)
	}
	s.solid(rect{204, 208, 37, 41}, 2) // a well
}

// upperTown is 3 m up. Its edges can be dropped from, and its terraces climbed.
func (s *site) upperTown() {
	s.floor(rect{60, 128, 8, 68}, 3, ground)
	s.floor(rect{102, 122, 40, 60}, 3, grass)
	s.ramp(rect{66, 76, 68, 80}, southward, 3, 0)
	s.ramp(rect{128, 138, 48, 56}, eastward, 3, 0)
	s.floor(rect{92, 122, 68, 75}, 1.5, grass)
	s.ramp(rect{122, 128, 70, 75}, eastward, 1.5, 0)
	s.solid(rect{110, 114, 48, 52}, 12)
}

// market has stalls to hide behind, and a hall on pillars whose roof is a second floor.
func (s *site) market() {
	s.deck(rect{92, 122, 94, 110}, 4)
	s.ramp(rect{80, 92, 94, 100}, eastward, 0, 4)
	for x := 94.0; x < 122; x += 8.5 {
		s.solid(rect{x, x + 1, 96, 97}, 3.6)
		s.solid(rect{x, x + 1, 107, 108}, 3.6)
	}
	for x := 84.0; x < 128; x += 9 {
		s.solid(rect{x, x + 4, 131, 133.5}, 2.5)
		s.solid(rect{x + 2, x + 6, 140, 142.5}, 2.5)
	}
}

// square has a monument on a platform that is low enough to climb.
func (s *site) square() {
	s.floor(rect{184, 204, 110, 130}, 1, ground)
	s.ramp(rect{180, 184, 116, 124}, eastward, 0, 1)
	s.ramp(rect{204, 208, 116, 124}, eastward, 1, 0)
	s.solid(rect{192, 196, 118, 122}, 10)
	for _, x := range []float64{170, 206} {
		for _, z := range []float64{96, 136} {
			s.floor(rect{x, x + 12, z, z + 8}, 0, grass)
			s.solid(rect{x + 5, x + 7, z + 3, z + 5}, 6)
		}
	}
}

// warehouses have flat roofs with gaps to leap. Each roof has a ramp, the long way round.
func (s *site) warehouses() {
	for i := range 4 {
		x := 60 + 19*float64(i)
		s.floor(rect{x, x + 17, 176, 192}, 4, ground)
		s.ramp(rect{x + 6, x + 11, 192, 202}, southward, 4, 0)
	}
}

// park has trees and a shallow pond.
func (s *site) park() {
	s.floor(rect{166, 240, 160, 232}, 0, grass)
	s.floor(rect{166, 240, 196, 204}, 0, ground)
	s.floor(rect{190, 196, 160, 232}, 0, ground)
	for _, pond := range []rect{{206, 230, 168, 188}, {202, 234, 172, 184}, {212, 226, 165, 191}} {
		s.floor(pond, -0.25, water)
	}
	for _, tree := range [][2]float64{
		{171, 166}, {182, 171}, {173, 180}, {184, 188}, {170, 210}, {181, 214}, {174, 224},
		{202, 210}, {211, 221}, {221, 209}, {231, 215}, {224, 226}, {201, 225},
	} {
		s.solid(rect{tree[0], tree[0] + 2, tree[1], tree[1] + 2}, 7)
	}
}

// houses divides a lot with alleys until its blocks are small, and builds two houses on each.
func (s *site) houses(rng *rand.Rand, lot rect, base float64) {
	const largest = 24
	if lot.longest() > largest {
		a, b := lot.divided(0.35+0.3*rng.Float64(), float64(4+rng.IntN(2)))
		s.houses(rng, a, base)
		s.houses(rng, b, base)
		return
	}
	a, b := lot.divided(0.4+0.2*rng.Float64(), 0)
	setBack := float64(rng.IntN(4))
	if a.x1 == b.x0 {
		b.z0 += setBack
	} else {
		b.x1 -= setBack
	}
	s.solid(a, base+float64(6+rng.IntN(6)))
	s.solid(b, base+float64(6+rng.IntN(6)))
}
