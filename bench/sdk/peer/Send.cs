// The C# sender: see ../send.go.
using System;
using System.Runtime.InteropServices;
using Kehai;

const int ProcessClock = 2, ThreadClock = 3; // Linux's numbers

int count = int.Parse(args[1]), updates = int.Parse(args[2]);
using World world = World.Connect(new ConnectOptions { Url = args[0], World = "bench" }).Get();
var agents = new Agent[count];
for (int i = 0; i < count; i++)
{
    agents[i] = new Agent { Id = (ulong)i, At = new Point(0, 0, 116 + (i % 64 / 8.0)), Faction = i % 2 == 0 ? "red" : "blue", Profile = "soldier" };
}
for (int update = 0; update < updates; update++)
{
    for (int i = 0; i < count; i++)
    {
        agents[i].At.X = 50 + (((i % 600) + update) / 8.0);
    }
    long process = Micros(ProcessClock), began = Micros(ThreadClock);
    Call<Ack> call = world.Upsert(agents);
    long thread = Micros(ThreadClock) - began;
    if (call.Get().Accepted != count)
    {
        return 1;
    }
    Console.WriteLine($"{Micros(ProcessClock) - process} {thread}");
}
return 0;

static long Micros(int clock)
{
    var time = new long[2];
    clock_gettime(clock, time);
    return (time[0] * 1_000_000) + (time[1] / 1000);

    [DllImport("libc")]
    static extern int clock_gettime(int clock, [Out] long[] time);
}
