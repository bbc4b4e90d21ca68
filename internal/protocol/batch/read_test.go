package batch_test

import (
	"strings"
	"testing"

	"github.com/kehai-mesh/kehai/internal/protocol/batch"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

func plainUpdate(rows int) *msg.Update {
	return &msg.Update{V: 1, Op: msg.OpUpsert, Owner: "a", IDs: make([]byte, 8*rows), Pos: make([]byte, 12*rows), Factions: []string{"red"}, Profiles: []string{"tank"}}
}

func TestCheck(t *testing.T) {
	for _, c := range []struct {
		spoil func(u *msg.Update)
		code  msg.Code
		want  string
	}{
		{func(u *msg.Update) { u.Op = "move" }, msg.CodeInvalid, `unknown op "move"`},
		{func(u *msg.Update) { u.Owner = "a.>" }, msg.CodeInvalid, "owner"},
		{func(u *msg.Update) { u.IDs = u.IDs[1:] }, msg.CodeInvalid, "ids has 15 bytes"},
		{func(u *msg.Update) { u.Pos = u.Pos[4:] }, msg.CodeInvalid, "pos has 20 bytes"},
		{func(u *msg.Update) { u.Faction = []byte{0} }, msg.CodeInvalid, "faction has 1"},
		{func(u *msg.Update) { u.Profile = make([]byte, 3) }, msg.CodeInvalid, "profile has 3"},
		{func(u *msg.Update) { u.Strength = make([]byte, 16) }, msg.CodeInvalid, "strength has 16"},
		{func(u *msg.Update) { u.Facing = make([]byte, 4) }, msg.CodeInvalid, "facing has 4"},
		{func(u *msg.Update) { u.TTL = make([]byte, 7) }, msg.CodeInvalid, "ttl_ms has 7"},
		{func(u *msg.Update) { u.Profiles = nil }, msg.CodeInvalid, "at least one name"},
		{func(u *msg.Update) { u.Factions = make([]string, 257) }, msg.CodeLimit, "256 names"},
		{func(u *msg.Update) { u.Op = msg.OpPing }, msg.CodeInvalid, "takes no ids"},
		{func(u *msg.Update) { u.Gates = make([]msg.GateChange, 1) }, msg.CodeInvalid, "takes no gates"},
		{func(u *msg.Update) { *u = *plainUpdate(msg.MaxUpdateRows + 1) }, msg.CodeLimit, "65537 rows"},
	} {
		u := plainUpdate(2)
		if err := batch.Check(u); err != nil {
			t.Fatal(err)
		}
		c.spoil(u)
		if err := batch.Check(u); err == nil || err.Code != c.code || !strings.Contains(err.Message, c.want) {
			t.Errorf("got %v; want %s, %q", err, c.code, c.want)
		}
	}
}
