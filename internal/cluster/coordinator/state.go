package coordinator

import (
	"fmt"
	"runtime"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/world"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// save puts what has no owner in a committed tick in the state file, if there is one.
func (l *loop) save(s *snapshot.Snapshot) error {
	if l.state == nil {
		return nil
	}
	err, problem := l.state.Save(s, l.member.ID), ""
	if err != nil {
		problem = fmt.Sprintf("the state file cannot be written, and a leader acknowledges nothing until it can: %v", err)
	}
	l.member.Health.SetProblem(msg.ProblemStateNotSaved, problem)
	return err
}

// restore answers a core.Restore.
func (l *loop) restore(cfg *config.Config) {
	var done core.Restored
	saved, err := l.state.Load()
	if err == nil {
		done.Snapshot, err = world.Restore(saved, cfg, runtime.GOMAXPROCS(0))
	}
	if err != nil {
		done.Err = fmt.Errorf("the state in %s does not fit the world file: %w, with the file as it was; or move the state away to start afresh", l.state.Path, err)
	} else {
		l.member.Log.Info("Redis lacks the world, so it was read from the state file", zap.Int("agents", done.Snapshot.Agents.Count))
	}
	l.post(done)
}
