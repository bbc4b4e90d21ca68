package config

import (
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/yamlfile"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Gate is an obstacle that opens and shuts.
type Gate struct {
	Name   string
	Shape  graph.Shape // in mesh axes
	Blocks graph.Blocks
	Shut   bool // its state when the world starts
}

var gateNaming = naming{"gate", msg.MaxGates, false}

// KeysFor returns the keys that open the gate of that name, whether or not the file declares it.
func (w *Config) KeysFor(gateName string) graph.Keys { return w.keys[gateName] }

func (w *Config) readGates(top yamlfile.Fields) {
	for _, entry := range gateNaming.entries(top.Get("gates")) {
		f := entry.Fields("min", "max", "yaw", "round", "blocks", "shut")
		w.Gates = append(w.Gates, Gate{Name: entry.Key, Shape: w.readShape(f), Blocks: readBlocks(f.Get("blocks")), Shut: readFlag(f, "shut")})
	}
}

func (w *Config) readShape(f yamlfile.Fields) graph.Shape {
	var low, high [3]float64
	f.Get("min").Numbers(low[:], "[10, 0, 4.5]")
	f.Get("max").Numbers(high[:], "[12, 3, 5.5]")
	for i, axis := range "xyz" {
		if low[i] > high[i] {
			f.Refuse("min is above max in %c (%g and %g); swap those two numbers", axis, low[i], high[i])
		}
	}
	up := w.Level.Up()
	shape := graph.Shape{Box: graph.Box{Min: up.In(low), Max: up.In(high)}, Round: readFlag(f, "round")}
	if yaw := f.Given["yaw"]; yaw != nil {
		shape.Yaw = yaw.Number(-msg.MaxCoordinate, msg.MaxCoordinate)
	}
	f.Check(shape.Check())
	return shape
}

func readBlocks(v *yamlfile.Value) (blocks graph.Blocks) {
	if v.IsNull() {
		return graph.BlocksAll
	}
	for _, item := range v.Items() {
		blocks |= []graph.Blocks{graph.BlocksWalk, graph.BlocksSight}[item.Choice("thing to block", "walk", "sight")]
	}
	if blocks == 0 {
		v.Refuse("the list is empty; give walk, sight or both, and leave the gate open if it should block nothing")
	}
	return blocks
}

// readFlag reads a boolean that is false if it is left out.
func readFlag(f yamlfile.Fields, key string) bool {
	truth, isBoolean := f.Get(key).Truth()
	f.Get(key).Must(isBoolean || f.Given[key] == nil, "true or false")
	return truth
}

// readPasses reads the gates that a route passes, and returns the key that opens them. Routes with
// equal lists share a key.
func (w *Config) readPasses(v *yamlfile.Value) (gates []string, key graph.Keys) {
	for _, item := range v.Items() {
		name := item.Text("a gate's name")
		gateNaming.check(item, name)
		gates = append(gates, name)
	}
	if len(gates) == 0 {
		return nil, 0
	}
	slices.Sort(gates)
	gates = slices.Compact(gates)
	var taken graph.Keys
	for _, r := range w.Routes {
		if slices.Equal(r.Passes, gates) {
			return gates, r.Rules.Keys
		}
		taken |= r.Rules.Keys
	}
	if key = taken + 1; key == 1<<MaxKeys {
		v.Refuse("routes may pass at most %d different lists of gates; give two routes the same list", MaxKeys)
	}
	if w.keys == nil {
		w.keys = map[string]graph.Keys{}
	}
	for _, name := range gates {
		w.keys[name] |= key
	}
	return gates, key
}
