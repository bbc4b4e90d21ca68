package csvfile

import "github.com/kehai-mesh/kehai/pkg/msg"

var moverSchema = schema{
	required: []string{"id", "x", "y", "z", "tx", "ty", "tz"},
	optional: []string{"radius", "speed", "route", "faction", "profile"},
}

// Movers reads a file with the columns id, x, y, z, tx, ty and tz, and optionally radius, speed, route,
// faction and profile. Each row is an agent, and its order to go to tx, ty and tz. It also returns their lines.
func Movers(path string, warn func(string)) (agents []msg.Agent, orders []msg.Order, lines []int, err error) {
	seen := map[msg.AgentID]int{}
	err = eachRow(path, moverSchema, warn, func(t *table) {
		agent := msg.Agent{ID: t.id(), At: t.point("x", "y", "z"), Faction: t.cell("faction"), Profile: t.cell("profile")}
		if first, repeated := seen[agent.ID]; repeated {
			t.fail("id", "mover %d is also at line %d; give each mover its own id", agent.ID, first)
		}
		seen[agent.ID] = t.line
		order := msg.Order{ID: agent.ID, To: t.point("tx", "ty", "tz"), Route: t.cell("route"), Radius: t.size("radius"), Speed: t.size("speed")}
		agents, orders, lines = append(agents, agent), append(orders, order), append(lines, t.line)
	})
	return agents, orders, lines, err
}

// size reads a positive number, or 0 if the cell is empty.
func (t *table) size(column string) float64 {
	if t.cell(column) == "" {
		return 0
	}
	value := t.number(column)
	if value <= 0 {
		t.fail(column, "%g is not above 0; leave the cell empty for the body's own", value)
	}
	return value
}
