package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"golang.org/x/term"

	"github.com/kehai-mesh/kehai/internal/cluster/telemetry"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// errReported makes a command exit non-zero when its result has already said why.
var errReported = errors.New("already reported")

// An output is where a command writes, for people or as JSON.
type output struct {
	JSON   bool
	Stdout io.Writer // results
	Stderr io.Writer // errors, logs and progress

	writeErr error // the first failure to print a result
}

// Result prints one result: v on one line under --json, and otherwise whatever
// forPeople writes, with tab-separated columns lined up. A failure to print
// fails the command, so callers that have nothing to undo may ignore the error.
func (o *output) Result(v any, forPeople func(w io.Writer)) error {
	var err error
	if o.JSON {
		encoder := json.NewEncoder(o.Stdout)
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(v)
	} else {
		table := tabwriter.NewWriter(o.Stdout, 0, 0, 2, ' ', 0)
		forPeople(table)
		err = table.Flush()
	}
	if o.writeErr == nil {
		o.writeErr = err
	}
	return err
}

// Notef prints a line of progress or a warning to standard error.
func (o *output) Notef(format string, args ...any) {
	fmt.Fprintln(o.Stderr, telemetry.Printable(fmt.Sprintf(format, args...)))
}

// logger returns the log of a command that runs services: JSON lines under --json, and otherwise text for people.
func (o *output) logger(level zapcore.Level) *zap.Logger {
	if o.JSON {
		return telemetry.NewLogger(o.Stderr, level)
	}
	return telemetry.NewTextLogger(o.Stderr, level)
}

func (o *output) warn(warning string) { o.Notef("warning: %s", warning) }

// fail prints the error that ended a command. Its code is that of the msg.Code
// it wraps, if any.
func (o *output) fail(err error) {
	if errors.Is(err, errReported) {
		return
	}
	report := msg.Error{Code: msg.CodeInvalid, Message: err.Error(), Held: errors.Is(err, msg.ErrHeld)}
	if !errors.As(err, &report.Code) && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		report.Code = msg.CodeUnavailable
	}
	o.Notef("kehai: %s", report.Message)
	if o.JSON {
		_ = o.Result(map[string]msg.Error{"error": report}, nil) // standard error has it too
	}
}

// formatNumber writes f for people, to a thousandth.
func formatNumber(f float64) string {
	text := strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%.3f", f), "0"), ".")
	if text == "-0" {
		return "0"
	}
	return text
}

// formatPoint writes p as the flags read it.
func formatPoint(p msg.Point) string {
	return formatNumber(p[0]) + "," + formatNumber(p[1]) + "," + formatNumber(p[2])
}

// formatStamp says for people which tick an answer is from.
func formatStamp(s msg.Stamp) string {
	text := fmt.Sprintf("%d, %.0f ms old", s.Tick, s.AgeMS)
	if s.Snapped {
		text += "; a point was moved onto the mesh"
	}
	return text
}

// orEmpty makes a list print in JSON as [], never as null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// checkOutput refuses, before any long work, a path that cannot be written or is one of the inputs.
func checkOutput(path string, inputs ...string) error { return checkOutputFlag("-o", path, inputs...) }

// checkOutputFlag is checkOutput for any flag.
func checkOutputFlag(flag, path string, inputs ...string) error {
	if path == "" {
		return fmt.Errorf("%s is empty; name the file to write", flag)
	}
	if path == "-" {
		return fmt.Errorf("%s -: this command does not write to standard output; name the file to write", flag)
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("%s %s: there is no folder %s; create it first", flag, path, filepath.Dir(path))
	}
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if existing.IsDir() {
		return fmt.Errorf("%s %s: this is a folder; name a file in it", flag, path)
	}
	for _, input := range inputs {
		if info, err := os.Stat(input); err == nil && os.SameFile(existing, info) {
			return fmt.Errorf("%s %s: this would overwrite an input; choose another name", flag, path)
		}
	}
	return nil
}
