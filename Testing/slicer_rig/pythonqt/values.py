"""Enumerators and byte arrays, as PythonQt gives them."""

import operator


class Enum(int):
    """An int that remembers the binding's own value, which is what the binding wants back."""

    def __new__(cls, native):
        self = super().__new__(cls, getattr(native, "value", native))
        self.native = native
        return self

    def _combine(self, other, operation):
        number = operation(int(self), int(other))
        try:
            return Enum(type(self.native | self.native)(number))
        except (TypeError, ValueError):
            return number

    def __or__(self, other):
        return self._combine(other, operator.or_)

    def __and__(self, other):
        return self._combine(other, operator.and_)


class ByteArray:
    """A QByteArray. It is not `bytes`, and has no `decode`: `data()` gives those."""

    def __init__(self, content):
        self._content = content

    def data(self):
        return self._content

    def size(self):
        return len(self._content)

    def isEmpty(self):
        return not self._content
