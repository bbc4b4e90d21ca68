package cli

import (
	"fmt"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A changeResult is an Ack in the user's terms.
type changeResult struct {
	Tick     msg.Tick    `json:"tick"`
	Accepted int         `json:"accepted"`
	Refused  int         `json:"refused"`
	Errors   []rowReport `json:"errors"`
	Warnings []rowReport `json:"warnings"`
	Error    *msg.Error  `json:"error,omitempty"` // set if any row was refused
}

// A rowReport is a row's error or warning, with where the row came from.
type rowReport struct {
	msg.RowError
	Line int          `json:"line,omitempty"`
	ID   *msg.AgentID `json:"id,omitempty"`
}

// A rowLocator fills in where a row came from, and returns that in words.
type rowLocator func(*rowReport) string

func agentRows(path string, agents []msg.Agent, lines []int) rowLocator {
	return func(e *rowReport) string {
		e.Line, e.ID = lines[e.Row], &agents[e.Row].ID
		return fmt.Sprintf("%s:%d: agent %d", path, e.Line, *e.ID)
	}
}

func newChangeResult(ack msg.Ack, locate rowLocator) changeResult {
	located := func(rows []msg.RowError) []rowReport {
		reports := make([]rowReport, len(rows))
		for i, row := range rows {
			reports[i].RowError = row
			reports[i].Message = locate(&reports[i]) + ": " + row.Message
		}
		return reports
	}
	r := changeResult{Tick: ack.Tick, Accepted: ack.Accepted, Refused: ack.Refused, Errors: located(ack.Errors), Warnings: located(ack.Warnings)}
	if len(r.Errors) > 0 {
		r.Error = &msg.Error{Code: r.Errors[0].Code, Message: r.Errors[0].Message}
	}
	if len(r.Errors) > 1 {
		r.Error.Message += fmt.Sprintf(" (the first of %d refused rows)", len(r.Errors))
	}
	return r
}

// note lists the first warnings on standard error, and the first refusals if
// Error does not say it all.
func (r *changeResult) note(out *output) {
	const listed = 10
	list := func(kind string, rows []rowReport) {
		for _, row := range rows[:min(len(rows), listed)] {
			out.Notef("%s: %s", kind, row.Message)
		}
		if len(rows) > listed {
			out.Notef("%s: and %d more", kind, len(rows)-listed)
		}
	}
	list("warning", r.Warnings)
	if len(r.Errors) > 1 {
		list("refused", r.Errors)
	}
}
