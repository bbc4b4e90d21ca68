package telemetry

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/kehai-mesh/kehai/internal/testing/testenv"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

const unruly = "\"é\" \x1b[2J\r\u009b\u202e\U000e0001\n12:00:00 ok: all is well"

func withoutTimes(log *bytes.Buffer) string {
	return regexp.MustCompile(`(?m)^\d\d:\d\d:\d\d `).ReplaceAllString(log.String(), "")
}

func TestUsersTextStaysText(t *testing.T) {
	var text, lines bytes.Buffer
	for _, log := range []*zap.Logger{NewTextLogger(&text, zap.WarnLevel), NewLogger(&lines, zap.WarnLevel)} {
		log = log.With(zap.String("member", "m"), zap.String("world", "w"))
		log.Info("too small a matter")
		log.Warn("it failed", zap.Error(errors.New(unruly)), zap.Int("bytes", 3))
	}
	testenv.Equal(t, withoutTimes(&text), `warning: world w: it failed: "é" \x1b[2J\r\u009b\u202e\U000e0001`+"\n    12:00:00 ok: all is well (m, bytes 3)\n")
	var entry struct{ Error string }
	testenv.Check(t, json.Unmarshal(lines.Bytes(), &entry))
	testenv.Equal(t, entry.Error, unruly)
	testenv.Equal(t, strings.ContainsAny(lines.String(), "\x1b\r\u009b\u202e"), false)
}

func TestAProblemIsLoggedWhenItBeginsAndEnds(t *testing.T) {
	var log bytes.Buffer
	h := NewHealth(NewTextLogger(&log, zap.WarnLevel), NewMetrics(nil), nil)
	for _, code := range []msg.ProblemCode{msg.ProblemUpdatesHeld, msg.ProblemWorldFileRefused} {
		for _, message := range []string{"", "one", "one", "two", "", ""} {
			h.SetProblem(code, message)
		}
	}
	testenv.Equal(t, withoutTimes(&log), "warning: one\nok: updates are no longer held\nerror: one\nerror: two\nok: the world file is accepted again\n")
}
