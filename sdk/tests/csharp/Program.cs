// The C# SDK's own checks; on .NET its driver for the conformance suite, and on Mono the export of Unity's navmesh.
static class Program
{
    static void Main(string[] args)
    {
        if (args.Length > 0 && args[0] == "check")
        {
            Checks.Run();
            return;
        }
#if UNITY_5_3_OR_NEWER
        System.Globalization.CultureInfo.CurrentCulture = new System.Globalization.CultureInfo("de-DE"); // which has decimal commas
        Kehai.Editor.NavMeshExport.Export(args[1]);
#else
        Driver.Run();
#endif
    }
}
