package inprocess

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Links lists the links that differ from the level file's.
func (w *World) Links(ctx context.Context, queries []msg.LinksQuery) ([]msg.LinksAnswer, error) {
	return ask(ctx, w, queries, w.answerer.Links)
}
