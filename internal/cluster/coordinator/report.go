package coordinator

import (
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

func (l *loop) leading() bool { return l.heartbeat.Load().Member.Role == msg.RoleLeader }

func (l *loop) ready() error {
	if err := l.server.Ready(); err != nil || l.belongs.Load() {
		return err
	}
	return errors.New("the world in Redis is from another world file")
}

// report shows the other goroutines what the core now holds, if that has changed or is due.
func (l *loop) report(due bool) {
	known, was := l.core.Known(), l.reported
	if known == was && l.core.Leading() == l.leading() && !due {
		return
	}
	if l.reported = known; known != was {
		l.server.Latest.Set(known)
	}
	if l.belongs.Store(l.core.Belongs()); known != nil && l.core.Belongs() {
		l.instances.setConfig(known.Config)
	}
	news := false
	for code, message := range l.core.Problems(time.Now()) {
		news = l.member.Health.SetProblem(code, message) || news
	}
	heartbeat := l.core.Heartbeat()
	if old := l.heartbeat.Swap(&heartbeat); news || old.Member.Role != heartbeat.Member.Role || !slices.Equal(old.Levels, heartbeat.Levels) {
		l.member.Heartbeats.SendNow()
	}
	if was != nil && !was.Config.Same(known.Config) {
		l.member.Log.Info("the world runs under a new world file or level", zap.Uint64("tick", uint64(known.Tick)),
			zap.String("config_hash", known.Config.Hash), zap.String("level_hash", known.Config.Level.Hash()))
	}
	if known != nil && known.LostLately() && (was == nil || was.LostMS != known.LostMS) {
		l.member.Log.Error("acknowledged changes may have been lost, since the world went on without its newest copy; put ownerless agents, obstacles and patches, and set gates, again",
			zap.String("problem", string(msg.ProblemStateLost)), zap.Time("at", time.UnixMilli(known.LostMS)))
	}
}
