using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Reflection;
using System.Text.Json;
using System.Text.Json.Nodes;
using Kehai;

// The conformance suite's driver: a request on each line of the input, and a reply on each line of the output.
static class Driver
{
    sealed class Session
    {
        public World World;
        public Follower Follower;
        public Frame Frame;
        public readonly Queue<Call<Ack>> Started = new();
    }

    static readonly Dictionary<string, Session> Sessions = new();

    public static void Run()
    {
        for (string line; (line = Console.ReadLine()) != null;)
        {
            using var request = JsonDocument.Parse(line);
            var reply = new JsonObject();
            try
            {
                reply["result"] = Json.Write(Answer(request.RootElement));
            }
            catch (KehaiException e)
            {
                reply["error"] = Json.Write(new Error { Code = e.Code, Message = e.Message, Held = e.Held });
            }
            Console.WriteLine(reply.ToJsonString());
        }
        foreach (Session session in Sessions.Values)
        {
            session.World.Dispose();
        }
    }

    static object Adopt(string name, Call<World> call)
    {
        World world = call.Get();
        Sessions[name] = new Session { World = world, Follower = world.Follower().Get() };
        return null;
    }

    static object Answer(JsonElement request)
    {
        string on = request.GetProperty("on").GetString();
        request.TryGetProperty("args", out JsonElement args);
        Session session = Sessions.GetValueOrDefault(on);
        World world = session?.World;

        T One<T>() => Json.Read<T>(args);
        ReadOnlySpan<T> Many<T>() => Json.Read<ArraySegment<T>>(args);
        object Change(Call<Ack> call)
        {
            if (!request.TryGetProperty("start", out JsonElement start) || !start.GetBoolean())
            {
                return call.AsTask().GetAwaiter().GetResult();
            }
            session.Started.Enqueue(call);
            return null;
        }
        object Next(Call<Frame> call) => call.Read(ref session.Frame) is Error error ? throw new KehaiException(error) : session.Frame;

        return request.GetProperty("call").GetString() switch
        {
            "connect" => Adopt(on, World.Connect(One<ConnectOptions>())),
            "instance" => Adopt(args.GetProperty("as").GetString(), world.Instance(args.GetProperty("id").GetString())),
            "close" => world.BeginClose().Get(),
            "upsert" => Change(world.Upsert(Many<Agent>())),
            "claim" => Change(world.Claim(Many<Agent>())),
            "put" => Change(world.Put(Many<Agent>())),
            "remove" => Change(world.Remove(Many<ulong>())),
            "order" => Change(world.Order(Many<Order>())),
            "set_gates" => Change(world.SetGates(Many<GateChange>())),
            "set_obstacles" => Change(world.SetObstacles(Many<ObstacleChange>())),
            "set_patches" => Change(world.SetPatches(Many<PatchChange>())),
            "set_instances" => Change(world.SetInstances(Many<InstanceChange>())),
            "watch" => Change(world.Watch(Many<Watch>())),
            "finish" => session.Started.Dequeue().Get(),
            "unwatch" => world.Unwatch(Many<ulong>()).Get(),
            "sample" => world.Sample(Many<SampleQuery>()).Get(),
            "path" => world.Path(Many<PathQuery>()).Get(),
            "best" => world.Best(Many<BestQuery>()).Get(),
            "release" => world.Release(Many<ReleaseQuery>()).Get(),
            "explain" => world.Explain(Many<ExplainQuery>()).Get(),
            "links" => world.Links(Many<LinksQuery>()).Get(),
            "nearest" => world.Nearest(Many<NearestQuery>()).Get(),
            "ray" => world.Ray(Many<RayQuery>()).Get(),
            "slide" => world.Slide(Many<SlideQuery>()).Get(),
            "random" => world.Random(Many<RandomQuery>()).Get(),
            "nearby" => world.Nearby(Many<NearbyQuery>()).Get(),
            "level" => world.Level(Many<LevelQuery>()).Get(),
            "status" => world.Status(One<Fresh>()).Get(),
            "agents" => world.Agents().Get(),
            "obstacles" => world.Obstacles(One<string>()).Get(),
            "patches" => world.Patches(One<string>()).Get(),
            "instances" => world.Instances(One<string>()).Get(),
            "poll_events" => world.PollEvents().Get(),
            "restores" => world.PollRestores().Get(),
            "poll_frame" => Next(world.PollFrame(session.Frame, One<FrameQuery>())),
            "wait_frame" => Next(world.WaitFrame(session.Frame, One<FrameQuery>())),
            "follow" => session.Follower.Follow(One<FollowQuery>()).Get(),
            "forget" => session.Follower.Forget(One<FollowQuery>().Npc).Get(),
            "step" => session.Follower.Step(One<StepQuery>()).Get(),
            "refresh" => session.Follower.Refresh().Get(),
            string other => throw new NotSupportedException(other),
        };
    }
}

// The SDK's types to and from the suite's JSON.
static class Json
{
    static readonly HashSet<string> Ids = new() { "id", "agent", "watch", "inside", "dropped", "dropped_orders" };
    static readonly Dictionary<Type, Dictionary<string, MemberInfo>> Known = new();

    static string Snake(string name) => JsonNamingPolicy.SnakeCaseLower.ConvertName(name);

    static Dictionary<string, MemberInfo> Members(Type type) => Known.TryGetValue(type, out var members) ? members : Known[type] =
        type.GetFields().Concat<MemberInfo>(type.GetProperties()).ToDictionary(m => Snake(m.Name is "Items" or "Text" ? type.Name : m.Name));

    public static T Read<T>(JsonElement json) => (T)(Read(json, typeof(T)) ?? default(T));

    static object Read(JsonElement json, Type type)
    {
        type = Nullable.GetUnderlyingType(type) ?? type;
        switch (json.ValueKind)
        {
            case JsonValueKind.Undefined or JsonValueKind.Null:
                return null;
            case JsonValueKind.String when type.IsEnum:
                string text = json.GetString();
                return Enum.TryParse(type, text == "" ? "0" : text.Replace("_", ""), true, out object known) ? known : Enum.ToObject(type, 99);
            case JsonValueKind.String when type != typeof(string):
                return type == typeof(Name) ? new Name(json.GetString()) : ulong.Parse(json.GetString());
            case JsonValueKind.Array when type == typeof(Point):
                return new Point(json[0].GetDouble(), json[1].GetDouble(), json[2].GetDouble());
            case JsonValueKind.Array:
                var items = Array.CreateInstance(type.GenericTypeArguments[0], json.GetArrayLength());
                int count = 0;
                foreach (JsonElement item in json.EnumerateArray())
                {
                    items.SetValue(Read(item, type.GenericTypeArguments[0]), count++);
                }
                return Activator.CreateInstance(type, new object[] { items });
            case JsonValueKind.Object:
                object value = Activator.CreateInstance(type);
                foreach (JsonProperty member in json.EnumerateObject())
                {
                    Set(value, member);
                }
                return value;
            default:
                return json.Deserialize(type);
        }
    }

    static void Set(object value, JsonProperty member)
    {
        if (value is IDictionary map)
        {
            map[member.Name] = Read(member.Value, value.GetType().GenericTypeArguments[1]);
            return;
        }
        MemberInfo info = Members(value.GetType())[member.Name];
        (info as FieldInfo)?.SetValue(value, Read(member.Value, ((FieldInfo)info).FieldType));
        (info as PropertyInfo)?.SetValue(value, Read(member.Value, ((PropertyInfo)info).PropertyType));
    }

    public static JsonNode Write(object value, string key = "") => value switch
    {
        null or Done => null,
        ulong id when Ids.Contains(key) => id.ToString(),
        string or Name => value.ToString(),
        MoveCause.None => "",
        Enum => value.ToString() is "Unset" or "Ok" or "All" ? "" : Snake(value.ToString()),
        float number => (double)number,
        Point p => new JsonArray(p.X, p.Y, p.Z),
        Vector3 v => new JsonArray((double)v.X, (double)v.Y, (double)v.Z),
        ArraySegment<byte> bytes => Convert.ToBase64String(bytes),
        IEnumerable items => new JsonArray(items.Cast<object>().Select(item => Write(item, key)).ToArray()),
        IConvertible => JsonSerializer.SerializeToNode(value),
        _ => new JsonObject(Members(value.GetType()).Select(member => KeyValuePair.Create(
            member.Key, Write(member.Value is FieldInfo field ? field.GetValue(value) : ((PropertyInfo)member.Value).GetValue(value), member.Key)))),
    };
}
