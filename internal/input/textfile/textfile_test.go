package textfile

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, data := range []string{
		"aé\nb", "\xef\xbb\xbfaé\r\nb", "aé\rb\x1a", "aé\r\r\nb",
		"\xff\xfea\x00\xe9\x00\n\x00b\x00", "\xfe\xff\x00a\x00\xe9\x00\n\x00b",
	} {
		if text, err := Decode([]byte(data)); text != "aé\nb" || err != nil {
			t.Errorf("%q became %q, %v", data, text, err)
		}
	}
	if _, err := Decode([]byte("abc\x00\x00\xff")); !errors.Is(err, ErrNotText) {
		t.Errorf("binary data gave %v", err)
	}
}

func TestNoEncodingIsGuessed(t *testing.T) {
	if text, err := Decode([]byte("a\xe9")); text != "a\ufffd" || err != nil {
		t.Errorf("a byte that is not UTF-8 became %q, %v", text, err)
	}
	if text, err := Decode([]byte("a\x00b\x00")); !errors.Is(err, ErrNotText) {
		t.Errorf("UTF-16 without a mark became %q, %v", text, err)
	}
}

func TestNumberTakesOnlyFiniteDecimals(t *testing.T) {
	for _, text := range []string{"", "inf", "NaN", "1e999", "0x1p2", "1_0", "1,5", "1 000", "5%"} {
		if value, err := Number(text); err == nil {
			t.Errorf("%q was read as %g", text, value)
		}
	}
}

// zeros returns a gzip stream of that many MiB, as one member repeated.
func zeros(mebibytes int) []byte {
	var member bytes.Buffer
	w := gzip.NewWriter(&member)
	_, _ = w.Write(make([]byte, 1<<20))
	_ = w.Close()
	return bytes.Repeat(member.Bytes(), mebibytes)
}

func TestAGzipBombIsRefusedInLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("decompresses hundreds of MiB")
	}
	const limit = 256 << 20
	bomb := zeros(4096)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Gunzip(bomb, limit)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || used > limit/2 {
		t.Errorf("got %v after allocating %d MiB", err, used>>20)
	}
	if data, err := Gunzip(zeros(33), limit); len(data) != 33<<20 || err != nil {
		t.Errorf("33 MiB became %d bytes, %v", len(data), err)
	}
}

func TestReadBytesNamesTheFileAndTheCause(t *testing.T) {
	folder := t.TempDir()
	for content, want := range map[string]string{
		strings.Repeat("x", 4097): "the file is over the limit of 4 KiB",
		string(zeros(1)):          "decompressed, the file is over the limit",
		string(zeros(1)[:14]):     "cut short",
	} {
		path := filepath.Join(folder, "a")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadBytes(path, 4096); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ReadBytes(filepath.Join(folder, "lost"), 4096); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}
