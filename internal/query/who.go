package query

import (
	"github.com/kehai-mesh/kehai/internal/world/compose"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

type whoSet [4]uint64

func (s *whoSet) has(f uint8) bool { return s[f>>6]>>(f&63)&1 != 0 }

func (a *asker) who(who string) (set whoSet, _ *msg.Error) {
	cfg := a.snapshot.Config
	var list []int
	switch {
	case who == "" || who == "all":
		return whoSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}, nil
	case who != "enemies" && who != "allies":
		f, err := cfg.Faction(who)
		if err != nil {
			return set, msg.Errorf(msg.CodeUnknownName, "who: %v", err)
		}
		list = []int{f}
	case a.faction == compose.NoFaction || a.faction >= len(cfg.Factions):
		return set, msg.Errorf(msg.CodeInvalid, "%s depends on who asks; give a faction or an agent", who)
	case who == "enemies":
		list = cfg.Factions[a.faction].Enemies
	default:
		list = cfg.Factions[a.faction].Allies
	}
	for _, f := range list {
		set[f>>6] |= 1 << (f & 63)
	}
	return set, nil
}
