package route

import "github.com/kehai-mesh/kehai/pkg/graph"

// Prepare returns the level as it should be saved for routing.
func Prepare(l *graph.Level) *graph.Level {
	return l
}
