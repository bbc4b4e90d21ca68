package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An NPC crosses a field, keeping away from the player in the middle of it.
func Example() {
	floor := graph.Polygon{Corners: []graph.Vec{{X: 0, Z: 0}, {X: 60, Z: 0}, {X: 60, Z: 40}, {X: 0, Z: 40}}}
	level, err := graph.Build(&graph.Mesh{Polygons: []graph.Polygon{floor}}, graph.Options{Spacing: 1})
	if err != nil {
		log.Fatal(err)
	}
	world, err := engine.New([]byte(`
world: field
factions:
  players: {}
  npcs: {enemies: [players]}
profiles:
  hero:
    threat: {range: 10}
`), level, engine.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	ctx := context.Background()
	if _, err := world.Upsert(ctx, []msg.Agent{{ID: 1, At: msg.Point{30, 0, 20}, Faction: "players", Profile: "hero"}}); err != nil {
		fmt.Println(err)
		return
	}
	paths, err := world.Path(ctx, []msg.PathQuery{{
		Asker: msg.Asker{Faction: "npcs"}, From: &msg.Point{5, 0, 20}, To: msg.Point{55, 0, 20}, Avoid: "10 * threat(enemies)",
	}})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(paths[0].Status)
	fmt.Println("goes round:", paths[0].Length > 52 && paths[0].Exposure < 2)
	// Output:
	// complete
	// goes round: true
}
