// Package sleep waits in a way that a context can cut short.
package sleep

import (
	"context"
	"time"
)

// For waits for d, and reports false if ctx has ended.
func For(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Until waits until t, and reports false if ctx has ended.
func Until(ctx context.Context, t time.Time) bool { return For(ctx, time.Until(t)) }
