package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/internal/testing/testlevel"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// readColumn reads a column and the nodes' positions by docs/redis.md alone: it
// uses none of Kehai's own code.
func readColumn(t *testing.T, r *redis.Client, world, column string) (values []int64, nodes []msg.Point, tick uint64) {
	t.Helper()
	ctx, prefix := t.Context(), "kehai:{"+world+"}:"
	var head struct {
		Layout, Nodes int
		Tick          uint64
		Level         string
	}
	parse := func(text string) {
		if err := json.Unmarshal([]byte(text), &head); err != nil || head.Layout != 2 {
			t.Fatalf("head %s: %v", text, err)
		}
	}
	parse(testenv.Must(r.Get(ctx, prefix+"head").Result())(t))
	positions := testenv.Must(r.HGet(ctx, prefix+"blobs", "nodes:"+head.Level).Bytes())(t)
	var fields []string
	for chunk := 0; chunk*1024 < head.Nodes; chunk++ {
		fields = append(fields, fmt.Sprint(column, ":", chunk))
	}
	tx := r.TxPipeline()
	headNow, chunks := tx.Get(ctx, prefix+"head"), tx.HMGet(ctx, prefix+"chunks", fields...)
	testenv.Must(tx.Exec(ctx))(t)
	parse(headNow.Val())

	values, nodes = make([]int64, head.Nodes), make([]msg.Point, head.Nodes)
	for n := range head.Nodes {
		for axis := 0; axis < 3 && 24*n < len(positions); axis++ {
			nodes[n][axis] = math.Float64frombits(binary.LittleEndian.Uint64(positions[24*n+8*axis:]))
		}
		chunk, ok := chunks.Val()[n/1024].(string)
		if !ok {
			continue
		}
		base, width, shift := binary.LittleEndian.Uint64([]byte(chunk[:8])), int(chunk[8]), chunk[9]
		var stored [8]byte
		copy(stored[:width], chunk[10+n%1024*width:])
		values[n] = int64(base + binary.LittleEndian.Uint64(stored[:])<<shift)
	}
	return values, nodes, head.Tick
}

func TestANamedMapIsReadableFromRedisAndRoutedRound(t *testing.T) {
	servicesOnly(t)
	t.Parallel()
	file, _ := writeWorld(t, `
world: test
level: test.kehai
factions:
  red: {enemies: [blue]}
  blue: {enemies: [red]}
profiles:
  turret:
    threat: {range: 15, spread: radial}
maps:
  danger: 10 * threat(enemies)
routes:
  careful: {avoid: danger}
`, testlevel.Build(t, 2, testlevel.Rect(0, 100, 0, 60, 0)))
	f := startFleet(t, file, 1)
	c := connect(t, f.NATSURL(), "test")
	turret := msg.Point{50, 0, 29} // on a node, so that the map is centred on it
	tick := accepted(c.Put(t.Context(), []msg.Agent{{ID: 1, At: turret, Faction: "blue", Profile: "turret"}}))(t)
	fromTurret := func(p msg.Point) float64 { return math.Hypot(p[0]-turret[0], p[2]-turret[2]) }

	r := redis.NewClient(&redis.Options{Addr: f.Redis.Addr})
	defer r.Close()
	danger, nodes, readTick := readColumn(t, r, "test", "map:danger:red")
	forBlue, _, _ := readColumn(t, r, "test", "map:danger:blue")
	sums, _, _ := readColumn(t, r, "test", "layer:threat:blue")
	if readTick < uint64(tick) || len(nodes) < 2048 {
		t.Fatalf("read %d nodes at tick %d, after an update in tick %d", len(nodes), readTick, tick)
	}
	for n, at := range nodes {
		want := max(0, 1-fromTurret(at)/15)
		mapped, summed := float64(math.Float32frombits(uint32(danger[n]))), float64(sums[n])/(1<<23)
		if math.Abs(mapped-10*want) > 1e-3 || math.Abs(summed-want) > 1e-4 || forBlue[n] != 0 {
			t.Fatalf("at %v the layer is %v and the map %v (%v for blue); want %v and ten times that", at, summed, mapped, forBlue[n], want)
		}
	}

	query := msg.PathQuery{Fresh: msg.Fresh{MinTick: tick}, From: &msg.Point{5, 0, 29}, To: msg.Point{95, 0, 29}, Route: "careful"}
	red, blue := query, query
	red.Faction, blue.Faction = "red", "blue"
	paths := testenv.Must(c.Path(t.Context(), []msg.PathQuery{red, blue}))(t)
	if paths[0].Status != msg.PathComplete || paths[1].Length > 90.001 {
		t.Fatalf("red goes %+v, and blue, which has nothing to fear, %+v", paths[0], paths[1])
	}
	for i, b := range paths[0].Points[1:] {
		a := paths[0].Points[i]
		for s := 0.0; s <= 1; s += 0.01 {
			if d := fromTurret(msg.Point{a[0] + s*(b[0]-a[0]), 0, a[2] + s*(b[2]-a[2])}); d < 12 {
				t.Fatalf("red passes %.1f from the turret: %v", d, paths[0].Points)
			}
		}
	}
}
