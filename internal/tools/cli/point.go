package cli

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kehai-mesh/kehai/pkg/msg"
)

// A point is a flag's value of the form X,Y,Z.
type point msg.Point

// UnmarshalText reads X,Y,Z. It allows spaces, and the brackets that JSON puts round a point.
func (p *point) UnmarshalText(text []byte) error {
	parts := strings.Split(strings.Trim(string(text), "[]() "), ",")
	if len(parts) != len(p) {
		return fmt.Errorf("%.80q is not a point: want three numbers, X,Y,Z", text)
	}
	for i, part := range parts {
		f, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return fmt.Errorf("%.80q is not a point: %.40q is not a finite number", text, part)
		}
		p[i] = f
	}
	return nil
}
