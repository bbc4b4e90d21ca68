package demo

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/tools/demo/town"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A World is what a battle's world is made from.
type World struct {
	Name  string
	Level *graph.Level
	Text  []byte // its world file
}

// A Battlefield is a world and the place in it where the battle is fought.
type Battlefield struct {
	World World

	ground region
	bases  [2]graph.Vec  // by side
	breach *[2]msg.Point // the corners of the gap in a bridge that gets broken, if there is one
}

// Town returns the built-in level, with a base at each end.
func Town() (*Battlefield, error) {
	level, err := town.Level()
	if err != nil {
		return nil, err
	}
	return &Battlefield{
		World: World{"town", level, []byte(town.WorldFile)}, ground: region{level: level},
		bases: [2]graph.Vec{town.RedBase, town.BlueBase}, breach: &[2]msg.Point{{153, -0.5, 111}, {155, 0.5, 129}},
	}, nil
}

// OnLevel lays out a battle on any level: in an open part of it that is large
// enough for npcs, between two places that are far apart. It depends on nothing else.
func OnLevel(ctx context.Context, level *graph.Level, npcs int) (*Battlefield, error) {
	const tries, samples, farthestWalk = 16, 4096, 1000
	f := &Battlefield{World: World{"demo", level, []byte(worldFor(level))}}
	world, err := engine.New(f.World.Text, level, engine.Options{})
	if err != nil {
		return nil, err
	}
	defer world.Close()
	centres, err := region{level: level}.points(ctx, world, 0, tries)
	if err != nil {
		return nil, err
	}
	var spots []graph.Vec
	largest := 0.0
	for _, centre := range centres {
		ground := region{level, &centre, min(max(150, 3*math.Sqrt(float64(npcs))), farthestWalk)}
		points, err := ground.points(ctx, world, 0, samples)
		if err != nil {
			return nil, err
		}
		if area := ground.area(points); area > largest {
			f.ground, spots, largest = ground, points, area
		}
	}
	farthestFrom := func(from graph.Vec) graph.Vec {
		return slices.MaxFunc(spots[:200], func(a, b graph.Vec) int { return cmp.Compare(a.Dist(from), b.Dist(from)) })
	}
	f.bases[0] = farthestFrom(spots[0])
	f.bases[1] = farthestFrom(f.bases[0])
	return f, nil
}

// base returns the ground on which a side's newcomers appear.
func (f *Battlefield) base(side int) region { return region{f.World.Level, &f.bases[side], baseMetres} }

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
	way := f.bases[1-side].Sub(f.bases[side])
	return p.Sub(f.bases[side]).Dot(way) / way.Dot(way)
}

// lateral says how far a point is to the left of the line between the bases,
// as a share of its length.
func (f *Battlefield) lateral(p graph.Vec) float64 {
	way := f.bases[1].Sub(f.bases[0])
	return way.Cross(p.Sub(f.bases[0])).Y / way.Dot(way)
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
