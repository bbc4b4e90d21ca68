package libkehai

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kehai-mesh/kehai/pkg/client"
	"github.com/kehai-mesh/kehai/pkg/engine"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	defaultTimeoutMS = 10_000
	// maxBacklog bounds the restores, and the tick reports, that wait for a poll. The oldest gives way.
	maxBacklog = 1024
)

// A world is a client or an engine, of a world or of one of its instances.
type world struct {
	client.API
	scheduler
	client *client.Client // one of these two is nil
	engine *engine.Engine
	*family
	id      string        // of its instance, or ""
	handles int           // how many stand for it; the family's lock guards it
	closed  chan struct{} // once the last has been closed

	restores backlog[msg.Restore]
	ticks    backlog[msg.TickReport]
	watching sync.Mutex
	unwatch  func() // of the ticks; nil until they are asked for
}

func (w *world) calls() *scheduler { return &w.scheduler }

func connect(ctx context.Context, o ConnectOptions) (object, error) {
	access, err := o.access()
	if err != nil {
		return nil, err
	}
	if math.IsNaN(o.MaxAgeMS) {
		return nil, invalid("max_age_ms is not a number")
	}
	w := newFamily(o.Instance)
	w.timeout = milliseconds(cmp.Or(o.TimeoutMS, defaultTimeoutMS))
	w.client, err = client.Connect(ctx, client.Options{
		URL: o.URL, World: o.World, Instance: o.Instance, NATS: access, OnRestore: w.noteRestore,
		Timeout: w.timeout, AbsentTimeout: milliseconds(o.AbsentTimeoutMS), MaxAge: time.Duration(min(o.MaxAgeMS, 1<<40) * float64(time.Millisecond)),
	})
	w.API = w.client
	return w, err
}

func (o *ConnectOptions) access() (options []nats.Option, err error) {
	if o.Password != "" && o.User == "" || (o.CertFile == "") != (o.KeyFile == "") {
		return nil, invalid("a password needs a user, and a certificate and its key go together")
	}
	for _, choice := range []struct {
		given  string
		option nats.Option
	}{
		{o.User, nats.UserInfo(o.User, o.Password)}, {o.Token, nats.Token(o.Token)}, {o.CredsFile, nats.UserCredentials(o.CredsFile)},
		{o.CAFile, nats.RootCAs(o.CAFile)}, {o.CertFile, nats.ClientCert(o.CertFile, o.KeyFile)},
	} {
		if choice.given != "" {
			options = append(options, choice.option)
		}
	}
	return options, nil
}

func open(_ context.Context, o EngineOptions) (_ object, err error) {
	w := newFamily("")
	w.ordered, w.blocking = true, o.Blocking
	if o.ManualClock {
		w.clock = &manualClock{began: time.Now()}
	}
	w.engine, err = o.engine(engine.Options{Level: o.LevelFile, CacheMB: o.CacheMB, Now: w.now()})
	w.API = w.engine
	return w, err
}

func (o *EngineOptions) engine(options engine.Options) (*engine.Engine, error) {
	levelFile, levelBytes := o.LevelFile != "", len(o.LevelBytes) > 0
	switch {
	case o.WorldFile != "" && o.WorldText == "" && !levelBytes:
		return engine.Open(o.WorldFile, options)
	case o.WorldFile == "" && o.WorldText == "" && levelFile && !levelBytes:
		return engine.OpenLevel(o.LevelFile, options)
	case o.WorldFile != "" || o.WorldText == "" || levelFile == levelBytes:
		return nil, invalid("give a world file, a level file or both; or else a world's text, and either a level file or a level's bytes")
	}
	load := func() (*graph.Level, error) { return graph.Decode(o.LevelBytes) }
	if levelFile {
		load = func() (*graph.Level, error) { return graph.Load(o.LevelFile) }
	}
	level, err := load()
	if err != nil {
		return nil, err
	}
	return engine.New([]byte(o.WorldText), level, options)
}

// A manualClock is the time of an engine that the game advances.
type manualClock struct {
	began   time.Time
	elapsed atomic.Int64 // nanoseconds
}

// now returns the world's clock, or nil for the real one.
func (w *world) now() func() time.Time {
	if w.clock == nil {
		return nil
	}
	return func() time.Time { return w.clock.began.Add(time.Duration(w.clock.elapsed.Load())) }
}

func (w *world) advance(_ context.Context, seconds float64) (nothing, error) {
	const day = 24 * 60 * 60
	if w.clock == nil {
		return nothing{}, invalid("only an engine that was opened with a manual clock can be advanced")
	}
	if !(seconds >= 0 && seconds <= day) {
		return nothing{}, invalid("the clock advances by 0 to %d seconds, not %v", day, seconds)
	}
	w.clock.elapsed.Add(int64(math.Round(seconds * float64(time.Second))))
	return nothing{}, nil
}

var errNotEngine = invalid("only an engine reloads on request; a cluster's coordinator watches its own files")

func (w *world) reload(ctx context.Context, _ nothing) (msg.Tick, error) {
	if w.engine == nil {
		return 0, errNotEngine
	}
	return w.engine.Reload(ctx)
}

func (w *world) replace(ctx context.Context, r Replacement) (msg.Tick, error) {
	if w.engine == nil {
		return 0, errNotEngine
	}
	level, err := graph.Decode(r.LevelBytes)
	if err != nil {
		return 0, err
	}
	return w.engine.Replace(ctx, []byte(r.WorldText), level)
}

func (w *world) status(ctx context.Context, fresh msg.Fresh) (msg.Status, error) {
	if w.client != nil {
		return w.client.FreshStatus(ctx, fresh)
	}
	status, err := w.engine.Status(ctx)
	if err == nil && status.Tick < fresh.MinTick {
		return msg.Status{}, msg.Errorf(msg.CodeNotReady, "the world is at tick %d, and not yet at %d", status.Tick, fresh.MinTick)
	}
	return status, err
}

func (w *world) pollTicks(context.Context, nothing) (_ []msg.TickReport, err error) {
	if w.client == nil {
		return nil, invalid("only a cluster reports its ticks")
	}
	w.watching.Lock()
	defer w.watching.Unlock()
	if w.unwatch == nil {
		w.unwatch, err = w.client.WatchTicks(w.ticks.add)
	}
	return w.ticks.take(), err
}

// A backlog keeps what the client reports by callback, until the game polls.
type backlog[T any] struct {
	mu    sync.Mutex
	items []T
}

func (b *backlog[T]) add(item T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.items = append(b.items[max(0, len(b.items)+1-maxBacklog):], item)
}

func (b *backlog[T]) take() (items []T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	items, b.items = b.items, nil
	return items
}
