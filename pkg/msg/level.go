package msg

// LevelPartBytes is the most Data in one LevelAnswer.
const LevelPartBytes = 256 << 10

// A LevelQuery asks for a part of the world's level file.
type LevelQuery struct {
	Fresh
	Offset int64 `msgpack:"offset,omitempty" json:"offset,omitempty"`
}

// A LevelAnswer answers a LevelQuery.
type LevelAnswer struct {
	Stamp
	// LevelHash is the file's last 32 bytes in hex, which are the SHA-256 of the rest.
	LevelHash string `msgpack:"level_hash" json:"level_hash"`
	Size      int64  `msgpack:"size" json:"size"` // of the whole file
	// Data is the file from the offset on. It is empty at or past the end.
	Data []byte `msgpack:"data" json:"data"`
}
