// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.

import * as c from "../codec.js";
import type * as m from "./messages.js";
import type * as wire from "./wire.js";

export const Agent = c.struct<m.Agent>([
  ["id", "id", c.uint64, "required"],
  ["at", "at", c.array(c.number, 3), "required"],
  ["faction", "faction", c.string, "required"],
  ["profile", "profile", c.string, "required"],
  ["strength", "strength", c.number, "optional"],
  ["facing", "facing", c.number, "defaulted"],
]);

export const Fresh = c.struct<m.Fresh>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
]);

export const Asker = c.struct<m.Asker>([
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
]);

export const Hold = c.struct<m.Hold>([
  ["key", "key", c.string, "required"],
  ["group", "group", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["follow", "follow", c.string, "defaulted"],
  ["slack", "slack", c.number, "optional"],
]);

export const BestQuery = c.struct<m.BestQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["formula", "formula", c.string, "required"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "required"],
  ["lowest", "lowest", c.boolean, "defaulted"],
  ["minScore", "min_score", c.number, "optional"],
  ["count", "count", c.integer, "defaulted"],
  ["apart", "apart", c.number, "defaulted"],
  ["clearance", "clearance", c.number, "optional"],
  ["margin", "margin", c.number, "defaulted"],
  ["random", "random", c.boolean, "defaulted"],
  ["within", "within", c.number, "defaulted"],
  ["seed", "seed", c.uint64, "defaulted"],
  ["claim", "claim", c.number, "defaulted"],
  ["hold", "hold", Hold, "optional"],
  ["route", "route", c.string, "defaulted"],
  ["path", "path", c.boolean, "defaulted"],
  ["avoid", "avoid", c.string, "defaulted"],
]);

export const Spot = c.struct<m.Spot>([
  ["at", "at", c.array(c.number, 3), "defaulted"],
  ["score", "score", c.number, "defaulted"],
  ["distance", "distance", c.number, "defaulted"],
]);

export const Refusal = c.struct<m.Refusal>([
  ["code", "code", c.string, "defaulted"],
  ["message", "message", c.string, "defaulted"],
  ["held", "held", c.boolean, "optional"],
]);

export const Stamp = c.struct<m.Stamp>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
]);

export const PathLink = c.struct<m.PathLink>([
  ["segment", "segment", c.integer, "required"],
  ["kind", "kind", c.string, "required"],
  ["id", "id", c.integer, "required"],
  ["back", "back", c.boolean, "defaulted"],
  ["from", "from", c.array(c.number, 3), "required"],
  ["to", "to", c.array(c.number, 3), "required"],
]);

export const PathAnswer = c.struct<m.PathAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["status", "status", c.string, "defaulted"],
  ["points", "points", c.list(c.array(c.number, 3)), "defaulted"],
  ["links", "links", c.list(PathLink), "defaulted"],
  ["length", "length", c.number, "defaulted"],
  ["cost", "cost", c.number, "defaulted"],
  ["exposure", "exposure", c.number, "defaulted"],
  ["goal", "goal", c.integer, "defaulted"],
  ["costs", "costs", c.list(c.number), "defaulted"],
  ["metre", "metre", c.number, "defaulted"],
  ["micros", "micros", c.number, "defaulted"],
]);

export const BestAnswer = c.struct<m.BestAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["status", "status", c.string, "defaulted"],
  ["spots", "spots", c.list(Spot), "defaulted"],
  ["held", "held", c.string, "optional"],
  ["path", "path", PathAnswer, "optional"],
]);

export const SampleQuery = c.struct<m.SampleQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["formula", "formula", c.string, "required"],
  ["at", "at", c.array(c.number, 3), "optional"],
]);

export const ExplainQuery = c.struct<m.ExplainQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["formula", "formula", c.string, "required"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["top", "top", c.integer, "defaulted"],
]);

export const Contribution = c.struct<m.Contribution>([
  ["id", "id", c.uint64, "defaulted"],
  ["value", "value", c.number, "defaulted"],
]);

export const Term = c.struct<m.Term>([
  ["term", "term", c.string, "defaulted"],
  ["in", "in", c.string, "defaulted"],
  ["value", "value", c.number, "defaulted"],
  ["contributors", "contributors", c.integer, "defaulted"],
  ["agents", "agents", c.list(Contribution), "defaulted"],
]);

export const ExplainAnswer = c.struct<m.ExplainAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["value", "value", c.number, "defaulted"],
  ["terms", "terms", c.list(Term), "defaulted"],
]);

export const ReleaseQuery = c.struct<m.ReleaseQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["key", "key", c.string, "required"],
  ["group", "group", c.string, "defaulted"],
]);

export const ReleaseAnswer = c.struct<m.ReleaseAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
]);

export const View = c.struct<m.View>([
  ["everyone", "everyone", c.boolean, "defaulted"],
  ["all", "all", c.boolean, "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
]);

export const Bookmark = c.struct<m.Bookmark>([
  ["lineage", "lineage", c.string, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["event", "event", c.integer, "defaulted"],
]);

export const FrameQuery = c.struct<m.FrameQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["everyone", "everyone", c.boolean, "defaulted"],
  ["all", "all", c.boolean, "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
]);

export const FrameCursor = c.struct<wire.FrameCursor>([
  ["tick", "tick", c.integer, "required"],
  ["slot", "slot", c.integer, "required"],
  ["event", "event", c.integer, "required"],
]);

export const FramePageQuery = c.struct<wire.FramePageQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["everyone", "everyone", c.boolean, "defaulted"],
  ["all", "all", c.boolean, "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
  ["owner", "owner", c.string, "defaulted"],
  ["since", "since", Bookmark, "required"],
  ["page", "page", FrameCursor, "optional"],
  ["maxBytes", "max_bytes", c.integer, "defaulted"],
]);

export const FramePage = c.struct<wire.FramePage>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["bookmark", "bookmark", Bookmark, "defaulted"],
  ["missed", "missed", c.boolean, "defaulted"],
  ["ids", "ids", c.bytes, "defaulted"],
  ["pos", "pos", c.bytes, "defaulted"],
  ["velocity", "velocity", c.bytes, "defaulted"],
  ["facing", "facing", c.bytes, "defaulted"],
  ["state", "state", c.bytes, "defaulted"],
  ["events", "events", c.bytes, "defaulted"],
  ["next", "next", FrameCursor, "optional"],
  ["host", "host", c.string, "defaulted"],
]);

export const Lease = c.struct<m.Lease>([
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
]);

export const Gate = c.struct<m.Gate>([
  ["name", "name", c.string, "defaulted"],
  ["min", "min", c.array(c.number, 3), "defaulted"],
  ["max", "max", c.array(c.number, 3), "defaulted"],
  ["shut", "shut", c.boolean, "defaulted"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["round", "round", c.boolean, "defaulted"],
  ["blocks", "blocks", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
]);

export const GateChange = c.struct<m.GateChange>([
  ["name", "name", c.string, "required"],
  ["shut", "shut", c.boolean, "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
  ["remove", "remove", c.boolean, "defaulted"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["round", "round", c.boolean, "defaulted"],
  ["blocks", "blocks", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
]);

export const Obstacle = c.struct<m.Obstacle>([
  ["name", "name", c.string, "defaulted"],
  ["min", "min", c.array(c.number, 3), "defaulted"],
  ["max", "max", c.array(c.number, 3), "defaulted"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["round", "round", c.boolean, "defaulted"],
  ["blocks", "blocks", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
]);

export const ObstacleChange = c.struct<m.ObstacleChange>([
  ["name", "name", c.string, "required"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["round", "round", c.boolean, "defaulted"],
  ["blocks", "blocks", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
  ["remove", "remove", c.boolean, "defaulted"],
]);

export const Patch = c.struct<m.Patch>([
  ["name", "name", c.string, "defaulted"],
  ["min", "min", c.array(c.number, 3), "defaulted"],
  ["max", "max", c.array(c.number, 3), "defaulted"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["triangles", "triangles", c.integer, "defaulted"],
  ["bytes", "bytes", c.integer, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
]);

export const PatchLink = c.struct<m.PatchLink>([
  ["from", "from", c.array(c.number, 3), "required"],
  ["to", "to", c.array(c.number, 3), "required"],
  ["kind", "kind", c.string, "defaulted"],
  ["twoWay", "two_way", c.boolean, "defaulted"],
  ["cost", "cost", c.number, "defaulted"],
]);

export const PatchChange = c.struct<m.PatchChange>([
  ["name", "name", c.string, "required"],
  ["vertices", "vertices", c.list(c.number), "defaulted"],
  ["polygons", "polygons", c.list(c.list(c.integer)), "defaulted"],
  ["triangles", "triangles", c.list(c.integer), "defaulted"],
  ["areas", "areas", c.list(c.string), "defaulted"],
  ["detail", "detail", c.list(c.list(c.integer)), "defaulted"],
  ["links", "links", c.list(PatchLink), "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
  ["yaw", "yaw", c.number, "defaulted"],
  ["at", "at", c.array(c.number, 3), "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["owned", "owned", c.boolean, "defaulted"],
  ["claim", "claim", c.boolean, "defaulted"],
  ["remove", "remove", c.boolean, "defaulted"],
]);

export const ListQuery = c.struct<m.ListQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["prefix", "prefix", c.string, "defaulted"],
  ["cursor", "cursor", c.integer, "defaulted"],
]);

export const ObstacleListAnswer = c.struct<m.ObstacleListAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["items", "items", c.list(Obstacle), "defaulted"],
  ["next", "next", c.integer, "defaulted"],
]);

export const PatchListAnswer = c.struct<m.PatchListAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["items", "items", c.list(Patch), "defaulted"],
  ["next", "next", c.integer, "defaulted"],
]);

export const InstanceChange = c.struct<m.InstanceChange>([
  ["id", "id", c.string, "required"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
  ["remove", "remove", c.boolean, "defaulted"],
]);

export const Instance = c.struct<m.Instance>([
  ["id", "id", c.string, "defaulted"],
  ["agents", "agents", c.integer, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["leader", "leader", c.string, "defaulted"],
  ["ttlMs", "ttl_ms", c.integer, "defaulted"],
]);

export const InstancesRequest = c.struct<wire.InstancesRequest>([
  ["v", "v", c.integer, "required"],
  ["key", "key", c.string, "defaulted"],
  ["timeoutMs", "timeout_ms", c.integer, "defaulted"],
  ["changes", "changes", c.list(InstanceChange), "defaulted"],
  ["list", "list", c.boolean, "defaulted"],
  ["prefix", "prefix", c.string, "defaulted"],
  ["after", "after", c.string, "defaulted"],
]);

export const RowGroup = c.struct<wire.RowGroup>([
  ["code", "code", c.string, "defaulted"],
  ["message", "message", c.string, "defaulted"],
  ["rows", "rows", c.bytes, "defaulted"],
]);

export const InstancesReply = c.struct<wire.InstancesReply>([
  ["v", "v", c.integer, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["refused", "refused", c.list(RowGroup), "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["instances", "instances", c.list(Instance), "defaulted"],
  ["more", "more", c.boolean, "defaulted"],
]);

export const LevelQuery = c.struct<m.LevelQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["offset", "offset", c.integer, "defaulted"],
]);

export const LevelAnswer = c.struct<m.LevelAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["levelHash", "level_hash", c.string, "defaulted"],
  ["size", "size", c.integer, "defaulted"],
  ["data", "data", c.bytes, "defaulted"],
]);

export const Link = c.struct<m.Link>([
  ["from", "from", c.array(c.number, 3), "required"],
  ["to", "to", c.array(c.number, 3), "required"],
  ["kind", "kind", c.string, "required"],
  ["twoWay", "two_way", c.boolean, "defaulted"],
  ["cost", "cost", c.number, "required"],
  ["id", "id", c.integer, "required"],
]);

export const LinksQuery = c.struct<m.LinksQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["min", "min", c.array(c.number, 3), "optional"],
  ["max", "max", c.array(c.number, 3), "optional"],
  ["route", "route", c.string, "defaulted"],
  ["all", "all", c.boolean, "defaulted"],
  ["version", "version", c.string, "defaulted"],
  ["after", "after", Link, "optional"],
]);

export const LinksAnswer = c.struct<m.LinksAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["levelHash", "level_hash", c.string, "defaulted"],
  ["version", "version", c.string, "defaulted"],
  ["unchanged", "unchanged", c.boolean, "defaulted"],
  ["came", "came", c.list(Link), "defaulted"],
  ["went", "went", c.list(Link), "defaulted"],
  ["next", "next", Link, "optional"],
]);

export const Waypoints = c.struct<m.Waypoints>([
  ["points", "points", c.list(c.array(c.number, 3)), "required"],
  ["links", "links", c.list(PathLink), "defaulted"],
]);

export const PathQuery = c.struct<m.PathQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["from", "from", c.array(c.number, 3), "optional"],
  ["to", "to", c.array(c.number, 3), "required"],
  ["avoid", "avoid", c.string, "defaulted"],
  ["route", "route", c.string, "defaulted"],
  ["budget", "budget", c.integer, "defaulted"],
  ["or", "or", c.list(c.array(c.number, 3)), "defaulted"],
  ["within", "within", c.number, "defaulted"],
  ["sight", "sight", c.boolean, "defaulted"],
  ["ground", "ground", c.boolean, "defaulted"],
  ["links", "links", c.list(c.string), "defaulted"],
  ["onLink", "on_link", PathLink, "optional"],
  ["costs", "costs", c.boolean, "defaulted"],
  ["along", "along", Waypoints, "optional"],
]);

export const SampleAnswer = c.struct<m.SampleAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["value", "value", c.number, "defaulted"],
]);

export const AgentsQuery = c.struct<m.AgentsQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["cursor", "cursor", c.integer, "defaulted"],
]);

export const AgentsAnswer = c.struct<m.AgentsAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["agents", "agents", c.list(Agent), "defaulted"],
  ["next", "next", c.integer, "defaulted"],
]);

export const NearestQuery = c.struct<m.NearestQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["at", "at", c.array(c.number, 3), "required"],
  ["within", "within", c.number, "defaulted"],
  ["route", "route", c.string, "defaulted"],
]);

export const NearestAnswer = c.struct<m.NearestAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["at", "at", c.array(c.number, 3), "defaulted"],
  ["distance", "distance", c.number, "defaulted"],
  ["area", "area", c.string, "defaulted"],
]);

export const RayQuery = c.struct<m.RayQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["from", "from", c.array(c.number, 3), "required"],
  ["to", "to", c.array(c.number, 3), "required"],
  ["sight", "sight", c.boolean, "defaulted"],
  ["route", "route", c.string, "defaulted"],
]);

export const RayAnswer = c.struct<m.RayAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["clear", "clear", c.boolean, "defaulted"],
  ["at", "at", c.array(c.number, 3), "defaulted"],
  ["normal", "normal", c.array(c.number, 3), "defaulted"],
]);

export const SlideQuery = c.struct<m.SlideQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["from", "from", c.array(c.number, 3), "required"],
  ["to", "to", c.array(c.number, 3), "required"],
  ["route", "route", c.string, "defaulted"],
]);

export const SlideAnswer = c.struct<m.SlideAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["at", "at", c.array(c.number, 3), "defaulted"],
]);

export const RandomQuery = c.struct<m.RandomQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "defaulted"],
  ["seed", "seed", c.uint64, "defaulted"],
  ["count", "count", c.integer, "defaulted"],
  ["skip", "skip", c.integer, "defaulted"],
  ["route", "route", c.string, "defaulted"],
]);

export const RandomAnswer = c.struct<m.RandomAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["points", "points", c.list(c.array(c.number, 3)), "defaulted"],
]);

export const NearbyQuery = c.struct<m.NearbyQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "required"],
  ["who", "who", c.string, "defaulted"],
  ["walk", "walk", c.boolean, "defaulted"],
  ["visible", "visible", c.boolean, "defaulted"],
  ["cone", "cone", c.number, "defaulted"],
  ["count", "count", c.integer, "defaulted"],
  ["route", "route", c.string, "defaulted"],
]);

export const Neighbour = c.struct<m.Neighbour>([
  ["id", "id", c.uint64, "defaulted"],
  ["at", "at", c.array(c.number, 3), "defaulted"],
  ["distance", "distance", c.number, "defaulted"],
]);

export const NearbyAnswer = c.struct<m.NearbyAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["agents", "agents", c.list(Neighbour), "defaulted"],
  ["more", "more", c.boolean, "defaulted"],
]);

export const StatusQuery = c.struct<m.StatusQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
]);

export const Problem = c.struct<m.Problem>([
  ["code", "code", c.string, "defaulted"],
  ["member", "member", c.string, "defaulted"],
  ["message", "message", c.string, "defaulted"],
]);

export const Member = c.struct<m.Member>([
  ["id", "id", c.string, "defaulted"],
  ["role", "role", c.string, "defaulted"],
  ["version", "version", c.string, "defaulted"],
  ["cores", "cores", c.integer, "defaulted"],
  ["process", "process", c.string, "defaulted"],
  ["cpuSeconds", "cpu_seconds", c.number, "defaulted"],
  ["memoryBytes", "memory_bytes", c.integer, "defaulted"],
  ["bytesIn", "bytes_in", c.integer, "defaulted"],
  ["bytesOut", "bytes_out", c.integer, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["shards", "shards", c.integer, "defaulted"],
  ["maps", "maps", c.integer, "defaulted"],
  ["queries", "queries", c.integer, "defaulted"],
  ["instances", "instances", c.integer, "defaulted"],
  ["instanceTicks", "instance_ticks", c.integer, "defaulted"],
]);

export const Status = c.struct<m.Status>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["world", "world", c.string, "defaulted"],
  ["instance", "instance", c.string, "defaulted"],
  ["tickRate", "tick_rate", c.number, "defaulted"],
  ["agents", "agents", c.integer, "defaulted"],
  ["offMesh", "off_mesh", c.integer, "defaulted"],
  ["movers", "movers", c.integer, "defaulted"],
  ["owners", "owners", c.integer, "defaulted"],
  ["gates", "gates", c.list(Gate), "defaulted"],
  ["obstacles", "obstacles", c.integer, "defaulted"],
  ["patches", "patches", c.integer, "defaulted"],
  ["checksum", "checksum", c.string, "defaulted"],
  ["levelHash", "level_hash", c.string, "defaulted"],
  ["configHash", "config_hash", c.string, "defaulted"],
  ["up", "up", c.string, "defaulted"],
  ["metre", "metre", c.number, "defaulted"],
  ["areas", "areas", c.list(c.string), "defaulted"],
  ["min", "min", c.array(c.number, 3), "defaulted"],
  ["max", "max", c.array(c.number, 3), "defaulted"],
  ["agentRadius", "agent_radius", c.number, "defaulted"],
  ["lineage", "lineage", c.string, "defaulted"],
  ["problems", "problems", c.list(Problem), "defaulted"],
  ["leader", "leader", c.string, "defaulted"],
  ["epoch", "epoch", c.integer, "defaulted"],
  ["propagators", "propagators", c.integer, "defaulted"],
  ["pathfinders", "pathfinders", c.integer, "defaulted"],
  ["members", "members", c.list(Member), "defaulted"],
]);

export const TickReport = c.struct<m.TickReport>([
  ["v", "v", c.integer, "defaulted"],
  ["epoch", "epoch", c.integer, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["gatesTick", "gates_tick", c.integer, "defaulted"],
  ["agents", "agents", c.integer, "defaulted"],
  ["rows", "rows", c.integer, "defaulted"],
  ["waiting", "waiting", c.integer, "defaulted"],
  ["movers", "movers", c.integer, "defaulted"],
  ["moversWaiting", "movers_waiting", c.integer, "defaulted"],
  ["paths", "paths", c.integer, "defaulted"],
  ["cacheHits", "cache_hits", c.integer, "defaulted"],
  ["cacheMisses", "cache_misses", c.integer, "defaulted"],
  ["cacheBytes", "cache_bytes", c.integer, "defaulted"],
  ["redisBytes", "redis_bytes", c.integer, "defaulted"],
  ["totalMs", "total_ms", c.number, "defaulted"],
  ["late", "late", c.boolean, "defaulted"],
  ["snapMs", "snap_ms", c.number, "defaulted"],
  ["mapsMs", "maps_ms", c.number, "defaulted"],
  ["reduceMs", "reduce_ms", c.number, "defaulted"],
  ["commitMs", "commit_ms", c.number, "defaulted"],
]);

export const Update = c.struct<wire.Update>([
  ["v", "v", c.integer, "required"],
  ["op", "op", c.string, "required"],
  ["owner", "owner", c.string, "required"],
  ["session", "session", c.uint64, "defaulted"],
  ["seq", "seq", c.integer, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["tellHeld", "tell_held", c.boolean, "defaulted"],
  ["ids", "ids", c.bytes, "defaulted"],
  ["pos", "pos", c.bytes, "defaulted"],
  ["factions", "factions", c.list(c.string), "defaulted"],
  ["faction", "faction", c.bytes, "defaulted"],
  ["profiles", "profiles", c.list(c.string), "defaulted"],
  ["profile", "profile", c.bytes, "defaulted"],
  ["strength", "strength", c.bytes, "defaulted"],
  ["facing", "facing", c.bytes, "defaulted"],
  ["ttl", "ttl_ms", c.bytes, "defaulted"],
  ["kind", "kind", c.bytes, "defaulted"],
  ["target", "target", c.bytes, "defaulted"],
  ["patrols", "patrols", c.list(c.list(c.array(c.number, 3))), "defaulted"],
  ["routes", "routes", c.list(c.string), "defaulted"],
  ["route", "route", c.bytes, "defaulted"],
  ["within", "within", c.bytes, "defaulted"],
  ["speed", "speed", c.bytes, "defaulted"],
  ["radius", "radius", c.bytes, "defaulted"],
  ["tag", "tag", c.bytes, "defaulted"],
  ["gates", "gates", c.list(GateChange), "defaulted"],
  ["obstacles", "obstacles", c.list(ObstacleChange), "defaulted"],
  ["patches", "patches", c.list(PatchChange), "defaulted"],
]);

export const UpdateReply = c.struct<wire.UpdateReply>([
  ["v", "v", c.integer, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["lineage", "lineage", c.string, "defaulted"],
  ["session", "session", c.uint64, "defaulted"],
  ["ownerTimeoutMs", "owner_timeout_ms", c.integer, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["refused", "refused", c.list(RowGroup), "defaulted"],
  ["warnings", "warnings", c.list(RowGroup), "defaulted"],
  ["inside", "inside", c.bytes, "defaulted"],
]);

export const Watch = c.struct<m.Watch>([
  ["id", "id", c.uint64, "required"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "defaulted"],
  ["who", "who", c.string, "defaulted"],
  ["visible", "visible", c.boolean, "defaulted"],
  ["cone", "cone", c.number, "defaulted"],
  ["count", "count", c.integer, "defaulted"],
  ["lingerMs", "linger_ms", c.number, "optional"],
  ["formula", "formula", c.string, "defaulted"],
  ["above", "above", c.number, "defaulted"],
  ["margin", "margin", c.number, "optional"],
]);

export const WatchQuery = c.struct<m.WatchQuery>([
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["maxAgeMs", "max_age_ms", c.number, "defaulted"],
  ["id", "id", c.uint64, "required"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "defaulted"],
  ["who", "who", c.string, "defaulted"],
  ["visible", "visible", c.boolean, "defaulted"],
  ["cone", "cone", c.number, "defaulted"],
  ["count", "count", c.integer, "defaulted"],
  ["lingerMs", "linger_ms", c.number, "optional"],
  ["formula", "formula", c.string, "defaulted"],
  ["above", "above", c.number, "defaulted"],
  ["margin", "margin", c.number, "optional"],
]);

export const WatchAnswer = c.struct<m.WatchAnswer>([
  ["tick", "tick", c.integer, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["snapped", "snapped", c.boolean, "defaulted"],
  ["error", "error", Refusal, "optional"],
]);

export const WatchState = c.struct<wire.WatchState>([
  ["id", "id", c.uint64, "required"],
  ["agent", "agent", c.uint64, "optional"],
  ["faction", "faction", c.string, "defaulted"],
  ["points", "points", c.record(c.array(c.number, 3)), "defaulted"],
  ["agents", "agents", c.record(c.uint64), "defaulted"],
  ["facings", "facings", c.record(c.number), "defaulted"],
  ["at", "at", c.array(c.number, 3), "optional"],
  ["radius", "radius", c.number, "defaulted"],
  ["who", "who", c.string, "defaulted"],
  ["visible", "visible", c.boolean, "defaulted"],
  ["cone", "cone", c.number, "defaulted"],
  ["count", "count", c.integer, "defaulted"],
  ["lingerMs", "linger_ms", c.number, "optional"],
  ["formula", "formula", c.string, "defaulted"],
  ["above", "above", c.number, "defaulted"],
  ["margin", "margin", c.number, "optional"],
  ["inside", "inside", c.bytes, "defaulted"],
  ["fault", "fault", c.string, "optional"],
]);

export const EventsRequest = c.struct<wire.EventsRequest>([
  ["v", "v", c.integer, "required"],
  ["group", "group", c.string, "defaulted"],
  ["seq", "seq", c.integer, "defaulted"],
  ["set", "set", c.list(WatchState), "defaulted"],
  ["drop", "drop", c.list(c.uint64), "defaulted"],
  ["more", "more", c.boolean, "defaulted"],
  ["minTick", "min_tick", c.integer, "defaulted"],
  ["lineage", "lineage", c.string, "defaulted"],
]);

export const EventsReply = c.struct<wire.EventsReply>([
  ["v", "v", c.integer, "defaulted"],
  ["error", "error", Refusal, "optional"],
  ["host", "host", c.string, "defaulted"],
  ["tick", "tick", c.integer, "defaulted"],
  ["current", "current", c.boolean, "defaulted"],
  ["lineage", "lineage", c.string, "defaulted"],
  ["ageMs", "age_ms", c.number, "defaulted"],
  ["tickRate", "tick_rate", c.number, "defaulted"],
  ["events", "events", c.bytes, "defaulted"],
  ["faults", "faults", c.list(Refusal), "defaulted"],
]);
