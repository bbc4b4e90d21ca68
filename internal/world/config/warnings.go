package config

import (
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/nav/links"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Warning is something in a world file or its level that is allowed, but is likely a mistake.
type Warning struct {
	Kind    string
	Name    string // of the gate
	Message string // begins with the field
}

// The kinds of Warning.
const (
	NoGround       = "no_ground"
	UndeclaredGate = "undeclared_gate"
	FixedLinks     = "fixed_links"
)

// Warnings returns what there is to warn of.
func (w *Config) Warnings() (warnings []Warning) {
	for _, gate := range w.Gates {
		if !w.Level.TouchesGround(graph.Solid{Shape: gate.Shape, Blocks: gate.Blocks}) {
			warnings = append(warnings, Warning{NoGround, gate.Name, fmt.Sprintf(
				"gates.%s: it touches no ground and no link; check its corners against the level's axes and unit", gate.Name)})
		}
	}
	warnings = append(warnings, w.undeclaredGates()...)
	if err := links.Check(w.Level); err != nil {
		warnings = append(warnings, Warning{Kind: FixedLinks, Message: "level: " + err.Error()})
	}
	return warnings
}

func (w *Config) undeclaredGates() (warnings []Warning) {
	declared := make([]string, len(w.Gates))
	for i, gate := range w.Gates {
		declared[i] = gate.Name
	}
	// Each suggestion compares a name with every gate's.
	const maxSuggestions = 20
	for _, r := range w.Routes {
		for _, name := range r.Passes {
			if _, found := slices.BinarySearch(declared, name); found {
				continue
			}
			message := fmt.Sprintf("routes.%s.passes: the file declares no gate %q, so that opens nothing until a client adds one", r.Name, name)
			if len(warnings) < maxSuggestions {
				if near := suggest.Nearest(name, declared); suggest.IsTypo(name, near) {
					message += fmt.Sprintf("; did you mean %q?", near)
				}
			}
			warnings = append(warnings, Warning{UndeclaredGate, name, message})
		}
	}
	return warnings
}
