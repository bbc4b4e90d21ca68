package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Links gives pages of the links that differ from the level file's. client.ListLinks and
// client.LinkWatcher work on an Engine too.
func (e *Engine) Links(ctx context.Context, queries []msg.LinksQuery) ([]msg.LinksAnswer, error) {
	return e.world().Links(ctx, queries)
}
