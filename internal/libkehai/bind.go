package libkehai

import (
	"context"
	"unsafe"
)

// An operation reads its input, and sees to it that the call ends.
type operation func(c *call, target uint64, items unsafe.Pointer, count uintptr)

var operations [operationCount]operation

// A signature is what the generator knows of an operation, which takes items of I and gives items of O.
type signature[I, O any] struct {
	number int
	read   input[I]
	kind   int32
	write  output[O]
}

// nothing is the item of an operation that takes or gives none.
type nothing struct{}

// A target is an object whose calls a scheduler runs.
type target interface{ calls() *scheduler }

// finish ends a call. Some results come with an error: an Ack still tells of each row.
func (s signature[I, O]) finish(c *call, results []O, err error) {
	c.end(err, func() {
		if s.write != nil {
			c.items, c.count = s.write(&c.memory, results), len(results)
		}
	})
}

// bindRaw has start called on the caller's thread, with the input still in the caller's memory.
func bindRaw[T target, I, O any](s signature[I, O], start func(t T, c *call, r *reader, items unsafe.Pointer, count uintptr) job) {
	operations[s.number] = func(c *call, id uint64, items unsafe.Pointer, count uintptr) {
		c.kind = s.kind
		t, err := find[T](id)
		if err != nil {
			c.fail(err)
			return
		}
		r := readers.Get().(*reader)
		j := start(t, c, r, items, count)
		j.bytes, *r = r.bytes, reader{}
		readers.Put(r)
		t.calls().run(c, j)
	}
}

// bindJob is bindRaw with the input copied.
func bindJob[T target, I, O any](s signature[I, O], start func(t T, c *call, in []I) job) {
	bindRaw(s, func(t T, c *call, r *reader, items unsafe.Pointer, count uintptr) job {
		return start(t, c, s.input(r, items, count))
	})
}

func (s signature[I, O]) input(r *reader, items unsafe.Pointer, count uintptr) []I {
	if s.read == nil {
		return nil
	}
	return s.read(r, items, count)
}

// job returns one that ends c with what do returns.
func (s signature[I, O]) job(c *call, how manner, do func(context.Context) ([]O, error)) job {
	return job{manner: how, work: func(ctx context.Context, _ func()) {
		results, err := do(ctx)
		s.finish(c, results, err)
	}}
}

// bind is for an operation of many items and many results.
func bind[T target, I, O any](s signature[I, O], how manner, do func(T, context.Context, []I) ([]O, error)) {
	bindJob(s, func(t T, c *call, in []I) job {
		return s.job(c, how, func(ctx context.Context) ([]O, error) { return do(t, ctx, in) })
	})
}

// bindList is for one of one item and many results.
func bindList[T target, I, O any](s signature[I, O], how manner, do func(T, context.Context, I) ([]O, error)) {
	bind(s, how, func(t T, ctx context.Context, in []I) ([]O, error) { return do(t, ctx, first(in)) })
}

// bindOne is for one of one item and one result.
func bindOne[T target, I, O any](s signature[I, O], how manner, do func(T, context.Context, I) (O, error)) {
	bindList(s, how, func(t T, ctx context.Context, in I) ([]O, error) { return one(do(t, ctx, in)) })
}

// bindMaker is for one that makes an object of another.
func bindMaker[T target, I any](s signature[I, uint64], create func(T, I) (object, error)) {
	bindJob(s, func(t T, c *call, in []I) job {
		return s.job(c, atOnce, func(context.Context) ([]uint64, error) { return c.adopt(create(t, first(in))) })
	})
}

// bindOpener is for one that makes an object of nothing, and may take a while.
func bindOpener[I any](s signature[I, uint64], open func(context.Context, I) (object, error)) {
	operations[s.number] = func(c *call, _ uint64, items unsafe.Pointer, count uintptr) {
		c.kind = s.kind
		in := first(s.input(new(reader), items, count))
		library.run(c, s.job(c, asWait, func(ctx context.Context) ([]uint64, error) { return c.adopt(open(ctx, in)) }))
	}
}

// library runs the calls that belong to no world.
var library = scheduler{life: context.Background()}

func (c *call) adopt(o object, err error) ([]uint64, error) {
	if err != nil {
		return nil, err
	}
	return []uint64{handles.add(c, o)}, nil
}

// first gives the defaults for a caller that passed no item.
func first[T any](items []T) (item T) {
	if len(items) > 0 {
		item = items[0]
	}
	return item
}

func one[T any](result T, err error) ([]T, error) { return []T{result}, err }
