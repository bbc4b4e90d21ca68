package coordinator

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/config"
	"github.com/kehai-mesh/kehai/internal/coordinator/core"
)

// watchEvery is how often the world file is read. Reading it, rather than
// watching for events, also sees the link swap that updates a ConfigMap.
const watchEvery = 500 * time.Millisecond

// A watcher reloads the world file when it changes and on SIGHUP.
type watcher struct {
	path, level string
	loop        *loop
	current     *config.World
	hangup      chan os.Signal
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
	tried := w.current.Source
	seen := tried
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.hangup:
			tried, _ = os.ReadFile(w.path) // reload reports a failure
			w.reload()
		case <-ticker.C:
			// A change counts once two reads agree, so a file caught half written doesn't.
			text, err := os.ReadFile(w.path)
			if err == nil && bytes.Equal(text, seen) && !bytes.Equal(text, tried) {
				tried = text
				w.reload()
			}
			seen = text
		}
	}
}

func (w *watcher) reload() {
	cfg, err := config.Load(w.path, w.level)
	if err == nil && cfg.Level.Hash() == w.current.Level.Hash() {
		cfg, err = config.Parse(w.path, cfg.Source, w.current.Level) // one copy of the level is enough
	}
	if err != nil {
		w.loop.refused(err)
		return
	}
	w.current = cfg
	w.loop.env.Log.Info("read the world file again", zap.String("config", cfg.Hash))
	w.loop.post(core.Reloaded{Config: cfg})
}

// refused reports a world file that won't be used.
func (l *loop) refused(err error) {
	l.metrics.refusedReloads.Inc()
	l.env.Log.Error("the world file was refused, and the one before stays", zap.Error(err))
}
