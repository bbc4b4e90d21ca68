// Command propagator-worker is one of Kehai's three services.
package main

import (
	"github.com/kehai-mesh/kehai/internal/cluster/propagator"
	"github.com/kehai-mesh/kehai/internal/cluster/service"
)

func main() {
	service.Main("propagator-worker", "Computes the agent maps that a world's coordinator asks for.", new(propagator.Command))
}
