// Kehai for C++17, on libkehai. It throws nothing and needs no RTTI.
//
//   auto world = kehai::World::open(options).get(); // or World::connect, for a cluster
//   if (!world) return fail(world.error->message);
//   world->upsert(agents);                          // sends, and does not wait
//   auto call = world->path(query);
//   ...
//   if (call.ready()) follow(call.get()->points);   // in a later frame
//
// kehai/generated.hpp has World and the message types, kehai/call.hpp has Call and Result, and kehai/core.hpp the rest.
#pragma once

#include "kehai/generated.hpp"

namespace kehai {

/// The library's release, such as "v1.2.3".
inline const char* version() { return kehai_version(); }

} // namespace kehai
