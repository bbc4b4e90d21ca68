package cli

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/kehai-mesh/kehai/internal/input/csvfile"
	"github.com/kehai-mesh/kehai/internal/input/textfile"
	"github.com/kehai-mesh/kehai/pkg/msg"
)

// valueMappers let flags have the types of package msg.
var valueMappers = []kong.Option{
	mapper(parsePoint), mapper(parseAgentID),
	mapper(func(text string) (*msg.AgentID, error) { // or kong would use its UnmarshalJSON
		id, err := parseAgentID(text)
		return &id, err
	}),
	mapper(csvfile.ParseBlocks),
	mapper(func(text string) (timeToLive, error) {
		ms, err := csvfile.ParseTTL(text)
		return timeToLive(ms), err
	}),
	namedMapper(parsePoint), namedMapper(parseAgentID), namedMapper(textfile.Number),
}

// mapper reads the flags of type T with parse.
func mapper[T any](parse func(string) (T, error)) kong.Option {
	return decoder(func(target *T, text string) (err error) {
		*target, err = parse(text)
		return err
	})
}

// namedMapper reads the flags of type map[string]T, which are given once for each NAME=VALUE.
func namedMapper[T any](parse func(string) (T, error)) kong.Option {
	return decoder(func(target *map[string]T, text string) (err error) {
		name, value, found := strings.Cut(text, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return fmt.Errorf("%.80q has no name: want NAME=VALUE", text)
		}
		if _, repeated := (*target)[name]; repeated {
			return fmt.Errorf("%.80q is given twice; keep one", name)
		}
		if *target == nil {
			*target = map[string]T{}
		}
		(*target)[name], err = parse(strings.TrimSpace(value))
		return err
	})
}

func decoder[T any](decode func(target *T, text string) error) kong.Option {
	return kong.TypeMapper(reflect.TypeFor[T](), kong.MapperFunc(func(ctx *kong.DecodeContext, target reflect.Value) error {
		var text string
		if err := ctx.Scan.PopValueInto("value", &text); err != nil {
			return err
		}
		return decode(target.Addr().Interface().(*T), text)
	}))
}

// parsePoint reads X,Y,Z. It allows spaces, and the brackets that JSON puts round a point.
func parsePoint(text string) (p msg.Point, err error) {
	values, err := flagNumbers("the point", strings.Trim(text, "[]() "), "three numbers as X,Y,Z")
	copy(p[:], values)
	return p, err
}

// parseAgentID reads a decimal number, as in a CSV file.
func parseAgentID(text string) (msg.AgentID, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%.40q is not an agent's id: want a whole number from 0 to 2^64-1", text)
	}
	return msg.AgentID(n), nil
}

// flagNumbers reads as many numbers, with commas between, as form shows.
func flagNumbers(what, text, form string) ([]float64, error) {
	parts := strings.Split(text, ",")
	if len(parts) != strings.Count(form, ",")+1 {
		return nil, fmt.Errorf("%s is %s; give %s", what, textfile.Quote(text), form)
	}
	values := make([]float64, len(parts))
	for i, part := range parts {
		var err error
		if values[i], err = textfile.Number(strings.TrimSpace(part)); err != nil {
			return nil, fmt.Errorf("%s: %w", what, err)
		}
	}
	return values, nil
}
