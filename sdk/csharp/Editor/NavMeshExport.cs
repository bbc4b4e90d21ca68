using System.IO;
using System.Text.RegularExpressions;
using UnityEditor;
using UnityEngine;
using UnityEngine.AI;
using static System.FormattableString;

namespace Kehai.Editor
{
    /// <summary>Writes the open scenes' navmesh as an OBJ file for kehai import, in Unity's own coordinates.</summary>
    public static class NavMeshExport
    {
        [MenuItem("Tools/Kehai/Export NavMesh...")]
        static void AskAndExport()
        {
            string path = EditorUtility.SaveFilePanel("Export the navmesh", "", "navmesh.obj", "obj");
            if (path.Length > 0)
            {
                Export(path);
                Debug.Log($"Now run: kehai import \"{path}\" -o level.kehai --agent-radius RADIUS, with the radius that you baked for.");
            }
        }

        /// <summary>Exports to that path. A build script can call it.</summary>
        public static void Export(string path)
        {
            NavMeshTriangulation mesh = NavMesh.CalculateTriangulation();
            if (mesh.indices.Length == 0)
            {
                throw new InvalidDataException("The open scenes have no navmesh. Bake one, and enable its surface.");
            }
            string[] areas = AreaNames();
            using var file = new StreamWriter(path) { NewLine = "\n" };
            foreach (Vector3 v in mesh.vertices)
            {
                file.WriteLine(Invariant($"v {v.x:G9} {v.y:G9} {v.z:G9}"));
            }
            for (int i = 0; i < mesh.areas.Length; i++)
            {
                if (i == 0 || mesh.areas[i] != mesh.areas[i - 1])
                {
                    file.WriteLine("usemtl " + (areas[mesh.areas[i]] ?? Invariant($"area{mesh.areas[i]}")));
                }
                file.WriteLine(Invariant($"f {mesh.indices[3 * i] + 1} {mesh.indices[(3 * i) + 1] + 1} {mesh.indices[(3 * i) + 2] + 1}"));
            }
        }

        // By number, and spelled as a world file can name them: Deep Water is deep_water.
        static string[] AreaNames()
        {
#if UNITY_6000_0_OR_NEWER
            string[] given = NavMesh.GetAreaNames();
#else
            string[] given = GameObjectUtility.GetNavMeshAreaNames();
#endif
            var names = new string[32];
            foreach (string name in given)
            {
                string plain = Regex.Replace(name.ToLowerInvariant(), "[^a-z0-9]+", "_").Trim('_');
                if (plain.Length > 0 && System.Array.IndexOf(names, plain) < 0)
                {
                    names[NavMesh.GetAreaFromName(name)] = plain;
                }
            }
            return names;
        }
    }
}
