package query

import (
	"github.com/kehai-mesh/kehai/internal/nav/route"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
)

// Terrain lets tests see what two Answerers share.
func (a *Answerer) Terrain(s *snapshot.Snapshot) *route.Terrain {
	return a.on(s.Config.Level).router.Terrain(s.Level, s.Config.Plain)
}
