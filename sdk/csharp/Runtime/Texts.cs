#nullable enable
using System;
using System.Text;

namespace Kehai
{
    // Texts to and from UTF-8.
    internal static unsafe class Texts
    {
        const int LongestKept = 128;

        // The short texts that were read last, by hash. Names come again in every frame, and so make no garbage.
        // Threads race for the slots, which is harmless.
        static readonly string?[] Recent = new string?[4096];

        // C would end a text at a 0. In its place goes a character that no name or formula may have.
        public static void Encode(string text, Span<byte> bytes)
        {
            Encoding.UTF8.GetBytes(text, bytes);
            for (int zero; (zero = bytes.IndexOf((byte)0)) >= 0; bytes = bytes.Slice(zero))
            {
                bytes[zero] = 1;
            }
        }

        public static string Decode(byte* bytes)
        {
            int size = 0;
            uint hash = 2166136261; // FNV-1a
            for (; bytes != null && bytes[size] != 0; size++)
            {
                hash = unchecked((hash ^ bytes[size]) * 16777619);
            }
            if (size == 0 || size > LongestKept)
            {
                return size == 0 ? "" : Encoding.UTF8.GetString(bytes, size);
            }
            // Two slots, so that two names of one hash do not keep turning each other out.
            long slot = hash % Recent.Length;
            string? first = Recent[slot], second = Recent[slot ^ 1];
            if (IsAscii(first, bytes, size))
            {
                return first!;
            }
            if (IsAscii(second, bytes, size))
            {
                return second!;
            }
            Recent[slot ^ 1] = first ?? second;
            return Recent[slot] = Encoding.UTF8.GetString(bytes, size);
        }

        static bool IsAscii(string? text, byte* bytes, int size)
        {
            if (text?.Length != size)
            {
                return false;
            }
            for (int i = 0; i < size; i++)
            {
                if (bytes[i] > 127 || text[i] != bytes[i])
                {
                    return false;
                }
            }
            return true;
        }
    }
}
