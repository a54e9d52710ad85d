"""How 12-bit words lie in a file's bytes. A word's place is counted in bits from the file's start."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from schemas.arrays import Counts

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint16]
ReadBytes = Callable[[int, int], bytes]
"""Takes an offset and a size. It gives fewer bytes at the end of the data."""

WORD_BITS = 12
SLOT_BITS = 16
_WORD_MASK = 0xFFF


class Order(Enum):
    LOW_FIRST = "little-endian"
    HIGH_FIRST = "big-endian"
    SWAPPED = "byte-swapped"


@dataclass(frozen=True)
class Window:
    """Some of the file's bytes, and the words that start in them."""

    order: Order
    first_bit: int
    data: Bytes

    @classmethod
    def read(cls, read_bytes: ReadBytes, order: Order, from_bit: int, bits: int) -> "Window":
        offset = from_bit // SLOT_BITS * 2
        size = -(-(from_bit + bits) // SLOT_BITS) * 2 - offset
        # The spare bytes let three be loaded for the last word.
        data = np.frombuffer(read_bytes(offset, size).ljust(size + 4, b"\0"), np.uint8)
        if order is Order.SWAPPED:
            data = data.view(np.uint16).byteswap().view(np.uint8)
        return cls(order, offset * 8, data)

    def words_at(self, bits: Counts) -> Words:
        places, shifts = np.divmod(bits - self.first_bit, 8)
        return self._pick(*(self.data[places + n] for n in range(3)), shifts)

    def words_every(self, step_bytes: int, from_bit: int, count: int) -> Words:
        place, shift = divmod(from_bit - self.first_bit, 8)
        if self.order is not Order.HIGH_FIRST and step_bytes == 2 and shift <= 4:
            return np.asarray((self.data[place : place + 2 * count].view("<u2") >> shift) & _WORD_MASK)
        return self._pick(*(self.data[place + n :: step_bytes][:count] for n in range(3)), shift)

    def _pick(self, first: Bytes, second: Bytes, third: Bytes, shift: int | Counts) -> Words:
        if self.order is Order.HIGH_FIRST:
            first, third, shift = third, first, WORD_BITS - shift
        loaded = first | (second.astype(np.uint32) << 8) | (third.astype(np.uint32) << 16)
        return np.asarray((loaded >> shift) & _WORD_MASK, np.uint16)


@dataclass(frozen=True)
class Packing:
    order: Order
    stride_bits: int
    words_per_second: int

    @property
    def subframe_bits(self) -> int:
        return self.stride_bits * self.words_per_second

    @property
    def is_aligned(self) -> bool:
        return self.stride_bits == SLOT_BITS

    def __str__(self) -> str:
        return f"{'aligned' if self.is_aligned else 'bitstream'}, {self.order.value}"

    def subframes(self, read_bytes: ReadBytes, from_bit: int, count: int) -> Words:
        """Subframes that follow one another, as rows."""
        window = Window.read(read_bytes, self.order, from_bit, count * self.subframe_bits)
        total = count * self.words_per_second
        if self.is_aligned:
            return window.words_every(2, from_bit, total).reshape(count, -1)
        pairs = [window.words_every(3, from_bit + n * WORD_BITS, total // 2) for n in range(2)]
        return np.stack(pairs, axis=1).reshape(count, -1)
