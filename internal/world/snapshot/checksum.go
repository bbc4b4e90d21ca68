package snapshot

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"

	"github.com/kehai-mesh/kehai/internal/world/config"
)

// Checksum hashes the sums that sum(layer, node) gives: for each layer that is
// not all zero its name, and then each node whose sum is not zero, and that sum.
func Checksum(cfg *config.Config, sum func(layer, node int) int64) string {
	hash := sha256.New()
	var buf []byte
	for layer := range len(cfg.Kinds) * len(cfg.Factions) {
		buf = buf[:0]
		for node := range cfg.Level.NumNodes() {
			if v := sum(layer, node); v != 0 {
				buf = binary.LittleEndian.AppendUint32(buf, uint32(node))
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
	return Checksum(s.Config, func(layer, node int) int64 { return s.Layers[layer].Sums.At(node) })
}
