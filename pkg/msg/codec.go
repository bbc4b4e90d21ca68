package msg

import (
	"bytes"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// Decoding a message may allocate baseBudget bytes, and budgetPerByte for each
// of its own. Honest messages need less than half of that.
const (
	baseBudget    = 256 << 10
	budgetPerByte = 32
)

// Encode returns the struct v as msgpack, each integer in its shortest form.
func Encode(v any) ([]byte, error) { return AppendEncode(nil, v) }

// AppendEncode is Encode that appends to dst. On error it returns dst as given.
func AppendEncode(dst []byte, v any) ([]byte, error) {
	out := bytes.NewBuffer(dst)
	if sized, ok := v.(interface{ sizeHint() int }); ok {
		out.Grow(sized.sizeHint())
	}
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(out)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(v); err != nil {
		return dst, err
	}
	return out.Bytes(), nil
}

// Decode replaces the struct that v points to with the message in data, which
// need not be trusted. Any error is an *Error: CodeVersion if the struct has a
// key "v" and the message's is not Version, CodeLimit if it would take far more
// memory than its own size, and otherwise CodeInvalid.
//
// Unknown keys are ignored, and nil is the same as leaving a key out. A number
// may come in any msgpack form that holds its value, but never wraps. NaN and
// infinities pass through.
//
// The []byte fields of v point into data, which must not change while they are in use.
func Decode(data []byte, v any) error {
	target := reflect.ValueOf(v)
	if target.Kind() != reflect.Pointer || target.Elem().Kind() != reflect.Struct {
		return Errorf(CodeInvalid, "cannot decode into %T: it is not a pointer to a struct", v)
	}
	target = target.Elem()
	target.SetZero()

	version, err := validate(data)
	if err != nil {
		return err
	}
	if _, versioned := fieldsOf(target.Type())["v"]; versioned {
		if err := checkVersion(version); err != nil {
			return err
		}
	}
	d := decoder{scanner: scanner{data: data}, budget: baseBudget + budgetPerByte*int64(len(data))}
	if f := d.value(d.next(), target); f != nil {
		target.SetZero()
		return Errorf(f.code, "%s: %s", f.path[1:], f.cause)
	}
	return nil
}

func checkVersion(t token) *Error {
	n, _, ok := t.whole()
	switch {
	case !ok:
		return Errorf(CodeVersion, `the message has no protocol version: set "v" to %d`, Version)
	case n != Version:
		return Errorf(CodeVersion, "the message is of protocol version %d, and this program speaks %d", int64(n), Version)
	}
	return nil
}
