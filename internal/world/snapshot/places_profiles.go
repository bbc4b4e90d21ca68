package snapshot

// FactionsOf returns the factions that have an agent of a profile, one bit each.
func (p *Places) FactionsOf(profile int) [4]uint64 {
	p.censusOnce.Do(func() {
		for i := range p.all {
			a := &p.all[i]
			for len(p.census) <= int(a.Profile) {
				p.census = append(p.census, [4]uint64{})
			}
			p.census[a.Profile][a.Faction/64] |= 1 << (a.Faction % 64)
		}
	})
	if profile >= len(p.census) {
		return [4]uint64{}
	}
	return p.census[profile]
}
