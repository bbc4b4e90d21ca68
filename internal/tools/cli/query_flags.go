package cli

import (
	"errors"
	"time"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// freshFlags say how recent the tick that answers must be.
type freshFlags struct {
	MinTick uint64        `placeholder:"N" help:"Wait for this tick, such as one that put printed."`
	MaxAge  time.Duration `placeholder:"T" help:"Fail if the newest tick is older than this, such as 500ms."`
}

func (f *freshFlags) fresh() msg.Fresh {
	return msg.Fresh{MinTick: msg.Tick(f.MinTick), MaxAgeMS: float64(f.MaxAge) / float64(time.Millisecond)}
}

// askerFlags say for whom a formula is read, and what the names in it mean.
type askerFlags struct {
	Agent   *msg.AgentID           `placeholder:"ID" group:"Asker" help:"Ask as this agent, from where it stands."`
	Faction string                 `placeholder:"NAME" group:"Asker" help:"Ask for this faction."`
	At      *msg.Point             `placeholder:"X,Y,Z" group:"Asker" help:"Where to ask from, if not where the agent stands."`
	Point   map[string]msg.Point   `placeholder:"NAME=X,Y,Z" group:"Asker" help:"Name a point for the formula. May be repeated."`
	Other   map[string]msg.AgentID `placeholder:"NAME=ID" group:"Asker" help:"Name another agent for the formula. May be repeated."`
	Facing  map[string]float64     `placeholder:"NAME=DEGREES" group:"Asker" help:"Turn me, or a named point or agent, for cone(). May be repeated."`
}

func (f *askerFlags) asker() msg.Asker {
	return msg.Asker{Agent: f.Agent, Faction: f.Faction, Points: f.Point, Agents: f.Other, Facings: f.Facing}
}

// place returns --at, or nil for where the agent stands. It fails if there is neither.
func (f *askerFlags) place() (*msg.Point, error) {
	if f.At == nil && f.Agent == nil {
		return nil, errors.New("no place to ask from: give --at=X,Y,Z or --agent ID")
	}
	return f.At, nil
}
