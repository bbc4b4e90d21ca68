package viewer

import (
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// orderInfo is a mover's order, and how it is getting on.
type orderInfo struct {
	Kind   string       `json:"kind"`
	State  string       `json:"state"`
	Cause  string       `json:"cause,omitempty"`
	Route  string       `json:"route,omitempty"`
	Goal   *msg.Point   `json:"goal,omitempty"`
	Target *msg.AgentID `json:"target,omitempty"`

	underWay bool // it has a Goal, and has not reached it
}

// orderOf returns nil if the agent in a slot is no mover.
func orderOf(s *snapshot.Snapshot, slot int) *orderInfo {
	order, ok := s.PublicOrder(slot)
	if !ok {
		return nil
	}
	mover, _ := s.Movers.Saved(slot)
	info := &orderInfo{Kind: order.Kind.String(), State: mover.Shown().String(), Route: order.Route}
	if mover.State == msg.MoverBlocked {
		info.Cause = mover.Cause.String()
	}
	switch order.Kind {
	case msg.OrderGo:
		info.Goal = &order.To
	case msg.OrderPatrol:
		info.Goal = &order.Points[mover.Leg]
	case msg.OrderFollow:
		info.Target = &order.Target
		if target, ok := s.Agents.Find(order.Target); ok {
			info.Goal = new(s.PublicAgent(target).At)
		}
	case msg.OrderStop, msg.OrderRelease:
	}
	info.underWay = info.Goal != nil && isUnderWay(mover.State)
	return info
}

func isUnderWay(state msg.MoverState) bool {
	return state != msg.MoverArrived && state != msg.MoverStopped && state != msg.MoverReleased
}
