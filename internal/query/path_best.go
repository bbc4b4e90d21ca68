package query

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// pathToSpot sets out.Path to the way from me to the first spot.
func (w *worker) pathToSpot(_ *msg.BestQuery, _ graph.Spot, _ *msg.BestAnswer) *msg.Error {
	return msg.Errorf(msg.CodeInvalid, "this build cannot find paths")
}
