"""The fields of each s_lego type, from the encodings that they are named after."""

from __future__ import annotations

from typing import Any, Callable, Dict, List

from . import primitives as p

Fields = List[p.Fuzzable]
Options = Dict[str, Any]


class AlignedIfNeeded(p.Aligned):
    """Unlike boofuzz's block, this adds nothing to what is already aligned."""


def _padded(name: str, *fields: p.Fuzzable) -> p.Fuzzable:
    return AlignedIfNeeded("padded", 4, children=p.Block(name, children=fields))


def _ber_string(value: Any, options: Options) -> Fields:
    tag = p.str_to_bytes(options.get("prefix", b"\x04"), "latin-1")
    return [p.Static(None, tag + b"\x84"), p.Size("length", ".text", endian=p.BIG_ENDIAN), p.String("text", value)]


def _ber_integer(value: Any, options: Options) -> Fields:
    return [p.Static(None, b"\x02\x04"), p.DWord("number", value, endian=p.BIG_ENDIAN)]


def _dns_hostname(value: Any, options: Options) -> Fields:
    labels = [p.Block(children=[p.Size("length", ".text", length=1), p.String("text", it)]) for it in value.split(".")]
    return [*labels, p.Static(None, b"\0")]


def _tag(value: Any, options: Options) -> Fields:
    return [p.Delim("open", "<"), p.String("text", value), p.Delim("close", ">")]


def _counted(endian: str) -> Callable[[Any, Options], Fields]:
    return lambda value, options: [
        p.Size("length", ".padded.data", endian=endian),
        _padded("data", p.String("text", value)),
    ]


def _ndr_string(encoding: str, unit: int) -> Callable[[Any, Options], Fields]:
    def count(name: str) -> p.Size:
        return p.Size(name, ".padded.data", math=lambda size: size // unit)

    return lambda value, options: [
        count("maximum"),
        p.DWord("start"),
        count("actual"),
        _padded("data", p.String("text", value, encoding=encoding), p.Static(None, bytes(unit))),
    ]


LEGOS: dict[str, Callable[[Any, Options], Fields]] = {
    "ber_string": _ber_string,
    "ber_integer": _ber_integer,
    "dns_hostname": _dns_hostname,
    "tag": _tag,
    "xdr_string": _counted(p.BIG_ENDIAN),
    "ndr_conformant_array": _counted(p.LITTLE_ENDIAN),
    "ndr_string": _ndr_string("utf-8", 1),
    "ndr_wstring": _ndr_string("utf-16-le", 2),
}
