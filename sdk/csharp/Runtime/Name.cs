#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Kehai
{
    /// <summary>
    /// A faction or a profile. It is one pointer, to a copy of the text that is kept for ever, so a span of agents crosses
    /// to the library as it is. Making one of a string takes a lock and a look-up: keep it, in a hot loop.
    /// </summary>
    public readonly unsafe struct Name : IEquatable<Name>
    {
        static readonly Dictionary<string, IntPtr> Known = new Dictionary<string, IntPtr>();

        readonly IntPtr text;

        /// <summary>The name with that text.</summary>
        public Name(string? name)
        {
            text = IntPtr.Zero;
            if (string.IsNullOrEmpty(name))
            {
                return;
            }
            lock (Known)
            {
                if (!Known.TryGetValue(name, out text))
                {
                    int size = Encoding.UTF8.GetByteCount(name);
                    text = Marshal.AllocHGlobal(size + 1);
                    Texts.Encode(name, new Span<byte>((byte*)text, size));
                    ((byte*)text)[size] = 0;
                    Known[name] = text;
                }
            }
        }

        /// <summary>The name with that text.</summary>
        public static implicit operator Name(string? name) => new Name(name);

        /// <summary>Whether the texts are equal.</summary>
        public static bool operator ==(Name a, Name b) => a.Equals(b);

        /// <summary>Whether the texts differ.</summary>
        public static bool operator !=(Name a, Name b) => !a.Equals(b);

        /// <inheritdoc/>
        public bool Equals(Name other) => text == other.text;

        /// <inheritdoc/>
        public override bool Equals(object? obj) => obj is Name other && Equals(other);

        /// <inheritdoc/>
        public override int GetHashCode() => text.GetHashCode();

        /// <summary>The text.</summary>
        public override string ToString() => Texts.Decode((byte*)text);

        // For a name that points into a result.
        internal Name Interned() => new Name(ToString());
    }
}
