package links

import "github.com/kehai-mesh/kehai/pkg/graph"

// Apply returns a level after an edit.
func Apply(l *graph.Level, edit graph.Edit) (*graph.Level, error) { return l.Apply(edit, nil) }
