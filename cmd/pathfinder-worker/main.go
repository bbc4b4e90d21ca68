// Command pathfinder-worker is one of Kehai's three services.
package main

import (
	"github.com/kehai-mesh/kehai/internal/cluster/pathfinder"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
)

func main() {
	service.Main("pathfinder-worker", "Follows a world in Redis and answers queries about it.", new(pathfinder.Command))
}
