package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// A Library gives all the instances of a world in one process the same copy of a config and of its level. It
// keeps the world's own, and any other for as long as it is in use. The zero value is ready. It is safe for concurrent use.
type Library struct {
	current atomic.Pointer[config.Config]

	fetching sync.Mutex // so that a level is fetched once
	mu       sync.Mutex
	older    []weak.Pointer[config.Config]
}

// Current returns the world's own config, or nil.
func (l *Library) Current() *config.Config { return l.current.Load() }

// SetCurrent notes the world's own config.
func (l *Library) SetCurrent(cfg *config.Config) {
	if was := l.current.Swap(cfg); was != nil && was != cfg {
		l.add(was)
	}
}

func (l *Library) add(cfg *config.Config) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.older = append(slices.DeleteFunc(l.older, func(p weak.Pointer[config.Config]) bool { return p.Value() == nil }), weak.Make(cfg))
}

// find returns a head's config, or else its level, if either is at hand.
func (l *Library) find(h *head) (_ *config.Config, level *graph.Level) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := []*config.Config{l.Current()}
	for _, p := range l.older {
		all = append(all, p.Value())
	}
	for _, cfg := range all {
		switch {
		case cfg == nil || cfg.Level.Hash() != h.Level:
		case cfg.Hash == h.Config:
			return cfg, nil
		case level == nil:
			level = cfg.Level
		}
	}
	return nil, level
}

// configOf returns the config that an instance's head names.
func (l *Library) configOf(ctx context.Context, in *Instance, storedHead []byte) (*config.Config, error) {
	h, err := parseHead(storedHead)
	if err != nil {
		return nil, err
	}
	if cfg, _ := l.find(h); cfg != nil {
		return cfg, nil
	}
	l.fetching.Lock()
	defer l.fetching.Unlock()
	cfg, level := l.find(h)
	if cfg != nil {
		return cfg, nil
	}
	if level == nil {
		if level, err = in.world.Level(ctx, h.Level); err != nil {
			return nil, err
		}
	}
	text, err := in.configText(ctx)
	if err != nil {
		return nil, err
	}
	if cfg, err = config.Parse("the stored world file", text, level); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if cfg.Hash != h.Config {
		return nil, errors.New("the instance has moved to another world file meanwhile")
	}
	l.add(cfg)
	return cfg, nil
}
