package csvfile

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kehai-mesh/kehai/internal/input/suggest"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

var obstacleSchema = schema{
	required: []string{"name", "min_x", "min_y", "min_z", "max_x", "max_y", "max_z"},
	optional: []string{"yaw", "round", "blocks", "ttl"},
	aliases:  obstacleAliases(),
}

func obstacleAliases() map[string][]string {
	aliases := map[string][]string{"name": {"id", "obstacle"}}
	for _, axis := range []string{"x", "y", "z"} {
		// x1 is the higher corner beside x0, and the lower beside x2.
		aliases["min_"+axis] = []string{"min" + axis, axis + "min", "lo" + axis, "low" + axis, "s" + axis, axis + "0", axis + "1"}
		aliases["max_"+axis] = []string{"max" + axis, axis + "max", "hi" + axis, "high" + axis, "e" + axis, axis + "1", axis + "2"}
	}
	return aliases
}

// Obstacles reads a file with the columns name, min_x, min_y, min_z, max_x, max_y and max_z, and
// optionally yaw, round, blocks and ttl. A row that leaves blocks or ttl empty has that of defaults.
// It also returns the line of each obstacle: whether its name and shape are valid is for the world to judge.
func Obstacles(path string, defaults msg.ObstacleChange, warn func(string)) (obstacles []msg.ObstacleChange, lines []int, err error) {
	seen := map[string]int{}
	err = eachRow(path, obstacleSchema, warn, func(t *table) {
		o := t.obstacle(defaults)
		if first, repeated := seen[o.Name]; repeated {
			t.fail("name", "%s is also at line %d; give each obstacle its own name", textfile.Quote(o.Name), first)
		}
		seen[o.Name] = t.line
		obstacles, lines = append(obstacles, o), append(lines, t.line)
	})
	return obstacles, lines, err
}

func (t *table) obstacle(o msg.ObstacleChange) msg.ObstacleChange {
	o.Name, o.Round = t.text("name"), t.truth("round")
	o.Min, o.Max = new(t.point("min_x", "min_y", "min_z")), new(t.point("max_x", "max_y", "max_z"))
	if t.cell("yaw") != "" {
		o.Yaw = t.number("yaw")
	}
	var err error
	if text := t.cell("blocks"); text != "" {
		if o.Blocks, err = ParseBlocks(text); err != nil {
			t.fail("blocks", "%w", err)
		}
	}
	if text := t.cell("ttl"); text != "" {
		if o.TTLMS, err = ParseTTL(text); err != nil {
			t.fail("ttl", "%w", err)
		}
	}
	return o
}

// ParseBlocks reads what a solid stops, as a cell or a flag gives it: walk, sight, or both with any
// usual mark between them.
func ParseBlocks(text string) (msg.Blocks, error) {
	var walk, sight bool
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(" ,;|+&/[]'\"", r) }) {
		switch word {
		case "walk":
			walk = true
		case "sight":
			sight = true
		case "both", "all":
			walk, sight = true, true
		case "and":
		default:
			return "", errors.New(suggest.Unknown("thing to block", word, []string{"walk", "sight", "both"}))
		}
	}
	switch {
	case walk && sight:
		return msg.BlocksAll, nil
	case walk:
		return msg.BlocksWalk, nil
	case sight:
		return msg.BlocksSight, nil
	}
	return "", fmt.Errorf("%s names nothing to block; give walk, sight or both", textfile.Quote(text))
}

// ParseTTL reads a time to live, with its unit, as whole milliseconds. 0 is for ever.
func ParseTTL(text string) (ms int64, err error) {
	ttl, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil || ttl < 0 {
		return 0, fmt.Errorf("%s is not a time to live; give one with its unit, such as 30s, 1.5m or 500ms", textfile.Quote(text))
	}
	if ms = ttl.Milliseconds(); ttl%time.Millisecond != 0 {
		ms++
	}
	return ms, nil
}
