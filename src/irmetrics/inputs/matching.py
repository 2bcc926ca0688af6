"""Finding equal ids in id arrays. Hashes only narrow the search: every match is compared."""

from __future__ import annotations

import numpy as np

from irmetrics.inputs.fields import pack, unpack
from irmetrics.inputs.ids import integer_ids
from irmetrics.segments import Array, Ints, lengths_of, neighbours, owners, span_of, spans

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_QUERY_SALT = np.uint32(0x85EBCA6B)
_SCRAMBLE = np.uint32(0x9E3779B1)


def fingerprints(ids: Array) -> Array:
    """A 32-bit hash of each id, the same at any packed width."""
    if ids.dtype == object:
        return np.fromiter(map(hash, ids.tolist()), np.int64, len(ids)).astype(np.uint32)
    ids = np.ascontiguousarray(ids)
    if ids.dtype.kind == "i":
        halves = ids.view(np.uint64) * _SPREAD
    else:
        words = ids.view("<u8").reshape(len(ids), ids.itemsize // 8)
        halves = words[:, -1] * _SPREAD
        for column in words.T[-2::-1]:  # from the end, where zero words leave the hash at zero
            halves ^= halves >> np.uint64(32)
            halves += column
            halves *= _SPREAD
    halves >>= np.uint64(32)
    return halves.astype(np.uint32)


def _keys(ids: Array, offsets: Ints) -> Array:
    """A 32-bit hash of each id with its query."""
    keys = fingerprints(ids)
    keys += (np.arange(len(offsets) - 1, dtype=np.uint32) * _QUERY_SALT).repeat(lengths_of(offsets))
    keys *= _SCRAMBLE
    return keys


def _match(ids: Array, offsets: Ints, wanted: Array, wanted_offsets: Ints) -> tuple[Ints, Ints]:
    """The positions of the ids that their query wants, and the first place of each in `wanted`.

    Wanted ids claim slots in a hash table. Those that lose their slot to another id try again in
    the next round, with the ids that met the wrong claimant.
    """
    bits = min(max((len(wanted) * 2).bit_length(), min((len(wanted) * 32).bit_length(), 17)), 32)
    shift = np.uint32(32 - max(bits, 1))
    slots = _keys(ids, offsets) >> shift
    wanted_slots = (_keys(wanted, wanted_offsets) >> shift).astype(np.intp)
    query = owners(wanted_offsets)
    taken = np.zeros(2 << bits, bool)
    taken[wanted_slots] = True
    candidates = taken.take(slots).nonzero()[0]
    slots = slots[candidates].astype(np.intp)
    match = np.full(len(candidates), -1)
    claimant = np.empty(len(taken), np.int32)
    waiting, unsettled = np.arange(len(wanted))[::-1], np.arange(len(candidates))
    while len(unsettled):
        claims = wanted_slots[waiting]
        claimant[claims] = waiting  # the last write wins, and that is the first in `wanted`
        at, met = candidates[unsettled], claimant[slots[unsettled]].astype(np.intp)
        owner = query[met]
        equal = (ids[at] == wanted[met]) & (offsets[owner] <= at) & (at < offsets[owner + 1])
        match[unsettled] = np.where(equal, met, -1)
        winner = claimant[claims]
        lost = (winner != waiting).nonzero()[0]
        waiting, winner = waiting[lost], winner[lost]
        waiting = waiting[(wanted[winner] != wanted[waiting]) | (query[winner] != query[waiting])]
        taken[claims] = False
        taken[wanted_slots[waiting]] = True
        unsettled = unsettled[~equal]
        unsettled = unsettled[taken[slots[unsettled]]]
    found = (match >= 0).nonzero()[0]
    return candidates[found], match[found]


def find(ids: Array, offsets: Ints, wanted: Array, wanted_offsets: Ints) -> tuple[Ints, Ints]:
    """The positions, ascending, of the ids that their query wants, and their places in `wanted`."""
    if ids.dtype.kind == "i":
        wanted = integer_ids(wanted)
    elif ids.dtype.kind == "S" and wanted.dtype.kind != "S":
        wanted = pack(unpack(wanted))
    as_objects = object in (ids.dtype, wanted.dtype)
    positions, places = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for span in spans(offsets):
        sought = span_of(wanted_offsets, span.segments)
        mine, theirs = ids[span.entries], wanted[sought.entries]
        if len(mine) and len(theirs):
            if as_objects:
                mine, theirs = np.array(unpack(mine), object), np.array(unpack(theirs), object)
            position, place = _match(mine, span.offsets, theirs, sought.offsets)
            positions.append(position + span.entries.start)
            places.append(place + sought.entries.start)
    return np.concatenate(positions), np.concatenate(places)


def first_places(ids: Array) -> Ints:
    """For each id, the position at which it first appears."""
    whole = np.array([0, len(ids)])
    return _match(ids, whole, ids, whole)[1]


def repeats(ids: Array, offsets: Ints) -> tuple[Ints, Ints] | None:
    """The positions of ids that their query already had, and where it first had them."""
    agains, firsts = [], []
    for span in spans(offsets):
        part = ids[span.entries]
        if _may_repeat(part, span.offsets):
            position, first = _match(part, span.offsets, part, span.offsets)
            again = position != first
            if again.any():
                agains.append(position[again] + span.entries.start)
                firsts.append(first[again] + span.entries.start)
    return (np.concatenate(agains), np.concatenate(firsts)) if agains else None


def _may_repeat(ids: Array, offsets: Ints) -> bool:
    lengths = lengths_of(offsets)
    if lengths.max() < 2:
        return False
    if lengths.min() == lengths.max():  # rows sort faster than the whole, and collide less
        keys = fingerprints(ids)
        keys.reshape(len(lengths), -1).sort()
    else:
        keys, offsets = _keys(ids, offsets), offsets[[0, -1]]
        keys.sort()
    return bool(neighbours(np.equal, keys, offsets).any())
