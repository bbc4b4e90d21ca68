#nullable enable
using System;
using System.Runtime.InteropServices;

namespace Kehai
{
    /// <summary>
    /// Owns a handle of the library. Disposing it waits until it is closed, so that a game that then exits leaves no
    /// agents behind. Calls on a closed handle fail as unavailable.
    /// </summary>
    public abstract class Handle : SafeHandle
    {
        // An instance or a follower keeps its world from being collected.
        readonly Handle? parent;

        private protected Handle(ulong id, Handle? parent) : base(IntPtr.Zero, ownsHandle: true)
        {
            this.parent = parent;
            SetHandle(new IntPtr((long)id));
        }

        /// <inheritdoc/>
        public override bool IsInvalid => handle == IntPtr.Zero;

        internal ulong Id => (ulong)handle.ToInt64();

        /// <summary>
        /// Closes the handle without waiting. A world's changes under way get 3 s to end, and then all that it owns leaves.
        /// </summary>
        public unsafe Call<Done> BeginClose() => Native.Start<Done>(this, Native.CloseOperation, null, null, 0);

        /// <inheritdoc/>
        protected override void Dispose(bool disposing)
        {
            if (disposing && !IsClosed)
            {
                Done done = default;
                _ = BeginClose().Read(ref done); // if the goodbye is lost, the agents leave when the silence is noticed
            }
            base.Dispose(disposing);
            GC.KeepAlive(parent);
        }

        /// <inheritdoc/>
        protected override bool ReleaseHandle()
        {
            BeginClose().Dispose();
            return true;
        }
    }
}
