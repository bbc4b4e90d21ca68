package csvfile

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
)

// sheetError matches a row that starts with a cell such as #REF!, #N/A or ####.
var sheetError = regexp.MustCompile(`^(#\p{Lu}[\p{Lu}/0_]*[!?]?|#{3,})[,;\t|]`)

// blankComments returns the rows with each comment made an empty line. No value that is read
// starts with #, but one in an ignored column may, such as #ff0000. So if the first column is
// ignored, a line is a comment only if it cannot be meant as a row.
func (t *table) blankComments(rows string, separator rune, s schema) (string, error) {
	if !strings.Contains(rows, "#") {
		return rows, nil
	}
	firstIsRead, least := slices.Contains(s.columns(), t.header[0]), 0
	for _, name := range s.required {
		least = max(least, t.columns[name])
	}
	var kept strings.Builder
	kept.Grow(len(rows))
	at, inQuotes := table{path: t.path, line: t.above}, false
	for line := range strings.Lines(rows) {
		if at.line++; line[0] == '#' && !inQuotes {
			if match := sheetError.FindStringSubmatch(line); match != nil && firstIsRead {
				return "", at.errorf("%s is a spreadsheet's error value; fix that cell, or start a comment with \"# \"", textfile.Quote(match[1]))
			}
			if n := strings.Count(line, string(separator)); firstIsRead || n == 0 || n < least && strings.HasPrefix(line, "# ") {
				line = "\n"
			}
		}
		inQuotes = inQuotes != (strings.Count(line, `"`)%2 == 1)
		kept.WriteString(line)
	}
	return kept.String(), nil
}
