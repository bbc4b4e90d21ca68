package engine

import (
	"context"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Release ends claims that Best was asked to hold.
func (e *Engine) Release(ctx context.Context, queries []msg.ReleaseQuery) ([]msg.ReleaseAnswer, error) {
	return e.world().Release(ctx, queries)
}
