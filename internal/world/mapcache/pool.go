package mapcache

import (
	"github.com/kehai-mesh/kehai/internal/base/parallel"
	"github.com/kehai-mesh/kehai/internal/world/mapjob"
)

// poolKeys bounds a Pool's shards, so that even a few maps are spread over the cores.
const poolKeys = 32

// A Pool computes missing maps in this process, where a cluster has propagators.
// It is not safe for concurrent use.
type Pool struct {
	computers []mapjob.Computer // by core
	results   [][]byte          // by shard
}

// NewPool returns a pool that uses that many cores.
func NewPool(cores int) *Pool {
	const shardsPerCore = 8
	return &Pool{computers: make([]mapjob.Computer, cores), results: make([][]byte, shardsPerCore*cores)}
}

// Supply computes some of a cache's queued maps: a few milliseconds' worth, if they are small.
// It calls aside with the part of the work that does not touch the cache.
func (p *Pool) Supply(c *Cache, priority Priority, aside func(work func())) {
	var shards []*Shard
	for len(shards) < len(p.results) {
		s := c.Take(priority, poolKeys)
		if s == nil {
			break
		}
		shards = append(shards, s)
	}
	aside(func() {
		parallel.For(len(p.computers), len(shards), func(core, i int) {
			s := shards[i]
			var err error
			p.results[i], err = p.computers[core].AppendMaps(p.results[i][:0], &s.Job, s.Level)
			mustSucceed(err)
		})
	})
	for i, s := range shards {
		_, err := c.Feed(s, 0, p.results[i])
		mustSucceed(err)
	}
}

func mustSucceed(err error) {
	if err != nil {
		panic("kehai: a job that this process made was refused: " + err.Error())
	}
}
