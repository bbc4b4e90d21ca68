// Command coordinator is one of Kehai's three services.
package main

import (
	"github.com/kehai-mesh/kehai/internal/cluster/coordinator"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
)

func main() {
	service.Main("coordinator", "Runs a world: takes updates, shards agent maps across propagators, and commits each tick to Redis.", new(coordinator.Command))
}
