package graph

import (
	"bytes"
	"slices"
	"strings"
)

type attachment struct {
	name string
	data []byte
}

func (l *Level) findAttachment(name string) (int, bool) {
	return slices.BinarySearchFunc(l.attachments, name, func(a attachment, name string) int {
		return strings.Compare(a.name, name)
	})
}

// WithAttachment returns a level whose file also carries a copy of data under a name, in place of
// any that had that name. It is for work done once at import, such as a routing order.
func (l *Level) WithAttachment(name string, data []byte) *Level {
	next := l.clone()
	next.attachments = slices.Clone(l.attachments)
	i, found := l.findAttachment(name)
	if !found {
		next.attachments = slices.Insert(next.attachments, i, attachment{})
	}
	next.attachments[i] = attachment{name, bytes.Clone(data)}
	return next
}

// Attachment returns the data attached under a name, or nil. The level does not check what it holds.
func (l *Level) Attachment(name string) []byte {
	if i, found := l.findAttachment(name); found {
		return l.attachments[i].data
	}
	return nil
}
