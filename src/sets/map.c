#include "sets/map.h"

#include "base/text.h"

void tn_map_init(tn_map *map, uint64_t first, uint64_t last)
{
    *map = (tn_map){.first = first, .per_cell = (last - first) / TFDSNAME_MAP_MAX + 1};
    map->cells = (size_t)((last - first) / map->per_cell) + 1;
}

void tn_map_add(tn_map *map, tn_series series, tn_map_mark mark)
{
    for (uint64_t i = 0; i < series.count;) {
        uint64_t offset = series.first + i * series.step - map->first;
        if (offset / map->per_cell >= map->cells)
            return;
        map->marks[offset / map->per_cell] |= (unsigned char)mark;
        i += (map->per_cell - offset % map->per_cell - 1) / series.step + 1;
    }
}

size_t tn_map_write(const tn_map *map, char *buffer, size_t size)
{
    tn_buffer out = {buffer, size, 0};
    for (size_t i = 0; i < map->cells; i++)
        tn_put(&out, &"-#.+xxxx"[map->marks[i]], 1);
    return tn_finish(&out);
}
