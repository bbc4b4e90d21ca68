package client

import (
	"context"
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

var (
	errClosed   = msg.Errorf(msg.CodeUnavailable, "the client is closed")
	errTooLarge = msg.Errorf(msg.CodeLimit, "it is too large for one NATS message")
)

// A causedError is a refusal with the error behind it, such as that of a context.
type causedError struct {
	refusal *msg.Error
	cause   error
}

func (e *causedError) Error() string   { return e.refusal.Message }
func (e *causedError) Unwrap() []error { return []error{e.refusal, e.cause} }

// forbidden words a permission violation, which names the subject.
func forbidden(violation error) error {
	return unavailable(violation, "this NATS user may not do that: %v", violation)
}

func unavailable(cause error, format string, args ...any) error {
	return &causedError{&msg.Error{Code: msg.CodeUnavailable, Message: fmt.Sprintf(format, args...)}, cause}
}

// interrupted returns the error of a call whose context has ended.
func interrupted(ctx context.Context) error {
	return unavailable(context.Cause(ctx), "the call ended early: %v", context.Cause(ctx))
}
