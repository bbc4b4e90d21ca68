package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Level returns a part of the level file for each query.
func (a *Answerer) Level(ctx context.Context, s *snapshot.Snapshot, now time.Time, qs []msg.LevelQuery) []msg.LevelAnswer {
	return answerAll(ctx, a, s, now, qs, nil, func(w *scratch, q *msg.LevelQuery, out *msg.LevelAnswer) *msg.Error {
		if q.Offset < 0 {
			return msg.Errorf(msg.CodeInvalid, "offset is %d; it cannot be negative", q.Offset)
		}
		file := w.shared.file.of(w.shared.level)
		rest := file[min(q.Offset, int64(len(file))):]
		out.LevelHash, out.Size, out.Data = w.shared.level.Hash(), int64(len(file)), slices.Clone(rest[:min(len(rest), msg.LevelPartBytes)])
		return nil
	})
}

// fileKept is how long a level's file stays in memory after it was last asked for.
const fileKept = 30 * time.Second

// A levelFile keeps a level's file while someone is fetching it. The zero value is ready.
type levelFile struct {
	mu    sync.Mutex
	data  []byte
	timer *time.Timer
}

func (f *levelFile) of(l *graph.Level) []byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.data == nil {
		f.data = l.Encode()
	}
	if f.timer == nil {
		f.timer = time.AfterFunc(fileKept, f.drop)
	}
	f.timer.Reset(fileKept)
	return f.data
}

func (f *levelFile) drop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.data = nil
}
