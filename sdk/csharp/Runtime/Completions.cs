#nullable enable
using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Kehai
{
    // One background thread waits for all the calls that are awaited, since the library never calls back.
    internal static class Completions
    {
        // The thread leaves the library this often, so that Unity can stop it when scripts are reloaded.
        static readonly TimeSpan Slice = TimeSpan.FromMilliseconds(200);

        static readonly Dictionary<ulong, TaskCompletionSource<Done>> Waiting = new Dictionary<ulong, TaskCompletionSource<Done>>();
        static readonly Queue Ended = Start();

        static Queue Start()
        {
            Queue queue = Queue.OpenQueue().Get();
            new Thread(() => Run(queue)) { IsBackground = true, Name = "Kehai completions" }.Start();
            return queue;
        }

        public static Task WhenEnded(ulong call)
        {
            TaskCompletionSource<Done>? source;
            lock (Waiting)
            {
                if (!Waiting.TryGetValue(call, out source))
                {
                    Waiting[call] = source = new TaskCompletionSource<Done>(TaskCreationOptions.RunContinuationsAsynchronously);
                }
            }
            Ended.Add(call).Dispose();
            return source.Task;
        }

        static void Run(Queue queue)
        {
            ArraySegment<ulong> calls = default;
            while (true)
            {
                Call<ArraySegment<ulong>> next = queue.Wait();
                while (!next.Wait(Slice)) { }
                if (next.Read(ref calls) != null)
                {
                    return; // the queue was closed, as the process or its domain ends
                }
                lock (Waiting)
                {
                    foreach (ulong call in calls)
                    {
                        if (Waiting.Remove(call, out TaskCompletionSource<Done>? source))
                        {
                            source.SetResult(default);
                        }
                    }
                }
            }
        }
    }
}
