package batch

import (
	"encoding/binary"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// Select returns a copy of u that has only the given rows.
func Select(u *msg.Update, rows []int) msg.Update {
	subset := *u
	for _, column := range []*[]byte{
		&subset.IDs, &subset.Pos, &subset.Faction, &subset.Profile, &subset.Strength, &subset.Facing, &subset.TTL,
		&subset.Kind, &subset.Target, &subset.Route, &subset.Within, &subset.Speed, &subset.Radius, &subset.Tag,
	} {
		if len(*column) == 0 {
			continue
		}
		width := len(*column) / u.Len()
		kept := make([]byte, 0, width*len(rows))
		for _, row := range rows {
			kept = append(kept, (*column)[width*row:][:width]...)
		}
		*column = kept
	}
	subset.Gates, subset.Obstacles, subset.Patches = pick(u.Gates, rows), pick(u.Obstacles, rows), pick(u.Patches, rows)
	return subset
}

func pick[T any](list []T, rows []int) (picked []T) {
	if len(list) > 0 {
		for _, row := range rows {
			picked = append(picked, list[row])
		}
	}
	return picked
}

// Rows returns those of a group's row indexes that are below count.
func Rows(group msg.RowGroup, count int) []int {
	rows := make([]int, 0, len(group.Rows)/4)
	for rest := group.Rows; len(rest) >= 4; rest = rest[4:] {
		if row := binary.LittleEndian.Uint32(rest); int64(row) < int64(count) {
			rows = append(rows, int(row))
		}
	}
	return rows
}

// Unselect turns groups about Select(u, rows) into groups about u.
func Unselect(groups []msg.RowGroup, rows []int) []msg.RowGroup {
	mapped := make([]msg.RowGroup, len(groups))
	for i, group := range groups {
		mapped[i] = msg.RowGroup{Code: group.Code, Message: group.Message}
		for _, row := range Rows(group, len(rows)) {
			mapped[i].Rows = binary.LittleEndian.AppendUint32(mapped[i].Rows, uint32(rows[row]))
		}
	}
	return mapped
}
