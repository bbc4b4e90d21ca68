package loadtest

import (
	"cmp"
	"slices"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A Usage is what one process used in the measured time.
type Usage struct {
	Name       string  `json:"name"`
	CPUSeconds float64 `json:"cpu_seconds"`
	// MemoryBytes is resident: the most seen in a watched process, and the
	// last that a member reported.
	MemoryBytes int64 `json:"memory_bytes"`
}

// A Member is what one service did in the measured time, by its own account.
// Members with the same Process share one figure of CPU and of memory.
type Member struct {
	Usage
	Role     msg.Role `json:"role"`
	Process  string   `json:"process"`
	BytesIn  int64    `json:"bytes_in"`
	BytesOut int64    `json:"bytes_out"`
	Maps     int64    `json:"maps"`
	Queries  int64    `json:"queries"`
}

// addMembers takes the difference of two accounts. A member that joined between
// them counts from its start, and one that left is lost.
func (r *Result) addMembers(before, after []msg.Member) {
	if before == nil {
		return
	}
	for _, now := range after {
		var then msg.Member
		if i := slices.IndexFunc(before, func(m msg.Member) bool { return m.ID == now.ID }); i >= 0 {
			then = before[i]
		}
		m := Member{
			Usage: Usage{Name: now.ID, CPUSeconds: now.CPUSeconds - then.CPUSeconds, MemoryBytes: now.MemoryBytes},
			Role:  now.Role, Process: now.Process,
			BytesIn: now.BytesIn - then.BytesIn, BytesOut: now.BytesOut - then.BytesOut,
			Maps: now.Maps - then.Maps, Queries: now.Queries - then.Queries,
		}
		r.Members = append(r.Members, m)
		r.NATSBytes += m.BytesIn + m.BytesOut
	}
	slices.SortFunc(r.Members, func(a, b Member) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.Name, b.Name))
	})
}
