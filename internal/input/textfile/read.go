// Package textfile reads files as people really save them: gzipped or not, in UTF-8 or
// marked UTF-16, and with any line ends. Every reader of a user's file starts here.
package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ErrTooLarge is wrapped by the error for a file that is past its limit.
var ErrTooLarge = errors.New("too large")

// trustedBytes is how much of a gzip stream is kept before its whole size is known.
const trustedBytes = 32 << 20

// ReadBytes returns the content of the file at path, decompressed if it is gzipped. Neither
// the file nor its content may pass maxBytes. Errors begin with the path.
func ReadBytes(path string, maxBytes int64) ([]byte, error) {
	data, err := readAtMost(path, maxBytes)
	if err == nil {
		data, err = Gunzip(data, maxBytes)
	}
	if err != nil {
		var onPath *fs.PathError
		if errors.As(err, &onPath) {
			err = onPath.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return data, nil
}

func readAtMost(path string, maxBytes int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("this is a folder; name a file")
	}
	if info.Size() > maxBytes {
		return nil, tooLarge("the file", maxBytes)
	}
	// A pipe has no size, so the limit applies to the reading as well.
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, maxBytes+1)); err != nil {
		return nil, err
	}
	if int64(content.Len()) > maxBytes {
		return nil, tooLarge("the file", maxBytes)
	}
	return content.Bytes(), nil
}

// Gunzip returns data decompressed, or as it is if it is not gzipped. A large stream is
// measured before it is kept, so one that passes maxBytes is refused in little memory.
func Gunzip(data []byte, maxBytes int64) ([]byte, error) {
	if !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, nil
	}
	stream, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, damaged(err)
	}
	bounded := io.LimitReader(stream, maxBytes+1)
	head, err := io.ReadAll(io.LimitReader(bounded, trustedBytes))
	if err != nil {
		return nil, damaged(err)
	}
	rest, err := io.Copy(io.Discard, bounded)
	if err != nil {
		return nil, damaged(err)
	}
	size := int64(len(head)) + rest
	if size > maxBytes {
		return nil, tooLarge("decompressed, the file", maxBytes)
	}
	if rest == 0 {
		return head, nil
	}
	if err := stream.Reset(bytes.NewReader(data)); err != nil {
		return nil, damaged(err)
	}
	content := make([]byte, size)
	if _, err := io.ReadFull(stream, content); err != nil {
		return nil, damaged(err)
	}
	return content, nil
}

func damaged(err error) error {
	return fmt.Errorf("the gzip data is cut short or damaged (%w); copy or compress the file again", err)
}

func tooLarge(what string, maxBytes int64) error {
	limit := fmt.Sprintf("%d KiB", maxBytes>>10)
	if maxBytes >= 1<<20 {
		limit = fmt.Sprintf("%d MiB", maxBytes>>20)
	}
	return fmt.Errorf("%w: %s is over the limit of %s; check that it is the right file, or split it", ErrTooLarge, what, limit)
}
