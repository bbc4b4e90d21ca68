package snapshot

import (
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Format1Gate is a gate as Redis layout 1 and state file 1 have it.
type Format1Gate struct {
	Name     string    `json:"name"`
	Box      graph.Box `json:"box"`
	Shut     bool      `json:"shut"`
	Declared bool      `json:"declared"`
	FileBox  graph.Box `json:"file_box"` // the first release has none
	ForgetAt msg.Tick  `json:"forget"`
	WasShut  bool      `json:"was_shut"`
	Version
	Placed Version `json:"placed"`
}

// Entry returns the gate as a Table has it.
func (g *Format1Gate) Entry() *Entry {
	e := &Entry{
		Key: Key{Gate, g.Name}, Shut: g.Shut, ForgetAt: g.ForgetAt,
		Declared: g.Declared, WasShut: g.WasShut, Version: g.Version, Placed: g.Placed,
	}
	if !e.Removed() {
		e.Box, e.Blocks = g.Box, graph.BlocksAll
	}
	if g.Declared || g.ForgetAt == Never {
		e.File.Box, e.File.Blocks = g.FileBox, graph.BlocksAll
	}
	return e
}
