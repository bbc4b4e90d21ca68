// Code generated from pkg/msg by go test ./internal/tools/sdkgen -update. DO NOT EDIT.
// Include kehai.h, which explains these.
KEHAI_GET_VALUE(kehai_get_world, kehai_world, 1)
KEHAI_GET_STRUCT(kehai_get_ack, kehai_ack, 2)
KEHAI_GET_STRUCT(kehai_get_frame, kehai_frame, 3)
KEHAI_GET_LIST(kehai_get_sample_answer_list, kehai_sample_answer, kehai_sample_answer_list, 4)
KEHAI_GET_LIST(kehai_get_path_answer_list, kehai_path_answer, kehai_path_answer_list, 5)
KEHAI_GET_LIST(kehai_get_best_answer_list, kehai_best_answer, kehai_best_answer_list, 6)
KEHAI_GET_LIST(kehai_get_release_answer_list, kehai_release_answer, kehai_release_answer_list, 7)
KEHAI_GET_LIST(kehai_get_explain_answer_list, kehai_explain_answer, kehai_explain_answer_list, 8)
KEHAI_GET_LIST(kehai_get_nearest_answer_list, kehai_nearest_answer, kehai_nearest_answer_list, 9)
KEHAI_GET_LIST(kehai_get_ray_answer_list, kehai_ray_answer, kehai_ray_answer_list, 10)
KEHAI_GET_LIST(kehai_get_slide_answer_list, kehai_slide_answer, kehai_slide_answer_list, 11)
KEHAI_GET_LIST(kehai_get_random_answer_list, kehai_random_answer, kehai_random_answer_list, 12)
KEHAI_GET_LIST(kehai_get_nearby_answer_list, kehai_nearby_answer, kehai_nearby_answer_list, 13)
KEHAI_GET_LIST(kehai_get_links_answer_list, kehai_links_answer, kehai_links_answer_list, 14)
KEHAI_GET_LIST(kehai_get_level_answer_list, kehai_level_answer, kehai_level_answer_list, 15)
KEHAI_GET_STRUCT(kehai_get_links_answer, kehai_links_answer, 14)
KEHAI_GET_STRUCT(kehai_get_random_answer, kehai_random_answer, 12)
KEHAI_GET_LIST(kehai_get_byte_list, uint8_t, kehai_byte_list, 16)
KEHAI_GET_STRUCT(kehai_get_status, kehai_status, 17)
KEHAI_GET_LIST(kehai_get_agent_list, kehai_agent, kehai_agent_list, 18)
KEHAI_GET_LIST(kehai_get_obstacle_list, kehai_obstacle, kehai_obstacle_list, 19)
KEHAI_GET_LIST(kehai_get_patch_list, kehai_patch, kehai_patch_list, 20)
KEHAI_GET_STRUCT(kehai_get_events, kehai_events, 21)
KEHAI_GET_LIST(kehai_get_instance_list, kehai_instance, kehai_instance_list, 22)
KEHAI_GET_LIST(kehai_get_restore_list, kehai_restore, kehai_restore_list, 23)
KEHAI_GET_LIST(kehai_get_tick_report_list, kehai_tick_report, kehai_tick_report_list, 24)
KEHAI_GET_VALUE(kehai_get_tick, kehai_tick, 25)
KEHAI_GET_VALUE(kehai_get_follower, kehai_follower, 26)
KEHAI_GET_LIST(kehai_get_step_list, kehai_step, kehai_step_list, 27)
KEHAI_GET_VALUE(kehai_get_int, int32_t, 28)
KEHAI_GET_LIST(kehai_get_followed_path_list, kehai_followed_path, kehai_followed_path_list, 29)
KEHAI_GET_VALUE(kehai_get_link_watcher, kehai_link_watcher, 30)
KEHAI_GET_STRUCT(kehai_get_link_changes, kehai_link_changes, 31)
KEHAI_GET_VALUE(kehai_get_queue, kehai_queue, 32)
KEHAI_GET_LIST(kehai_get_call_list, kehai_call, kehai_call_list, 33)

// Connects to a world of a cluster, which need not be running yet. The connection is remade for as long as it takes.
// Read it with kehai_get_world.
static inline kehai_call kehai_connect(const kehai_connect_options *options) {
  return kehai_start(KEHAI_ABI, 0, 0, options, options != NULL);
}

// Runs a world in this process, with the same calls and answers as a cluster's. Read it with kehai_get_world.
static inline kehai_call kehai_open(const kehai_engine_options *options) {
  return kehai_start(KEHAI_ABI, 0, 1, options, options != NULL);
}

// Closes the handle. Closing it again is no error.
static inline kehai_call kehai_follower_close(kehai_follower follower) {
  return kehai_start(KEHAI_ABI, follower.id, 2, NULL, 0);
}

// Closes the handle. Closing it again is no error.
static inline kehai_call kehai_link_watcher_close(kehai_link_watcher link_watcher) {
  return kehai_start(KEHAI_ABI, link_watcher.id, 2, NULL, 0);
}

// Closes the handle. Closing it again is no error. Changes under way get 3 s to end, and then all that the handle owns
// leaves the world.
static inline kehai_call kehai_world_close(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 2, NULL, 0);
}

// Closes the handle. Closing it again is no error.
static inline kehai_call kehai_queue_close(kehai_queue queue) {
  return kehai_start(KEHAI_ABI, queue.id, 2, NULL, 0);
}

// Adds or replaces agents, which then belong to this world handle and leave with it. Read it with kehai_get_ack.
static inline kehai_call kehai_world_upsert(kehai_world world, const kehai_agent *agents, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 3, agents, count);
}

// Upserts agents, and takes them over from other owners. Read it with kehai_get_ack.
static inline kehai_call kehai_world_claim(kehai_world world, const kehai_agent *agents, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 4, agents, count);
}

// Adds or replaces agents that have no owner, and stay until they are removed. Read it with kehai_get_ack.
static inline kehai_call kehai_world_put(kehai_world world, const kehai_agent *agents, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 5, agents, count);
}

// Removes the caller's own or ownerless agents. An unknown id is accepted. Read it with kehai_get_ack.
static inline kehai_call kehai_world_remove(kehai_world world, const kehai_agent_id *ids, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 6, ids, count);
}

// Makes agents movers, which Kehai walks, or gives movers new orders. Read it with kehai_get_ack.
static inline kehai_call kehai_world_order(kehai_world world, const kehai_order *orders, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 7, orders, count);
}

// Opens, shuts, adds or removes gates. Read it with kehai_get_ack.
static inline kehai_call kehai_world_set_gates(kehai_world world, const kehai_gate_change *changes, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 8, changes, count);
}

// Adds, replaces or removes obstacles. Read it with kehai_get_ack.
static inline kehai_call kehai_world_set_obstacles(kehai_world world, const kehai_obstacle_change *changes, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 9, changes, count);
}

// Adds, replaces or removes patches. Read it with kehai_get_ack.
static inline kehai_call kehai_world_set_patches(kehai_world world, const kehai_patch_change *changes, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 10, changes, count);
}

// Gives the movers that have changed since the last frame, and what has happened to them. After an error, ask again
// with the same frame: nothing is lost. Both `last` and `query` may be NULL. Read it with kehai_get_frame.
static inline kehai_call kehai_world_poll_frame(kehai_world world, const kehai_frame *last, const kehai_frame_query *query) {
  kehai_frame_request request = kehai_frame_after(last, query);
  return kehai_start(KEHAI_ABI, world.id, 11, &request, 1);
}

// Polls for a frame once there is a later tick than the last frame's. Both `last` and `query` may be NULL. Read it with
// kehai_get_frame.
static inline kehai_call kehai_world_wait_frame(kehai_world world, const kehai_frame *last, const kehai_frame_query *query) {
  kehai_frame_request request = kehai_frame_after(last, query);
  return kehai_start(KEHAI_ABI, world.id, 12, &request, 1);
}

// Gives a formula's value at a point. Read it with kehai_get_sample_answer_list.
static inline kehai_call kehai_world_sample(kehai_world world, const kehai_sample_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 13, queries, count);
}

// Gives the cheapest way between two points. Read it with kehai_get_path_answer_list.
static inline kehai_call kehai_world_path(kehai_world world, const kehai_path_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 14, queries, count);
}

// Says where to stand. Read it with kehai_get_best_answer_list.
static inline kehai_call kehai_world_best(kehai_world world, const kehai_best_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 15, queries, count);
}

// Ends held claims. Read it with kehai_get_release_answer_list.
static inline kehai_call kehai_world_release(kehai_world world, const kehai_release_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 16, queries, count);
}

// Gives a formula's terms at a point, and the agents behind them. Read it with kehai_get_explain_answer_list.
static inline kehai_call kehai_world_explain(kehai_world world, const kehai_explain_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 17, queries, count);
}

// Gives the nearest open ground to a point. Read it with kehai_get_nearest_answer_list.
static inline kehai_call kehai_world_nearest(kehai_world world, const kehai_nearest_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 18, queries, count);
}

// Follows a straight line along the ground, or a line of sight. Read it with kehai_get_ray_answer_list.
static inline kehai_call kehai_world_ray(kehai_world world, const kehai_ray_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 19, queries, count);
}

// Says where a pushed body ends, sliding along walls. Read it with kehai_get_slide_answer_list.
static inline kehai_call kehai_world_slide(kehai_world world, const kehai_slide_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 20, queries, count);
}

// Gives random points, even by area. Read it with kehai_get_random_answer_list.
static inline kehai_call kehai_world_random(kehai_world world, const kehai_random_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 21, queries, count);
}

// Gives the agents near a place, nearest first. Read it with kehai_get_nearby_answer_list.
static inline kehai_call kehai_world_nearby(kehai_world world, const kehai_nearby_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 22, queries, count);
}

// Gives a page of the links that differ from the level file's. Read it with kehai_get_links_answer_list.
static inline kehai_call kehai_world_links(kehai_world world, const kehai_links_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 23, queries, count);
}

// Gives a part of the level file. Read it with kehai_get_level_answer_list.
static inline kehai_call kehai_world_level(kehai_world world, const kehai_level_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 24, queries, count);
}

// Gives all the pages of links as one. `query` may be NULL. Read it with kehai_get_links_answer.
static inline kehai_call kehai_world_list_links(kehai_world world, const kehai_links_query *query) {
  return kehai_start(KEHAI_ABI, world.id, 25, query, query != NULL);
}

// Gives up to 1,048,576 random points, which it asks for in parts. Read it with kehai_get_random_answer.
static inline kehai_call kehai_world_random_points(kehai_world world, const kehai_random_query *query) {
  return kehai_start(KEHAI_ABI, world.id, 26, query, query != NULL);
}

// Gives the whole level file, checked against its hash. `fresh` may be NULL. Read it with kehai_get_byte_list.
static inline kehai_call kehai_world_fetch_level(kehai_world world, const kehai_fresh *fresh) {
  return kehai_start(KEHAI_ABI, world.id, 27, fresh, fresh != NULL);
}

// Describes the newest tick. `fresh` may be NULL. Read it with kehai_get_status.
static inline kehai_call kehai_world_status(kehai_world world, const kehai_fresh *fresh) {
  return kehai_start(KEHAI_ABI, world.id, 28, fresh, fresh != NULL);
}

// Lists every agent in the world. Read it with kehai_get_agent_list.
static inline kehai_call kehai_world_agents(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 29, NULL, 0);
}

// Lists the obstacles whose names start with a prefix, in order of name. `prefix` may be NULL. Read it with
// kehai_get_obstacle_list.
static inline kehai_call kehai_world_obstacles(kehai_world world, const char *prefix) {
  return kehai_start(KEHAI_ABI, world.id, 30, &prefix, 1);
}

// Lists the patches whose names start with a prefix, in order of name. `prefix` may be NULL. Read it with
// kehai_get_patch_list.
static inline kehai_call kehai_world_patches(kehai_world world, const char *prefix) {
  return kehai_start(KEHAI_ABI, world.id, 31, &prefix, 1);
}

// Adds or replaces watches. It ends once their first events are ready. Read it with kehai_get_ack.
static inline kehai_call kehai_world_watch(kehai_world world, const kehai_watch *watches, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 32, watches, count);
}

// Removes watches, and all who are in them leave. An unknown id is accepted.
static inline kehai_call kehai_world_unwatch(kehai_world world, const kehai_watch_id *ids, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 33, ids, count);
}

// Gives what has happened to the watches since the last poll. On a cluster it ends at once. Read it with
// kehai_get_events.
static inline kehai_call kehai_world_poll_events(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 34, NULL, 0);
}

// Polls once there are events, or the watches go stale or catch up. It has no timeout. Read it with kehai_get_events.
static inline kehai_call kehai_world_wait_events(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 35, NULL, 0);
}

// Makes and removes instances of the world. Once it has ended, a new instance answers. Read it with kehai_get_ack.
static inline kehai_call kehai_world_set_instances(kehai_world world, const kehai_instance_change *changes, size_t count) {
  return kehai_start(KEHAI_ABI, world.id, 36, changes, count);
}

// Lists the instances whose ids start with a prefix, in order of id. `prefix` may be NULL. Read it with
// kehai_get_instance_list.
static inline kehai_call kehai_world_instances(kehai_world world, const char *prefix) {
  return kehai_start(KEHAI_ABI, world.id, 37, &prefix, 1);
}

// Gives a handle of an instance, which need not exist yet. Handles of one id share what they own, which leaves with the
// last of them or with the world's own handle. It ends at once, unless the last one is still closing. Read it with
// kehai_get_world.
static inline kehai_call kehai_world_instance(kehai_world world, const char *id) {
  return kehai_start(KEHAI_ABI, world.id, 38, &id, 1);
}

// Lists the times since the last poll that the cluster dropped this handle's agents and they were sent again. It ends
// at once. Read it with kehai_get_restore_list.
static inline kehai_call kehai_world_poll_restores(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 39, NULL, 0);
}

// Gives a cluster's reports of its ticks since the last poll, up to the newest 1,024. The first poll begins to listen.
// Read it with kehai_get_tick_report_list.
static inline kehai_call kehai_world_poll_ticks(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 40, NULL, 0);
}

// Moves the manual clock of an engine on. The next call takes the steps that are then due, up to a second's worth.
static inline kehai_call kehai_world_advance(kehai_world world, double seconds) {
  return kehai_start(KEHAI_ABI, world.id, 41, &seconds, 1);
}

// Has an engine read its files again, and gives the first tick under them. Agents, gates, obstacles and patches stay.
// Read it with kehai_get_tick.
static inline kehai_call kehai_world_reload(kehai_world world) {
  return kehai_start(KEHAI_ABI, world.id, 42, NULL, 0);
}

// Reloads an engine from memory. Read it with kehai_get_tick.
static inline kehai_call kehai_world_replace(kehai_world world, const kehai_replacement *files) {
  return kehai_start(KEHAI_ABI, world.id, 43, files, files != NULL);
}

// Makes a follower, which keeps paths fresh for NPCs that the game moves itself. It ends at once. `options` may be
// NULL. Read it with kehai_get_follower.
static inline kehai_call kehai_world_follower(kehai_world world, const kehai_follow_options *options) {
  return kehai_start(KEHAI_ABI, world.id, 44, options, options != NULL);
}

// Starts keeping paths for NPCs, in place of any that they had. It ends at once.
static inline kehai_call kehai_follower_follow(kehai_follower follower, const kehai_follow_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, follower.id, 45, queries, count);
}

// Stops keeping paths for NPCs. It ends at once.
static inline kehai_call kehai_follower_forget(kehai_follower follower, const kehai_agent_id *npcs, size_t count) {
  return kehai_start(KEHAI_ABI, follower.id, 46, npcs, count);
}

// Notes where NPCs and their targets are, and says what each should do next. It ends at once. Read it with
// kehai_get_step_list.
static inline kehai_call kehai_follower_step(kehai_follower follower, const kehai_step_query *queries, size_t count) {
  return kehai_start(KEHAI_ABI, follower.id, 47, queries, count);
}

// Checks the paths in use, replaces those that have gone stale, and gives their number. Read it with kehai_get_int.
static inline kehai_call kehai_follower_refresh(kehai_follower follower) {
  return kehai_start(KEHAI_ABI, follower.id, 48, NULL, 0);
}

// Gives NPCs' whole paths. It ends at once. Read it with kehai_get_followed_path_list.
static inline kehai_call kehai_follower_path(kehai_follower follower, const kehai_agent_id *npcs, size_t count) {
  return kehai_start(KEHAI_ABI, follower.id, 49, npcs, count);
}

// Makes a watcher of the links that a query lists. It ends at once. `query` may be NULL. Read it with
// kehai_get_link_watcher.
static inline kehai_call kehai_world_link_watcher(kehai_world world, const kehai_links_query *query) {
  return kehai_start(KEHAI_ABI, world.id, 50, query, query != NULL);
}

// Gives the links that came and went since the last poll that succeeded. The first compares with the level file.
// `fresh` may be NULL. Read it with kehai_get_link_changes.
static inline kehai_call kehai_link_watcher_poll(kehai_link_watcher link_watcher, const kehai_fresh *fresh) {
  return kehai_start(KEHAI_ABI, link_watcher.id, 51, fresh, fresh != NULL);
}

// Makes a queue, through which one thread can wait for any number of calls. Read it with kehai_get_queue.
static inline kehai_call kehai_open_queue(void) {
  return kehai_start(KEHAI_ABI, 0, 52, NULL, 0);
}

// Has the queue list each call once it has ended. It ends at once.
static inline kehai_call kehai_queue_add(kehai_queue queue, const kehai_call *calls, size_t count) {
  return kehai_start(KEHAI_ABI, queue.id, 53, calls, count);
}

// Lists the calls that have ended since the last wait, once there is one. Read it with kehai_get_call_list.
static inline kehai_call kehai_queue_wait(kehai_queue queue) {
  return kehai_start(KEHAI_ABI, queue.id, 54, NULL, 0);
}
