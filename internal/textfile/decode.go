package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// ErrNotText is returned for binary data.
var ErrNotText = errors.New("this is not a text file")

// tidy evens out line ends and the invisible characters that come with pasted text.
var tidy = strings.NewReplacer(
	"\r\r\n", "\n", "\r\n", "\n", "\r", "\n",
	"\ufeff", "", "\u200b", "", "\u00a0", " ", "\u202f", " ",
)

// Decode returns data as UTF-8 with "\n" line ends, keeping its line numbers. It takes UTF-8,
// UTF-16 and UTF-32, with or without a byte order mark, and failing those Windows-1252.
func Decode(data []byte) (string, error) {
	if from := encodingOf(data); from != nil {
		decoded, err := from.NewDecoder().Bytes(data)
		if err != nil {
			return "", ErrNotText
		}
		data = decoded
	}
	data = bytes.TrimSuffix(data, []byte{0x1a}) // the end mark of DOS tools
	if bytes.IndexByte(data, 0) >= 0 {
		return "", ErrNotText
	}
	if bytes.IndexByte(data, '\r') < 0 && isASCII(data) {
		return string(data), nil
	}
	return tidy.Replace(string(data)), nil
}

// encodingOf returns nil for UTF-8, and for binary data.
func encodingOf(data []byte) encoding.Encoding {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	long := len(data) >= 4
	switch {
	case starts("\xff\xfe\x00\x00"):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case starts("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case starts("\xff\xfe"), long && data[0] != 0 && data[1] == 0 && data[2] != 0 && data[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case starts("\xfe\xff"), long && data[0] == 0 && data[1] != 0 && data[2] == 0 && data[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case starts("\xef\xbb\xbf"), utf8.Valid(data), bytes.IndexByte(data, 0) >= 0:
		return nil
	}
	return charmap.Windows1252
}

func isASCII(data []byte) bool {
	for _, b := range data {
		if b >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// Quote returns text in quotes for an error message, cut short if it is long.
func Quote(text string) string {
	const most = 60
	if len(text) > most {
		return strconv.Quote(strings.ToValidUTF8(text[:most], "")) + "..."
	}
	return strconv.Quote(text)
}

// Number reads a finite decimal number, such as 12, -0.5 or 1e3. Its error quotes the text
// and names the cause. A comma is never guessed at: see [CommaNumber].
func Number(text string) (float64, error) {
	plain := text
	if rest, found := strings.CutPrefix(text, "\u2212"); found {
		plain = "-" + rest
	}
	value, err := strconv.ParseFloat(plain, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, fmt.Errorf("%s is too large a number", Quote(text))
	case err == nil && value-value != 0:
		return 0, fmt.Errorf("%s is not a finite number", Quote(text))
	case err == nil && !strings.ContainsAny(plain, "xX_"):
		return value, nil
	case text == "":
		return 0, errors.New("a number is missing")
	case strings.Contains(text, ",") && strings.Trim(plain, "+-0123456789.,eE") == "":
		return 0, fmt.Errorf("%s has a decimal comma or a thousands separator; write numbers like 1234.5", Quote(text))
	}
	return 0, fmt.Errorf("%s is not a number; write numbers like 1234.5, with no unit", Quote(text))
}

// CommaNumber is [Number] for a file that is known to use the decimal comma.
func CommaNumber(text string) (float64, error) {
	if strings.Contains(text, ".") {
		return 0, fmt.Errorf("%s has a point, but the file uses the decimal comma; write all numbers like 1234.5", Quote(text))
	}
	if value, err := Number(strings.Replace(text, ",", ".", 1)); err == nil {
		return value, nil
	}
	return Number(text)
}
