package route_test

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

func corpusTerrain(t *testing.T, name string, spacing float64) (*graph.Level, *route.Terrain) {
	t.Helper()
	l, err := importer.Import(testenv.Corpus(t, name), importer.Options{Spacing: spacing})
	if err != nil {
		t.Fatal(err)
	}
	return l, route.New(l).Terrain(l, route.Rules{Links: graph.AllLinks})
}

// corpusRows returns a table's rows after the first. A field that is not a number is 0.
func corpusRows(t *testing.T, name string, comma rune) [][]float64 {
	t.Helper()
	file, err := os.Open(testenv.Corpus(t, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma, reader.FieldsPerRecord = comma, -1
	table, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	rows := make([][]float64, len(table)-1)
	for i, fields := range table[1:] {
		for _, field := range fields {
			number, _ := strconv.ParseFloat(field, 64)
			rows[i] = append(rows[i], number)
		}
	}
	return rows
}

func TestCorpusPathsAgreeOnWhatIsReachable(t *testing.T) {
	for name, queries := range map[string]string{
		"detour/nav_test.mset": "", "detour/dungeon.mset": "", "detour/undulating.mset": "",
		"detour/all_tiles_navmesh.bin": "", "detour/dungeon_all_tiles_navmesh_32bit.bin": "",
		"detour/mesh1.bin": "", "detour/offmeshcons.bin": "", "unreal/ue5_main_scene.bin": "",
		"detour/aurora.mset.gz": "", "detour/aurora_t128.mset.gz": "", "detour/aurora_x4.mset.gz": "",
		"obj/nav_test.navmesh.obj": "detour/nav_test",
	} {
		t.Run(name, func(t *testing.T) {
			if queries == "" {
				queries, _, _ = strings.Cut(name, ".")
			}
			files, spacing := []string{".queries.csv"}, 0.0
			if strings.Contains(name, "aurora") {
				if testing.Short() {
					t.Skip("a large level")
				}
				files, spacing = append(files, ".near.queries.csv"), 8
			}
			l, terrain := corpusTerrain(t, name, spacing)
			var s route.Searcher
			var length, detour float64
			for _, file := range files {
				for i, row := range corpusRows(t, queries+file, ',') {
					if testing.Short() && i >= 200 {
						break
					}
					q := route.Query{From: testlevel.Snap(t, l, row[0], row[1], row[2]), Goals: []graph.Spot{testlevel.Snap(t, l, row[3], row[4], row[5])}}
					p := s.LookUp(terrain.Plain(), q)
					if i%25 == 0 {
						p = s.Search(terrain, nil, q)
					}
					if reachable := row[6] == 1; reachable != (p.Status == route.Complete) {
						t.Errorf("%s row %d: the status is %d, but reachable is %v", file, i+1, p.Status, reachable)
					} else if reachable {
						length, detour = length+p.Length, detour+row[7]
					}
					if i%4 == 0 {
						checkByRays(t, l, terrain, p)
					}
				}
			}
			t.Logf("paths are %.4f times as long as Detour's", length/detour)
			if length > detour*1.001 {
				t.Errorf("paths are %g long in all, and Detour's only %g", length, detour)
			}
		})
	}
}

// checkByRays follows a path with the level's own rays, which share no code with routing.
func checkByRays(t *testing.T, l *graph.Level, terrain *route.Terrain, p *route.Path) {
	t.Helper()
	var spots []graph.Spot
	for _, point := range p.Points {
		spots = append(spots, graph.Spot{Pos: point, Cell: testlevel.Snap(t, l, point.X, point.Y, point.Z).Cell})
	}
	var s route.Searcher
	if again, _ := s.Reprice(nil, terrain, nil, spots, p.Links); again.Status != route.Complete {
		t.Errorf("a ray from %v to %v is stopped", again.Points[len(again.Points)-1], p.Points[len(again.Points)])
	}
}

func TestIronHarvestPathsAreNearlyShortest(t *testing.T) {
	const name = "polyanya/scene_mp_2p_01.mesh"
	if testing.Short() {
		t.Skip("6,000 paths")
	}
	for _, spacing := range []float64{4, 2, 16} {
		l, terrain := corpusTerrain(t, name, spacing)
		world := routetest.World{Level: l}
		var s route.Searcher
		var excess []float64
		mean := 0.0
		rows := corpusRows(t, name+".scen", '\t')
		for i, row := range rows {
			p := s.LookUp(terrain.Plain(), route.Query{From: testlevel.Snap(t, l, row[4], 0, row[5]), Goals: []graph.Spot{testlevel.Snap(t, l, row[6], 0, row[7])}})
			if p.Status != route.Complete {
				t.Fatalf("row %d has status %d", i+1, p.Status)
			}
			for k := 1; i%100 == 0 && k < len(p.Points); k++ {
				if cost, _, onMesh := world.Walk(p.Points[k-1], p.Points[k]); !onMesh || math.IsInf(cost, 1) {
					t.Errorf("row %d: segment %d of %v leaves the mesh", i+1, k-1, p.Points)
				}
			}
			percent := 100 * (p.Length/row[8] - 1)
			excess, mean = append(excess, percent), mean+percent/float64(len(rows))
		}
		slices.Sort(excess)
		p99 := excess[len(excess)*99/100]
		t.Logf("spacing %g: over the optimum by %.2f%% on average, %.2f%% at p99, from %.1g%% to %.1f%%", spacing, mean, p99, excess[0], excess[len(excess)-1])
		if len(rows) != 2000 || mean > 0.1 || p99 > 1 || excess[0] < -1e-6 {
			t.Errorf("spacing %g misses the bar", spacing)
		}
	}
}
