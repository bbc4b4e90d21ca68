package coordinator

import (
	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/cluster/store"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// commitEach takes each tick the rest of its way: to Redis, to the state file, and to those who wait for it.
func (l *loop) commitEach() {
	for c := range l.commits {
		bytes, err := l.write(&c.Commit)
		l.post(core.Committed{Err: err})
		if err != nil {
			continue
		}
		if was := l.server.Latest.Get(); was == nil || c.Next.After(was.TickID) {
			l.server.Latest.Set(c.Next) // a status that follows an acknowledgement must have its tick
		}
		report := l.announce(msg.Subjects(l.member.World), c, bytes)
		l.metrics.tick(report)
		l.member.Log.Debug("committed", zap.Uint64("tick", uint64(report.Tick)), zap.Float64("ms", report.TotalMS))
	}
}

func (l *loop) write(c *store.Commit) (bytes int, err error) {
	writes, err := l.member.Store.Commit(l.ctx, c)
	if err != nil {
		return 0, err
	}
	if writes.Rewrite && !writes.Upgrade && c.Base != nil {
		l.metrics.rewrites.Inc()
		l.member.Log.Warn("Redis had lost ticks, so the whole world was written again", zap.Int("bytes", writes.Bytes()))
	}
	return writes.Bytes(), l.save(c.Next)
}
