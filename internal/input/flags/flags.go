// Package flags makes kong strict, for the command line and the services: no
// argument is read as other than it looks, or dropped for a later one.
package flags

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// Strict returns the options under which integers are decimal, and neither a
// flag that has one value nor a key of a map may be given twice.
func Strict() []kong.Option {
	options := []kong.Option{
		kong.WithBeforeApply(refuseRepeats),
		kong.TypeMapper(reflect.TypeFor[map[string]string](), kong.MapperFunc(decodePairs)),
	}
	for kind := reflect.Int; kind <= reflect.Uint64; kind++ {
		options = append(options, kong.KindMapper(kind, kong.MapperFunc(decodeInteger)))
	}
	return options
}

// decodeInteger takes the place of kong's own, to which 010 is 8.
func decodeInteger(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("whole number", &text); err != nil {
		return err
	}
	digits, bits := strings.ReplaceAll(text, "_", ""), target.Type().Bits()
	if target.CanInt() {
		n, err := strconv.ParseInt(digits, 10, bits)
		if err != nil {
			return fmt.Errorf("%.40q is not a whole number of at most %d bits, in decimal digits", text, bits)
		}
		target.SetInt(n)
		return nil
	}
	n, err := strconv.ParseUint(digits, 10, bits)
	if err != nil {
		return fmt.Errorf("%.40q is not a whole number from 0 to %d, in decimal digits", text, ^uint64(0)>>(64-bits))
	}
	target.SetUint(n)
	return nil
}

func decodePairs(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("list of KEY=VALUE", &text); err != nil {
		return err
	}
	if target.IsNil() {
		target.Set(reflect.MakeMap(target.Type()))
	}
	pairs := target.Interface().(map[string]string)
	for _, pair := range kong.SplitEscaped(text, ctx.Value.Tag.MapSep) {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			return fmt.Errorf("%.80q is not KEY=VALUE", pair)
		}
		if _, repeated := pairs[key]; repeated {
			return fmt.Errorf("%.80q is given twice; keep one", key)
		}
		pairs[key] = value
	}
	return nil
}

func refuseRepeats(ctx *kong.Context) error {
	given := GivenIn(ctx)
	for i, flag := range given {
		if !flag.IsCumulative() && slices.Contains(given[:i], flag) {
			return fmt.Errorf("--%s is given twice, and takes one value; keep one", flag.Name)
		}
	}
	return nil
}

// Given is the flags that were typed. Those set by variables are not among
// them, so that a variable can stay set for commands that have no use for it.
type Given []*kong.Flag

// GivenIn returns the flags of a command line, in order.
func GivenIn(ctx *kong.Context) (given Given) {
	for _, path := range ctx.Path {
		if path.Flag != nil && !path.Resolved {
			given = append(given, path.Flag)
		}
	}
	return given
}

// Has reports whether a flag was typed.
func (g Given) Has(name string) bool {
	return slices.ContainsFunc(g, func(flag *kong.Flag) bool { return flag.Name == name })
}

// RefuseIf refuses, if ignored is set, the first flag that has one of the names, of which
// one that ends in * is a prefix. why completes "--NAME has no effect ...".
func (g Given) RefuseIf(ignored bool, why string, names ...string) error {
	for _, flag := range g {
		for _, name := range names {
			if prefix, open := strings.CutSuffix(name, "*"); ignored && (flag.Name == name || open && strings.HasPrefix(flag.Name, prefix)) {
				return fmt.Errorf("--%s has no effect %s", flag.Name, why)
			}
		}
	}
	return nil
}
