package influence

import "github.com/kehai-mesh/kehai/pkg/graph"

// A Cover holds all the ground within a walking distance, and a little more. It reuses its memory.
type Cover struct {
	// Cells are in the order of the walk, which does not depend on the level's history.
	Cells  []CoveredCell
	index  map[graph.CellID]int
	survey Survey
}

// A CoveredCell is a cell that a walk enters, and a box round what it reaches there.
type CoveredCell struct {
	Cell graph.CellID
	Box  graph.Box
}

// Cover fills c for a walk from a spot.
func (w *Walker) Cover(c *Cover, from graph.Spot, limit float64, filter Filter) {
	if c.index == nil || len(c.Cells) > 1024 { // clearing a map costs as much as it ever held
		c.index = map[graph.CellID]int{}
	}
	clear(c.index)
	c.Cells = c.Cells[:0]
	w.Survey(&c.survey, from, limit, filter)
	for _, g := range c.survey.legs {
		box := graph.Box{Min: g.root, Max: g.root}.Grown(limit-g.distance, limit-g.distance)
		if i, ok := c.index[g.cell]; ok {
			c.Cells[i].Box.Merge(&box)
		} else {
			c.index[g.cell], c.Cells = len(c.Cells), append(c.Cells, CoveredCell{g.cell, box})
		}
	}
}
