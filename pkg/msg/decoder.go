package msg

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
)

// A decoder fills Go values from a message that has passed validate. The
// msgpack library's own decoder wraps integers, refuses 3.0 for an int, copies
// every column and allocates without a bound, so it is not used.
type decoder struct {
	scanner
	budget int64 // the bytes that it may still allocate
}

// A fault is why one value was refused. Its path grows as it is passed up.
type fault struct {
	code  Code
	path  string // such as ".queries[3].at"
	cause string
}

func (f *fault) under(step string) *fault {
	f.path = step + f.path
	return f
}

func mismatch(want string, t token) *fault {
	got := t.family.String()
	if f, ok := t.real(); ok {
		got = fmt.Sprint(f)
	} else if t.family == familyArray {
		got = fmt.Sprintf("an array of %d", t.bits)
	}
	return &fault{code: CodeInvalid, cause: fmt.Sprintf("want %s, got %s", want, got)}
}

// spend takes count values of a size from the budget.
func (d *decoder) spend(count uint64, size uintptr) *fault {
	if d.budget -= int64(count) * int64(size); d.budget < 0 {
		return &fault{code: CodeLimit, cause: "too many elements for a message of this size"}
	}
	return nil
}

// value decodes the value that starts with t into v.
func (d *decoder) value(t token, v reflect.Value) *fault {
	switch v.Kind() {
	case reflect.Bool:
		if t.family != familyBool {
			return mismatch("true or false", t)
		}
		v.SetBool(t.bits != 0)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		n, negative, ok := t.whole()
		if !ok || negative != (int64(n) < 0) || v.OverflowInt(int64(n)) {
			return mismatch(fmt.Sprintf("a whole number that fits %d bits with its sign", v.Type().Bits()), t)
		}
		v.SetInt(int64(n))
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		n, negative, ok := t.whole()
		if !ok || negative || v.OverflowUint(n) {
			return mismatch(fmt.Sprintf("a whole number from 0 to %d", uint64(math.MaxUint64)>>(64-v.Type().Bits())), t)
		}
		v.SetUint(n)
	case reflect.Float32, reflect.Float64:
		f, ok := t.real()
		if !ok || v.OverflowFloat(f) {
			return mismatch(fmt.Sprintf("a %d-bit float", v.Type().Bits()), t)
		}
		v.SetFloat(f)
	case reflect.String:
		if t.family != familyString {
			return mismatch("a string", t)
		}
		v.SetString(string(d.body(t)))
	case reflect.Pointer:
		return d.pointer(t, v)
	case reflect.Slice:
		return d.slice(t, v)
	case reflect.Array:
		return d.array(t, v)
	case reflect.Map:
		return d.mapValue(t, v)
	case reflect.Struct:
		return d.structValue(t, v)
	default:
		return &fault{code: CodeInvalid, cause: fmt.Sprintf("a message cannot hold a %s", v.Type())}
	}
	return nil
}

func (d *decoder) pointer(t token, v reflect.Value) *fault {
	if t.family == familyNil {
		return nil
	}
	if f := d.spend(1, v.Type().Elem().Size()); f != nil {
		return f
	}
	v.Set(reflect.New(v.Type().Elem()))
	return d.value(t, v.Elem())
}

func (d *decoder) slice(t token, v reflect.Value) *fault {
	if t.family == familyNil {
		return nil
	}
	element := v.Type().Elem()
	if element.Kind() == reflect.Uint8 {
		if t.family != familyBinary {
			return mismatch("binary data", t)
		}
		v.SetBytes(d.body(t))
		return nil
	}
	if t.family != familyArray {
		return mismatch("an array", t)
	}
	if f := d.spend(t.bits, element.Size()); f != nil {
		return f
	}
	v.Set(reflect.MakeSlice(v.Type(), int(t.bits), int(t.bits)))
	return d.elements(v)
}

func (d *decoder) array(t token, v reflect.Value) *fault {
	fits := t.bits == uint64(v.Len())
	switch {
	case fits && t.family == familyArray:
		return d.elements(v)
	case fits && t.family == familyBinary && v.Type().Elem().Kind() == reflect.Uint8:
		copy(v.Bytes(), d.body(t))
		return nil
	}
	return mismatch(fmt.Sprintf("an array of %d", v.Len()), t)
}

func (d *decoder) elements(v reflect.Value) *fault {
	for i := range v.Len() {
		if f := d.value(d.next(), v.Index(i)); f != nil {
			return f.under(fmt.Sprintf("[%d]", i))
		}
	}
	return nil
}

// mapValue decodes a Go map.
func (d *decoder) mapValue(t token, v reflect.Value) *fault {
	if t.family == familyNil {
		return nil
	}
	if t.family != familyMap {
		return mismatch("a map", t)
	}
	// A Go map has at least eight slots, and up to about two for each entry.
	keyType, valueType := v.Type().Key(), v.Type().Elem()
	if f := d.spend(10+2*t.bits, keyType.Size()+valueType.Size()); f != nil {
		return f
	}
	v.Set(reflect.MakeMapWithSize(v.Type(), int(t.bits)))
	key, value := reflect.New(keyType).Elem(), reflect.New(valueType).Elem()
	for range t.bits {
		if f := d.value(d.next(), key); f != nil {
			return f.under("[key]")
		}
		value.SetZero()
		if f := d.value(d.next(), value); f != nil {
			return f.under(fmt.Sprintf("[%.64q]", fmt.Sprint(key)))
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

// structValue decodes a struct.
func (d *decoder) structValue(t token, v reflect.Value) *fault {
	if t.family != familyMap {
		return mismatch("a map", t)
	}
	fields := fieldsOf(v.Type())
	for range t.bits {
		key := d.next()
		if key.family != familyString {
			return mismatch("a string as a key", key)
		}
		name := d.body(key)
		value := d.next()
		index, known := fields[string(name)]
		if !known || value.family == familyNil {
			d.skip(value, 0)
			continue
		}
		if f := d.value(value, v.FieldByIndex(index)); f != nil {
			return f.under("." + string(name))
		}
	}
	return nil
}

// fieldCache holds the result of fieldsOf for each struct type.
var fieldCache sync.Map

// fieldsOf returns where in a struct each key goes. As in the encoder, an
// embedded struct's keys are those of the struct around it.
func fieldsOf(t reflect.Type) map[string][]int {
	if cached, ok := fieldCache.Load(t); ok {
		return cached.(map[string][]int)
	}
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("msgpack"), ",")
		if name == "-" || !field.IsExported() {
			continue
		}
		if name == "" {
			name = field.Name
		}
		if !field.Anonymous || field.Type.Kind() != reflect.Struct {
			fields[name] = field.Index
		}
	}
	fieldCache.Store(t, fields)
	return fields
}
