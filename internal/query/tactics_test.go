package query_test

import (
	"bytes"
	"flag"
	"fmt"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/internal/tools/render"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var pictures = flag.Bool("pictures", false, "redraw the pictures of docs/tactics.md")

// yard returns 40 x 28 of floor with two walls and a pillar on it.
func yard(t testing.TB) *graph.Level {
	blocks := [][4]float64{{10, 12, 6, 20}, {26, 34, 20, 22}, {28, 30, 6, 8}} // x0, x1, z0, z1
	mesh := &graph.Mesh{}
	for x := 0.0; x < 40; x += 2 {
		for z := 0.0; z < 28; z += 2 {
			free := true
			for _, b := range blocks {
				free = free && (x < b[0] || x >= b[1] || z < b[2] || z >= b[3])
			}
			if free {
				mesh.Polygons = append(mesh.Polygons, testlevel.Rect(x, x+2, z, z+2, 0))
			}
		}
	}
	for _, b := range blocks {
		box := graph.Box{Min: testlevel.At(b[0]+0.1, 0, b[2]+0.1), Max: testlevel.At(b[1]-0.1, 3, b[3]-0.1)}
		mesh.Geometry = append(mesh.Geometry, testlevel.Block(box)...)
	}
	return testlevel.BuildMesh(t, 0, mesh)
}

// A drill plays out one recipe. Agent 1 asks, and agent 2 is the target.
type drill struct {
	*arena
	*testing.T
	title string
	page  string
	query msg.BestQuery
}

func friend(id msg.AgentID, x, z float64) msg.Agent { return unit(id, "red", "soldier", x, z) }
func foe(id msg.AgentID, x, z float64) msg.Agent    { return unit(id, "blue", "soldier", x, z) }

func (d *drill) ask() msg.Spot { return d.best(d.query).Spots[0] }

func (d *drill) sees(from, to msg.Point) bool {
	return d.level.Sees(testlevel.At(from[0], 1.6, from[2]), testlevel.At(to[0], 1, to[2]))
}

func (d *drill) flee() {
	d.put(friend(1, 15, 17), foe(2, 19, 12), foe(3, 22, 21))
	d.draw()
	got := d.ask()
	if got.At[0] > 10 || got.Score != 0 || got.Distance > 12 {
		d.Errorf("fled to %+v, not just behind the wall", got)
	}
	d.put(friend(1, got.At[0], got.At[2]))
	if again := d.ask(); again.At != got.At {
		d.Errorf("once safe, went on to %+v", again)
	}
}

func (d *drill) flank() {
	target := foe(2, 26, 13)
	target.Facing = 180
	d.put(friend(1, 15, 11), target)
	d.draw()
	got := d.ask().At
	if away := apart(got, target.At); got[0] <= target.At[0] || away < 4 || away > 7 || !d.sees(target.At, got) {
		d.Errorf("%v is not behind the target with a clear shot", got)
	}
	target.Facing = 0
	d.put(target)
	if got := d.ask().At; got[0] >= target.At[0] {
		d.Errorf("with the target turned round, went to %v", got)
	}
}

func (d *drill) kite() {
	target, other := foe(2, 22, 14), foe(3, 36, 17)
	d.put(friend(1, 25, 16), target, other)
	d.draw()
	for range 3 {
		got := d.ask().At
		if away := apart(got, target.At); away < 10 || away > 12 || !d.sees(target.At, got) || apart(got, other.At) < 14 {
			d.Errorf("with the target at %v, went to %v", target.At, got)
		}
		target = foe(2, (got[0]+target.At[0])/2, (got[2]+target.At[2])/2)
		d.put(friend(1, got[0], got[2]), target)
	}
}

func (d *drill) spreadOut() {
	d.put(friend(1, 21, 13))
	if got := d.best(d.query); got.Status != msg.BestStay {
		d.Errorf("alone, the asker went to %+v", got.Spots)
	}
	squad := []msg.Agent{friend(1, 21, 13), friend(2, 20, 14), friend(3, 22, 15), friend(4, 19, 11), friend(5, 23, 12)}
	d.put(squad...)
	d.draw()
	var qs []msg.BestQuery
	for _, member := range squad {
		qs = append(qs, msg.BestQuery{Asker: agent(member.ID), Formula: d.query.Formula, Radius: 15, Claim: 5})
	}
	answers := d.bests(qs...)
	for i, got := range answers {
		for _, other := range answers[:i] {
			if apart(got.Spots[0].At, other.Spots[0].At) < 5 || got.Spots[0].Distance > 10 {
				d.Errorf("%+v is too near %+v, or too far to go", got.Spots, other.Spots)
			}
		}
	}
}

func (d *drill) takeCover() {
	shooters := []msg.Agent{foe(2, 18, 4), foe(3, 36, 4)}
	d.put(append(shooters, friend(1, 24, 17))...)
	d.draw()
	got := d.ask()
	if d.sees(shooters[0].At, got.At) || d.sees(shooters[1].At, got.At) || got.Distance > 10 {
		d.Errorf("%+v is not the nearest cover", got)
	}
}

func (d *drill) holdTheFrontLine() {
	d.put(friend(1, 14, 25))
	for i := range msg.AgentID(3) {
		z := 8 + 5*float64(i)
		d.put(friend(10+i, 16, z), foe(20+i, 32, z))
	}
	d.query.Count, d.query.Apart = 3, 4
	d.draw()
	spots := d.best(d.query).Spots
	for _, got := range spots {
		if got.At[0] < 22 || got.At[0] > 24.5 || len(spots) != 3 {
			d.Errorf("%+v is not on our side of the line at x = 24", got)
		}
	}
}

func (d *drill) aimAnAreaSpell() {
	// Four enemies are hidden by the wall, and four are in a melee with allies.
	targets := []msg.Agent{foe(2, 33, 12), foe(3, 36, 15), foe(4, 37, 10)}
	d.put(targets...)
	d.put(friend(1, 22, 13), foe(5, 4, 12), foe(6, 5, 13), foe(7, 4, 14), foe(8, 5, 11))
	d.put(foe(9, 19, 23), foe(10, 21, 23), foe(11, 19, 25), foe(12, 21, 25), friend(13, 20, 24), friend(14, 20, 23.5))
	d.query.Path = false
	d.draw()
	got := d.ask()
	for _, target := range targets {
		if got.Score != 3 || apart(got.At, target.At) > 4.25 {
			d.Errorf("%+v misses the enemy at %v", got, target.At)
		}
	}
}

func (d *drill) patrol() {
	stops := []msg.Point{{4, 0, 4}}
	for step := range 45 {
		last := stops[len(stops)-1]
		d.put(friend(1, last[0], last[2]))
		if step == 9 {
			d.draw()
		}
		next := d.ask()
		stops, d.clock = append(stops, next.At), d.clock.Add(time.Duration(next.Distance/3*float64(time.Second)))
	}
	for n := range graph.NodeID(d.level.NumNodes()) {
		nearest := math.Inf(1)
		for _, stop := range stops {
			nearest = min(nearest, d.level.NodePos(n).Dist(graph.UpY.In(stop)))
		}
		if nearest > 7 {
			d.Fatalf("the patrol came no nearer to %v than %.1f", d.level.NodePos(n), nearest)
		}
	}
}

func (d *drill) aggro() {
	var w msg.Watch
	const command = "kehai watch --agent 7 --who %s --radius %g --visible --cone %g --count %d\n"
	if _, err := fmt.Sscanf(d.page[strings.Index(d.page, "kehai watch"):], command, &w.Who, &w.Radius, &w.Cone, &w.Count); err != nil {
		d.Fatal(err)
	}
	w.Asker, w.Visible = agent(1), true
	guard := friend(1, 22, 7)
	d.put(guard, foe(2, 36, 12), foe(3, 31.5, 7), foe(4, 17, 8)) // too far, behind the pillar, and behind its back
	d.watch(w)
	d.wantEvents()
	target := foe(2, 31, 12)
	d.put(target)
	d.wantEvents("enter 2")
	d.draw()
	if got := d.ask().At; math.Abs(apart(got, target.At)-2.5) > 0.1 || apart(got, guard.At) > 8 {
		d.Errorf("%v is not the nearest place in reach of the target", got)
	}
	d.put(foe(4, 25, 9))
	d.wantEvents()
	d.put(foe(2, 36, 12))
	d.wantEvents("leave 2", "enter 4")
}

func (d *drill) surround() {
	ask := func(id msg.AgentID) msg.BestAnswer {
		q := d.query
		q.Agent, q.Claim, q.Hold = &id, 1, &msg.Hold{Key: fmt.Sprint(id), Group: "fight", Follow: "target"}
		return d.best(q)
	}
	ids := []msg.AgentID{1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13}
	for i, id := range ids {
		d.put(friend(id, 14+float64(i%3), 9+float64(i/3)))
	}
	for step := range 8 {
		target := foe(2, 21+0.6*float64(step), 13+0.1*float64(step))
		d.put(target)
		var answers []msg.BestAnswer
		for _, id := range ids {
			got := ask(id)
			if answers = append(answers, got); step > 0 && got.Held != msg.HeldKept || apart(got.Spots[0].At, target.At) > 2.5+1e-6 {
				d.Errorf("step %d: attacker %d has %+v", step, id, got)
			}
			d.put(friend(id, got.Spots[0].At[0], got.Spots[0].At[2]))
		}
		wantApart(d.T, answers)
	}
	d.draw()
}

func (d *drill) leash() {
	d.put(friend(1, 6, 13), foe(2, 7, 22))
	if got := d.ask(); apart(got.At, *spot(7, 22)) > 0.1 {
		d.Errorf("within the leash, went to %+v", got)
	}
	d.put(foe(2, 16, 17)) // 11 m from home, but behind the wall
	d.draw()
	got := d.ask()
	if walk := d.sample(d.query.Asker, "distance(home)", &got.At); walk > 12 || walk < 11.8 || got.At[2] < 17 {
		d.Errorf("%+v is %v from home, and not at the end of the leash", got, walk)
	}
	d.put(friend(1, 30, 13))
	if got := d.ask(); d.sample(d.query.Asker, "distance(home)", &got.At) > 12 {
		d.Errorf("dragged away, went to %+v", got)
	}
}

func TestTactics(t *testing.T) {
	if testing.Short() {
		t.Skip("slow under the race detector")
	}
	page, err := os.ReadFile(filepath.Join(testenv.Root(t), "docs", "tactics.md"))
	if err != nil {
		t.Fatal(err)
	}
	text := strings.ReplaceAll(string(page), "\r\n", "\n")
	worldFile := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(text)[1]
	recipes := regexp.MustCompile("## (.*)\n\n```\n(.*)\n```").FindAllStringSubmatch(text, -1)
	drills := map[string]func(*drill){
		"Flee": (*drill).flee, "Flank": (*drill).flank, "Kite": (*drill).kite, "Spread out": (*drill).spreadOut,
		"Take cover": (*drill).takeCover, "Hold the front line": (*drill).holdTheFrontLine,
		"Aim an area spell": (*drill).aimAnAreaSpell, "Patrol": (*drill).patrol,
		"Aggro": (*drill).aggro, "Surround": (*drill).surround, "Leash": (*drill).leash,
	}
	if len(recipes) != len(drills) {
		t.Fatalf("the page has %d recipes, and there are %d drills", len(recipes), len(drills))
	}
	l := yard(t)
	for _, recipe := range recipes {
		t.Run(recipe[1], func(t *testing.T) {
			asker := agent(1)
			asker.Agents = map[string]msg.AgentID{"target": 2}
			asker.Points = map[string]msg.Point{"home": *spot(6, 13)}
			drills[recipe[1]](&drill{
				arena: newArena(t, worldFile, l), T: t, title: recipe[1], page: text,
				query: msg.BestQuery{Asker: asker, Formula: recipe[2], Radius: 30, Path: true},
			})
		})
	}
}

// draw writes the recipe's picture, if the flag asks for that.
func (d *drill) draw() {
	if !*pictures {
		return
	}
	o := render.Options{Width: 560, Heat: d.field(d.query.Formula, d.query.Asker), HeatLabel: "score", Geometry: true}
	answer, violet := d.best(d.query), color.RGBA{150, 60, 230, 255}
	if answer.Path != nil {
		path := render.Path{Color: violet}
		for _, p := range answer.Path.Points {
			path.Points = append(path.Points, graph.UpY.In(p))
		}
		o.Paths = append(o.Paths, path)
	}
	for a := range d.Snapshot().Agents.All() {
		marker := render.Marker{At: a.Vec(), Color: color.RGBA{230, 40, 40, 255}}
		switch {
		case a.ID == 1:
			marker.Color, marker.Label = violet, "asker"
		case d.Snapshot().Config.Factions[a.Faction].Name == "red":
			marker.Color = color.RGBA{30, 200, 80, 255}
		case a.ID == 2 && strings.Contains(d.query.Formula, "target"):
			marker.Label = "target"
		}
		o.Markers = append(o.Markers, marker)
	}
	for _, s := range answer.Spots {
		o.Markers = append(o.Markers, render.Marker{At: graph.UpY.In(s.At), Color: color.RGBA{A: 255}, Label: "spot"})
	}
	img, err := render.Draw(d.level, o)
	if err != nil {
		d.Fatal(err)
	}
	var picture bytes.Buffer
	if err := png.Encode(&picture, img); err != nil {
		d.Fatal(err)
	}
	name := strings.ReplaceAll(strings.ToLower(d.title), " ", "-") + ".png"
	if err := os.WriteFile(filepath.Join(testenv.Root(d.T), "docs", "tactics", name), picture.Bytes(), 0o644); err != nil {
		d.Fatal(err)
	}
}
