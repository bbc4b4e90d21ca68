package demo

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/internal/tools/wander"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Battlefield is a world and the place in it where the battle is fought.
type Battlefield struct {
	World *config.Config

	ground *wander.Ground
	bases  [2]graph.Spot // by side
	breach *[2]msg.Point // the corners of the gap in a bridge that gets broken, if there is one
}

// Town returns the built-in level, with a base at each end.
func Town() (*Battlefield, error) {
	level, err := town.Level()
	if err != nil {
		return nil, err
	}
	f := &Battlefield{ground: wander.Everywhere(level), breach: &[2]msg.Point{{153, -0.5, 111}, {155, 0.5, 129}}}
	for side, base := range []graph.Vec{town.RedBase, town.BlueBase} {
		var ok bool
		if f.bases[side], ok = level.Snap(base, level.DefaultReach()); !ok {
			return nil, errors.New("a base of the town is off its mesh")
		}
	}
	f.World, err = config.Parse("town.yaml", []byte(town.WorldFile), level)
	return f, err
}

// OnLevel lays out a battle on any level: in an open part of it that is large
// enough for npcs, between two places that are far apart.
func OnLevel(level *graph.Level, npcs int) (*Battlefield, error) {
	const samples = 200
	radius := max(150, 3*math.Sqrt(float64(npcs))) * level.Metre()
	f := &Battlefield{ground: wander.Courtyard(level, radius)}
	rng := rand.New(rand.NewPCG(0, 0))
	spots := make([]graph.Spot, samples)
	for i := range spots {
		spots[i] = f.ground.Pick(rng)
	}
	farthestFrom := func(from graph.Spot) graph.Spot {
		return slices.MaxFunc(spots, func(a, b graph.Spot) int {
			return int(math.Copysign(1, a.Pos.Dist(from.Pos)-b.Pos.Dist(from.Pos)))
		})
	}
	f.bases[0] = farthestFrom(spots[0])
	f.bases[1] = farthestFrom(f.bases[0])
	var err error
	f.World, err = config.Parse("demo.yaml", []byte(worldFor(level)), level)
	return f, err
}

// worldFor returns the town's world file less its gates and areas, and with its
// ranges in the level's unit.
func worldFor(level *graph.Level) string {
	_, text, _ := strings.Cut(town.WorldFile, "\ntick_rate:")
	text, _, _ = strings.Cut(text, "\ngates:")
	text = regexp.MustCompile(`areas: \{.*\}`).ReplaceAllString(text, "areas: {}")
	text = regexp.MustCompile(`range: [0-9.]+`).ReplaceAllStringFunc(text, func(entry string) string {
		metres, _ := strconv.ParseFloat(strings.TrimPrefix(entry, "range: "), 64) // it matched as a number
		return "range: " + strconv.FormatFloat(metres*level.Metre(), 'f', -1, 64)
	})
	return "# Two armies. Lengths are in the level's unit.\nworld: demo\nlevel: demo.kehai\ntick_rate:" + text
}

// depth says how far a point is along the way from a side's base (0) to its enemy's (1).
func (f *Battlefield) depth(side int, p graph.Vec) float64 {
	way := f.bases[1-side].Pos.Sub(f.bases[side].Pos)
	return p.Sub(f.bases[side].Pos).Dot(way) / way.Dot(way)
}

// lateral says how far a point is to the left of the line between the bases,
// as a share of its length.
func (f *Battlefield) lateral(p graph.Vec) float64 {
	way := f.bases[1].Pos.Sub(f.bases[0].Pos)
	return way.Cross(p.Sub(f.bases[0].Pos)).Y / way.Dot(way)
}

// pick returns the one of several random places at which score is highest.
func (f *Battlefield) pick(rng *rand.Rand, several int, score func(graph.Vec) float64) graph.Vec {
	best, highest := graph.Vec{}, 0.0
	for i := range several {
		p := f.ground.Pick(rng).Pos
		if s := score(p); i == 0 || s > highest {
			best, highest = p, s
		}
	}
	return best
}

// Export writes the field's level and world file into dir, which it makes if
// need be, and returns their paths. It replaces no file that differs from them.
func (f *Battlefield) Export(dir string) (levelPath, worldPath string, err error) {
	levelPath, worldPath = filepath.Join(dir, f.World.Name+".kehai"), filepath.Join(dir, f.World.Name+".yaml")
	for path, content := range map[string][]byte{levelPath: f.World.Level.Encode(), worldPath: f.World.Text} {
		if old, err := os.ReadFile(path); err == nil && !bytes.Equal(old, content) {
			return "", "", fmt.Errorf("%s exists and is not the demo's; move it, or export to another folder", path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", "", err
	}
	if err := f.World.Level.Save(levelPath); err != nil {
		return "", "", err
	}
	return levelPath, worldPath, os.WriteFile(worldPath, f.World.Text, 0o666)
}
