package inprocess

import (
	"runtime"
	"slices"

	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/bakejob"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// patchesAddress marks the replies to SetPatches, which another call's tick may make.
const patchesAddress = string(msg.OpPatches)

// bake bakes the tiles that the submitted patches touch, with the locks let go, so that other calls tick meanwhile.
func (w *World) bake() {
	for bakes := w.world.AskBakes(); len(bakes) > 0 && w.ended.Load() == nil; bakes = w.world.AskBakes() {
		results := make([][]bakejob.Result, len(bakes))
		w.mu.Unlock()
		parallel.For(runtime.GOMAXPROCS(0), len(bakes), func(_, i int) { results[i] = bakes[i].RunHere() })
		w.mu.Lock()
		for i, b := range bakes {
			_ = w.world.TakeBake(b, results[i]) // only another process's results can be malformed
		}
	}
}

// keepPatchReplies takes the replies to SetPatches out of a tick's.
func (w *World) keepPatchReplies(replies []world.Reply) []world.Reply {
	return slices.DeleteFunc(replies, func(r world.Reply) bool {
		if r.To == patchesAddress {
			w.patchReplies = append(w.patchReplies, r)
		}
		return r.To == patchesAddress
	})
}
