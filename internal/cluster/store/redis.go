package store

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// An exchange with Redis may take patience, and a second more for each
// slowestRate bytes. Past that it fails, and its outcome is unknown.
const (
	patience    = 2 * time.Second
	slowestRate = 10 << 20
	// blobPatience is for reading a level, patches or a whole table.
	blobPatience = time.Minute
)

// A Client is the connections to Redis, which worlds share.
type Client struct {
	client    redis.UniversalClient
	pipelines *pipelines
}

// Connect returns a client, which connects on first use, and again as needed.
func Connect(o Options) (*Client, error) {
	client, err := o.client()
	return &Client{client, &pipelines{client: client, queues: map[string][]*exchange{}}}, err
}

// Close closes the connections.
func (c *Client) Close() error { return c.client.Close() }

// A World is one world's keys. It is safe for concurrent use.
type World struct {
	client                            redis.UniversalClient
	pipelines                         *pipelines
	name                              string
	head, lease, index, chunks, blobs string
	// still is what the last commit left, if it wrote only the head.
	still atomic.Pointer[Found]
}

// World returns the keys of the world with that name.
func (c *Client) World(name string) *World {
	prefix := "kehai:{" + name + "}:" // one hash tag keeps a cluster's keys in one slot
	return &World{
		client: c.client, pipelines: c.pipelines, name: name,
		head: prefix + "head", lease: prefix + "lease", index: prefix + "index",
		chunks: prefix + "chunks", blobs: prefix + "blobs",
	}
}

var (
	holdScript = redis.NewScript(`
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`)
	releaseScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end
return 1`)
	// headScript replaces the head if everything in a Found is still so.
	headScript = redis.NewScript(`
if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('GET', KEYS[2]) ~= ARGV[2] or redis.call('EXISTS', KEYS[3]) ~= 1
  or redis.call('HLEN', KEYS[4]) ~= tonumber(ARGV[3]) or redis.call('HLEN', KEYS[5]) ~= tonumber(ARGV[4]) then return 0 end
redis.call('SET', KEYS[1], ARGV[5])
return 1`)
)

// TakeLease takes or renews the lease, and reports false if another member has it.
func (r *World) TakeLease(ctx context.Context, member string, period time.Duration) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, period/2)
	defer cancel()
	return holdScript.Eval(ctx, r.client, []string{r.lease}, member, period.Milliseconds()).Bool()
}

// ReleaseLease gives the lease up, if the member has it.
func (r *World) ReleaseLease(ctx context.Context, member string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return releaseScript.Eval(ctx, r.client, []string{r.lease}, member).Err()
}

// Commit carries out c's plan in one transaction, under WATCH on the head, and
// returns what it wrote. After an error that is not Plan's, the outcome is
// unknown; the same commit can safely be tried again.
func (r *World) Commit(ctx context.Context, c *Commit) (*Writes, error) {
	readCtx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	w, err := r.commitStill(readCtx, c)
	if w != nil || err != nil {
		return w, err
	}
	var found Found
	err = r.client.Watch(readCtx, func(tx *redis.Tx) (err error) {
		if found, err = r.find(readCtx, tx); err != nil {
			return err
		}
		if w, err = c.Plan(found); err != nil {
			return err
		}
		writeCtx, cancel := context.WithTimeout(ctx, patience+time.Duration(w.Bytes())*time.Second/slowestRate)
		defer cancel()
		_, err = tx.TxPipelined(writeCtx, func(p redis.Pipeliner) error {
			r.write(writeCtx, p, w)
			return nil
		})
		return err
	}, r.head)
	if err == nil && w.headOnly() {
		found.Head = w.Head
		r.still.Store(&found)
	}
	return w, err
}

// commitStill commits a tick of a world at rest in one exchange, where WATCH takes
// three. It returns nil if the world or Redis has changed since the last commit.
func (r *World) commitStill(ctx context.Context, c *Commit) (*Writes, error) {
	found := r.still.Swap(nil)
	if found == nil {
		return nil, nil
	}
	w, err := c.Plan(*found)
	if err != nil || !w.headOnly() {
		return nil, nil // what is really there decides
	}
	done, err := headScript.Eval(ctx, r.client, []string{r.head, r.lease, r.index, r.chunks, r.blobs},
		found.Head, found.Lease, found.Chunks, len(found.Blobs), w.Head).Bool()
	if !done {
		return nil, err
	}
	found.Head = w.Head
	r.still.Store(found)
	return w, nil
}

func (r *World) find(ctx context.Context, tx *redis.Tx) (Found, error) {
	p := tx.Pipeline()
	keys, hasIndex := p.MGet(ctx, r.head, r.lease), p.Exists(ctx, r.index)
	chunks, blobs := p.HLen(ctx, r.chunks), p.HKeys(ctx, r.blobs)
	if _, err := p.Exec(ctx); err != nil {
		return Found{}, err
	}
	values := valuesOf(keys)
	return Found{Head: values[0], Lease: string(values[1]), HasIndex: hasIndex.Val() == 1, Chunks: int(chunks.Val()), Blobs: blobs.Val()}, nil
}

func (r *World) write(ctx context.Context, p redis.Pipeliner, w *Writes) {
	set := func(key string, fields []Field, drop []string) {
		if len(fields) > 0 {
			args := make([]any, 0, 2*len(fields))
			for _, f := range fields {
				args = append(args, f.Name, f.Value)
			}
			p.HSet(ctx, key, args...)
		}
		if len(drop) > 0 {
			p.HDel(ctx, key, drop...)
		}
	}
	if w.Rewrite {
		p.Del(ctx, r.chunks)
	}
	set(r.chunks, w.Chunks, w.DropChunks)
	set(r.blobs, w.Blobs, w.DropBlobs)
	if w.Index != nil {
		p.Set(ctx, r.index, w.Index, 0)
	}
	p.Set(ctx, r.head, w.Head, 0)
}

func (want Want) patience() time.Duration {
	if len(want.Blobs) > 0 || want.Large {
		return blobPatience
	}
	return patience + time.Duration(len(want.Chunks))*8*column.ChunkLen*time.Second/slowestRate
}

// Read reads the head, the lease and what is wanted, in one transaction.
func (r *World) Read(ctx context.Context, want Want) (Reading, error) {
	ctx, cancel := context.WithTimeout(ctx, want.patience())
	defer cancel()
	names := []string{r.head, r.lease}
	if want.Index {
		names = append(names, r.index)
	}
	p := r.client.TxPipeline()
	keys := p.MGet(ctx, names...)
	var chunks, blobs *redis.SliceCmd
	if len(want.Chunks) > 0 {
		chunks = p.HMGet(ctx, r.chunks, want.Chunks...)
	}
	if len(want.Blobs) > 0 {
		blobs = p.HMGet(ctx, r.blobs, want.Blobs...)
	}
	if _, err := p.Exec(ctx); err != nil {
		return Reading{}, err
	}
	values := append(valuesOf(keys), nil)
	return Reading{Head: values[0], Lease: string(values[1]), Index: values[2], Chunks: valuesOf(chunks), Blobs: valuesOf(blobs)}, nil
}

// valuesOf returns the values of an MGET or HMGET, with nil for a missing one.
// They share the reply's memory, as go-redis's own Bytes does: nothing writes to
// them, and a copy would double a replica's garbage.
func valuesOf(cmd *redis.SliceCmd) [][]byte {
	if cmd == nil {
		return nil
	}
	values := make([][]byte, len(cmd.Val()))
	for i, v := range cmd.Val() {
		if text, ok := v.(string); ok {
			values[i], _ = redis.NewStringResult(text, nil).Bytes() // it has no error to give
		}
	}
	return values
}

// CatchUp runs a replica from base until it has a View.
func (r *World) CatchUp(ctx context.Context, f *Replica, base *snapshot.Snapshot, news bool) (View, error) {
	return f.run(base, news, func(want Want) (Reading, error) { return r.Read(ctx, want) })
}

func (r *Replica) run(base *snapshot.Snapshot, news bool, read func(Want) (Reading, error)) (View, error) {
	for want := r.Start(base, news); ; {
		reading, err := read(want)
		if err != nil {
			return View{}, err
		}
		var view *View
		if view, want, err = r.Absorb(reading); err != nil {
			return View{}, err
		}
		if view != nil {
			return *view, nil
		}
	}
}

// Level fetches the level with that hash.
func (r *World) Level(ctx context.Context, hash string) (*graph.Level, error) {
	ctx, cancel := context.WithTimeout(ctx, blobPatience)
	defer cancel()
	blob, err := r.client.HGet(ctx, r.blobs, LevelBlob(hash)).Bytes()
	if errors.Is(err, redis.Nil) {
		return nil, fmt.Errorf("level %.16q is not in Redis; is this the coordinator's Redis?", hash)
	}
	if err != nil {
		return nil, err
	}
	return DecodeLevel(blob, hash)
}
