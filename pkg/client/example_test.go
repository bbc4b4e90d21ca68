package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func Example() {
	url, stop := startField() // a cluster that runs a world of one open field
	defer stop()

	ctx := context.Background()
	world, err := client.Connect(ctx, client.Options{URL: url, World: "field"})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	scout := msg.AgentID(1)
	ack, err := world.Upsert(ctx, []msg.Agent{
		{ID: scout, At: msg.Point{2, 0, 15}, Faction: "red", Profile: "soldier"},
		{ID: 2, At: msg.Point{20, 0, 15}, Faction: "blue", Profile: "soldier"},
	})
	if err != nil {
		log.Fatal(err)
	}

	// MinTick makes sure that the answer knows of the update.
	paths, err := world.Path(ctx, []msg.PathQuery{{
		Fresh: msg.Fresh{MinTick: ack.Tick}, Asker: msg.Asker{Agent: &scout},
		To: msg.Point{38, 0, 15}, Avoid: "10 * threat(enemies)",
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(paths[0].Status, "with a detour:", paths[0].Length > 38)
	// Output: complete with a detour: true
}

func ExampleClient_StartUpsert() {
	url, stop := startField()
	defer stop()
	ctx := context.Background()
	world, err := client.Connect(ctx, client.Options{URL: url, World: "field"})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	// The loop never waits for a tick, and reuses its slice. The last frame wins.
	agents := []msg.Agent{{ID: 1, Faction: "red", Profile: "soldier"}, {ID: 2, Faction: "rde", Profile: "soldier"}}
	var wait func() (msg.Ack, error)
	for frame := range 10 {
		agents[0].At = msg.Point{float64(frame), 0, 5}
		wait = world.StartUpsert(ctx, agents)
	}
	ack, err := wait()
	if err != nil {
		log.Fatal(err)
	}
	for _, refused := range ack.Errors {
		fmt.Println("row", refused.Row, refused.Code)
	}
	all, err := world.Agents(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(all[0].ID, all[0].At)
	// Output:
	// row 1 unknown_name
	// 1 [9 0 5]
}

func ExampleClient_Best() {
	url, stop := startField()
	defer stop()
	ctx := context.Background()
	world, err := client.Connect(ctx, client.Options{URL: url, World: "field"})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()

	ack, err := world.Put(ctx, []msg.Agent{{ID: 1, At: msg.Point{20, 0, 15}, Faction: "blue", Profile: "soldier"}})
	if err != nil {
		log.Fatal(err)
	}
	flee := msg.BestQuery{
		Fresh: msg.Fresh{MinTick: ack.Tick}, Asker: msg.Asker{Faction: "red"}, At: &msg.Point{17, 0, 15},
		Formula: "threat(enemies)", Lowest: true, Radius: 10,
	}
	mistyped := flee
	mistyped.Formula = "threat(enemies"

	// One bad query does not fail its batch.
	answers, err := world.Best(ctx, []msg.BestQuery{flee, mistyped})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(answers[0].Status, "with a threat of", answers[0].Spots[0].Score)
	fmt.Println(answers[1].Error.Code)
	// Output:
	// found with a threat of 0
	// bad_formula
}
