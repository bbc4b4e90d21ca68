package links

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/graph"
)

// The settings are the options that a level's links were generated with. Its file carries them, so
// that links can be generated again where the ground changes.
const (
	settingsAttachment = "link-settings"
	settingsVersion    = 1
)

// storedSettings is the attachment, which is little-endian.
type storedSettings struct {
	Version                                                     uint8
	Drop, Climb, Leap, Slant, AgentRadius, AgentHeight, Spacing float64
	Divisions                                                   uint32
}

func withSettings(l *graph.Level, o *Options) (*graph.Level, error) {
	data, err := binary.Append(nil, binary.LittleEndian,
		storedSettings{settingsVersion, o.Drop, o.Climb, o.Leap, o.Slant, o.AgentRadius, o.AgentHeight, o.Spacing, uint32(o.Divisions)})
	if err != nil {
		return nil, err
	}
	return l.WithAttachment(settingsAttachment, data), nil
}

// Settings returns the options that a level's links were generated with. It returns nil if the level
// has none, or if [Check] finds fault with them.
func Settings(l *graph.Level) *Options {
	o, _ := readSettings(l)
	return o
}

func readSettings(l *graph.Level) (*Options, error) {
	data := l.Attachment(settingsAttachment)
	if len(data) == 0 {
		return nil, nil
	}
	if data[0] != settingsVersion {
		return nil, fmt.Errorf("they have version %d, and this release reads version %d", data[0], settingsVersion)
	}
	var s storedSettings
	if n, err := binary.Decode(data, binary.LittleEndian, &s); err != nil || n != len(data) {
		return nil, fmt.Errorf("they have %d bytes and should have %d", len(data), binary.Size(s))
	}
	o := &Options{
		Drop: s.Drop, Climb: s.Climb, Leap: s.Leap, Slant: s.Slant,
		AgentRadius: s.AgentRadius, AgentHeight: s.AgentHeight, Spacing: s.Spacing, Divisions: int(s.Divisions),
	}
	if err := o.check(l.Metre()); err != nil {
		return nil, err
	}
	return o, nil
}

// Check returns an error, fit to be shown as a warning, if a level was given generated links that
// cannot be generated again. Such links go where they no longer hold, and no new ones come.
func Check(l *graph.Level) error {
	const effect = "so changed ground gets no new links; import the level again with --links"
	o, err := readSettings(l)
	if err != nil {
		return fmt.Errorf("the level's link settings cannot be read (%w), %s", err, effect)
	}
	if o == nil && slices.ContainsFunc(l.Links(), func(link graph.Link) bool { return link.Generated }) {
		return errors.New("the level has generated links but not the settings that made them, " + effect)
	}
	return nil
}

// Replace is [graph.Level.WithLinks] that keeps the level's settings.
func Replace(l *graph.Level, links []graph.Link) (*graph.Level, error) {
	next, err := l.WithLinks(links)
	if data := l.Attachment(settingsAttachment); err == nil && data != nil {
		next = next.WithAttachment(settingsAttachment, data)
	}
	return next, err
}
