using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Kehai;

// What the conformance suite does not reach: the engine, garbage, tasks, misuse, and life beside the runtime's own
// signals. It runs in the sample world's folder.
static class Checks
{
    public static void Run()
    {
        using World world = World.Open(new EngineOptions { WorldFile = "town.yaml", ManualClock = true }).Get();
        Agents(world);
        NoGarbage(world);
        Misuse(world);
        Tasks(world).Wait();
        Finalizers(world);
        Collections(world);
        Console.WriteLine(Library.Version + " passed");
    }

    static void Expect(bool holds, object detail = null, [CallerLineNumber] int line = 0)
    {
        if (!holds)
        {
            throw new InvalidOperationException($"Checks.cs:{line} failed {detail}");
        }
    }

    static Code CodeOf<T>(Call<T> call)
    {
        T result = default;
        return call.Read(ref result)?.Code ?? Code.Ok;
    }

    static Agent Soldier(ulong id, double x) => new Agent { Id = id, At = new Point(x, 0, 120), Faction = "red", Profile = "soldier" };

    static void Agents(World world)
    {
        var strong = new Agent { Id = ulong.MaxValue, At = new Point(60, 0, 120), Faction = "blue", Profile = "tank", Strength = 2.5, Facing = 90 };
        world.Upsert(new[] { strong, Soldier(7, 62) }).Dispose();
        world.Remove(7).Dispose();
        Expect(world.Agents().Get().Single().Equals(strong));
        world.Remove(strong.Id).Dispose();
    }

    static void NoGarbage(World world)
    {
        Agent[] players = { Soldier(1, 50), Soldier(2, 52) };
        world.Upsert(Soldier(3, 54)).Dispose();
        Order[] orders = { new Order { Id = 3, Kind = OrderKind.Patrol, Points = new[] { new Point(54, 0, 120), new Point(56, 0, 120) }, Route = "direct" } };
        var points = new Dictionary<string, Point> { ["home"] = new Point(50, 0, 120) };
        PathQuery[] queries = { new PathQuery { Agent = 1, To = new Point(100, 0, 125), Avoid = "threat(enemies)", Points = points } };
        world.Watch(new Watch { Id = 1, At = new Point(50, 0, 120), Radius = 3 }).Dispose();
        Ack ack = default;
        Frame frame = default;
        Events events = default;
        NearestAnswer nearest = default;
        ArraySegment<PathAnswer> paths = default;
        long before = 0;
        int seen = 0;
        for (int i = 0; i < 100; i++)
        {
            if (i == 50) // the arrays have grown by now
            {
                (before, seen) = (GC.GetAllocatedBytesForCurrentThread(), 0);
            }
            players[1].At.X = i % 2 == 0 ? 52 : 58;
            players[1].Faction = "blue";
            world.Order(orders).Dispose();
            world.Advance(0.1).Dispose();
            Expect(world.Upsert(players).Read(ref ack) == null && ack.Accepted == 2);
            Expect(world.PollFrame(frame).Read(ref frame) == null);
            Expect(world.PollEvents().Read(ref events) == null);
            Expect(world.Path(queries).Read(ref paths) == null && paths[0].Status == PathStatus.Complete);
            Expect(world.Nearest(new NearestQuery { At = players[0].At }).Read(ref nearest) == null && nearest.Area.Length > 0);
            seen += Math.Min(frame.Movers.Count, events.Items.Count);
        }
        long garbage = GC.GetAllocatedBytesForCurrentThread() - before;
        Expect(garbage == 0 && seen > 25, $"with {garbage} bytes, and news in {seen} frames");
        world.Unwatch(1).Dispose();
        world.PollEvents().Get();
    }

    static void Misuse(World world)
    {
        Expect(CodeOf(World.Open(new EngineOptions { WorldFile = "missing.yaml" })) == Code.Invalid);
        Expect(CodeOf(default(Call<Ack>)) == Code.Invalid);
        Call<Status> call = world.Status();
        Expect(CodeOf(call) == Code.Ok && CodeOf(call) == Code.Invalid);
        Expect(world.Upsert(default(Agent)).Get().Refused == 1);
        Expect(world.SetGates(new GateChange { Name = "red_gate\0x" }).Get().Refused == 1);
        Expect(world.Sample(new SampleQuery { At = new Point(50, 0, 120), Formula = new string(' ', 100_000) + "気配" }).Get().Error != null);
        Follower follower = world.Follower().Get();
        follower.Dispose();
        follower.Dispose();
        Expect(CodeOf(follower.Refresh()) == Code.Unavailable);
    }

    static async Task Tasks(World world)
    {
        SlideAnswer[] slides = await Task.WhenAll(Enumerable.Range(0, 500).Select(i =>
            world.Slide(new SlideQuery { From = new Point(50, 0, 120), To = new Point(50 + (i / 128.0), 0, 120) }).AsTask()));
        Expect(slides.Select((slide, i) => Math.Abs(slide.At.X - 50 - (i / 128.0))).Max() < 0.002);

        using var cancellation = new CancellationTokenSource();
        Task<Events> never = world.WaitEvents().AsTask(cancellation.Token);
        cancellation.Cancel();
        Expect(await never.ContinueWith(task => task.IsCanceled));
        Expect(await world.Advance(-1).AsTask().ContinueWith(task => (task.Exception.InnerException as KehaiException)?.Code) == Code.Invalid);
    }

    static void Finalizers(World world)
    {
        world.SetInstances(new InstanceChange { Id = "crypt" }).Get();
        // On a thread of its own, so that no stack keeps the handle.
        var thread = new Thread(() => world.Instance("crypt").Get().Upsert(Soldier(1, 50)).Get());
        thread.Start();
        thread.Join();
        for (DateTime limit = DateTime.UtcNow.AddMinutes(1); world.Instances().Get()[0].Agents > 0; GC.Collect())
        {
            Expect(DateTime.UtcNow < limit);
        }
    }

    // The runtime stops threads for a collection, and finds null references, by signals, for which Go has handlers too.
    static void Collections(World world)
    {
        int rounds = int.Parse(Environment.GetEnvironmentVariable("KEHAI_TEST_COLLECTIONS") ?? "100");
        bool done = false;
        Thread[] threads = Enumerable.Range(0, 4).Select(_ => new Thread(() =>
        {
            using Follower follower = world.Follower().Get();
            while (!Volatile.Read(ref done))
            {
                string[] kept = Enumerable.Range(0, 50).Select(n => n.ToString()).ToArray();
                Expect(follower.Step(new StepQuery { Npc = 1, At = new Point(1, 2, 3) }).Get().To.Y == 2);
                Expect(kept.Sum(int.Parse) == 1225);
            }
        })).ToArray();
        Array.ForEach(threads, thread => thread.Start());
        for (int i = 0; i < rounds; i++)
        {
            Thread.Sleep(1);
            GC.Collect(0);
            try
            {
                Expect(Nothing().Length < 0);
            }
            catch (NullReferenceException) { }
        }
        Volatile.Write(ref done, true);
        Array.ForEach(threads, thread => thread.Join());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Nothing() => null;
}
