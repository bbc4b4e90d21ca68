package msg

import (
	"errors"
	"fmt"
)

// A Code says why something was refused. Codes are stable; messages are for
// people and may change. A Code is an error, so errors.Is(err, CodeStale) works.
type Code string

// The codes.
const (
	CodeInvalid      Code = "invalid"       // malformed, or a value out of range
	CodeVersion      Code = "version"       // a protocol version that the service doesn't speak
	CodeLimit        Code = "limit"         // past a stated limit
	CodeUnknownName  Code = "unknown_name"  // no such faction, profile, route, gate or link kind
	CodeUnknownAgent Code = "unknown_agent" // no such agent in the tick
	CodeNoInstance   Code = "no_instance"   // the instance was never made, or has been removed
	CodeBadFormula   Code = "bad_formula"   // the message gives the column
	CodeOffMesh      Code = "off_mesh"      // too far from the mesh to snap
	CodeInside       Code = "inside"        // a warning: an agent stands in an obstacle or a shut gate
	CodeNotReady     Code = "not_ready"     // no tick yet, or min_tick was not reached in time
	CodeTooOld       Code = "too_old"       // the newest tick is older than max_age_ms
	CodeOverloaded   Code = "overloaded"    // a queue is full; nothing was done
	CodeUnavailable  Code = "unavailable"   // nobody answered in time; an update's outcome is unknown
	CodeStale        Code = "stale"         // the update's tick is past the horizon
	CodeUnknownOwner Code = "unknown_owner" // the session has ended; say hello and send the agents again
	CodeNotOwner     Code = "not_owner"     // another owner has the agent, gate, obstacle or patch; claim it
	CodeConflict     Code = "conflict"      // another writer changed it after the update's tick
)

func (c Code) Error() string { return string(c) }

// An Error is a refusal of one message, row or query.
type Error struct {
	Code    Code   `msgpack:"code" json:"code"`
	Message string `msgpack:"message" json:"message"`
	// Held goes with CodeUnavailable, for a change that the leader has taken in and not yet applied.
	// It will apply it as soon as it can, unless it loses the lead first.
	Held bool `msgpack:"held,omitempty" json:"held,omitempty"`
}

// ErrHeld matches, in errors.Is, an Error that is Held.
var ErrHeld = errors.New("the change is held")

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the code.
func (e *Error) Unwrap() error { return e.Code }

// Is reports whether target is ErrHeld and e is Held.
func (e *Error) Is(target error) bool { return target == ErrHeld && e != nil && e.Held }
