package graph

import "fmt"

// WithAgentRadius returns a level that states another margin for its navmesh. The ground stays as it is.
func (l *Level) WithAgentRadius(radius float64) (*Level, error) {
	if limit := 20 * l.metre; !(radius >= 0 && radius <= limit) {
		return nil, fmt.Errorf("the agent radius is %g; use 0 to %g (lengths are in the level's unit)", radius, limit)
	}
	next := l.clone()
	next.agentRadius = radius
	return next, nil
}
