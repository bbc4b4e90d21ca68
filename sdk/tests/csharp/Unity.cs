// Stand-ins for the little of Unity that the package uses.
using System;

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public static class Debug
    {
        public static void Log(object message) => Console.WriteLine(message);
    }
}

namespace UnityEngine.AI
{
    public struct NavMeshTriangulation
    {
        public Vector3[] vertices;
        public int[] indices, areas;
    }

    public static class NavMesh
    {
        // Two squares side by side, which as in Unity share no vertex.
        public static NavMeshTriangulation CalculateTriangulation() => new NavMeshTriangulation
        {
            vertices = new[]
            {
                new Vector3(-8, 0.25f, 0), new Vector3(-8, 0.25f, 8), new Vector3(0.5f, 0.25f, 8), new Vector3(0.5f, 0.25f, 0),
                new Vector3(0.5f, 0.25f, 0), new Vector3(0.5f, 0.25f, 8), new Vector3(12, 0.25f, 8), new Vector3(12, 0.25f, 0),
            },
            indices = new[] { 0, 1, 2, 0, 2, 3, 4, 5, 6, 4, 6, 7 },
            areas = new[] { 0, 0, 5, 5 },
        };

        public static int GetAreaFromName(string name) => name == "Deep Water" ? 5 : Array.IndexOf(UnityEditor.GameObjectUtility.GetNavMeshAreaNames(), name);
    }
}

namespace UnityEditor
{
    public sealed class MenuItem : Attribute
    {
        public MenuItem(string path) { }
    }

    public static class EditorUtility
    {
        public static string SaveFilePanel(string title, string directory, string defaultName, string extension) => defaultName;
    }

    public static class GameObjectUtility
    {
        public static string[] GetNavMeshAreaNames() => new[] { "Walkable", "Not Walkable", "Jump", "Deep Water" };
    }
}
