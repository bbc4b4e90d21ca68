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

// A look is the files as they were at one time.
type look struct {
	text, levelPath string
	level           config.FileStamp
}

func newWatcher(c *Command, l *loop) *watcher {
	w := &watcher{path: c.Config, level: c.Level, loop: l, current: c.World, hangup: make(chan os.Signal, 1)}
	signal.Notify(w.hangup, syscall.SIGHUP)
	return w
}

func (w *watcher) run(ctx context.Context) {
	defer signal.Stop(w.hangup)
	ticker := time.NewTicker(watchEvery)
	defer ticker.Stop()
	tried := look{string(w.current.Source), w.current.LevelPath, w.current.LevelStamp}
	for seen := tried; ; {
		select {
		case <-ctx.Done():
			return
		case <-w.hangup:
			tried = w.look(seen)
			w.reload()
		case <-ticker.C:
			// A change counts once two looks agree, so a file that is being written doesn't.
			next := w.look(seen)
			if next == seen && next != tried {
				tried = next
				w.reload()
			}
			seen = next
		}
	}
}

// look leaves what it can't read empty. The reload that follows reports why.
func (w *watcher) look(last look) look {
	text, _ := textfile.ReadBytes(w.path, config.MaxBytes)
	next := look{text: string(text), levelPath: last.levelPath}
	if next.text != last.text {
		next.levelPath, _ = config.LevelPath(w.path, text, w.level)
	}
	next.level = config.Stamp(next.levelPath)
	return next
}

func (w *watcher) reload() {
	cfg, err := config.Load(w.path, w.level)
	if err == nil && cfg.Level.Hash() == w.current.Level.Hash() {
		cfg, err = config.Parse(w.path, cfg.Source, w.current.Level) // one copy of the level is enough
	}
	if err == nil {
		w.current = cfg
		w.loop.member.Log.Info("read the world file again", zap.String("config_hash", cfg.Hash))
	}
	w.loop.post(core.Reloaded{Config: cfg, Err: err})
}
