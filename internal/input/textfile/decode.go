package textfile

import (
	"bytes"
	"errors"
	"fmt"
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
