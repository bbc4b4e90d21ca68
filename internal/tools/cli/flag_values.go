package cli

import (
	"encoding"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A point is a flag's value of the form X,Y,Z.
type point msg.Point

// UnmarshalText reads X,Y,Z. It allows spaces, and the brackets that JSON puts round a point.
func (p *point) UnmarshalText(text []byte) error {
	parts := strings.Split(strings.Trim(string(text), "[]() "), ",")
	if len(parts) != len(p) {
		return fmt.Errorf("%.80q is not a point: want three numbers, X,Y,Z", text)
	}
	for i, part := range parts {
		f, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return fmt.Errorf("%.80q is not a point: %.40q is not a finite number", text, part)
		}
		p[i] = f
	}
	return nil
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
	f, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
	if err != nil {
		return fmt.Errorf("%.40q is not a number of degrees", text)
	}
	*d = degrees(f)
	return nil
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
