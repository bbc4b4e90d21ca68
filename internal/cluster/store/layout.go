// Package store keeps a world's committed tick in Redis. What to write (Commit)
// and what to read (Replica) is decided without I/O; Redis carries it out.
// docs/redis.md describes the layout.
package store

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/kehai-mesh/kehai/internal/influence"
	"github.com/kehai-mesh/kehai/internal/world/column"
	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Layout is the version of what is stored.
const Layout = 2

// Why a stored world can't be read.
var (
	ErrLayout  = errors.New("the world in Redis has a layout that this version does not know")
	ErrDamaged = errors.New("the world in Redis is damaged")
)

// A head is the value of the head key. Every commit replaces it.
type head struct {
	Layout int `json:"layout"`
	snapshot.Head
	Level  string `json:"level"`  // the hash in the names of its level and nodes blobs
	Config string `json:"config"` // the hash in the name of its config blob
	Nodes  int    `json:"nodes"`
	Ground uint64 `json:"ground,string"` // the level's GroundHash
	Index  uint64 `json:"index,string"`  // the hash of the index key's value
	Chunks int    `json:"chunks"`        // the number of fields in the chunks key
}

// An index is the value of the index key. It changes only if the world did.
type index struct {
	// Columns has the hash of each of a column's chunks, as little-endian uint64s.
	Columns map[string][]byte `json:"columns"`
	// Buckets has the same for the table and the tiles, unless all their buckets are empty.
	Buckets map[string][]byte `json:"buckets,omitempty"`
	Floor   msg.Tick          `json:"floor,omitempty"`
	Agents  int               `json:"agents"`
	OffMesh int               `json:"off_mesh"`
	Owners  []snapshot.Owner  `json:"owners"`
	// Gates is all that layout 1 has of the table.
	Gates []snapshot.Format1Gate `json:"gates,omitempty"`
}

// parseHead returns nil for a head that is missing.
func parseHead(data []byte) (*head, error) {
	if data == nil {
		return nil, nil
	}
	// A field of another type is skipped, so another layout's number still shows.
	h := new(head)
	err := json.Unmarshal(data, h)
	if h.Layout < 0 || h.Layout > Layout {
		return nil, fmt.Errorf("%w: %d, not %d; run a version that knows it", ErrLayout, h.Layout, Layout)
	}
	if err != nil || h.Layout == 0 {
		return nil, fmt.Errorf("%w: its head is unreadable; delete the world's keys to start it afresh", ErrDamaged)
	}
	return h, nil
}

// foreign reports whether another version has numbered the tick's nodes past the base's.
func (h *head) foreign() bool { return h.Layout != Layout || h.Kernel != influence.Version }

const patchPrefix = "patch"

func patchField(name string) string { return patchPrefix + ":" + name }

// chunkField returns the field of a column's chunk, or of a bucket.
func chunkField(col string, chunk int) string { return col + ":" + strconv.Itoa(chunk) }

// LevelBlob returns the name of the blob that holds the level with that hash.
func LevelBlob(hash string) string { return "level:" + hash }

func configBlob(hash string) string { return "config:" + hash }

func nodesBlob(hash string) string { return "nodes:" + hash }

// nodePositions returns each node's x, y and z in the level's own axes, as
// little-endian float64s, for programs that read columns but not level files.
func nodePositions(level *graph.Level) []byte {
	data := make([]byte, 0, 24*level.NumNodes())
	for n := range graph.NodeID(level.NumNodes()) {
		for _, v := range level.Up().Out(level.NodePos(n)) {
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(v))
		}
	}
	return data
}

// chunkAt returns a column's chunk, or Zeros past its end.
func chunkAt(col column.Column, i int) *column.Chunk {
	if i < len(col) {
		return col[i]
	}
	return column.Zeros
}
