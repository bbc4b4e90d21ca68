#nullable enable
using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Kehai
{
    /// <summary>The native library.</summary>
    public static class Library
    {
        /// <summary>Its release, such as v1.2.3.</summary>
        public static string Version => Marshal.PtrToStringUTF8(Native.Version())!;
    }

    // The functions of kehai.h, in the forms that are safe beside a collector's signals, and the copying that is not generated.
    internal static unsafe partial class Native
    {
        const string LibraryName = "kehai";

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_version")]
        internal static extern IntPtr Version();

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_start")]
        static extern ulong Start(uint abi, ulong handle, int operation, void* items, ulong count);

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_wait")]
        static extern byte WaitFor(ulong call, long timeoutMs);

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_result")]
        static extern byte* Result(ulong call, int kind, byte** items, ulong* count);

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_cancel")]
        internal static extern void Cancel(ulong call);

        [DllImport(LibraryName, EntryPoint = "kehai_guarded_free")]
        internal static extern void Free(ulong call);

        internal static Call<T> Start<T>(Handle? target, int operation, Reader<T>? reader, void* items, int count) =>
            new Call<T>(Start(Abi, target?.Id ?? 0, operation, items, (ulong)count), reader, target);

        internal static bool Wait(ulong call, long timeoutMs) => WaitFor(call, timeoutMs) != 0;

        internal static Error? Result(ulong call, out byte* items, out int count)
        {
            byte* first;
            ulong n;
            byte* failure = Result(call, 0, &first, &n);
            items = first;
            count = checked((int)n);
            Error? error = null;
            Read((byte*)&failure, ref error);
            return error;
        }

        internal static void Write(Arena arena, byte* at, string? text)
        {
            if (!string.IsNullOrEmpty(text))
            {
                int size = Encoding.UTF8.GetByteCount(text);
                Texts.Encode(text, new Span<byte>(*(byte**)at = arena.Take(size + 1), size));
            }
        }

        internal static void Read(byte* at, ref string? text) => text = Texts.Decode(*(byte**)at);

        // A list that keeps growing gets half as much room again, so that it soon stops making garbage.
        static Span<T> Resize<T>(ref ArraySegment<T> list, int count)
        {
            T[] array = list.Array ?? Array.Empty<T>();
            if (array.Length < count)
            {
                Array.Resize(ref array, Math.Max(count, array.Length + (array.Length / 2)));
            }
            list = new ArraySegment<T>(array, 0, count);
            return list;
        }
    }
}
