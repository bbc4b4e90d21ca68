package query_test

import (
	"bufio"
	"fmt"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/nav/route/routetest"
	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
	"golang.org/x/sys/unix"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func zcpu() float64 {
	var n unix.Timespec
	unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &n)
	return float64(n.Nano()) / 1000
}

var zs uint32 = 1

func zcal() float64 {
	var a [128]uint32
	for i := range a {
		zs = zs*1664525 + 1013904223
		a[i] = zs
	}
	t := zcpu()
	slices.Sort(a[:])
	return zcpu() - t
}
func TestZZ(b *testing.T) {
	runtime.GOMAXPROCS(1)
	runtime.LockOSThread()
	lv := os.Getenv("LV")
	if lv == "" {
		lv = "/tmp/pp/a.kehai"
	}
	level, err := graph.Load(lv)
	if err != nil {
		b.Fatal(err)
	}
	source, _ := os.ReadFile(testenv.Scene(b, "paths.yaml"))
	cfg, _ := config.Parse("paths.yaml", source, level)
	agents, _, _ := csvfile.Agents(testenv.Scene(b, "paths.agents.csv"), nil)
	now := time.Now()
	world := inprocess.New(cfg, func() time.Time { return now })
	world.Put(b.Context(), agents)
	av, _ := world.Answerer().Field(world.Snapshot(), cfg.Routes[0].Avoid.String(), msg.Asker{Faction: "red"})
	ref := routetest.World{Level: level, Avoid: av}
	world.Path(b.Context(), []msg.PathQuery{{Asker: msg.Asker{Faction: "red"}, From: &agents[0].At, To: agents[1].At, Route: "careful"}, {From: &agents[0].At, To: agents[1].At}})
	runtime.GC()
	if os.Getenv("THP") != "" {
		f, _ := os.Open("/proc/self/maps")
		sc := bufio.NewScanner(f)
		for sc.Scan() {
			var lo, hi uintptr
			var p string
			fmt.Sscanf(sc.Text(), "%x-%x %s", &lo, &hi, &p)
			if p == "rw-p" && hi-lo > 16<<20 {
				_, _, e := unix.Syscall(unix.SYS_MADVISE, lo, hi-lo, 25)
				fmt.Println("collapse", (hi-lo)>>20, e)
			}
		}
	}
	mul, _ := strconv.Atoi(os.Getenv("MUL"))
	mul = max(mul, 1)
	for _, set := range [][2]string{{"far", "queries.csv"}, {"near", "near.queries.csv"}} {
		rows, _ := csvfile.Queries(testenv.Corpus(b, "detour/aurora_t128."+set[1]), nil)
		for _, way := range [][3]string{{"plain"}, {"named", cfg.Routes[0].Name}, {"adhoc", "", cfg.Routes[0].Avoid.String()}} {
			name := set[0] + "_" + way[0]
			if o := os.Getenv("ONLY"); !strings.Contains(name, o) {
				continue
			}
			rows, rounds := rows, 3
			if name == "far_adhoc" {
				rows, rounds = rows[:200], 2
			}
			ask := func(row *csvfile.Query) (*msg.PathAnswer, float64) {
				q := msg.PathQuery{Asker: msg.Asker{Faction: "red"}, From: &row.From, To: row.To, Route: way[1], Avoid: way[2]}
				t := zcpu()
				a, _ := world.Path(b.Context(), []msg.PathQuery{q})
				return &a[0], zcpu() - t
			}
			cal := make([]float64, len(rows))
			cs := 0.0
			best := make([]float64, len(rows))
			ans := make([]*msg.PathAnswer, len(rows))
			if os.Getenv("PROF") != "" {
				f, _ := os.Create("/tmp/pp/" + name + ".prof")
				pprof.StartCPUProfile(f)
			}
			for r := range rounds * mul {
				for i := range rows {
					if r > 0 && ans[i].Status != msg.PathComplete {
						continue
					}
					a, t := ask(&rows[i])
					if r == 0 || t < best[i] {
						best[i] = t
					}
					ans[i] = a
					if r < 3 {
						if c := zcal(); r == 0 || c < cal[i] {
							cal[i] = c
						}
					}
				}
			}
			pprof.StopCPUProfile()
			var sum, hot, n, pts, cost, two float64
			for i := range rows {
				if ans[i].Status != msg.PathComplete {
					continue
				}
				n++
				sum += best[i]
				cs += cal[i]
				pts += float64(len(ans[i].Points))
				cost += ans[i].Cost
				if len(ans[i].Points) == 2 {
					two++
				}
				if os.Getenv("HOT") != "" {
					ask(&rows[i])
					_, t := ask(&rows[i])
					hot += t
				}
			}
			fmt.Printf("%-11s %7.1f us cal %.2f hot %6.1f  pts %.1f (two %.2f) stated %.2f", name, sum/n, cs/n, hot/n, pts/n, two/n, cost/n)
			if c := os.Getenv("COST"); c != "" {
				var old []string
				file := "/tmp/pp/" + name + ".costs"
				if d, err := os.ReadFile(file); err == nil {
					old = strings.Fields(string(d))
				}
				var out []string
				var ratio, worst, own, bias, k float64
				for i := range rows {
					if set[0] == "far" && way[0] != "plain" && i >= 200 {
						break
					}
					w := ans[i].Length
					if way[0] != "plain" {
						w = 0
						p := ans[i].Points
						for j := 1; j < len(p); j++ {
							c, _, ok := ref.Walk(graph.UpY.In(p[j-1]), graph.UpY.In(p[j]))
							w += c
							if !ok {
								fmt.Println("OFF MESH", i)
							}
						}
					}
					out = append(out, fmt.Sprint(w))
					if old == nil || w == 0 {
						continue
					}
					o, _ := strconv.ParseFloat(old[i], 64)
					k++
					if os.Getenv("V") != "" && (w/o > 1.1 || math.Abs(ans[i].Cost/w-1) > 0.012) {
						fmt.Printf("\n%d ratio %.2f own %.3f len %.0f cost %.0f pts %d", i, w/o, ans[i].Cost/w, ans[i].Length, w, len(ans[i].Points))
					}
					ratio += w / o
					worst = max(worst, w/o)
					own = max(own, math.Abs(ans[i].Cost/w-1))
					bias += ans[i].Cost/w - 1
				}
				if old == nil {
					os.WriteFile(file, []byte(strings.Join(out, " ")), 0o644)
				} else {
					fmt.Printf("  cost/old %.4f worst %.3f own %.2f%% bias %.2f%%", ratio/k, worst, 100*own, 100*bias/k)
				}
			}
			fmt.Println()
		}
	}
}
