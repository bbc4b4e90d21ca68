package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// An instance is one hash: these fields, and those of a world's chunks key.
const (
	headField, indexField, configField = "head", "index", "config"
	ownFields                          = 3
)

const (
	// commitScript takes the head and the number of fields that the plan was made for, the instance's id if it is to be
	// written afresh, a count of fields to drop, those, and then fields and values. If the hash differs, it says how.
	commitScript = guard + `
local head, fields = redis.call('HGET', KEYS[4], 'head') or '', redis.call('HLEN', KEYS[4])
if head ~= ARGV[4] or fields ~= tonumber(ARGV[5]) then return {head, fields} end
if ARGV[6] ~= '' then
  redis.call('DEL', KEYS[4])
  redis.call('HSET', KEYS[3], ARGV[6], '')
end
local sets = 8 + tonumber(ARGV[7])
for i = 8, sets - 1, 1000 do redis.call('HDEL', KEYS[4], unpack(ARGV, i, math.min(i + 999, sets - 1))) end
for i = sets, #ARGV, 1000 do redis.call('HSET', KEYS[4], unpack(ARGV, i, math.min(i + 999, #ARGV))) end
return redis.call('HINCRBY', KEYS[2], 'count', 1)`

	eraseScript = guard + `
redis.call('DEL', KEYS[4])
redis.call('HDEL', KEYS[3], ARGV[4])
return redis.call('HINCRBY', KEYS[2], 'count', 1)`
)

// An Instance is one instance's key. One goroutine at a time may use it.
type Instance struct {
	world *World
	id    string
	keys  []string
	// storedHead and fields are what the hash is taken to have.
	storedHead []byte
	fields     int
}

// Instance returns the key of one of the world's instances.
func (r *World) Instance(id string) *Instance {
	return &Instance{world: r, id: id, keys: r.partitionKeys(msg.PartitionOf(id), id)}
}

// Commit carries out c's plan in one script, and returns how many bytes it wrote. It plans for what its last commit
// left, and again if Redis has something else. After an error the same commit can safely be tried again.
func (in *Instance) Commit(ctx context.Context, h *Hold, c *Commit) (bytes int, err error) {
	for range 3 {
		w, err := c.Plan(Found{Head: in.storedHead, Lease: c.Next.Leader, HasIndex: true, Chunks: in.fields - ownFields})
		if err != nil {
			return 0, err
		}
		args, bytes := in.commitArgs(w)
		reply, err := in.write(ctx, h, commitScript, args, bytes)
		if err != nil {
			return 0, err
		}
		found, differs := reply.([]any)
		if !differs || len(found) != 2 {
			in.storedHead, in.fields = w.Head, w.chunks+ownFields
			return bytes, nil
		}
		head, _ := found[0].(string)
		fields, _ := found[1].(int64)
		if in.storedHead, in.fields = nil, int(fields); head != "" {
			in.storedHead = []byte(head)
		}
	}
	return 0, errors.New("something else keeps changing the instance's key")
}

// guardArgs is how many arguments write fills in.
const guardArgs = 3

func (in *Instance) commitArgs(w *Writes) (args []any, bytes int) {
	afresh := ""
	if w.Rewrite {
		afresh = in.id
	}
	args = make([]any, guardArgs, guardArgs+4+len(w.DropChunks)+2*(len(w.Chunks)+ownFields))
	args = append(args, in.storedHead, in.fields, afresh, len(w.DropChunks))
	for _, field := range w.DropChunks {
		args = append(args, field)
	}
	set := func(field string, value []byte) { args, bytes = append(args, field, value), bytes+len(value) }
	for _, f := range w.Chunks {
		if holdsChunk(f.Name) {
			f.Value = column.Trim(f.Value)
		}
		set(f.Name, f.Value)
	}
	for _, config := range w.Blobs {
		set(configField, config.Value)
	}
	if w.Index != nil {
		set(indexField, w.Index)
	}
	set(headField, w.Head)
	return args, bytes
}

// holdsChunk reports whether a field is a column's.
func holdsChunk(field string) bool {
	kind, _, _ := strings.Cut(field, ":")
	return kind != bucketNames[tableBuckets] && kind != bucketNames[tileBuckets] && kind != patchPrefix
}

// Erase removes the instance from Redis.
func (in *Instance) Erase(ctx context.Context, h *Hold) error {
	_, err := in.write(ctx, h, eraseScript, append(make([]any, guardArgs), in.id), 0)
	return err
}

// write runs a script that returns the partition's count of writes if it has made one.
func (in *Instance) write(ctx context.Context, h *Hold, script string, args []any, bytes int) (reply any, err error) {
	var (
		cmd           *redis.Cmd
		fence, writes uint64
	)
	in.world.pipelines.send(ctx, in.keys[0], bytes, patience+time.Duration(bytes)*time.Second/slowestRate, func(p redis.Pipeliner) {
		fence, writes = h.Guard()
		args[0], args[1], args[2] = h.Member, fence, writes
		cmd = p.Eval(ctx, script, in.keys, args...)
	})
	if reply, err = cmd.Result(); err != nil {
		h.Doubt(fence)
		return nil, err
	}
	count, _ := reply.(int64)
	if count > 0 {
		h.Wrote(uint64(count))
	}
	return reply, refusalOf(count)
}

// CatchUp runs a replica from base until it has a View. Configs and levels come from the library.
func (in *Instance) CatchUp(ctx context.Context, f *Replica, library *Library, base *snapshot.Snapshot, news bool) (View, error) {
	var last Reading
	return f.run(base, news, func(want Want) (_ Reading, err error) {
		if len(want.Blobs) > 0 {
			if f.Known, err = library.configOf(ctx, in, last.Head); err != nil {
				return last, err
			}
			f.want.Blobs = nil // so that if the head has moved on to another, it asks again
		}
		last, err = in.read(ctx, want)
		return last, err
	})
}

func (in *Instance) read(ctx context.Context, want Want) (Reading, error) {
	fields := append(make([]string, 0, 2+len(want.Chunks)), headField)
	if want.Index {
		fields = append(append(fields, indexField), want.Chunks...)
	}
	bytes := len(want.Chunks) * 2 * column.ChunkLen
	if want.Large {
		bytes = max(bytes, pipelinedBytes)
	}
	var (
		lease  *redis.SliceCmd
		values *redis.SliceCmd
	)
	in.world.pipelines.send(ctx, in.keys[0], bytes, want.patience(), func(p redis.Pipeliner) {
		values, lease = p.HMGet(ctx, in.keys[3], fields...), p.MGet(ctx, in.keys[0])
	})
	if err := errors.Join(values.Err(), lease.Err()); err != nil {
		return Reading{}, err
	}
	found := valuesOf(values)
	got := Reading{Head: found[0], Lease: string(valuesOf(lease)[0])}
	if want.Index {
		got.Index, got.Chunks = found[1], found[2:]
	}
	for i, data := range got.Chunks {
		if holdsChunk(want.Chunks[i]) {
			got.Chunks[i] = column.Expand(data)
		}
	}
	return got, nil
}

func (in *Instance) configText(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	text, err := in.world.client.HGet(ctx, in.keys[3], configField).Bytes()
	if err != nil {
		return nil, fmt.Errorf("its world file: %w", err)
	}
	return text, nil
}
