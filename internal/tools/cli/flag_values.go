package cli

import (
	"encoding"
	"fmt"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A point is a flag's value of the form X,Y,Z.
type point msg.Point

// UnmarshalText reads X,Y,Z. It allows spaces, and the brackets that JSON puts round a point.
func (p *point) UnmarshalText(text []byte) error {
	values, err := flagNumbers("the point", strings.Trim(string(text), "[]() "), "three numbers as X,Y,Z")
	copy(p[:], values)
	return err
}

// An agentID is a flag's value. It is decimal, as in a CSV file.
type agentID msg.AgentID

// UnmarshalText reads a decimal number.
func (id *agentID) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	if err != nil {
		return fmt.Errorf("%.40q is not an agent's id: want a whole number from 0 to 2^64-1", text)
	}
	*id = agentID(n)
	return nil
}

// degrees is an angle in a flag's value.
type degrees float64

// UnmarshalText reads a number.
func (d *degrees) UnmarshalText(text []byte) error {
	f, err := textfile.Number(strings.TrimSpace(string(text)))
	*d = degrees(f)
	return err
}

// A named is a flag's value of the form NAME=VALUE. *T must have UnmarshalText.
type named[T any] struct {
	name  string
	value T
}

// UnmarshalText reads NAME=VALUE.
func (n *named[T]) UnmarshalText(text []byte) error {
	name, value, found := strings.Cut(string(text), "=")
	if n.name = strings.TrimSpace(name); !found || n.name == "" {
		return fmt.Errorf("%.80q has no name: want NAME=VALUE", text)
	}
	return any(&n.value).(encoding.TextUnmarshaler).UnmarshalText([]byte(value))
}

// flagNumbers reads as many numbers, with commas between, as form shows.
func flagNumbers(what, text, form string) ([]float64, error) {
	parts := strings.Split(text, ",")
	if len(parts) != strings.Count(form, ",")+1 {
		return nil, fmt.Errorf("%s is %s; give %s", what, textfile.Quote(text), form)
	}
	values := make([]float64, len(parts))
	for i, part := range parts {
		var err error
		if values[i], err = textfile.Number(strings.TrimSpace(part)); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	return values, nil
}
