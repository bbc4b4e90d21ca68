package store

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// maxRounds bounds one catching up. From the third round on, each asks for all
// that any earlier one found changed, so it takes a world that changes somewhere new
// between every two reads to use them up.
const maxRounds = 12

// fewBuckets can be read as quickly as chunks.
const fewBuckets = 32

// A Want is what one round reads, in one transaction with the head and the lease.
type Want struct {
	Index         bool
	Chunks, Blobs []string
	// Large says that the chunks include patches or many buckets, which may take long.
	Large bool
}

// A Reading answers a Want. What is missing is nil.
type Reading struct {
	Head          []byte
	Lease         string
	Index         []byte
	Chunks, Blobs [][]byte
}

// A View is the outcome of catching up.
type View struct {
	// Snapshot is the newest tick known, which is the one started from if Redis
	// has nothing later. It is nil if there has never been one.
	Snapshot *snapshot.Snapshot
	// Behind says that Redis has no head, or one older than Snapshot.
	Behind bool
	Lease  string // the holder, or ""
}

// AsOf returns the snapshot, as snapshot.AsOf does if the reading, made at that time, shows that it is led and is the newest.
func (v View) AsOf(readAt time.Time) *snapshot.Snapshot {
	if v.Snapshot == nil || v.Behind || v.Lease == "" {
		return v.Snapshot
	}
	return v.Snapshot.AsOf(readAt)
}

// A Replica catches up with Redis, skipping any ticks in between. It fetches
// only chunks whose hash differs from its own, and makes a snapshot only when
// every chunk matches the index of one head. It is not safe for concurrent use.
type Replica struct {
	// Known, if set, is a config whose level need not be fetched.
	Known *config.Config

	base      *snapshot.Snapshot
	baseIndex uint64   // the hash of base's index, or 0 if unknown
	guess     []string // the chunks that changed last time, and so may again

	rounds  int
	want    Want
	asked   map[string]bool
	fetched map[uint64][]byte // by hash, in this catching up
	draft   *draft            // a tick that lacks only the sources of patches
	cache   Cache
	level   *graph.Level // the last that was fetched
	config  *config.Config
}

// Start begins catching up from base, which may be nil, and returns the first
// Want. news says that there is reason to expect a new tick.
func (r *Replica) Start(base *snapshot.Snapshot, news bool) Want {
	if base != r.base {
		r.base, r.baseIndex, r.guess = base, 0, nil
	}
	r.rounds, r.want, r.asked, r.fetched, r.draft = 0, Want{}, nil, nil, nil
	if news && len(r.guess) > 0 {
		r.want = Want{Index: true, Chunks: r.guess}
	}
	return r.want
}

// Absorb takes the answer to the last Want. It returns a View when it has
// caught up, or else the next Want.
func (r *Replica) Absorb(got Reading) (*View, Want, error) {
	h, err := parseHead(got.Head)
	if err != nil {
		return nil, Want{}, err
	}
	base := r.base
	if h == nil || base != nil && h.Lineage == base.Lineage && !h.After(base.TickID) {
		return &View{Snapshot: base, Behind: h == nil || base.After(h.TickID), Lease: got.Lease}, Want{}, nil
	}
	var next *snapshot.Snapshot
	if base != nil && h.Index == r.baseIndex && h.Kernel == base.Kernel && h.Config == base.Config.Hash && h.Level == base.Config.Level.Hash() {
		same := *base
		same.Head, next, r.guess = h.Head, &same, nil
	} else if next, err = r.assemble(h, got); err != nil {
		return nil, Want{}, err
	}
	if next != nil {
		r.base, r.asked, r.fetched, r.draft = next, nil, nil, nil
		return &View{Snapshot: next, Lease: got.Lease}, Want{}, nil
	}
	if r.rounds++; r.rounds == maxRounds {
		return nil, Want{}, fmt.Errorf("the world kept changing through %d reads", maxRounds)
	}
	return nil, r.want, nil
}

// assemble returns a whole snapshot, or nil after setting what to read next.
func (r *Replica) assemble(h *head, got Reading) (*snapshot.Snapshot, error) {
	asked := r.want
	if r.fetched == nil {
		r.fetched, r.asked = make(map[uint64][]byte, len(got.Chunks)), map[string]bool{}
	}
	for _, data := range got.Chunks {
		r.fetched[max(xxhash.Sum64(data), 1)] = data
	}
	// The tick before is finished first, or a world that gains a patch in every tick could never be read.
	if d := r.draft; d != nil && len(d.missingSources(r.fetched)) == 0 {
		return r.finish(d)
	}
	cfg, blobs, err := r.configOf(h, got)
	if err != nil {
		return nil, err
	}
	r.want, r.draft = Want{Index: true, Blobs: blobs}, nil
	if cfg == nil || !asked.Index {
		return nil, nil
	}
	var ix index
	if xxhash.Sum64(got.Index) != h.Index || json.Unmarshal(got.Index, &ix) != nil {
		return nil, fmt.Errorf("%w: the index does not match the head", ErrDamaged)
	}
	d, err := r.newDraft(h, cfg, &ix)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	missing := d.missing
	if len(missing) == 0 {
		if missing, r.draft = d.missingSources(r.fetched), d; len(missing) == 0 {
			return r.finish(d)
		}
	}
	if slices.Contains(asked.Chunks, missing[0]) {
		return nil, fmt.Errorf("%w: chunk %s does not match the index", ErrDamaged, missing[0])
	}
	r.want.Chunks, r.want.Large = missing, r.draft != nil || d.changedBuckets > fewBuckets
	if r.rounds > 0 && r.draft == nil {
		for _, field := range d.changed {
			r.asked[field] = true
		}
		r.want.Chunks = slices.Sorted(maps.Keys(r.asked))
	}
	return nil, nil
}

func (r *Replica) finish(d *draft) (*snapshot.Snapshot, error) {
	s, err := d.finish(r.fetched, r.base)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	r.baseIndex, r.guess = d.head.Index, d.changed[:len(d.changed)-d.changedBuckets]
	return s, nil
}

// configOf returns h's config, or else the blobs that must be read to make it.
func (r *Replica) configOf(h *head, got Reading) (*config.Config, []string, error) {
	known := []*config.Config{r.config, r.Known}
	if r.base != nil {
		known = slices.Insert(known, 0, r.base.Config)
	}
	for _, cfg := range slices.Backward(known) {
		if cfg != nil && cfg.Level.Hash() == h.Level {
			r.level = cfg.Level
		}
	}
	for _, cfg := range known {
		if cfg != nil && cfg.Hash == h.Config && cfg.Level.Hash() == h.Level {
			return cfg, nil, nil
		}
	}
	needed := []string{configBlob(h.Config)}
	if r.level == nil || r.level.Hash() != h.Level {
		needed = append(needed, LevelBlob(h.Level))
	}
	if !slices.Equal(needed, r.want.Blobs) {
		return nil, needed, nil
	}
	var err error
	if len(needed) > 1 {
		if r.level, err = DecodeLevel(got.Blobs[1], h.Level); err != nil {
			return nil, nil, err
		}
	}
	if r.config, err = config.Parse("the stored world file", got.Blobs[0], r.level); err != nil {
		return nil, nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if r.config.Hash != h.Config {
		return nil, nil, fmt.Errorf("%w: the world file does not match the head", ErrDamaged)
	}
	return r.config, nil, nil
}

// DecodeLevel decodes the blob of the level with that hash.
func DecodeLevel(blob []byte, hash string) (*graph.Level, error) {
	level, err := graph.Decode(blob)
	if err != nil {
		return nil, fmt.Errorf("%w: its level: %w", ErrDamaged, err)
	}
	if level.Hash() != hash {
		return nil, fmt.Errorf("%w: the level does not match its name", ErrDamaged)
	}
	return level, nil
}
