"""The transport problem behind the earth mover's distance."""

from __future__ import annotations

import numpy as np
from numba import njit

from collector.analysis.scanpaths.distances import FAR
from protocols.geometry import Floats


@njit(cache=True, fastmath=True)
def least_transport_cost(supply: Floats, demand: Floats, costs: Floats) -> float:
    """The cost of moving all of `supply` to `demand`, by successive shortest paths.

    See Ahuja, Magnanti and Orlin (1993), Network Flows, section 9.7.
    """
    sources, sinks = costs.shape
    wanted = demand.copy()
    unfilled = sinks
    flow = np.zeros((sinks, sources))
    senders = np.empty((sinks, sources), np.int32)  # For each sink, the sources with a flow to it.
    sender_count = np.zeros(sinks, np.int64)
    price = np.zeros(sinks)
    reach, settled_at = np.empty(sinks), np.empty(sinks)
    closed = np.empty(sinks)
    source_before, sink_before = np.zeros(sinks, np.int64), np.empty(sources, np.int64)
    total = 0.0
    for root in range(sources):
        left = supply[root]
        while left > 0 and unfilled:
            sink_before[:] = -1
            for sink in range(sinks):
                reach[sink], closed[sink] = costs[root, sink] - price[sink], 0.0
                source_before[sink] = root
            while True:  # Dijkstra's search, up to the nearest sink that has room.
                end, nearest = 0, FAR
                for sink in range(sinks):
                    if reach[sink] < nearest:
                        end, nearest = sink, reach[sink]
                if wanted[end] > 0:
                    break
                settled_at[end], reach[end], closed[end] = nearest, FAR, FAR
                for at in range(sender_count[end]):
                    source = senders[end, at]
                    if source != root and sink_before[source] < 0:
                        sink_before[source] = end
                        offset = nearest - costs[source, end] + price[end]
                        row = costs[source]
                        for sink in range(sinks):
                            through = offset + row[sink] - price[sink] + closed[sink]
                            better = through < reach[sink] and closed[sink] == 0
                            source_before[sink] = source if better else source_before[sink]
                            reach[sink] = through if better else reach[sink]
            for sink in range(sinks):
                if closed[sink]:
                    price[sink] += settled_at[sink] - nearest

            moved, source = min(left, wanted[end]), source_before[end]
            while source != root:
                moved = min(moved, flow[sink_before[source], source])
                source = source_before[sink_before[source]]
            left -= moved
            wanted[end] -= moved
            unfilled -= wanted[end] <= 0

            sink = end
            while sink >= 0:
                source = source_before[sink]
                if flow[sink, source] == 0:
                    senders[sink, sender_count[sink]] = source
                    sender_count[sink] += 1
                flow[sink, source] += moved
                total += moved * costs[source, sink]
                sink = sink_before[source]
                if sink >= 0:
                    flow[sink, source] -= moved
                    total -= moved * costs[source, sink]
                    if flow[sink, source] == 0:
                        sender_count[sink] -= 1
                        for at in range(sender_count[sink]):
                            if senders[sink, at] == source:
                                senders[sink, at] = senders[sink, sender_count[sink]]
    return total
