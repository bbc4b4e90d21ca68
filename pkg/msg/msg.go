// Package msg is Kehai's wire contract: the subjects, messages, limits and
// error codes that game servers and the services share. Its query and answer
// types are also the arguments and results of pkg/client and pkg/engine.
//
// Positions, ranges and lengths are in the level's own axes and units.
package msg

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is the version of the wire protocol. Every message carries it.
const Version = 1

// A Tick numbers one committed state of a world. Tick numbers never go back.
type Tick uint64

// A Point is [x, y, z].
type Point [3]float64

// An AgentID names an agent within a world. In JSON it is a string, which
// JavaScript reads without rounding.
type AgentID uint64

// MarshalJSON writes the id as a decimal string.
func (id AgentID) MarshalJSON() ([]byte, error) {
	return strconv.AppendQuote(nil, strconv.FormatUint(uint64(id), 10)), nil
}

// UnmarshalJSON reads a decimal string or a number.
func (id *AgentID) UnmarshalJSON(data []byte) error {
	n, err := strconv.ParseUint(strings.Trim(string(data), `"`), 10, 64)
	if err != nil {
		return fmt.Errorf("agent id %s is not a whole number from 0 to 2^64-1", data)
	}
	*id = AgentID(n)
	return nil
}
