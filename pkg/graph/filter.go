package graph

// An AreaSet has one bit for each AreaID.
type AreaSet [32]byte

// AreaSetOf returns the set of some areas.
func AreaSetOf(areas []AreaID) AreaSet {
	var set AreaSet
	for _, a := range areas {
		set[a/8] |= 1 << (a % 8)
	}
	return set
}

// Has reports whether an area is in the set.
func (s *AreaSet) Has(a AreaID) bool { return s[a/8]&(1<<(a%8)) != 0 }

// A Filter says which ground may be used. The zero value allows all that is open.
type Filter struct {
	Keys    Keys     // to the solids that may be passed
	Exclude *AreaSet // nil for none
}

// Allows reports whether a filter allows a cell.
func (l *Level) Allows(c CellID, f Filter) bool {
	return f.Keys.open(l.Closed(c)) && (f.Exclude == nil || !f.Exclude.Has(l.CellArea(c)))
}

// Enter returns the cell across one of c's edges if the filter allows it, and otherwise NoCell.
func (l *Level) Enter(c CellID, e *Edge, f Filter) CellID {
	next := l.Through(c, e, f.Keys)
	if f.Exclude != nil && next != NoCell && f.Exclude.Has(l.CellArea(next)) {
		return NoCell
	}
	return next
}
