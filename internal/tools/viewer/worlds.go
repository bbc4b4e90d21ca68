package viewer

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/kehai-mesh/kehai/internal/query"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// maxListed is how many instances a page's menu gets. It finds the others by the start of their ids.
	maxListed   = 200
	listTimeout = 5 * time.Second
	// A page asks again after listRestFactor times as long as its listing took, but within maxListRest.
	listRestFactor = 20
	maxListRest    = 30 * time.Second
)

// An Address names a world, or one of its instances.
type Address struct {
	World    string `json:"world"`
	Instance string `json:"instance"`
}

// Worlds are what pages can choose from. They must be safe for concurrent use.
type Worlds interface {
	// Home is what a page shows until it chooses.
	Home() Address
	// Names lists the worlds. No other is opened, or asked for its instances.
	Names() []string
	Instances(ctx context.Context, world, prefix string) ([]msg.Instance, error)
	// Open starts following an address, which need have no tick yet.
	Open(ctx context.Context, at Address) (*Feed, error)
}

// A Feed is one world or instance that is being followed.
type Feed struct {
	// Latest holds its newest tick. Pages wait while it holds none.
	Latest *snapshot.Latest
	// Cluster gives its health. It is nil for a world in this process.
	Cluster Cluster
	Editor  Editor
	Close   func()
}

// A source is a Feed, with what the pages that show it share.
type source struct {
	*Feed
	address  Address
	answerer *query.Answerer // its own, so that pages share no cache with game servers
	monitor  *monitor
	users    int // under the lock of sources

	mu     sync.Mutex
	ground *ground // of the level last asked for
}

// sources keeps an address open for as long as some page or control uses it.
type sources struct {
	worlds Worlds
	mu     sync.Mutex
	open   map[Address]*source
}

// resolve fills in the home address, and refuses a world that is not on offer.
func (s *sources) resolve(at Address) (Address, error) {
	switch {
	case at == Address{}:
		return s.worlds.Home(), nil
	case at.World == "":
		at.World = s.worlds.Home().World
	case !slices.Contains(s.worlds.Names(), at.World):
		return at, fmt.Errorf("this viewer has no world %.80q", at.World)
	}
	return at, nil
}

// acquire returns the source of an address, which the caller releases.
func (s *sources) acquire(ctx context.Context, at Address) (*source, error) {
	at, err := s.resolve(at)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[at] == nil {
		feed, err := s.worlds.Open(ctx, at)
		if err != nil {
			return nil, err
		}
		monitor, err := newMonitor(feed.Cluster)
		if err != nil {
			feed.Close()
			return nil, err
		}
		s.open[at] = &source{Feed: feed, address: at, monitor: monitor, answerer: query.New(query.Options{Workers: 1})}
	}
	s.open[at].users++
	return s.open[at], nil
}

func (s *sources) release(src *source) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if src.users--; src.users == 0 {
		delete(s.open, src.address)
		src.monitor.close()
		src.Close()
	}
}

// groundOf returns a level as pages draw it. Each ground is made from the last, so pages share the work.
func (s *source) groundOf(level *graph.Level) *ground {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ground == nil || s.ground.scene.level != level.Base() {
		s.ground = newGround(newScene(level.Base()), level)
	}
	s.ground = s.ground.at(level)
	return s.ground
}

func addressIn(r *http.Request) Address {
	return Address{World: r.URL.Query().Get("world"), Instance: r.URL.Query().Get("instance")}
}

// A listing fills a page's menus.
type listing struct {
	Worlds    []string       `json:"worlds"`
	Instances []msg.Instance `json:"instances"`
	Total     int            `json:"total"`           // of the instances that have the prefix
	Error     string         `json:"error,omitempty"` // why those are missing
	RestMS    int64          `json:"restMS,omitempty"`
}

func (v *Viewer) serveListing(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), listTimeout)
	defer cancel()
	out := listing{Worlds: v.options.Worlds.Names(), Instances: []msg.Instance{}}
	began := time.Now()
	all, err := v.instances(ctx, addressIn(r), r.URL.Query().Get("prefix"))
	if err != nil {
		out.Error = err.Error()
	} else {
		out.RestMS = min(listRestFactor*time.Since(began), maxListRest).Milliseconds()
	}
	out.Instances, out.Total = append(out.Instances, all[:min(len(all), maxListed)]...), len(all)
	reply(w, out)
}

func (v *Viewer) instances(ctx context.Context, at Address, prefix string) ([]msg.Instance, error) {
	at, err := v.sources.resolve(at)
	if err != nil {
		return nil, err
	}
	select {
	case v.listing <- struct{}{}:
		defer func() { <-v.listing }()
		return v.options.Worlds.Instances(ctx, at.World, prefix)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func reply(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // a page that has left needs no answer
}
