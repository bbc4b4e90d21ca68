package statefile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/kehai-mesh/kehai/internal/world/snapshot"
	"github.com/kehai-mesh/kehai/pkg/graph"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// recordBytes is the size of one agent.
const recordBytes = 72

var errFormat = errors.New("it has a format that this version does not know")

// A header is all of a state file but its agents and its table.
type header struct {
	Format int `json:"format"`
	Summary
	ZUp      bool     `json:"z_up"`
	Factions []string `json:"factions"`
	Profiles []string `json:"profiles"`
	Agents   uint64   `json:"agents,string"` // the sum of the hashes of their chunks
	Table    uint64   `json:"table,string"`  // the sum of the hashes of its entries
	// Movers is the same sum for the chunks of their orders.
	Movers uint64 `json:"movers,string,omitempty"`
	// Gates is all that format 1 has of the table.
	Gates []snapshot.Format1Gate `json:"gates,omitempty"`
}

func newHeader(s *snapshot.Snapshot, self string, hashes byChunk[uint64], tableSum uint64) *header {
	h := &header{
		Format: Format, Summary: Summary{Head: s.Head, ByLeader: s.Leader == self}, ZUp: s.Config.Level.Up() == graph.UpZ,
		Factions: s.Config.Names().Factions, Profiles: s.Config.ProfileNames(), Table: tableSum,
	}
	for _, hash := range hashes[agents] {
		h.Agents += hash
	}
	for _, hash := range hashes[orders] {
		h.Movers += hash
	}
	return h
}

func (h *header) axis() graph.Axis {
	if h.ZUp {
		return graph.UpZ
	}
	return graph.UpY
}

func (h *header) encode() ([]byte, error) {
	data, err := json.Marshal(h)
	return binary.LittleEndian.AppendUint64(data, xxhash.Sum64(data)), err
}

func decodeHeader(data []byte) (*header, error) {
	end := len(data) - 8
	if end < 0 || xxhash.Sum64(data[:end]) != binary.LittleEndian.Uint64(data[end:]) {
		return nil, errors.New("its header does not match its checksum")
	}
	h := new(header)
	err := json.Unmarshal(data[:end], h) // it skips a field of another type, so another format's number still shows
	if h.Format < 1 || h.Format > Format {
		return nil, fmt.Errorf("%w: %d, not %d; run a version that knows it", errFormat, h.Format, Format)
	}
	return h, err
}

// encodeAgents returns the ownerless agents of one chunk of the table, or nil if it has none.
func encodeAgents(s *snapshot.Snapshot, chunk int) (data []byte) {
	le := binary.LittleEndian
	for r := range s.Ownerless(chunk) {
		for _, v := range [...]uint64{
			uint64(r.ID), uint64(r.Pos[0]), uint64(r.Pos[1]), uint64(r.Pos[2]), uint64(r.Expires), r.Writer, r.Seq, uint64(r.Since),
		} {
			data = le.AppendUint64(data, v)
		}
		data = append(le.AppendUint16(le.AppendUint32(data, uint32(r.Strength)), r.Facing), r.Faction, r.Profile)
	}
	return data
}

func (h *header) appendDecoded(dst []snapshot.Record, chunk []byte) ([]snapshot.Record, error) {
	if len(chunk)%recordBytes != 0 {
		return dst, errors.New("an agent is cut short")
	}
	le := binary.LittleEndian
	for b := range slices.Chunk(chunk, recordBytes) {
		word := func(i int) uint64 { return le.Uint64(b[8*i:]) }
		r := snapshot.Record{Seq: word(6), Traits: snapshot.Traits{
			ID: msg.AgentID(word(0)), Expires: int64(word(4)), Writer: word(5), Since: msg.Tick(word(7)),
			Strength: int32(le.Uint32(b[64:])), Faction: b[70], Profile: b[71], State: snapshot.Ownerless,
		}}
		r.Pos, r.Facing = [3]int64{int64(word(1)), int64(word(2)), int64(word(3))}, le.Uint16(b[68:])
		if int(r.Faction) >= len(h.Factions) || int(r.Profile) >= len(h.Profiles) {
			return dst, fmt.Errorf("agent %d has no faction or no profile", r.ID)
		}
		dst = append(dst, r)
	}
	return dst, nil
}
