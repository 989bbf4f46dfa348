"""What the panel holds in place of a Qt object or class."""

import weakref
from functools import cache, partial

import numpy as np

from slicer_rig.pythonqt import names, signals
from slicer_rig.pythonqt.binding import PACKAGES, VERSION, QtCore, QtWidgets
from slicer_rig.pythonqt.values import ByteArray, Enum

_TYPES = {"QString": str, "bool": int, "int": int, "double": (int, float), "QStringList": list}
_TAKE_VARIANTS = {"addItem", "insertItem", "setData", "setItemData", "findData", "setProperty"}

_proxies = weakref.WeakValueDictionary()
created = weakref.WeakSet()  # the QObjects that were made through a proxy


class StandIn:
    """Mixed into a Qt class, to play a C++ subclass of it that has these names besides."""

    PROPERTIES = METHODS = SIGNALS = ""
    ENUMS = ()

    def send(self, signature, *arguments):
        signals.emit(self, signature, *map(wrap, arguments))


def wrap(value):
    if names.is_enum(value):
        return Enum(value)
    if isinstance(value, QtCore.QByteArray):
        return ByteArray(bytes(value.data()))
    if isinstance(value, list | tuple):
        return tuple(map(wrap, value))
    if isinstance(value, StandIn) or type(value).__module__.startswith(PACKAGES[VERSION]):
        return _proxies.setdefault(id(value), Proxy(value))
    return value


def unwrap(value):
    if isinstance(value, Proxy | Class):
        return value._raw
    if isinstance(value, Enum):
        return value.native
    if isinstance(value, list | tuple):
        return [unwrap(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


class Proxy:
    __slots__ = ("__weakref__", "_raw")

    def __init__(self, raw):
        names.offered_base(type(raw))
        object.__setattr__(self, "_raw", raw)

    def __getattr__(self, name):
        raw = self._raw
        if name in ("connect", "disconnect") and isinstance(raw, QtCore.QObject):
            return lambda signature, *slot: getattr(Signal(raw, signature), name)(*slot)
        match _kind(type(raw), name):
            case "property" if name in _declared(type(raw), "PROPERTIES"):
                return wrap(getattr(raw, name))
            case "property":
                for getter in (name, _prefixed("is", name), _prefixed("has", name)):
                    if hasattr(raw, getter):
                        return wrap(getattr(raw, getter)())
                return wrap(raw.property(name))
            case "signal":
                first = next(s for s in _signatures(type(raw)) if s.startswith(f"{name}("))
                return Signal(raw, first)
            case "enum":
                return _enumerator(type(raw), name)
        return partial(_call, name, getattr(raw, name))

    def __setattr__(self, name, value):
        raw = self._raw
        if _kind(type(raw), name) != "property":
            raise AttributeError(f"{type(raw).__name__}.{name} is not a property")
        value = int(value) if isinstance(value, Enum) else unwrap(value)
        if name in _declared(type(raw), "PROPERTIES"):
            old = getattr(raw, name)
            _check_type(name, value, (int, float) if isinstance(old, float) else type(old))
            setattr(raw, name, float(value) if isinstance(old, float) else value)
            return
        meta = names.properties(names.offered_base(type(raw)))[name]
        _check_type(name, value, _TYPES.get(meta.typeName(), object))
        if not raw.setProperty(name, value):
            raise AttributeError(f"{type(raw).__name__}.{name} cannot be set to {value!r}")

    def __eq__(self, other):
        return isinstance(other, Proxy) and self._raw == other._raw

    def __hash__(self):
        return hash(self._raw)

    def __repr__(self):
        return f"<{type(self._raw).__name__}>"


class Class(type):
    def __new__(cls, name, bases, namespace):
        if bases:
            raise TypeError(f"{name} subclasses a Qt class; hold a widget instead")
        return super().__new__(cls, name, bases, namespace)

    def __call__(cls, *arguments):
        if issubclass(cls._raw, QtWidgets.QLayout):  # a collapsible stand-in has an inner widget
            arguments = [getattr(unwrap(each), "body", each) for each in arguments]
        made = _call(cls.__name__, cls._raw, *arguments)
        if isinstance(made._raw, QtCore.QObject):
            created.add(made._raw)
        return made

    def __getattr__(cls, name):
        if _kind(cls._raw, name) == "enum":
            return _enumerator(cls._raw, name)
        return partial(_call, name, getattr(cls._raw, name))

    def __instancecheck__(cls, instance):
        return isinstance(instance, Proxy) and isinstance(instance._raw, cls._raw)


def offer(raw_class, **statics):
    return Class(raw_class.__name__, (), {"_raw": raw_class, **statics})


class Signal:
    def __init__(self, raw, signature):
        signature = QtCore.QMetaObject.normalizedSignature(signature).data().decode()
        name, known = signature.partition("(")[0], _signatures(type(raw))
        if signature not in known:
            raise ValueError(f"{type(raw).__name__} has no signal {signature} in both Qt 5 and 6")
        count = max(len(signals.parameters(s)) for s in known if s.startswith(f"{name}("))

        def relay(dispatch):
            if signature not in _declared(type(raw), "SIGNALS"):
                getattr(raw, name).connect(_taking(count, lambda *sent: dispatch(*wrap(sent))))

        self._signature, self._connections = signature, signals.connections(raw, name, relay)

    def connect(self, slot):
        if not callable(slot):
            raise TypeError(f"{slot!r} is not a slot")
        self._connections.append((self._signature, slot))
        return True

    def disconnect(self, slot=None):
        gone = [c for c in self._connections if c[0] == self._signature and slot in (None, c[1])]
        for connection in gone[: None if slot is None else 1]:
            self._connections.remove(connection)
        return bool(gone)


def _taking(count, function):
    """PySide6 picks a signal's overload by the number of its slot's parameters."""
    return [
        lambda: function(),
        lambda a: function(a),
        lambda a, b: function(a, b),
        lambda a, b, c: function(a, b, c),
        lambda a, b, c, d: function(a, b, c, d),
    ][count]


def _call(name, function, /, *arguments):
    if name in _TAKE_VARIANTS and any(isinstance(a, np.integer | np.bool_) for a in arguments):
        raise TypeError(f"{name} would keep a NumPy scalar as an opaque object; convert it")
    return wrap(function(*unwrap(arguments)))


def _check_type(name, value, expected):
    if not isinstance(value, int if expected is bool else expected):
        raise TypeError(f"the property {name} does not take {value!r}")


def _prefixed(prefix, name):
    return prefix + name[0].upper() + name[1:]


@cache
def _declared(cls, group):
    return [name for base in cls.__mro__ for name in vars(base).get(group, "").split()]


@cache
def _signatures(cls):
    base = names.offered_base(cls)
    shared = [s for s in names.signatures(base) if s in names.kinds(base)]
    return _declared(cls, "SIGNALS") + shared


def _enumerator(cls, name):
    own = dict(getattr(cls, "ENUMS", ()))
    return own[name] if name in own else Enum(names.enumerators(names.offered_base(cls))[name])


@cache
def _kinds(cls):
    return (
        names.kinds(names.offered_base(cls))
        | dict.fromkeys(dict(getattr(cls, "ENUMS", ())), "enum")
        | dict.fromkeys(_declared(cls, "METHODS"), "method")
        | {signature.partition("(")[0]: "signal" for signature in _declared(cls, "SIGNALS")}
        | dict.fromkeys(_declared(cls, "PROPERTIES"), "property")
    )


def _kind(cls, name):
    if name not in _kinds(cls):
        raise AttributeError(f"{cls.__name__} has no {name} that is the same in Qt 5 and Qt 6")
    return _kinds(cls)[name]
