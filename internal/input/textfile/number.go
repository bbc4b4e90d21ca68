package textfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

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
