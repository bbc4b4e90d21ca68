package conformance

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// tolerance is how near a number must be to the one that a case wants. Between SDKs there is none.
const tolerance = 0.0005

var (
	// unsteady are the keys whose values depend on the clock, or on names that are drawn at random.
	unsteady = []string{"tick", "age_ms", "micros", "ttl_ms", "message", "lineage", "event", "leader", "epoch", "members", "problems"}
	// float32Keys may be printed with fewer digits in one language than in another.
	float32Keys = []string{"velocity", "facing", "seconds"}
)

// isZero reports whether a value is one that a driver may leave out.
func isZero(value any) bool {
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(element any) bool { return element != 0.0 })
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == false || value == 0.0 || value == "" || value == "0"
}

// match holds a result to what a case wants of it, which need not name every key.
func match(got, want any, path string, saved map[string]any) error {
	mismatch := func() error { return fmt.Errorf("result%s is %.300s, want %v", path, fmt.Sprint(got), want) }
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(want)) {
			if err := match(object[key], want[key], path+"."+key, saved); err != nil {
				return err
			}
		}
		return nil
	case []any:
		list, _ := got.([]any)
		if len(list) != len(want) && (got != nil || !isZero(want)) {
			return mismatch()
		}
		for i := range list {
			if err := match(list[i], want[i], fmt.Sprintf("%s[%d]", path, i), saved); err != nil {
				return err
			}
		}
		return nil
	case float64:
		if number, ok := got.(float64); (ok || got == nil) && math.Abs(number-want) <= tolerance {
			return nil
		}
	case string:
		if source, ok := strings.CutPrefix(want, "?"); ok {
			names := maps.Clone(saved)
			names["it"] = got
			if holds, err := evaluate(source, names); err != nil {
				return fmt.Errorf("%w: %w", mismatch(), err)
			} else if holds == true {
				return nil
			}
		}
	}
	if got == want || isZero(got) && isZero(want) {
		return nil
	}
	return mismatch()
}

// steady returns a copy of a result without zeros, unsteady keys or those that a step says vary.
func steady(value any, vary []string) any {
	switch value := value.(type) {
	case []any:
		list := make([]any, len(value))
		for i := range value {
			list[i] = steady(value[i], vary)
		}
		return list
	case map[string]any:
		object := map[string]any{}
		for key := range value {
			if kept := steady(value[key], vary); !isZero(kept) && !slices.Contains(unsteady, key) && !slices.Contains(vary, key) {
				object[key] = kept
			}
		}
		return object
	}
	return value
}

// compare says where two steady results first differ.
func compare(a, b any, path string) error {
	switch a := a.(type) {
	case []any:
		if b, ok := b.([]any); ok && len(a) == len(b) {
			for i := range a {
				if err := compare(a[i], b[i], fmt.Sprintf("%s[%d]", path, i)); err != nil {
					return err
				}
			}
			return nil
		}
	case map[string]any:
		if b, ok := b.(map[string]any); ok {
			for _, key := range slices.Concat(slices.Sorted(maps.Keys(a)), slices.Sorted(maps.Keys(b))) {
				if err := compare(a[key], b[key], path+"."+key); err != nil {
					return err
				}
			}
			return nil
		}
	default:
		x, isNumber := a.(float64)
		y, bothAre := b.(float64)
		narrow := func(key string) bool { return strings.Contains(path, "."+key) }
		if a == b || isNumber && bothAre && float32(x) == float32(y) && slices.ContainsFunc(float32Keys, narrow) {
			return nil
		}
	}
	if isZero(a) && isZero(b) {
		return nil
	}
	return fmt.Errorf("result%s is %.300s, and there %.300s", path, fmt.Sprint(a), fmt.Sprint(b))
}

// gather adds the result of a poll to those of the polls before, and puts in order what comes in none.
func gather(call string, before, now any) any {
	switch call {
	case "agents":
		return sortBy(listOf(now), "id")
	case "restores":
		return append(listOf(before), listOf(now)...)
	case "poll_events", "poll_frame", "wait_frame":
		earlier, _ := before.(map[string]any)
		result := map[string]any{}
		if object, ok := now.(map[string]any); ok {
			result = object
		}
		result["events"] = sortBy(append(listOf(earlier["events"]), listOf(result["events"])...), "watch", "agent")
		movers := sortBy(append(listOf(result["movers"]), listOf(earlier["movers"])...), "id")
		if before != nil { // each mover's newest row stands
			movers = slices.CompactFunc(movers, func(a, b any) bool { return textOf(a, "id") == textOf(b, "id") })
		}
		result["movers"] = movers
		return result
	}
	return now
}

func listOf(value any) []any {
	list, _ := value.([]any)
	return list
}

func textOf(object any, key string) string {
	fields, _ := object.(map[string]any)
	text, _ := fields[key].(string)
	return text
}

// sortBy sorts objects by ids in decimal, and keeps the order of equal ones.
func sortBy(objects []any, keys ...string) []any {
	slices.SortStableFunc(objects, func(a, b any) (order int) {
		for _, key := range keys {
			x, y := textOf(a, key), textOf(b, key)
			order = cmp.Or(order, cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		return order
	})
	return objects
}
