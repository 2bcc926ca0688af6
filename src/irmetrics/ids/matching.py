"""Finding equal ids in id arrays. Hashes only narrow the search: every match is compared."""

from __future__ import annotations

from itertools import zip_longest

import numpy as np

from irmetrics.ids.arrays import as_strings, as_words, integer_ids, pack, unpack
from irmetrics.segments import (
    Array,
    Bools,
    Floats,
    Ints,
    count_up,
    lengths_of,
    neighbours,
    one_segment,
    per_entry,
    span_of,
    spans,
)

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_QUERY_SALT = np.uint32(0x85EBCA6B)
_SCRAMBLE = np.uint32(0x9E3779B1)


def fingerprints(ids: Array) -> Array:
    """A 32-bit hash of each id, the same at any packed width."""
    if ids.dtype == object:
        return np.fromiter(map(hash, ids.tolist()), np.int64, len(ids)).astype(np.uint32)
    ids = np.ascontiguousarray(ids)
    if ids.dtype.kind == "i":
        words, low = ids.view(np.uint64), ids.astype(np.uint32)
        if words.max(initial=0) < 2**32:  # then the high halves add nothing
            return low
        return low + _high_half((words >> _HALF) * _SPREAD)
    columns = as_words(ids)
    mixed = columns[-1] * _SPREAD
    for column in columns[-2::-1]:  # from the end, where zero words leave the hash at zero
        mixed ^= mixed >> _HALF
        mixed += column
        mixed *= _SPREAD
    return _high_half(mixed)


def _high_half(words: Array) -> Array:
    words >>= _HALF
    return words.astype(np.uint32)


def _keys(ids: Array, offsets: Ints) -> Array:
    """A 32-bit hash of each id with its query. One id has different keys in different queries."""
    keys = fingerprints(ids)
    keys += per_entry(np.arange(len(offsets) - 1, dtype=np.uint32) * _QUERY_SALT, offsets)
    keys *= _SCRAMBLE
    return keys


def _match(ids: Array, keys: Array, wanted: Array, wanted_keys: Array) -> tuple[Ints, Ints]:
    """The positions of the ids that are wanted under their key, and the first such place of each.

    Wanted ids claim slots in a hash table. Those that lose their slot to another id try again in
    the next round, against the ids that met the wrong claimant.
    """
    bits = max((2 * len(wanted)).bit_length(), min((64 * len(wanted)).bit_length(), 18), 1)
    shift = np.uint32(32 - min(bits, 32))
    slots, claims = keys >> shift, (wanted_keys >> shift)[::-1].astype(np.intp)
    # In reverse: the last write to a slot wins, and that should be the first of equal ids.
    waiting = np.arange(len(wanted) - 1, -1, -1).astype(np.min_scalar_type(len(wanted)))
    taken = np.zeros(1 << bits, bool)
    claimant = np.empty(1 << bits, waiting.dtype)
    taken[claims] = True
    at = candidates = taken.take(slots).nonzero()[0]
    match = wrong = np.empty(0, np.intp)
    while len(at):  # nearly always once or twice
        claimant[claims] = waiting
        met = claimant.take(slots.take(at)).astype(np.intp)
        missed = _differ(ids, keys, at, wanted, wanted_keys, met).nonzero()[0]
        met[missed] = -1
        if at is candidates:
            match, wrong = met, missed
        else:
            match[wrong] = met
            wrong = wrong[missed]
        winner = claimant.take(claims)
        lost = (winner != waiting).nonzero()[0]
        lost = lost[_differ(wanted, wanted_keys, waiting[lost], wanted, wanted_keys, winner[lost])]
        waiting, claims = waiting[lost], claims[lost]
        contested = slots[candidates[wrong]]
        taken[contested] = False
        taken[claims] = True
        wrong = wrong[taken[contested]]
        at = candidates[wrong]
    found = (match >= 0).nonzero()[0]
    return candidates.take(found), match.take(found)


def _differ(ids: Array, keys: Array, at: Ints, others: Array, other_keys: Array, to: Ints) -> Bools:
    """Whether the ids at some positions, or their queries, differ from others'."""
    differ: Bools = keys.take(at) != other_keys.take(to)
    mine, theirs = as_words(ids.take(at)), as_words(others.take(to))
    for word, other_word in zip_longest(mine, theirs, fillvalue=0):
        differ |= word != other_word
    return differ


def find(
    ids: Array, offsets: Ints, wanted: Array, wanted_offsets: Ints, labels: Floats
) -> tuple[Ints, Floats]:
    """The positions, ascending, of the ids that their query wants, and the labels of those."""
    if ids.dtype.kind == "i":
        wanted = integer_ids(wanted)
    elif ids.dtype.kind == "S" and wanted.dtype.kind != "S":
        wanted = pack(unpack(wanted))
    as_objects = object in (ids.dtype, wanted.dtype)
    positions, places = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for span in spans(offsets):
        sought = span_of(wanted_offsets, span.segments)
        mine, theirs = ids[span.entries], wanted[sought.entries]
        if not len(mine) or not len(theirs):
            continue
        if as_objects:
            mine, theirs = as_strings(mine), as_strings(theirs)
        keys, their_keys = _keys(mine, span.offsets), _keys(theirs, sought.offsets)
        position, place = _match(mine, keys, theirs, their_keys)
        places.append(place + sought.entries.start)
        positions.append(position + span.entries.start)
    return np.concatenate(positions), labels.take(np.concatenate(places))


def places(ids: Array, wanted: Array) -> Ints:
    """The place of each wanted id among some that do not repeat, or -1."""
    heads, code = distinct(wanted)
    whole, sought = one_segment(ids), one_segment(heads)
    positions, which = find(ids, whole, wanted[heads], sought, count_up(len(heads)))
    place = np.full(len(heads), -1, np.int64)
    place[which] = positions
    return place[code]


def distinct(ids: Array, offsets: Ints | None = None) -> tuple[Ints, Ints]:
    """Where each distinct id first appears, and for each id, which of those it is.

    With `offsets`, ids in different queries are distinct.
    """
    first = _first_places(ids, one_segment(ids) if offsets is None else offsets)
    is_first = first == count_up(len(first))
    return is_first.nonzero()[0], (is_first.cumsum(dtype=np.int64) - 1)[first]


def _first_places(ids: Array, offsets: Ints) -> Ints:
    keys = _keys(ids, offsets)
    return _match(ids, keys, ids, keys)[1]


def repeats(ids: Array, offsets: Ints) -> tuple[Ints, Ints] | None:
    """The positions of ids that their query already had, and where it first had them."""
    agains, firsts = [], []
    for span in spans(offsets):
        part = ids[span.entries]
        if _may_repeat(part, span.offsets):
            first = _first_places(part, span.offsets)
            again = (first != count_up(len(first))).nonzero()[0]
            if len(again):
                agains.append(again + span.entries.start)
                firsts.append(first[again] + span.entries.start)
    return (np.concatenate(agains), np.concatenate(firsts)) if agains else None


def _may_repeat(ids: Array, offsets: Ints) -> bool:
    lengths = lengths_of(offsets)
    if lengths.max() < 2:
        return False
    if lengths.min() == lengths.max():  # rows sort faster than the whole, and collide less
        # The low halves of integers are hash enough here: a false alarm costs only time.
        keys = ids.astype(np.uint32) if ids.dtype.kind == "i" else fingerprints(ids)
        keys.reshape(len(lengths), -1).sort()
    else:
        keys, offsets = _keys(ids, offsets), offsets[[0, -1]]
        keys.sort()
    return bool(neighbours(np.equal, keys, offsets).any())
