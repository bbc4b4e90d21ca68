package query_test

import (
	"os"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/importer"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// BenchmarkPath runs the paths scene, for profiling. bench/detour compares it with Detour.
func BenchmarkPath(b *testing.B) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	level, err := importer.Import(testenv.Corpus(b, "detour/aurora_t128.mset.gz"), importer.Options{Spacing: 8})
	must(err)
	source, err := os.ReadFile(testenv.Scene(b, "paths.yaml"))
	must(err)
	cfg, err := config.Parse("paths.yaml", source, level)
	must(err)
	agents, _, err := csvfile.Agents(testenv.Scene(b, "paths.agents.csv"), nil)
	must(err)
	now := time.Now()
	world := inprocess.New(cfg, func() time.Time { return now })
	defer world.Close()
	_, err = world.Put(b.Context(), agents)
	must(err)

	for _, set := range [][2]string{{"far", "queries.csv"}, {"near", "near.queries.csv"}} {
		rows, err := csvfile.Queries(testenv.Corpus(b, "detour/aurora_t128."+set[1]), nil)
		must(err)
		for _, way := range [][3]string{{"plain"}, {"named", cfg.Routes[0].Name}, {"adhoc", "", cfg.Routes[0].Avoid.String()}} {
			b.Run(set[0]+"/"+way[0], func(b *testing.B) {
				ask := func(row *csvfile.Query) *msg.PathAnswer {
					q := msg.PathQuery{Asker: msg.Asker{Faction: "red"}, From: &row.From, To: row.To, Route: way[1], Avoid: way[2]}
					answers, err := world.Path(b.Context(), []msg.PathQuery{q})
					if err != nil || answers[0].Error != nil {
						b.Fatal(answers, err)
					}
					return &answers[0]
				}
				var cost, points float64
				for i := range rows {
					answer := ask(&rows[i])
					cost, points = cost+answer.Cost, points+float64(len(answer.Points))
				}
				b.ReportAllocs()
				for i := 0; b.Loop(); i++ {
					ask(&rows[i%len(rows)])
				}
				b.ReportMetric(cost/float64(len(rows)), "cost")
				b.ReportMetric(points/float64(len(rows)), "points")
			})
		}
	}
}
