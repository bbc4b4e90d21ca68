package membership

import (
	"testing"
	"time"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func TestStatusNamesEachRoleThatIsMissing(t *testing.T) {
	const leader, standby, propagator, pathfinder = msg.RoleLeader, msg.RoleStandby, msg.RolePropagator, msg.RolePathfinder
	for _, c := range []struct {
		instance string
		roles    []msg.Role
		want     []msg.ProblemCode
	}{
		{"", []msg.Role{leader, propagator, pathfinder}, nil},
		{"", []msg.Role{standby, pathfinder}, []msg.ProblemCode{msg.ProblemNoLeader, msg.ProblemNoPropagator}},
		{"cave", []msg.Role{standby, propagator}, []msg.ProblemCode{msg.ProblemNoPathfinder}},
		{"cave", []msg.Role{propagator, pathfinder}, []msg.ProblemCode{msg.ProblemNoLeader}},
	} {
		var roster Roster
		now, status := time.Now(), msg.Status{Instance: c.instance}
		for _, role := range c.roles {
			roster.Hear(&Heartbeat{Member: msg.Member{ID: string(role), Role: role}}, now)
		}
		roster.Describe(&status, now)
		var got []msg.ProblemCode
		for _, problem := range status.Problems {
			got = append(got, problem.Code)
		}
		testenv.Equal(t, got, c.want)
	}
}
