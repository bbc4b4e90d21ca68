package graph_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/geom"
	"github.com/kehai-mesh/kehai/internal/nav/formats"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	tl "github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func corpusMesh(tb testing.TB, name string) *graph.Mesh {
	tb.Helper()
	m, err := formats.Read(testenv.Corpus(tb, name), formats.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// The expected figures and the query files come from C++ Detour.
func TestDetourNavmeshes(t *testing.T) {
	for _, c := range []struct {
		file                 string
		polygons, components int
		area                 float64
	}{
		{"detour/nav_test.mset", 271, 33, 4008.2},
		{"detour/dungeon.mset", 143, 5, 1579.2},
		{"detour/undulating.mset", 357, 7, 8805.8},
		{"detour/all_tiles_navmesh.bin", 271, 33, 4008.2},
		{"detour/dungeon_all_tiles_navmesh_32bit.bin", 143, 5, 1579.2},
		{"detour/mesh1.bin", 185, 17, 4000.4},
		{"detour/offmeshcons.bin", 120, 3, 1585.1},
		{"unreal/ue5_main_scene.bin", 84, 5, 8168166.5},
		{"detour/aurora.mset.gz", 45200, 29, 1898111.6},
		{"detour/aurora_t128.mset.gz", 25847, 27, 1898895.7},
		{"detour/aurora_x4.mset.gz", 81443, 152, 1826360.6},
	} {
		t.Run(c.file, func(t *testing.T) {
			spacings, snaps := []float64{0.5, 4}, 200
			if testing.Short() && c.file != "detour/dungeon.mset" {
				t.Skip("one level is enough for a short run")
			}
			if strings.Contains(c.file, "aurora") {
				spacings, snaps = []float64{8}, 10
			}
			m := corpusMesh(t, c.file)
			for _, spacing := range spacings {
				l := tl.BuildMesh(t, spacing*max(m.Metre, 1), m)
				if l.NumPolygons() != c.polygons || l.NumComponents() != c.components || math.Abs(l.GroundArea()-c.area) > 0.05+3e-5*c.area {
					t.Errorf("spacing %g: %d polygons, %d components, area %.1f; want %v", spacing, l.NumPolygons(), l.NumComponents(), l.GroundArea(), c)
				}
				checkStructure(t, l)
				name, _, _ := strings.Cut(c.file, ".")
				checkReachability(t, l, name+".queries.csv")
				if spacing >= 4 {
					checkSnaps(t, l, 1, snaps)
					checkRaysStayOnTheMesh(t, l)
				}
			}
		})
	}
}

func checkReachability(t *testing.T, l *graph.Level, queries string) {
	t.Helper()
	f, err := os.Open(testenv.Corpus(t, queries))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	rows, err := csv.NewReader(f).ReadAll()
	if err != nil || len(rows) != 1001 {
		t.Fatalf("%d rows: %v", len(rows), err)
	}
	for i, row := range rows[1:] {
		var v [7]float64
		for k := range v {
			if v[k], err = strconv.ParseFloat(row[k], 64); err != nil {
				t.Fatal(err)
			}
		}
		from, to := tl.Snap(t, l, v[0], v[1], v[2]), tl.Snap(t, l, v[3], v[4], v[5])
		if joined := l.Component(from.Cell) == l.Component(to.Cell); joined != (v[6] == 1) {
			t.Errorf("row %d: joined is %v", i+1, joined)
		}
		if d := from.Pos.Dist(tl.At(v[0], v[1], v[2])); d > 0.05*l.Metre() {
			t.Errorf("row %d: the start is %g off the ground", i+1, d)
		}
	}
}

// checkRaysStayOnTheMesh aims rays at nearby corners and beyond. One that stops must do so at a wall.
func checkRaysStayOnTheMesh(t *testing.T, l *graph.Level) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 0))
	var cells []graph.CellID
	for range 20000 {
		from := tl.RandomSpot(l, rng)
		edges := l.Edges(from.Cell)
		to := from.Pos.Lerp(edges[rng.IntN(len(edges))].A, 1+4*rng.Float64())
		end, clear := l.Ray(from, to, 0)
		slack := 0.03 * l.Metre()
		if d := l.ClosestIn(end.Cell, end.Pos).Pos.DistXZ(end.Pos); d > slack {
			t.Fatalf("%v to %v ended %g outside its cell", from, to, d)
		}
		room := tl.At(slack, l.Metre(), slack)
		cells = l.AppendCellsIn(cells[:0], graph.Box{Min: end.Pos.Sub(room), Max: end.Pos.Add(room)})
		if !clear && !nearWall(l, cells, end.Pos, slack) {
			t.Fatalf("%v to %v stopped in the open at %v", from, to, end)
		}
	}
}

func nearWall(l *graph.Level, cells []graph.CellID, p graph.Vec, slack float64) bool {
	for _, c := range cells {
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell && math.Abs(side(e.A, edges[(i+1)%len(edges)].A, p)) < slack {
				return true
			}
		}
	}
	return false
}

func aurora(b *testing.B) *graph.Level {
	geometry, err := formats.ReadGeometry(testenv.Corpus(b, "levels/aurora.obj.gz"), formats.Options{})
	if err != nil {
		b.Fatal(err)
	}
	return tl.BuildMesh(b, 8, corpusMesh(b, "detour/aurora_t128.mset.gz")).WithGeometry(geometry)
}

func BenchmarkBuild(b *testing.B) {
	m := corpusMesh(b, "detour/aurora_t128.mset.gz")
	for b.Loop() {
		tl.BuildMesh(b, 8, m)
	}
}

func BenchmarkLoad(b *testing.B) {
	l, path := aurora(b), b.TempDir()+"/aurora.kehai"
	if err := l.Save(path); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := graph.Load(path); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(l.Encode()))/1e6, "MB/file")
	b.ReportMetric(float64(l.NumCells()), "cells")
	b.ReportMetric(float64(l.NumNodes()), "nodes")
}

// crowd returns 100,000 spots spread evenly by area, in no order, and a level direction for each.
func crowd(l *graph.Level) (spots []graph.Spot, ways []graph.Vec) {
	rng, box := rand.New(rand.NewPCG(1, 0)), l.Bounds()
	for len(spots) < 100_000 {
		p := box.Min.Lerp(box.Max, rng.Float64())
		p.Z = box.Min.Lerp(box.Max, rng.Float64()).Z
		if s, ok := l.Snap(p, graph.Reach{Vertical: 100}); ok {
			sin, cos := math.Sincos(2 * math.Pi * rng.Float64())
			spots, ways = append(spots, s), append(ways, tl.At(cos, 0, sin))
		}
	}
	return spots, ways
}

// BenchmarkLocate locates a crowd after each member has stepped 0.5 m, unless a wall is in the way.
func BenchmarkLocate(b *testing.B) {
	l := aurora(b)
	spots, ways := crowd(l)
	reach, count := l.DefaultReach(), len(spots)
	points, hints := make([]graph.Vec, count), make([]graph.CellID, count)
	for i, s := range spots {
		points[i], hints[i] = s.Pos, s.Cell
		if end, clear := l.Ray(s, s.Pos.Add(ways[i].Scale(0.5)), 0); clear {
			points[i] = end.Pos
		}
	}
	cells, nodes := make([]graph.CellID, count), make([]graph.NodeID, count)
	run := func(name string, locate func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				locate()
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*count), "ns/agent")
		})
	}
	run("together", func() {
		copy(cells, hints)
		l.LocateAll(points, reach, cells, nodes, nil)
	})
	run("hinted", func() {
		for i, p := range points {
			l.Locate(p, reach, hints[i])
		}
	})
	run("cold", func() {
		for _, p := range points {
			l.Locate(p, reach, graph.NoCell)
		}
	})
}

// BenchmarkRays casts 25 m rays, 100 from each place, as a vision cone does.
func BenchmarkRays(b *testing.B) {
	l := aurora(b)
	spots, ways := crowd(l)
	b.Run("Ray", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			s := spots[i/100%100_000]
			l.Ray(s, s.Pos.Add(ways[i%100_000].Scale(25)), 0)
		}
	})
	b.Run("Sees", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			p := spots[i/100%100_000].Pos
			l.Sees(p.Add(graph.Vec{Y: 1.6}), p.Add(ways[i%100_000].Scale(25)).Add(graph.Vec{Y: 1}))
		}
	})
}

func crateAt(s graph.Spot, way graph.Vec) graph.Solid {
	crate := tl.Solid(graph.Box{Min: s.Pos, Max: s.Pos.Add(tl.At(1, 1, 1))})
	crate.Yaw = 90 * way.X
	return crate
}

// BenchmarkApply adds a turned crate to a level that has none, or 65,535 more.
func BenchmarkApply(b *testing.B) {
	base := aurora(b)
	spots, ways := crowd(base)
	for _, standing := range []int{0, 65_535} {
		b.Run(strconv.Itoa(standing), func(b *testing.B) {
			var edit graph.Edit
			for i := range standing {
				edit.Add = append(edit.Add, crateAt(spots[i], ways[i]))
			}
			l := tl.Apply(b, base, edit)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				k := standing + i%(len(spots)-standing)
				tl.Apply(b, l, graph.Edit{Add: []graph.Solid{crateAt(spots[k], ways[k])}})
			}
			b.ReportMetric(float64(l.NumNodes()), "nodes")
		})
	}
}

func TestEditsOnRealLevels(t *testing.T) {
	for seed, file := range []string{"detour/dungeon.mset", "detour/nav_test.mset", "detour/undulating.mset", "detour/offmeshcons.bin"} {
		l, rng := tl.BuildMesh(t, 4, corpusMesh(t, file)), rand.New(rand.NewPCG(uint64(seed), 3))
		for range 150 {
			l = tl.Apply(t, l, tl.RandomEdit(t, l, rng))
		}
		checkTopology(t, file, l)
		checkSameGround(t, file, l, tl.FromScratch(t, l))
		checkSnapping(t, file, l, rng)
	}
}

// wallsOf returns the length of a level's boundary.
func wallsOf(l *graph.Level) (length float64) {
	for c := range l.Cells() {
		edges := l.Edges(c)
		for i, e := range edges {
			if e.Across == graph.NoCell {
				length += e.A.DistXZ(edges[(i+1)%len(edges)].A)
			}
		}
	}
	return length
}

// This is what an engine does when it rebuilds tiles at run time, and nothing in them has changed.
func TestDetourTilesPatchedBackLeaveTheSameGround(t *testing.T) {
	const tileSide = 9.6
	for _, file := range []string{"detour/all_tiles_navmesh.bin", "detour/dungeon_all_tiles_navmesh_32bit.bin", "detour/undulating.mset"} {
		mesh, bounds, err := formats.ReadPiece(testenv.Corpus(t, file), formats.Options{})
		if err != nil {
			t.Fatal(err)
		}
		base, tiles := tl.BuildMesh(t, 4, mesh), map[[2]float64][]graph.Polygon{}
		for _, p := range mesh.Polygons {
			at := geom.BoxOf(p.Corners...).Centre().Sub(bounds.Min)
			key := [2]float64{math.Floor(at.X / tileSide), math.Floor(at.Z / tileSide)}
			tiles[key] = append(tiles[key], p)
		}
		l := base
		for parity := range 2 {
			var edit graph.Edit
			for key, faces := range tiles {
				if int(key[0]+key[1])%2 != parity {
					continue
				}
				low := bounds.Min.Add(tl.At(key[0], 0, key[1]).Scale(tileSide))
				shape := graph.Shape{Box: graph.Box{Min: low, Max: tl.At(low.X+tileSide, bounds.Max.Y, low.Z+tileSide)}}
				p, err := base.NewPatch(fmt.Sprint(key), graph.EncodePatch(graph.NavmeshPatch, &graph.Mesh{Polygons: faces, Areas: mesh.Areas}, shape))
				if err != nil {
					t.Fatal(file, err)
				}
				edit.AddPatches = append(edit.AddPatches, p)
			}
			l = tl.Apply(t, l, edit)
			checkTopology(t, file, l)
			if math.Abs(l.GroundArea()-base.GroundArea()) > 0.5 || math.Abs(wallsOf(l)-wallsOf(base)) > 0.1 || l.NumComponents() != base.NumComponents() {
				t.Errorf("%s, %d: area %g, walls %g and %d components; want %g, %g and %d", file, parity,
					l.GroundArea(), wallsOf(l), l.NumComponents(), base.GroundArea(), wallsOf(base), base.NumComponents())
			}
		}
	}
}
