#nullable enable
using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;

namespace Kehai
{
    /// <summary>The result of a call that has none.</summary>
    public readonly struct Done { }

    /// <summary>A call failed as a whole. A row or query that was refused by itself is in the result.</summary>
    public sealed class KehaiException : Exception
    {
        /// <summary>Wraps an error.</summary>
        public KehaiException(Error error) : base(error.Message) => (Code, Held) = (error.Code, error.Held);

        /// <summary>Why it failed.</summary>
        public Code Code { get; }

        /// <summary>The leader has the change, and will apply it as soon as it can.</summary>
        public bool Held { get; }
    }

    internal unsafe delegate void Reader<T>(byte* items, int count, Handle? parent, ref T result);

    /// <summary>
    /// An operation that is under way, or has ended and holds a <typeparamref name="T"/>. Take the result once: by
    /// <see cref="Read"/>, which makes no garbage, by <see cref="Get"/>, or by awaiting it. Dispose a call whose result
    /// is not wanted. One that is only dropped holds its memory until 131,072 later results are unread too.
    /// </summary>
    public readonly struct Call<T> : IDisposable
    {
        readonly ulong id;
        readonly Reader<T>? reader;
        readonly Handle? target;

        internal Call(ulong id, Reader<T>? reader, Handle? target)
        {
            this.id = id;
            this.reader = reader;
            this.target = target;
        }

        /// <summary>Whether taking the result would not wait.</summary>
        public bool IsReady => Native.Wait(id, 0);

        /// <summary>Waits for up to that long, and says whether the call is ready.</summary>
        public bool Wait(TimeSpan limit) =>
            Native.Wait(id, limit == Timeout.InfiniteTimeSpan ? -1 : Math.Max(0, (long)Math.Ceiling(limit.TotalMilliseconds)));

        /// <summary>Makes the call end soon, as unavailable unless it had its result. A change may have been applied.</summary>
        public void Cancel() => Native.Cancel(id);

        /// <summary>Gives the call up. A change goes on, and anything else is cancelled.</summary>
        public void Dispose() => Native.Free(id);

        /// <summary>
        /// Waits for the result and copies it over <paramref name="result"/>, whose arrays it fills again where they are
        /// large enough. Returns why the call failed as a whole, or null. An <see cref="Ack"/> may then still tell of each row.
        /// </summary>
        public unsafe Error? Read(ref T result)
        {
            try
            {
                Error? error = Native.Result(id, out byte* items, out int count);
                reader?.Invoke(items, count, target, ref result);
                return error;
            }
            finally
            {
                Dispose();
            }
        }

        /// <summary>Waits for the result and returns it.</summary>
        /// <exception cref="KehaiException">The call failed as a whole.</exception>
        public T Get()
        {
            T result = default!;
            return Read(ref result) is Error error ? throw new KehaiException(error) : result;
        }

        /// <summary>Returns a task of the result, which holds no thread meanwhile.</summary>
        public async Task<T> AsTask(CancellationToken cancellation = default)
        {
            if (!IsReady)
            {
                using CancellationTokenRegistration registration = cancellation.Register(call => Native.Cancel((ulong)call!), id);
                await Completions.WhenEnded(id).ConfigureAwait(false);
            }
            try
            {
                return Get();
            }
            catch (KehaiException e) when (e.Code == Code.Unavailable && cancellation.IsCancellationRequested)
            {
                throw new OperationCanceledException(e.Message, e, cancellation);
            }
        }

        /// <summary>Lets the call be awaited.</summary>
        public TaskAwaiter<T> GetAwaiter() => AsTask().GetAwaiter();
    }
}
