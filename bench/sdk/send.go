package main

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"strconv"

	"github.com/kehai-mesh/kehai/bench/internal/cpu"
	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// send is the Go sender. Those in peer/ do the same.
func send(args []string) {
	count, _ := strconv.Atoi(args[1])
	updates, _ := strconv.Atoi(args[2])
	ctx := context.Background()
	world, err := client.Connect(ctx, client.Options{URL: args[0], World: "bench"})
	if err != nil {
		log.Fatal(err)
	}
	defer world.Close()
	agents := make([]msg.Agent, count)
	for i := range agents {
		agents[i] = msg.Agent{ID: msg.AgentID(i), At: msg.Point{0, 0, 116 + float64(i%64)/8}, Faction: [2]string{"red", "blue"}[i%2], Profile: "soldier"}
	}
	for update := range updates {
		for i := range agents {
			agents[i].At[0] = 50 + float64(i%600+update)/8
		}
		runtime.LockOSThread()
		process, thread := cpu.Micros(), cpu.ThreadMicros()
		wait := world.StartUpsert(ctx, agents)
		thread = cpu.ThreadMicros() - thread
		runtime.UnlockOSThread()
		if ack, err := wait(); ack.Accepted != count {
			log.Fatalf("%d were accepted: %v", ack.Accepted, err)
		}
		fmt.Println(cpu.Micros()-process, thread)
	}
}
