package mapjob

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const (
	// partBytes leaves room for a job's keys in the least max_payload that NATS may be given.
	partBytes = 64 << 10
	// maxEditBytes is more than a world at all its limits takes.
	maxEditBytes = msg.MaxTotalPatchBytes + msg.MaxBakedBytes + 128<<20
)

// An EditPart is a piece of an encoded graph.Edit.
type EditPart struct {
	From   uint64 `msgpack:"from"`   // the GroundHash that the edit starts from
	Size   int    `msgpack:"size"`   // of the whole
	Offset int    `msgpack:"offset"` // of Data in that
	Data   []byte `msgpack:"data"`
}

type wireEdit struct {
	Add           []byte      `msgpack:"add"` // graph.Solids, little-endian
	Remove        []byte      `msgpack:"remove"`
	AddPatches    []wirePatch `msgpack:"add_patches"`
	RemovePatches []string    `msgpack:"remove_patches"`
	// Numbering has, for each tile, uint32s: its X and Z, how many blocks it has, and those.
	Numbering []byte `msgpack:"numbering"`
}

type wirePatch struct {
	Name   string `msgpack:"name"`
	Source []byte `msgpack:"source"`
}

// EditParts returns the parts, at least one, of the edit that makes one Level of another of its base.
func EditParts(from, to *graph.Level) (parts []EditPart) {
	data := encodeEdit(to.EditFrom(from))
	for offset := 0; offset < len(data); offset += partBytes {
		parts = append(parts, EditPart{From: from.GroundHash(), Size: len(data), Offset: offset, Data: data[offset:min(offset+partBytes, len(data))]})
	}
	return parts
}

// encodeEdit cannot fail: every type in it has an encoding.
func encodeEdit(edit graph.Edit) []byte {
	wire := wireEdit{RemovePatches: edit.RemovePatches}
	wire.Add, _ = binary.Append(nil, binary.LittleEndian, edit.Add)
	wire.Remove, _ = binary.Append(nil, binary.LittleEndian, edit.Remove)
	for _, p := range edit.AddPatches {
		wire.AddPatches = append(wire.AddPatches, wirePatch{p.Name(), p.Source()})
	}
	for _, tile := range slices.SortedFunc(maps.Keys(edit.Numbering), graph.Tile.Compare) {
		blocks := edit.Numbering[tile]
		words := append([]uint32{uint32(tile.X), uint32(tile.Z), uint32(len(blocks))}, blocks...)
		wire.Numbering, _ = binary.Append(wire.Numbering, binary.LittleEndian, words)
	}
	data, _ := msg.Encode(&wire)
	return data
}

var errRagged = errors.New("the edit is ragged or too large")

// decodeEdit reads an edit of a level, and builds its patches.
func decodeEdit(data []byte, level *graph.Level) (edit graph.Edit, err error) {
	var wire wireEdit
	if err := msg.Decode(data, &wire); err != nil {
		return edit, err
	}
	const maxSolids = msg.MaxGates + msg.MaxObstacles
	add, okAdd := decodeAll[graph.Solid](wire.Add)
	remove, okRemove := decodeAll[graph.Solid](wire.Remove)
	words, okWords := decodeAll[uint32](wire.Numbering)
	if !okAdd || !okRemove || !okWords || max(len(add), len(remove)) > maxSolids || len(wire.AddPatches) > msg.MaxPatches+msg.MaxBakedTiles {
		return edit, errRagged
	}
	edit = graph.Edit{Add: add, Remove: remove, RemovePatches: wire.RemovePatches, Numbering: graph.Numbering{}}
	for len(words) > 0 {
		if len(words) < 3 || uint64(words[2]) > uint64(len(words)-3) {
			return edit, errRagged
		}
		end := 3 + int(words[2])
		edit.Numbering[graph.Tile{X: int32(words[0]), Z: int32(words[1])}], words = words[3:end], words[end:]
	}
	for _, p := range wire.AddPatches {
		patch, err := level.NewPatch(p.Name, bytes.Clone(p.Source)) // or one patch would keep the whole edit
		if err != nil {
			return edit, fmt.Errorf("patch %.80q: %w", p.Name, err)
		}
		edit.AddPatches = append(edit.AddPatches, patch)
	}
	return edit, nil
}

func decodeAll[T any](data []byte) ([]T, bool) {
	values := make([]T, len(data)/binary.Size(new(T)))
	n, err := binary.Decode(data, binary.LittleEndian, values)
	return values, err == nil && n == len(data)
}
