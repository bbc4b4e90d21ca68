package coordinator

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/cluster/coordinator/core"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/internal/world/config"
)

// watchEvery is how often the world file is read. Reading it, rather than
// watching for events, also sees the link swap that updates a ConfigMap.
const watchEvery = 500 * time.Millisecond

// A watcher reloads the world file when it or its level changes, and on SIGHUP.
type watcher struct {
	path, level string
	loop        *loop
	current     *config.Config
	hangup      chan os.Signal
}

// A fileState is the files as they were at one time.
type fileState struct {
	text, levelPath string
	level           config.FileStamp
}

func newWatcher(c *Role, l *loop) *watcher {
	w := &watcher{path: c.Config, level: c.Level, loop: l, current: c.World, hangup: make(chan os.Signal, 1)}
	signal.Notify(w.hangup, syscall.SIGHUP)
	return w
}

func (w *watcher) run(ctx context.Context) {
	defer signal.Stop(w.hangup)
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	tried := fileState{string(w.current.Text), w.current.LevelPath, w.current.LevelStamp}
	for seen := tried; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.hangup:
			tried = w.read(seen)
			w.reload()
		case <-ticker.C:
			// A change counts once two readings agree, so a file that is being written doesn't.
			next := w.read(seen)
			if next == seen && next != tried {
				tried = next
				w.reload()
			}
			seen = next
		}
	}
}

// read leaves what it can't read empty. The reload that follows reports why.
func (w *watcher) read(last fileState) fileState {
	text, _ := textfile.ReadBytes(w.path, config.MaxBytes)
	next := fileState{text: string(text), levelPath: last.levelPath}
	if next.text != last.text {
		next.levelPath, _ = config.LevelPath(w.path, text, w.level)
	}
	next.level = config.Stamp(next.levelPath)
	return next
}

func (w *watcher) reload() {
	cfg, err := config.Load(w.path, w.level)
	if err == nil {
		cfg = cfg.ReusingLevel(w.current.Level)
		w.current = cfg
		w.loop.member.Log.Info("read the world file again", zap.String("config_hash", cfg.Hash))
		logWarnings(w.loop.member.Log, cfg)
	}
	w.loop.post(core.Reloaded{Config: cfg, Err: err})
}

func logWarnings(log *zap.Logger, cfg *config.Config) {
	for _, warning := range cfg.Warnings() {
		log.Warn("the world file may have a mistake", zap.String("kind", warning.Kind), zap.String("warning", warning.Message))
	}
}
