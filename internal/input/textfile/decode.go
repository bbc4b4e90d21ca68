package textfile

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText is returned for data with a NUL in it, which no text has.
var ErrNotText = errors.New("this is not a text file in UTF-8, or in UTF-16 with a byte order mark")

// tidy evens out line ends and the invisible characters that come with pasted text.
var tidy = strings.NewReplacer(
	"\r\r\n", "\n", "\r\n", "\n", "\r", "\n",
	"\ufeff", "", "\u200b", "", "\u00a0", " ", "\u202f", " ",
)

// Decode returns data as UTF-8 with "\n" line ends, keeping its line numbers. Data is UTF-8,
// or UTF-16 if a byte order mark says so. A byte that is neither becomes U+FFFD.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", ErrNotText
	}
	return tidy.Replace(strings.TrimSuffix(string(data), "\x1a")), nil // that is the end mark of DOS tools
}

// Quote returns text in quotes for an error message, cut short if it is long.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}
