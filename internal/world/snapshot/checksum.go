package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/kehai-mesh/kehai/internal/world/config"
	"github.com/kehai-mesh/kehai/pkg/graph"
)

// Checksum hashes the sums that sum(layer, node) gives on a ground: for each layer that is not all
// zero its name, and then each open node whose sum is not zero, and that sum. A node goes by its
// place among the open ones, which unlike its id does not depend on the ground's history.
func Checksum(cfg *config.Config, level *graph.Level, sum func(layer, node int) int64) string {
	nodes := slices.AppendSeq(make([]graph.NodeID, 0, level.NumNodes()), level.Nodes())
	hash := sha256.New()
	var buf []byte
	for layer := range len(cfg.Kinds) * len(cfg.Factions) {
		buf = buf[:0]
		for place, node := range nodes {
			if v := sum(layer, int(node)); v != 0 {
				buf = binary.LittleEndian.AppendUint32(buf, uint32(place))
				buf = binary.LittleEndian.AppendUint64(buf, uint64(v))
			}
		}
		if len(buf) > 0 {
			hash.Write(binary.LittleEndian.AppendUint64([]byte(LayerName(cfg, layer)+"\x00"), uint64(len(buf))))
			hash.Write(buf)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// Checksum hashes the layers' exact sums.
func (s *Snapshot) Checksum() string {
	return Checksum(s.Config, s.Level, func(layer, node int) int64 { return s.Layers[layer].Sums.At(node) })
}
