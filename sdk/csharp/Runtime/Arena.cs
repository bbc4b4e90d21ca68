#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Kehai
{
    // The native memory in which one thread lays out a call's input. The library copies it, so each call uses it again.
    internal sealed unsafe class Arena
    {
        const long SmallestBlock = 16 << 10;

        [ThreadStatic]
        static Arena? ofThread;

        // Each is at least twice as large as the one before. Only the last outlives a call.
        readonly List<IntPtr> blocks = new List<IntPtr>();
        long size, used;

        ~Arena() => Keep(0);

        public static Arena Begin()
        {
            Arena arena = ofThread ??= new Arena();
            arena.Keep(1);
            arena.used = 0;
            return arena;
        }

        void Keep(int newest)
        {
            for (; blocks.Count > newest; blocks.RemoveAt(0))
            {
                Marshal.FreeHGlobal(blocks[0]);
            }
        }

        // Returns zeroed memory, aligned to 8 bytes.
        public byte* Take(int bytes)
        {
            long rounded = (bytes + 7L) & ~7L;
            if (size == 0 || used + rounded > size)
            {
                long larger = Math.Max(rounded, Math.Max(SmallestBlock, 2 * size));
                blocks.Add(Marshal.AllocHGlobal(new IntPtr(larger)));
                size = larger;
                used = 0;
            }
            byte* taken = (byte*)blocks[blocks.Count - 1] + used;
            used += rounded;
            new Span<byte>(taken, bytes).Clear();
            return taken;
        }

        // Makes room for a list's items, and writes its pointer and count.
        public byte* List(byte* at, int count, int itemBytes)
        {
            *(long*)(at + 8) = count;
            return *(byte**)at = count == 0 ? null : Take(checked(count * itemBytes));
        }
    }
}
