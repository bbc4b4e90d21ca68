package batch

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// searched is how many names are compared one by one.
const searched = 8

// A nameColumn numbers the names of one column in order of first use.
type nameColumn struct {
	names   []string
	numbers map[string]uint8 // used only when there are too many names to search
	indexes []byte
	bytes   int // of the names, encoded
}

func (c *nameColumn) reset(rows int) {
	c.names, c.bytes = c.names[:0], 0
	c.indexes = slices.Grow(c.indexes[:0], rows)[:rows]
	clear(c.numbers)
}

// set gives row i a name. It reports false if the column has no room for another name.
func (c *nameColumn) set(i int, name string) bool {
	if len(name) > msg.MaxNameBytes {
		// No world has such a name, and cut short it is still too long to be one.
		name = name[:msg.MaxNameBytes+1]
	}
	for number, known := range c.names[:min(len(c.names), searched)] {
		if known == name {
			c.indexes[i] = uint8(number)
			return true
		}
	}
	number, known := c.numbers[name]
	if !known {
		if len(c.names) == maxNames {
			return false
		}
		number = uint8(len(c.names))
		if number >= searched {
			if c.numbers == nil {
				c.numbers = map[string]uint8{}
			}
			c.numbers[name] = number
		}
		c.names = append(c.names, name)
		c.bytes += len(name) + 2
	}
	c.indexes[i] = number
	return true
}

// quick is set for a name that is the very string of one of the first few, as a game's constants are.
// It reports whether the name was.
func (c *nameColumn) quick(i int, name string) bool {
	for number, known := range c.names[:min(len(c.names), searched)] {
		if unsafe.StringData(known) == unsafe.StringData(name) && len(known) == len(name) {
			c.indexes[i] = uint8(number)
			return true
		}
	}
	return false
}

// result returns the names that the first n rows use, and their indexes unless all are 0.
func (c *nameColumn) result(n int) (names []string, indexes []byte) {
	if n == 0 {
		return nil, nil
	}
	last := len(c.names) - 1
	for last > 0 && bytes.IndexByte(c.indexes[:n], byte(last)) < 0 {
		last--
	}
	if last > 0 {
		return c.names[:last+1], c.indexes[:n]
	}
	return c.names[:1], nil
}
