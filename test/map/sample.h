// A program's threads for the parser to resolve names in, and what must hold of any text that it is given.
#pragma once

#include "map/host_list.h"
#include "program/program.h"

#include <string.h>

static const cap_rt_process plain = {.name = "PlainT"};
static const cap_rt_member node_members[] = {{"Boss", &plain, cap_rt_single, 0}, {"Disk", &plain, cap_rt_open, 0}};
static const cap_rt_process node = {.name = "NodeT", .member_count = 2, .members = node_members};
static const cap_rt_member farm_members[] = {{"Main", &plain, cap_rt_single, 0},
                                             {"Server", &plain, cap_rt_fixed, 4},
                                             {"Node", &node, cap_rt_open, 0},
                                             {"Boss", &plain, cap_rt_single, 0}};
static const cap_rt_process farm = {.name = "FarmT", .member_count = 4, .members = farm_members};

static inline void use_sample_program(void)
{
    static cap_rt_instance first = {"Farm", &farm, 0, 0}, second = {"Spare", &node, 0, 0};
    static cap_rt_instance *instances[] = {&first, &second};
    program.instances = instances;
    program.instance_count = 2;
}

static inline bool rule_is_sound(const struct map *map, const struct rule *rule)
{
    bool sound = rule->process_count > 0;
    for (int i = 0; i < rule->process_count; i++)
        sound = sound && rule->processes[i] >= 0 && rule->processes[i] < map->process_count;
    const cap_rt_process *type = rule->threads.instance->type;
    for (int i = 0; sound && i < rule->threads.depth; i++) {
        struct selector selector = rule->threads.path[i];
        sound = selector.member >= 0 && selector.member < type->member_count && selector.first >= 0 &&
                selector.first <= selector.last &&
                (type->members[selector.member].shape != cap_rt_fixed ||
                 selector.last < type->members[selector.member].count);
        type = sound ? type->members[selector.member].type : type;
    }
    return sound;
}

// Either the text is refused with a place, or all that the layout relies on is true of the map.
// The same holds when it is read as a list of hosts.
static inline bool parses_soundly(const void *bytes, size_t size, bool *accepted)
{
    struct map map = {.file = "m"};
    *accepted = map_parse(&map, bytes, size);
    bool sound = *accepted ? map.process_count > 0 : map.error[1] == ':' && strstr(map.error, ": error: ");
    for (int i = 0; *accepted && i < map.process_count; i++)
        sound = sound && !map.processes[i].host == (i == USER_PROCESS) && (!i || map.processes[i].host[0] != '-');
    for (int i = 0; *accepted && i < map.rule_count; i++)
        sound = sound && rule_is_sound(&map, &map.rules[i]);
    map_free(&map);

    struct map hosts = {.file = "h"};
    host_list_parse(&hosts, bytes, size);
    for (int i = 1; !hosts.error && i < hosts.process_count; i++)
        sound = sound && is_host_name(hosts.processes[i].host) && hosts.processes[i].cpu_count >= 0;
    map_free(&hosts);
    return sound;
}
