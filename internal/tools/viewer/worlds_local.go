package viewer

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kehai-mesh/kehai/internal/base/sleep"
	"github.com/kehai-mesh/kehai/internal/inprocess"
	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A LocalWorld is one world in this process. Its time passes only while it is open and has movers,
// so until an agent is given an order, nothing fades or expires.
type LocalWorld struct {
	*inprocess.World
	name  string
	nowNS atomic.Int64
}

// NewLocalWorld returns an empty world, which the caller closes.
func NewLocalWorld(cfg *config.Config) *LocalWorld {
	w := &LocalWorld{name: cfg.Name}
	w.nowNS.Store(time.Now().Truncate(time.Millisecond).UnixNano())
	w.World = inprocess.New(cfg, func() time.Time { return time.Unix(0, w.nowNS.Load()) })
	return w
}

// Home implements Worlds.
func (w *LocalWorld) Home() Address { return Address{World: w.name} }

// Names implements Worlds.
func (w *LocalWorld) Names() []string { return []string{w.name} }

// Instances implements Worlds. It has none.
func (w *LocalWorld) Instances(context.Context, string, string) ([]msg.Instance, error) {
	return nil, nil
}

// Open implements Worlds.
func (w *LocalWorld) Open(_ context.Context, at Address) (*Feed, error) {
	if at.Instance != "" {
		return nil, errors.New("a world from files has no instances")
	}
	latest := new(snapshot.Latest)
	latest.Set(w.Snapshot())
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		period := time.Duration(float64(time.Second) / latest.Get().Config.TickRate)
		for due := time.Now().Add(period); sleep.For(ctx, time.Until(due)); {
			due = time.Now().Add(period)
			if latest.Get().Movers.Slots() > 0 {
				w.nowNS.Add(int64(period))
			}
			if s := w.Snapshot(); s != latest.Get() {
				latest.Set(s)
			}
		}
	})
	return &Feed{Latest: latest, Editor: w.World, Close: func() {
		stop()
		running.Wait()
	}}, nil
}
