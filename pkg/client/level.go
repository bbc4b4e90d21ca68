package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Level returns a part of the level file, for each query in order. [FetchLevel] reads them all.
func (c *Client) Level(ctx context.Context, queries []msg.LevelQuery) ([]msg.LevelAnswer, error) {
	return ask[msg.LevelAnswer](ctx, c, msg.QueryLevel, queries, func(q *msg.LevelQuery) *msg.Fresh { return &q.Fresh })
}

// FetchLevel returns the world's level file, for graph.Decode, once it has checked it against its
// hash. The file has no gates, obstacles or patches. If the world moves to another level meanwhile,
// it starts again.
func FetchLevel(ctx context.Context, world API, fresh msg.Fresh) ([]byte, error) {
	var file []byte
	var hash string
	for {
		parts, err := world.Level(ctx, []msg.LevelQuery{{Fresh: fresh, Offset: int64(len(file))}})
		if err != nil {
			return nil, err
		}
		part := &parts[0]
		if part.Error != nil {
			return nil, part.Error
		}
		if fresh.MinTick = part.Tick; len(file) > 0 && part.LevelHash != hash {
			file = file[:0]
			continue
		}
		if file, hash = append(file, part.Data...), part.LevelHash; len(part.Data) == 0 || int64(len(file)) >= part.Size {
			break
		}
	}
	end := max(0, len(file)-sha256.Size)
	if sum := sha256.Sum256(file[:end]); !bytes.Equal(sum[:], file[end:]) || hex.EncodeToString(sum[:]) != hash {
		return nil, msg.Errorf(msg.CodeInvalid, "the %d bytes that were fetched are not the level %s; fetch it again", len(file), hash)
	}
	return file, nil
}
