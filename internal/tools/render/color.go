package render

import (
	"image/color"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

var (
	paper      = rgb(0xffffff)
	ink        = rgb(0x23272e)
	void       = rgb(0x3c424c) // where there is no ground
	lowGround  = rgb(0xd9d2c2)
	highGround = rgb(0xfdfaf1)
	lowSolid   = rgb(0xb4b6b8)
	highSolid  = rgb(0x626a77)
	openGate   = rgb(0x1b8a4b)
	shutGate   = rgb(0xc4161c)

	obstacleLooks = []struct {
		blocks graph.Blocks
		name   string
		color  color.RGBA
		cover  float64
	}{
		{graph.BlocksSight, "obstacle to sight", rgb(0x7a86a8), 0.4},
		{graph.BlocksWalk, "obstacle to walking", rgb(0xd9b44a), 0.9},
		{graph.BlocksAll, "obstacle", rgb(0xa8703a), 0.9},
	}

	linkColors = [...]color.RGBA{graph.Drop: rgb(0xe0590b), graph.Climb: rgb(0x0f8a3c), graph.Leap: rgb(0x1f5fe0), graph.Custom: rgb(0xa72bc4)}
	palette    = [...]color.RGBA{
		rgb(0x1f5fe0), rgb(0xd62839), rgb(0x0f8a3c), rgb(0xa72bc4), rgb(0xe08a00),
		rgb(0x00a0b0), rgb(0x8a5a2b), rgb(0xe8559a), rgb(0x8a9a10), rgb(0x4b3f9e), rgb(0x52c79b),
	}
	warm = []color.RGBA{rgb(0xf1efe9), rgb(0xfbe08a), rgb(0xf79a45), rgb(0xd63a32), rgb(0x741245)}
	cool = []color.RGBA{rgb(0xf1efe9), rgb(0xb9dcec), rgb(0x62a8d8), rgb(0x2a62b4), rgb(0x1b2670)}
	// Each of these shows on pale ground.
	stepRamp = []color.RGBA{rgb(0x2438c8), rgb(0x0097b2), rgb(0x2f9e2f), rgb(0xe39400), rgb(0xd01c3c)}
)

// Palette returns the i-th of a cycle of colours that are easy to tell apart.
// It starts blue, red, green.
func Palette(i int) color.RGBA { return palette[uint(i)%uint(len(palette))] }

func mix(a, b color.RGBA, share float64) color.RGBA {
	channel := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*share + 0.5) }
	return color.RGBA{channel(a.R, b.R), channel(a.G, b.G), channel(a.B, b.B), 255}
}

// along returns the colour at a share of the way along a ramp, from 0 to 1.
func along(ramp []color.RGBA, share float64) color.RGBA {
	place := share * float64(len(ramp)-1)
	i := min(int(place), len(ramp)-2)
	return mix(ramp[i], ramp[i+1], place-float64(i))
}

// shareOf returns where v is between low and high, from 0 to 1. It is a half if they are equal.
func shareOf(v, low, high float64) float64 {
	if high <= low {
		return 0.5
	}
	return max(0, min((v-low)/(high-low), 1))
}

// areaTint returns the colour that marks an area.
func areaTint(name string, id graph.AreaID) color.RGBA {
	switch name {
	case "water":
		return rgb(0x3d9be0)
	case "grass":
		return rgb(0x63b548)
	}
	return Palette(int(id) + 3)
}
