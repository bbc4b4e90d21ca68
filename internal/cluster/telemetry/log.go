// Package telemetry is how a service tells its operator how it is: logs, metrics, problems and probes.
package telemetry

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// NewLogger returns a logger of JSON lines.
func NewLogger(w io.Writer, level zapcore.Level) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime, encoding.EncodeDuration = zapcore.RFC3339NanoTimeEncoder, zapcore.StringDurationEncoder
	return zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(zapcore.AddSync(jsonLines{w})), level))
}

// jsonLines escapes the control characters that JSON lets through and a terminal obeys.
type jsonLines struct{ to io.Writer }

func (j jsonLines) Write(line []byte) (int, error) {
	_, err := io.WriteString(j.to, escape(string(line), func(r rune) (units string) {
		for _, unit := range utf16.AppendRune(nil, r) {
			units += fmt.Sprintf(`\u%04x`, unit)
		}
		return units
	}))
	return len(line), err
}

// Printable returns text with whatever a terminal would obey or hide written as a Go escape. Line breaks stay.
func Printable(text string) string {
	return escape(text, func(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") })
}

func escape(text string, spell func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(spell(r))
		}
	}
	return b.String()
}

// NewTextLogger returns a logger for people at a terminal. An entry's further lines are indented, so none can pass for an entry.
func NewTextLogger(w io.Writer, level zapcore.Level) *zap.Logger {
	return zap.New(textCore{LevelEnabler: level, to: zapcore.Lock(zapcore.AddSync(w))})
}

type textCore struct {
	zapcore.LevelEnabler
	to     zapcore.WriteSyncer
	fields []zapcore.Field
}

func (c textCore) With(fields []zapcore.Field) zapcore.Core {
	c.fields = slices.Concat(c.fields, fields)
	return c
}

func (c textCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if c.Enabled(entry.Level) {
		return checked.AddCore(entry, c)
	}
	return checked
}

func (c textCore) Sync() error { return c.to.Sync() }

func (c textCore) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	values := zapcore.NewMapObjectEncoder()
	for _, field := range slices.Concat(c.fields, fields) {
		field.AddTo(values)
	}
	take := func(key string) string {
		value, ok := values.Fields[key]
		if delete(values.Fields, key); !ok {
			return ""
		}
		return fmt.Sprint(value)
	}
	label, text := strings.Replace(entry.Level.String(), "warn", "warning", 1), entry.Message
	if take(keyOver) != "" {
		label = "ok"
	}
	if world := take("world"); world != "" {
		text = "world " + world + ": " + text
	}
	if cause := cmp.Or(take("error"), take("warning")); cause != "" {
		text += ": " + cause
	}
	var notes []string
	if member := take("member"); take(keyProblem) == "" && member != "" {
		notes = append(notes, member)
	}
	for _, key := range slices.Sorted(maps.Keys(values.Fields)) {
		notes = append(notes, key+" "+take(key))
	}
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, ", ") + ")"
	}
	_, err := fmt.Fprintf(c.to, "%s %s: %s\n", entry.Time.Format(time.TimeOnly), label, strings.ReplaceAll(Printable(text), "\n", "\n    "))
	return err
}
