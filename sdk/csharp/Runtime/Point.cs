#nullable enable
using System;
using System.Numerics;

namespace Kehai
{
    /// <summary>A place, in the level's own axes and unit.</summary>
    public struct Point : IEquatable<Point>
    {
        /// <summary>A coordinate.</summary>
        public double X, Y, Z;

        /// <summary>The point with those coordinates.</summary>
        public Point(double x, double y, double z) => (X, Y, Z) = (x, y, z);

        /// <summary>The same place.</summary>
        public static implicit operator Point(Vector3 v) => new Point(v.X, v.Y, v.Z);

        /// <summary>The place, rounded to floats.</summary>
        public static explicit operator Vector3(Point p) => new Vector3((float)p.X, (float)p.Y, (float)p.Z);

#if UNITY_5_3_OR_NEWER
        /// <summary>The same place.</summary>
        public static implicit operator Point(UnityEngine.Vector3 v) => new Point(v.x, v.y, v.z);

        /// <summary>The place, rounded to floats.</summary>
        public static explicit operator UnityEngine.Vector3(Point p) => new UnityEngine.Vector3((float)p.X, (float)p.Y, (float)p.Z);
#endif

        /// <summary>Whether all coordinates are equal.</summary>
        public static bool operator ==(Point a, Point b) => a.Equals(b);

        /// <summary>Whether any coordinate differs.</summary>
        public static bool operator !=(Point a, Point b) => !a.Equals(b);

        /// <inheritdoc/>
        public readonly bool Equals(Point other) => X.Equals(other.X) && Y.Equals(other.Y) && Z.Equals(other.Z);

        /// <inheritdoc/>
        public readonly override bool Equals(object? obj) => obj is Point other && Equals(other);

        /// <inheritdoc/>
        public readonly override int GetHashCode() => HashCode.Combine(X, Y, Z);

        /// <summary>The point as the command line takes it: x,y,z.</summary>
        public readonly override string ToString() => FormattableString.Invariant($"{X},{Y},{Z}");
    }
}
