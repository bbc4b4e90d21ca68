package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A partition's scripts take its lease, mark and instances as their first keys, and the member as their first argument.
const (
	// claimScript takes: lease ms, peek, least epoch and count, floor epoch and count, now + Linger. A claim
	// that was held up until a later one was granted has too low a floor, and is refused.
	claimScript = `
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return {0} end
local m = redis.call('HMGET', KEYS[2], 'epoch', 'count', 'fence', 'holder', 'open')
local epoch, count, fence = tonumber(m[1] or '0'), tonumber(m[2] or '0'), tonumber(m[3] or '0')
if epoch < tonumber(ARGV[4]) or epoch == tonumber(ARGV[4]) and count < tonumber(ARGV[5]) then return {0} end
if holder and epoch >= tonumber(ARGV[6]) then return {0} end
local ids = redis.call('HKEYS', KEYS[3])
if ARGV[3] == '1' and #ids == 0 and m[5] ~= '1' then return {1} end
if m[4] and m[4] ~= ARGV[1] then
  redis.call('HSET', KEYS[2], 'other_epoch', m[1], 'other_count', m[2])
  if m[5] == '1' then redis.call('HSET', KEYS[2], 'keep_ms', ARGV[8]) end
end
epoch, count = math.max(fence + 1, tonumber(ARGV[6])), math.max(count, tonumber(ARGV[7]))
redis.call('HSET', KEYS[2], 'epoch', epoch, 'count', count, 'fence', epoch, 'holder', ARGV[1], 'open', 1)
redis.call('PERSIST', KEYS[2])
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
m = redis.call('HMGET', KEYS[2], 'other_epoch', 'other_count', 'keep_ms')
return {2, epoch, count, tonumber(m[1] or '0'), tonumber(m[2] or '0'), tonumber(m[3] or '0'), ids}`

	// guard takes the two numbers of Hold.Guard, and begins each of the other scripts.
	guard = `
local m = redis.call('HMGET', KEYS[2], 'fence', 'count')
if redis.call('GET', KEYS[1]) ~= ARGV[1] or not m[1] or tonumber(m[2]) < tonumber(ARGV[3]) then return -1 end
if m[1] ~= ARGV[2] then
  if tonumber(m[1]) > tonumber(ARGV[2]) then return -2 end
  redis.call('HSET', KEYS[2], 'fence', ARGV[2])
end`
	holdLost, fenced = -1, -2

	renewScript = guard + `
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[4])
return 0`

	// leaveScript takes how long an emptied partition's mark must stay.
	leaveScript = guard + `
redis.call('DEL', KEYS[1])
redis.call('HSET', KEYS[2], 'open', 0)
if redis.call('EXISTS', KEYS[3]) == 0 then
  if ARGV[4] == '0' then redis.call('DEL', KEYS[2]) else redis.call('PEXPIRE', KEYS[2], ARGV[4]) end
end
return 0`
)

// partitionKeys returns a partition's lease, mark and instances, and with an id that instance's key.
func (r *World) partitionKeys(p int, id string) []string {
	prefix := "kehai:{" + r.name + "." + strconv.Itoa(p) + "}:"
	keys := append(make([]string, 0, 4), prefix+"lease", prefix+"mark", prefix+"instances")
	if id != "" {
		keys = append(keys, prefix+"in:"+id)
	}
	return keys
}

// Claim asks for a partition's lease.
func (r *World) Claim(ctx context.Context, c Claim) (Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Lease/2)
	defer cancel()
	reply, err := r.client.Eval(ctx, claimScript, r.partitionKeys(c.Partition, ""), c.Member, c.Lease.Milliseconds(), c.Peek,
		c.AtLeast.Epoch, uint64(c.AtLeast.Tick), c.Floor.Epoch, uint64(c.Floor.Tick), c.NowMS+Linger.Milliseconds()).Slice()
	if err != nil {
		// Redis words a refusal inside a script in several ways, by its version.
		if text := err.Error(); strings.Contains(text, "NOPERM") || strings.Contains(text, "ACL failure") || strings.Contains(text, "user executing the script") {
			return Grant{}, fmt.Errorf("%w: %w", ErrForbidden, err)
		}
		return Grant{}, err
	}
	var numbers [6]int64
	for i := range min(len(reply), len(numbers)) {
		numbers[i], _ = reply[i].(int64)
	}
	mark := func(at int) snapshot.TickID {
		return snapshot.TickID{Epoch: uint64(numbers[at]), Tick: msg.Tick(numbers[at+1])}
	}
	g := Grant{Outcome: Outcome(numbers[0]), Mark: mark(1), Other: mark(3), KeepMS: numbers[5]}
	if len(reply) > len(numbers) {
		ids, _ := reply[len(numbers)].([]any)
		for _, value := range ids {
			if id, _ := value.(string); msg.ValidName(id) {
				g.IDs = append(g.IDs, id)
			}
		}
	}
	return g, nil
}

// Renew makes a hold last for another lease period.
func (r *World) Renew(ctx context.Context, h *Hold, lease time.Duration) error {
	return r.guarded(ctx, lease/2, h, renewScript, lease.Milliseconds())
}

// Release gives a hold up. If the partition has no instances, its last key goes after linger.
func (r *World) Release(ctx context.Context, h *Hold, linger time.Duration) error {
	return r.guarded(ctx, patience, h, leaveScript, max(linger.Milliseconds(), 0))
}

func (r *World) guarded(ctx context.Context, timeout time.Duration, h *Hold, script string, arg int64) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	fence, writes := h.Guard()
	code, err := r.client.Eval(ctx, script, r.partitionKeys(h.Partition, ""), h.Member, fence, writes, arg).Int64()
	return errors.Join(err, refusalOf(code))
}

func refusalOf(code int64) error {
	switch code {
	case holdLost:
		return ErrHoldLost
	case fenced:
		return ErrFenced
	}
	return nil
}
